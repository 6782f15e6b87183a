use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, AlsoReads, Evidence, Profile};

/// Visual Studio. It also takes a `.mcp.json` in the project, but with other keys than Claude Code.
pub static VISUAL_STUDIO: Profile = Profile::json("visual-studio", "Visual Studio", &["servers"])
    .known_from(Evidence::Docs)
    .project_files(&[".vs/mcp.json"])
    .user_files(&["windows:{home}/.mcp.json"])
    .also_reads(AlsoReads::beside(".vscode/mcp.json", Dialect::UNKNOWN))
    .also_reads_more(&[AlsoReads::beside(".cursor/mcp.json", Dialect::UNKNOWN)])
    .stdio_tag(("type", "stdio"))
    .http(Address::typed("http"))
    .sse(Address::typed("sse"));
