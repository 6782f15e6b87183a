use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, AlsoReads, Environment, Profile};

/// Mastra Code.
pub static MASTRACODE: Profile = Profile::json("mastracode", "Mastra Code", &["mcpServers"])
    .run_as("0.32.1")
    .project_files(&[".mastracode/mcp.json"])
    .user_files(&["{home}/.mastracode/mcp.json"])
    .also_reads(AlsoReads::beneath(".mcp.json", Dialect::GEMINI))
    .http(Address::URL)
    .sse(Address::URL)
    .dialect(Dialect::GEMINI)
    .field_dialects(&[
        (Field::Command, Dialect::LITERAL),
        (Field::Arg, Dialect::LITERAL),
        (Field::OAuth, Dialect::LITERAL),
    ])
    .environment(Environment::Referenced)
    .oauth_client_id_key("oauth.clientId")
    .oauth_scopes_key("oauth.scopes")
    .oauth_port_key("oauth.callbackPort");
