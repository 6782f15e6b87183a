use mcpsync_adapters_core::{Address, Profile, Trap};

/// Augment's CLI. Its documented `${workspaceFolder}` is not relied on:
/// version 0.36 seems to leave it as text.
pub static AUGMENT: Profile = Profile::json("augment", "Auggie", &["mcpServers"])
    .project_files(&[".augment/settings.json"])
    .user_files(&["{home}/.augment/settings.json"])
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .traps(&[Trap::SplitsCommand]);
