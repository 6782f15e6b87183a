use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, Environment, Evidence, Profile, Switch, Timeout};

/// Crush, which reads every value as a shell would, and runs `$(…)`.
pub static CRUSH: Profile = Profile::json("crush", "Crush", &["mcp"])
    .known_from(Evidence::Source)
    .project_files(&["crush.json", ".crush.json"])
    .user_files(&["{CRUSH_GLOBAL_CONFIG}/crush.json", "{config}/crush/crush.json"])
    .stdio_tag(("type", "stdio"))
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::SHELL)
    .environment(Environment::Inherited)
    .switch(Switch::Disabled)
    .enabled_tools_key("enabled_tools")
    .disabled_tools_key("disabled_tools")
    // A fraction would make it reject the file.
    .startup_timeout(Timeout::whole_seconds("timeout"));
