//! Rules about servers and their tools that a client keeps outside the entries.

use super::Profile;

/// A place in a client's settings that has rules about servers or their tools.
///
/// ```
/// use mcpsync_adapters_core::{Profile, RuleKind, ToolRules};
///
/// const DENIED: ToolRules = ToolRules::new(RuleKind::Hides, &["deny"], "mcp__SERVER__TOOL");
/// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"]).tool_rules(&[DENIED]);
///
/// assert_eq!(ACME.rules_outside_entries()[0].keys, ["deny"]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolRules {
    /// What a rule there does.
    pub kind: RuleKind,
    /// A JSON file, from the folder of the client's own. It is `""` for that file itself.
    pub file: &'static str,
    /// The keys that lead to the rules, where `*` stands for each member and `SERVER` for the
    /// server's name. The rules are a list of patterns, or a map from patterns to verdicts.
    pub keys: &'static [&'static str],
    /// How a rule names a tool, as `mcp__SERVER__TOOL`.
    pub tool_name: &'static str,
}

/// What the rules in one place do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RuleKind {
    /// They hide tools, as `disabledTools` does.
    Hides,
    /// They limit tools in a way that a manifest cannot say: for one agent, for one person, or by
    /// asking first.
    Limits,
    /// They name the only servers that are on.
    OnlyServers,
}

impl ToolRules {
    /// Rules in the client's own file.
    pub const fn new(
        kind: RuleKind,
        keys: &'static [&'static str],
        tool_name: &'static str,
    ) -> Self {
        Self { kind, file: "", keys, tool_name }
    }

    /// A list of the only servers that are on, in the client's own file.
    pub const fn only_servers(keys: &'static [&'static str]) -> Self {
        Self::new(RuleKind::OnlyServers, keys, "")
    }

    /// The same rules, in another file.
    #[must_use]
    pub const fn in_file(self, file: &'static str) -> Self {
        Self { file, ..self }
    }
}

impl Profile {
    /// Where it has rules outside its entries: see [`tool_rules`](Self::tool_rules).
    #[doc(hidden)]
    pub fn rules_outside_entries(&self) -> &'static [ToolRules] {
        self.tool_rules
    }
}
