use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Evidence, Profile, Switch, Timeout};

const COMMON: Profile = Profile::json("crush", "Crush", &["mcp"])
    .known_from(Evidence::Source)
    .project_files(&["crush.json", ".crush.json"])
    .user_files(&["{CRUSH_GLOBAL_CONFIG}/crush.json", "{config}/crush/crush.json"])
    .stdio_tag(("type", "stdio"))
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .environment(Environment::Inherited)
    .switch(Switch::Disabled)
    .disabled_tools_key("disabled_tools")
    // A fraction would make it reject the file.
    .startup_timeout(Timeout::whole_seconds("timeout"));

/// As 0.46.1 was seen to behave. It has no defaults and no escape.
const OLD: Profile = COMMON.known_from(Evidence::Run).dialect(Dialect::LITERAL).field_dialects(&[
    (Field::Command, Dialect::QWEN),
    (Field::Env, Dialect::QWEN),
    (Field::Header, Dialect::QWEN),
]);

/// Crush, which reads every value as a shell would, and runs `$(…)`.
pub static CRUSH: Profile = COMMON
    .dialect(Dialect::SHELL)
    .unset_is_empty_in(Field::ALL)
    .enabled_tools_key("enabled_tools")
    .other_edition(("Crush before 0.68", &OLD));
