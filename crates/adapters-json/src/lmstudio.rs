use mcpsync_adapters_core::{Address, Evidence, Profile, Trap};

/// LM Studio.
pub static LMSTUDIO: Profile = Profile::json("lmstudio", "LM Studio", &["mcpServers"])
    .known_from(Evidence::Docs)
    .user_files(&[
        "{LMSTUDIO_HOME}/mcp.json",
        "{home}/.lmstudio/mcp.json",
        "?{home}/.cache/lm-studio/mcp.json",
    ])
    .home_pointer(("LMSTUDIO_HOME", ".lmstudio-home-pointer"))
    .http(Address::URL)
    .traps(&[Trap::Desktop]);
