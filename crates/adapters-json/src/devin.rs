use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, Evidence, Profile, RuleKind, ToolRules};

const TOOL_RULES: &[ToolRules] =
    &[ToolRules::new(RuleKind::Limits, &["permissions", "deny"], "mcp__SERVER__TOOL")
        .in_file("config.json")];

/// Devin. Its placeholders are documented for OAuth fields only.
pub static DEVIN: Profile = Profile::json("devin", "Devin", &["mcpServers"])
    .known_from(Evidence::Docs)
    .project_files(&[".devin/mcp_config.json"])
    .user_files(&[
        "unix:{home}/.config/devin/mcp_config.json",
        "windows:{app}/devin/mcp_config.json",
    ])
    .tool_rules(TOOL_RULES)
    .http(Address::URL)
    .sse(Address::URL.tagged("transport", "sse"))
    .dialect(Dialect::UNKNOWN.with_own_forms(&["file:"]))
    .disabled_tools_key("disabledTools");
