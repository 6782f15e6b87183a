use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, AlsoReads, Evidence, Profile, Trap};

/// Warp.
pub static WARP: Profile = Profile::json("warp", "Warp", &["mcpServers"])
    .known_from(Evidence::Source)
    .project_files(&[".warp/.mcp.json"])
    .user_files(&["{home}/.warp/.mcp.json"])
    .also_reads(AlsoReads::beside(".mcp.json", Dialect::WARP))
    .trust_step("switch the project's servers on in its MCP settings")
    .cwd_key("working_directory")
    .http(Address::URL)
    .dialect(Dialect::WARP)
    .traps(&[Trap::NeedsArgs, Trap::PastesValuesIntoJson, Trap::UnsetVoidsFile]);
