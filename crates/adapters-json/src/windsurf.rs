use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, Environment, Evidence, Profile};

/// Windsurf's Cascade.
pub static WINDSURF: Profile = Profile::json("windsurf", "Windsurf", &["mcpServers"])
    .known_from(Evidence::Docs)
    .most_tools(100)
    .user_files(&["{home}/.codeium/windsurf/mcp_config.json", "?{home}/.codeium/mcp_config.json"])
    .http(Address::at("serverUrl"))
    .sse(Address::at("serverUrl"))
    .dialect(Dialect::ENV_COLON.with_own_forms(&["file:"]))
    .environment(Environment::MaybeReferenced)
    .disabled_tools_key("disabledTools");
