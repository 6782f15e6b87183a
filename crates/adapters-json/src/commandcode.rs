use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Evidence, Profile};

const DIALECT: Dialect = Dialect::BRACES.with_defaults();

/// Command Code. It starts no server without an account.
pub static COMMANDCODE: Profile = Profile::json("commandcode", "Command Code", &["mcpServers"])
    .known_from(Evidence::Docs)
    .project_files(&[".mcp.json"])
    .user_files(&["{home}/.commandcode/mcp.json"])
    .http(Address::typed("http"))
    .field_dialects(&[(Field::Env, DIALECT), (Field::Header, DIALECT)]);
