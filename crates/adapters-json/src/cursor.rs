use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Evidence, Profile, RuleKind, ToolRules, Trap};

const TOOL_RULES: &[ToolRules] =
    &[ToolRules::new(RuleKind::Limits, &["permissions", "deny"], "Mcp(SERVER:TOOL)")
        .in_file("cli.json")];

/// Cursor, and its CLI.
pub static CURSOR: Profile = Profile::json("cursor", "Cursor", &["mcpServers"])
    .known_from(Evidence::Docs)
    .most_tools(80)
    .longest_tool_name((60, "SERVER:TOOL"))
    .project_files(&[".cursor/mcp.json"])
    .user_files(&["{home}/.cursor/mcp.json"])
    .trust_step("switch the project's servers on in its MCP settings")
    .stdio_tag(("type", "stdio"))
    .env_file_key("envFile")
    .tool_rules(TOOL_RULES)
    .http(Address::URL)
    .sse(Address::URL)
    .dialect(Dialect::CURSOR)
    .unset_is_empty_in(Field::ALL)
    .environment(Environment::MaybeReferenced)
    .oauth_client_id_key("auth.CLIENT_ID")
    .oauth_client_secret_key("auth.CLIENT_SECRET")
    .oauth_scopes_key("auth.scopes")
    .traps(&[Trap::SplitsCommand]);
