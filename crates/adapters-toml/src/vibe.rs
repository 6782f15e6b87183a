use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{
    Address, Environment, Profile, RuleKind, Switch, Timeout, ToolRules, Trap,
};
use mcpsync_config_edit::{Layout, Syntax};

const TOOL_RULES: &[ToolRules] =
    &[ToolRules::new(RuleKind::Hides, &["disabled_tools"], "SERVER_TOOL")];

/// Mistral Vibe.
pub static VIBE: Profile = Profile::new(
    "vibe",
    "Mistral Vibe",
    crate::fenced(Layout::list(Syntax::Toml, &["mcp_servers"], "name")),
)
.run_as("3.0.3")
.project_files(&[".vibe/config.toml"])
.user_files(&["{VIBE_HOME}/config.toml", "{home}/.vibe/config.toml"])
.trust_step("trust this folder when asked")
.name_key("name")
.name_chars("_-")
.stdio_tag(("transport", "stdio"))
.cwd_key("cwd")
.http(Address::URL.tagged("transport", "streamable-http"))
// It takes the keys of a static `auth` beside `url` too, where they need no `type`.
.nested_key("auth")
.nested_tag(("type", "static"))
.bearer_variable_key("api_key_env")
.header_format_keys(("api_key_header", "api_key_format"))
.dialect(Dialect::LITERAL)
.environment(Environment::Withheld)
.tool_rules(TOOL_RULES)
.switch(Switch::Disabled)
.disabled_tools_key("disabled_tools")
.startup_timeout(Timeout::seconds("startup_timeout_sec"))
.tool_timeout(Timeout::seconds("tool_timeout_sec"))
.traps(&[Trap::NoSpaceInCommand]);
