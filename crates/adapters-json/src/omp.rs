use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Profile, Switch};

/// oh-my-pi.
pub static OMP: Profile = Profile::json("omp", "oh-my-pi", &["mcpServers"])
    .run_as("18.2.3")
    .project_files(&[".omp/mcp.json"])
    .user_files(&["{home}/.omp/agent/mcp.json"])
    .cwd_key("cwd")
    .starts_in_root(true)
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::OMP)
    .field_dialects(&[(Field::Env, Dialect::OMP_VALUE), (Field::Header, Dialect::OMP_VALUE)])
    .environment(Environment::Inherited)
    .switch(Switch::Enabled);
