//! The keys at the top of a manifest.

use std::collections::HashSet;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use mcp_env_translate::is_variable_name;
use serde_json::Value;

use super::Origin;
use super::node::{Member, Members, Reader, is_comment, to_value};
use crate::{Code, Diagnostic, Input, Launcher, Manifest, did_you_mean, keys};

impl Reader {
    /// Also returns what `extends` names, with offsets.
    pub(super) fn top(&mut self, root: &Node<'_>) -> (Manifest, Vec<(usize, String)>) {
        let Some(top) = self.object(Member { key: "the manifest", at: 0, node: root }) else {
            return Default::default();
        };
        if top
            .get("version")
            .is_some_and(|version| !looks_like_a_server(version) && self.version(version).is_none())
        {
            return Default::default();
        }
        let containers = [top.get("mcpServers"), top.get("servers")];
        let bare = containers.iter().all(Option::is_none) && top.iter().any(looks_like_a_server);
        let (servers, settings): (Vec<_>, Vec<_>) =
            top.0.iter().filter(|_| bare).cloned().partition(|member| {
                member.value.as_object().is_some()
                    && !is_comment(member.name.as_str())
                    && member.name.as_str() != "variables"
            });
        let settings = if bare { Members(&settings) } else { top };
        self.warn_of_unknown_keys(settings, keys::TOP);
        let servers = match containers {
            [Some(_), Some(second)] => self.invalid(
                second,
                "cannot stand beside `mcpServers`",
                "move its servers into `mcpServers`",
            ),
            [Some(container), None] | [None, Some(container)] => self.object(container),
            [None, None] if bare => Some(Members(&servers)),
            [None, None] => self.refuse_misspelt_container(top),
        };
        let mut manifest = Manifest {
            targets: settings.get("targets").map(|targets| self.texts(targets)),
            allow: settings.get("allow").map(|allow| self.codes(allow)).unwrap_or_default(),
            launcher: settings.get("launcher").and_then(|launcher| self.launcher(launcher)),
            inputs: settings.get("inputs").map(|inputs| self.inputs(inputs)).unwrap_or_default(),
            variables: settings
                .get("variables")
                .map(|variables| self.variables(variables))
                .unwrap_or_default(),
            session: settings.get("session").and_then(|session| self.session(session)),
            servers: Vec::with_capacity(servers.map_or(0, |servers| servers.0.len())),
        };
        for member in servers.into_iter().flat_map(Members::iter) {
            if !is_comment(member.key) || member.node.as_object().is_some() {
                manifest.servers.extend(self.server(member.key, member.at, member.node));
            }
        }
        if self.origin == Origin::Extended {
            manifest.allow.clear();
        }
        (
            manifest,
            settings.get("extends").map(|extends| self.placed_texts(extends)).unwrap_or_default(),
        )
    }

    /// Reading `mcpservers` as "no servers" would remove every entry from every client.
    fn refuse_misspelt_container<T>(&mut self, top: Members<'_, '_>) -> Option<T> {
        let holds_servers = |member: &Member<'_, '_>| {
            member
                .node
                .as_object()
                .is_some_and(|o| Members(&o.properties).iter().any(looks_like_a_server))
        };
        let member = top.iter().find(|member| !is_comment(member.key) && holds_servers(member))?;
        self.invalid(member, "holds servers, but is no key of the manifest", "name it `mcpServers`")
    }

    fn version(&mut self, member: Member<'_, '_>) -> Option<()> {
        match self.number(member)? {
            version if version > Manifest::VERSION as f64 => {
                let message = format!(
                    "this is version {version} of the manifest, and mcpsync reads up to {}",
                    Manifest::VERSION
                );
                self.report(
                    member.node.start(),
                    Diagnostic::error(Code::NEWER_VERSION, message).with_hint("upgrade mcpsync"),
                );
                None
            }
            1.0 => Some(()),
            _ => self.invalid(member, "must be 1", "the key may also be left out"),
        }
    }

    fn launcher(&mut self, member: Member<'_, '_>) -> Option<Launcher> {
        let name = self.text(member)?;
        let hint = || {
            did_you_mean(name, ["sh", "mcpsync", "none"])
                .unwrap_or_else(|| "the default is `sh`".into())
        };
        Launcher::from_name(name)
            .or_else(|| self.invalid(member, "must be `sh`, `mcpsync` or `none`", &hint()))
    }

    fn inputs(&mut self, member: Member<'_, '_>) -> Vec<Input> {
        let mut inputs: Vec<Input> = Vec::new();
        let mut ids = HashSet::new();
        for item in self.list(member) {
            match self.input(item) {
                Some(input) if !ids.insert(input.id.clone()) => {
                    self.invalid::<()>(item, "has two items with one `id`", "keep one of the two");
                }
                input => inputs.extend(input),
            }
        }
        inputs
    }

    fn input(&mut self, item: Member<'_, '_>) -> Option<Input> {
        let members = self.object(item)?;
        let id = members.get("id").or_else(|| {
            self.invalid(item, "has an item with no `id`", "add the name that `${input:…}` uses")
        })?;
        let env = members.get("env").and_then(|env| match self.text(env)? {
            name if is_variable_name(name) => Some(name.to_owned()),
            _ => self.invalid(env, "must be a variable's name", "write it without `${}`"),
        });
        let Value::Object(mut prompt) = to_value(item.node)? else { return None };
        prompt.retain(|key, _| key != "id" && key != "env");
        Some(Input { id: self.text(id)?.to_owned(), env, prompt })
    }
}

fn looks_like_a_server(member: Member<'_, '_>) -> bool {
    member
        .node
        .as_object()
        .is_some_and(|object| ["command", "url"].iter().any(|key| object.get_string(key).is_some()))
}
