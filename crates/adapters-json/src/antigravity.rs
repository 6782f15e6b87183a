use mcpsync_adapters_core::{Address, Evidence, Profile, Switch};

/// Antigravity.
pub static ANTIGRAVITY: Profile = Profile::json("antigravity", "Antigravity", &["mcpServers"])
    .known_from(Evidence::Docs)
    .most_tools(100)
    .project_files(&[".agents/mcp_config.json"])
    .user_files(&[
        "{home}/.gemini/config/mcp_config.json",
        "?{home}/.gemini/antigravity/mcp_config.json",
    ])
    .cwd_key("cwd")
    .http(Address::at("serverUrl"))
    .sse(Address::at("serverUrl"))
    .switch(Switch::Disabled)
    .disabled_tools_key("disabledTools");
