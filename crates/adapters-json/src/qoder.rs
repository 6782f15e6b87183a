use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Profile, Switch, Trap};

/// Qoder's CLI.
pub static QODER: Profile = Profile::json("qoder", "Qoder CLI", &["mcpServers"])
    .run_as("1.1.52")
    .project_files(&[".mcp.json"])
    .user_files(&["{home}/.qoder/settings.json"])
    .trust_step("trust this folder, and approve the project's servers when asked")
    .cwd_key("cwd")
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::GEMINI)
    .project_dialect(Dialect::GEMINI)
    .project_field_dialects(&[
        (Field::Command, Dialect::QODER_PROJECT_ARG),
        (Field::Arg, Dialect::QODER_PROJECT_ARG),
    ])
    // It passes most variables on, but not those whose names look secret.
    .environment(Environment::MaybeReferenced)
    .switch(Switch::Disabled)
    .traps(&[Trap::ExpandsValues, Trap::EmptyGetsNoDefault]);
