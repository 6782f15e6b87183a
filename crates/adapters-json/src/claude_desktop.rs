use mcpsync_adapters_core::{Environment, Evidence, Profile, Trap};

/// Where Windows redirects the file of the packaged app.
const STORE_APP_FILE: &str = "?windows:{local}/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/\
    Claude/claude_desktop_config.json";

/// Claude Desktop. Its remote servers are set in its Connectors screen, never in this file.
pub static CLAUDE_DESKTOP: Profile =
    Profile::json("claude-desktop", "Claude Desktop", &["mcpServers"])
        .known_from(Evidence::Docs)
        .user_files(&[STORE_APP_FILE, "{app}/Claude/claude_desktop_config.json"])
        .environment(Environment::Withheld)
        .traps(&[Trap::Desktop, Trap::OverwritesFileWhileRunning, Trap::StartsUserServersAnywhere]);
