use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Profile, Switch, Timeout, Trap};

/// Pi.
pub static PI: Profile = Profile::json("pi", "Pi", &["mcpServers"])
    .run_as("1.10.0")
    .project_files(&[".pi/mcp.json"])
    .user_files(&["{PI_CODING_AGENT_DIR}/mcp.json", "{home}/.pi/agent/mcp.json"])
    .trust_step("start it in the project root, and trust the project when asked")
    .trust_record(("trust.json", &["{root}"]))
    .cwd_key("cwd")
    .starts_in_root(true)
    .accepted_types(&["stdio", "http", "streamable-http"])
    .http(Address::URL)
    .dialect(Dialect::LITERAL)
    .field_dialects(&[(Field::Env, Dialect::PI), (Field::Header, Dialect::PI)])
    .expands_tilde(&[Field::Command, Field::Arg, Field::Cwd])
    .environment(Environment::Inherited)
    .name_chars("_-")
    .tool_prefix_chars(("_", '_'))
    .switch(Switch::Enabled)
    .tool_timeout(Timeout::seconds("timeout"))
    .oauth_client_id_key("oauth.clientId")
    .oauth_scopes_key("oauth.scope")
    .oauth_port_key("oauth.callbackPort")
    .traps(&[Trap::EmptyIsUnset, Trap::ScopesAreText]);
