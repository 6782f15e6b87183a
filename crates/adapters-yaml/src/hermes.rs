use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, Environment, Profile, Switch, Timeout, Trap};
use mcpsync_config_edit::{Layout, Syntax};

/// Hermes Agent.
pub static HERMES: Profile =
    Profile::new("hermes", "Hermes", Layout::map(Syntax::Yaml, &["mcp_servers"]))
        .run_as("0.19.0")
        .user_files(&[
            "{HERMES_HOME}/config.yaml",
            "unix:{home}/.hermes/config.yaml",
            "windows:{local}/hermes/config.yaml",
        ])
        .http(Address::URL)
        .sse(Address::URL.tagged("transport", "sse"))
        .dialect(Dialect::HERMES)
        .environment(Environment::MaybeReferenced)
        .switch(Switch::Enabled)
        .enabled_tools_key("tools.include")
        .disabled_tools_key("tools.exclude")
        .startup_timeout(Timeout::seconds("connect_timeout"))
        .tool_timeout(Timeout::seconds("timeout"))
        .traps(&[Trap::ExpandsValues]);
