//! The keys by which many projects share one set of servers: `extends` and `policy`.

use jsonc_parser::common::Ranged;

use super::Base;
use super::node::{Member, Reader, is_comment};
use crate::policy::Pattern;
use crate::{GitBase, Policy, keys};

impl Reader {
    pub(super) fn extends(&mut self, member: Member<'_, '_>) -> Vec<(usize, Base)> {
        let is_one = member.node.as_string_lit().is_some() || member.node.as_object().is_some();
        let items: Vec<_> = if is_one { vec![member] } else { self.list(member).collect() };
        let mut bases = Vec::new();
        for item in items {
            let base = match item.node.as_object() {
                Some(_) => self.git_base(item).map(Base::Git),
                None => self.scalar_text(item).map(|path| Base::Path(path.to_owned())),
            };
            bases.extend(base.map(|base| (item.node.start(), base)));
        }
        bases
    }

    fn git_base(&mut self, item: Member<'_, '_>) -> Option<GitBase> {
        let members = self.known_object(item, keys::GIT_BASE)?;
        let Some(url) = members.get("git") else {
            return self.invalid(
                item,
                "has an object with no `git`",
                r#"write it as `{ "git": "URL" }`"#,
            );
        };
        let url = self.text(url)?;
        let reference = members.get("ref").and_then(|member| self.scalar_text(member));
        let path = members.get("path").and_then(|member| self.text(member));
        GitBase::new(url, reference, path)
            .map_err(|error| self.report(item.node.start(), error))
            .ok()
    }

    pub(super) fn policy(&mut self, member: Member<'_, '_>) -> Option<Policy> {
        let mut policy = Policy::default();
        for rule in
            self.object(member)?.iter().filter(|rule| !rule.is_null() && !is_comment(rule.key))
        {
            match rule.key {
                "allowServers" => policy.allowed = Some(self.patterns(rule)),
                "requirePinned" => policy.requires_pins = self.boolean(rule)?,
                "forbidUnmanaged" => policy.forbids_unmanaged = self.boolean(rule)?,
                _ => self.report_unknown_key(rule, keys::POLICY),
            }
        }
        Some(policy)
    }

    fn patterns(&mut self, member: Member<'_, '_>) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for item in self.list(member) {
            let Some(text) = self.text(item) else { continue };
            let hint = "start it with `https://`, `http://`, `npm:`, `pypi:`, `oci:` or `command:`";
            patterns.extend(
                Pattern::parse(text)
                    .or_else(|| self.invalid(item, "has a pattern of no known kind", hint)),
            );
        }
        patterns
    }
}
