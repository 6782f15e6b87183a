use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Evidence, Profile, Switch, Timeout, Trap};

/// Amazon Q Developer's CLI.
pub static AMAZONQ: Profile = Profile::json("amazonq", "Amazon Q", &["mcpServers"])
    .known_from(Evidence::Source)
    .longest_tool_name((64, "SERVER___TOOL"))
    .project_files(&[".amazonq/mcp.json"])
    .user_files(&["{home}/.aws/amazonq/mcp.json"])
    .http(Address::typed("http"))
    .dialect(Dialect::LITERAL)
    .field_dialects(&[
        (Field::Command, Dialect::QWEN),
        (Field::Env, Dialect::ENV_COLON),
        (Field::Header, Dialect::ENV_COLON),
    ])
    .expands_tilde(&[Field::Command])
    .environment(Environment::Inherited)
    .switch(Switch::Disabled)
    .tool_timeout(Timeout::millis("timeout"))
    .traps(&[Trap::InheritedBeatsEnv]);
