use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, Evidence, Profile, Trap};

/// Trae.
pub static TRAE: Profile = Profile::json("trae", "Trae", &["mcpServers"])
    .known_from(Evidence::Docs)
    .project_files(&[".trae/mcp.json"])
    .user_files(&["{app}/Trae/User/mcp.json", "?{app}/Trae CN/User/mcp.json"])
    .trust_step("switch project-level MCP on in its settings")
    .http(Address::URL)
    .sse(Address::URL)
    .dialect(Dialect::UNKNOWN.with_workspace_folder())
    .traps(&[Trap::NoSpaceInCommand]);
