use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Profile, Switch, Trap};

/// Augment's CLI.
pub static AUGMENT: Profile = Profile::json("augment", "Auggie", &["mcpServers"])
    .run_as("0.36.0")
    .project_files(&[".augment/settings.json"])
    .user_files(&["{home}/.augment/settings.json"])
    .cwd_key("cwd")
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::AUGGIE)
    .field_dialects(&[(Field::Header, Dialect::LITERAL)])
    .environment(Environment::Referenced)
    .switch(Switch::Disabled)
    .traps(&[
        Trap::SplitsCommand,
        Trap::RunsLineInShell,
        Trap::UnsetStopsServer,
        Trap::EmptyGetsNoDefault,
    ]);
