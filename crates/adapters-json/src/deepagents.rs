use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, AlsoReads, Environment, Profile, Trap};

/// It refuses an entry that has any other `${`.
const DIALECT: Dialect = Dialect::WARP.with_defaults();

/// Deep Agents Code.
pub static DEEPAGENTS: Profile = Profile::json("deepagents", "Deep Agents Code", &["mcpServers"])
    .run_as("0.1.88")
    .project_files(&[".deepagents/.mcp.json"])
    .user_files(&["{DEEPAGENTS_HOME}/.mcp.json", "{home}/.deepagents/.mcp.json"])
    .also_reads(AlsoReads::beside(".mcp.json", DIALECT))
    .trust_step("approve the project's servers when asked")
    .cwd_key("cwd")
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .dialect(DIALECT)
    .environment(Environment::Referenced)
    .name_chars("_-")
    .enabled_tools_key("allowedTools")
    .disabled_tools_key("disabledTools")
    .oauth_tag(("auth", "oauth"))
    .traps(&[Trap::OneToolList, Trap::UnsetStopsServer]);
