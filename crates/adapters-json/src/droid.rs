use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Profile, Switch, Timeout};

/// Factory's Droid. It refuses a server whose `env` names an unset variable, so a launcher gets
/// none that way.
pub static DROID: Profile = Profile::json("droid", "Droid", &["mcpServers"])
    .project_files(&[".factory/mcp.json"])
    .user_files(&["{home}/.factory/mcp.json"])
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .field_dialects(&[(Field::Env, Dialect::BRACES), (Field::Header, Dialect::BRACES)])
    .switch(Switch::Disabled)
    .disabled_tools_key("disabledTools")
    .startup_timeout(Timeout::millis("connectTimeout"))
    .tool_timeout(Timeout::millis("timeout"));
