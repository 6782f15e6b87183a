//! What a server keeps of the lower one that it replaces: all that restricts it.

use std::collections::HashSet;

use super::{File, ValuePath};
use crate::pattern::Patterns;
use crate::read::Problem;
use crate::{Code, Diagnostic, Server};

/// A server, and the file in which it replaces a lower one.
pub(super) struct Replacement<'a> {
    pub(super) server: &'a mut Server,
    pub(super) file: &'a File,
    /// Whether `allow` accepts `restriction-dropped`, so that its own tool filters count alone.
    pub(super) may_drop_filters: bool,
}

impl Replacement<'_> {
    /// Returns a warning if the server asks for a tool that stays hidden.
    pub(super) fn inherit_from(&mut self, lower: Server) -> Option<Problem> {
        if !self.has_key("enabled") && !self.has_key("disabled") {
            self.server.enabled = lower.enabled;
        }
        if !self.has_key("targets") {
            self.server.targets = lower.targets;
        }
        if !self.has_key("groups") {
            self.server.groups = lower.groups;
        }
        if self.may_drop_filters {
            return None;
        }
        let wanted =
            self.server.offered_of(self.server.enabled_tools.as_deref().unwrap_or_default());
        self.inherit_disabled_tools(lower.disabled_tools);
        self.inherit_enabled_tools(lower.enabled_tools);

        let offered: HashSet<_> = self.server.offered_of(&wanted).into_iter().collect();
        let hidden = wanted.iter().find(|tool| !offered.contains(*tool))?;
        let message = format!(
            "`enabledTools` has `{}`, but the inherited server's tool filters still hold",
            hidden.escape_debug()
        );
        let warning = Diagnostic::warning(Code::RESTRICTION_DROPPED, message)
            .with_server(&self.server.name)
            .with_hint(r#"to use only its own filters, add `"allow": ["restriction-dropped"]`"#);
        Some((self.offset_of("enabledTools").unwrap_or_default(), warning))
    }

    fn inherit_disabled_tools(&mut self, mut inherited: Vec<String>) {
        // An empty list lifts nothing, since many READMEs have one as a blank to fill in.
        if !self.has_null("disabledTools") {
            let own = Patterns::new(&self.server.disabled_tools);
            inherited.retain(|tool| !own.cover(tool));
            self.server.disabled_tools.extend(inherited);
        }
    }

    fn inherit_enabled_tools(&mut self, inherited: Option<Vec<String>>) {
        let Some(mut inherited) = inherited else { return };
        if self.has_null("enabledTools") {
            return;
        }
        match &mut self.server.enabled_tools {
            None => self.server.enabled_tools = Some(inherited),
            // Of two patterns that only overlap, neither stays, so no tool is offered by mistake.
            Some(own) => {
                let mut in_both = own.clone();
                let lower = Patterns::new(&inherited);
                in_both.retain(|tool| lower.cover(tool));
                let (upper, known) = (Patterns::new(own), Patterns::new(&in_both));
                inherited.retain(|tool| upper.cover(tool) && !known.cover(tool));
                in_both.extend(inherited);
                *own = in_both;
            }
        }
    }

    /// Whether its entry has the key, even as `null`.
    fn has_key(&self, key: &str) -> bool {
        self.offset_of(key).is_some()
    }

    fn has_null(&self, key: &str) -> bool {
        self.file.has_null(&ValuePath::in_server(&self.server.name, &[key]))
    }

    fn offset_of(&self, key: &str) -> Option<usize> {
        self.file.offset_of(&ValuePath::in_server(&self.server.name, &[key]))
    }
}
