use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{
    Address, Environment, Evidence, Leniency, Profile, RuleKind, ToolRules,
};

const TOOL_RULES: &[ToolRules] =
    &[ToolRules::new(RuleKind::Hides, &["amp.tools.disable"], "mcp__SERVER__TOOL")];

/// Amp. The dot in its container is part of one key. It obeys `includeTools` only for a server that
/// comes from a skill, so that key is not written.
pub static AMP: Profile = Profile::json("amp", "Amp", &["amp.mcpServers"])
    .known_from(Evidence::Docs)
    .project_files(&[".amp/settings.json", ".amp/settings.jsonc"])
    .user_files(&[
        "{AMP_SETTINGS_FILE}",
        "{home}/.config/amp/settings.json",
        "{home}/.config/amp/settings.jsonc",
    ])
    .accepts(&[Leniency::Comments])
    .trust_step("run `amp mcp approve NAME` for each server")
    .tool_rules(TOOL_RULES)
    .http(Address::URL)
    .sse(Address::URL)
    .dialect(Dialect::BRACES)
    .environment(Environment::Inherited);
