//! What a profile means if it uses a deprecated item, or leaves a fact to its published default.
//!
//! Profiles in other crates rely on these meanings. A profile in this workspace states its own
//! keys, and the rest of the crate asks the methods here without knowing the difference.

#![allow(deprecated)]

use super::{Approval, ApprovalModes, Profile, Timeout, Trap};

const MODES: ApprovalModes =
    ApprovalModes::new("default_tools_approval_mode", ("tools", "approval_mode"), "approve");

impl Profile {
    /// How tools are approved.
    #[must_use]
    pub const fn approval(self, value: Approval) -> Self {
        let approval = match value {
            Approval::Modes => Approval::ByMode(MODES),
            other => other,
        };
        Self { approval: Some(approval), ..self }
    }

    /// The same as [`name_chars`](Self::name_chars).
    #[deprecated(note = "use `name_chars`")]
    #[must_use]
    pub const fn name_signs(self, value: &'static str) -> Self {
        self.name_chars(value)
    }

    /// The same as [`tool_prefix_chars`](Self::tool_prefix_chars).
    #[deprecated(note = "use `tool_prefix_chars`")]
    #[must_use]
    pub const fn tool_prefix_signs(self, value: (&'static str, char)) -> Self {
        self.tool_prefix_chars(value)
    }

    /// Whether the profile states as a fact what the deprecated `trap` stands for.
    pub(super) fn implies(&self, trap: Trap) -> bool {
        trap == Trap::RejectsRemoteToolList && self.rejects_remote_tools_key == Some("tools")
    }

    pub(crate) fn rejected_remote_tools_key(&self) -> Option<&'static str> {
        if self.rejects_remote_tools_key.is_none() && self.has(Trap::RejectsRemoteToolList) {
            return Some("tools");
        }
        self.rejects_remote_tools_key
    }

    pub(crate) fn words_with_escaped_brace(&self) -> &'static [&'static str] {
        if self.escape_brace_before.is_empty() && self.has(Trap::SubstitutesRawText) {
            return &["env:", "file:"];
        }
        self.escape_brace_before
    }

    pub(crate) fn alias_of_startup_timeout(&self) -> Option<Timeout> {
        if self.startup_timeout_alias.is_none()
            && self.startup_timeout?.key == "startup_timeout_sec"
        {
            return Some(Timeout::millis("startup_timeout_ms"));
        }
        self.startup_timeout_alias
    }

    pub(crate) fn tag_of_nested_object(&self) -> (&'static str, &'static str) {
        self.nested_tag.unwrap_or(("type", "static"))
    }
}
