use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Profile, Switch, Timeout};

const DIALECT: Dialect = Dialect::BRACES.with_defaults();

/// Factory's Droid.
pub static DROID: Profile = Profile::json("droid", "Droid", &["mcpServers"])
    .run_as("0.225.2")
    .project_files(&[".factory/mcp.json"])
    .user_files(&["{home}/.factory/mcp.json"])
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .field_dialects(&[(Field::Env, DIALECT), (Field::Header, DIALECT)])
    .environment(Environment::Inherited)
    .switch(Switch::Disabled)
    .disabled_tools_key("disabledTools")
    .startup_timeout(Timeout::millis("connectTimeout"))
    .tool_timeout(Timeout::millis("timeout"));
