use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, Evidence, Profile};

/// Devin. Its placeholders are documented for OAuth fields only.
pub static DEVIN: Profile = Profile::json("devin", "Devin", &["mcpServers"])
    .known_from(Evidence::Docs)
    .project_files(&[".devin/mcp_config.json"])
    .user_files(&[
        "unix:{home}/.config/devin/mcp_config.json",
        "windows:{app}/devin/mcp_config.json",
    ])
    .http(Address::URL)
    .sse(Address::URL.tagged("transport", "sse"))
    .dialect(Dialect::UNKNOWN.with_own_forms(&["file:"]))
    .disabled_tools_key("disabledTools");
