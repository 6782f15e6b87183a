use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{
    Address, AllowList, Environment, Leniency, Os, Profile, RuleKind, SchemaFault, Timeout,
    ToolRules, Trap,
};

const SETTINGS: &str = ".claude/settings.json";
const OWN_SETTINGS: &str = ".claude/settings.local.json";
const TOOL_NAME: &str = "mcp__SERVER__TOOL";
const TOOL_RULES: &[ToolRules] = &[
    ToolRules::new(RuleKind::Hides, &["permissions", "deny"], TOOL_NAME).in_file(SETTINGS),
    ToolRules::new(RuleKind::Limits, &["permissions", "ask"], TOOL_NAME).in_file(SETTINGS),
    ToolRules::new(RuleKind::Limits, &["permissions", "deny"], TOOL_NAME).in_file(OWN_SETTINGS),
    ToolRules::new(RuleKind::Limits, &["permissions", "ask"], TOOL_NAME).in_file(OWN_SETTINGS),
];

/// Claude Code.
pub static CLAUDE: Profile = Profile::json("claude", "Claude Code", &["mcpServers"])
    .run_as("2.1.358")
    .longest_tool_name((64, "mcp__SERVER__TOOL"))
    .refused_schemas(&[
        SchemaFault::ChoiceAtRoot,
        SchemaFault::OddPropertyName,
        SchemaFault::OutputIsNoObject,
    ])
    .project_files(&[".mcp.json"])
    .user_files(&["{CLAUDE_CONFIG_DIR}/.claude.json", "{home}/.claude.json"])
    .accepts(&[Leniency::Bom])
    .trust_step("trust this folder, and approve the project's servers when asked")
    .trust_record(("", &["projects", "{root}", "hasTrustDialogAccepted"]))
    .private_container(&["projects", "{root}", "mcpServers"])
    .private_off_list("disabledMcpServers")
    .managed_files(&[
        (Os::Linux, "/etc/claude-code/managed-mcp.json"),
        (Os::Macos, "/Library/Application Support/ClaudeCode/managed-mcp.json"),
        (Os::Windows, r"C:\Program Files\ClaudeCode\managed-mcp.json"),
    ])
    .allow_list((
        AllowList::Lists,
        &[
            (Os::Linux, "/etc/claude-code/managed-settings.json"),
            (Os::Macos, "/Library/Application Support/ClaudeCode/managed-settings.json"),
            (Os::Windows, r"C:\Program Files\ClaudeCode\managed-settings.json"),
        ],
    ))
    .accepted_types(&["stdio", "http", "streamable-http", "sse", "ws"])
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::CLAUDE)
    .field_dialects(&[(Field::Header, Dialect::CLAUDE_HEADER), (Field::OAuth, Dialect::UNKNOWN)])
    .environment(Environment::Inherited)
    .withholds(&["CLAUDE_CODE_OAUTH_TOKEN", "OTEL_EXPORTER_OTLP_HEADERS", "MCP_CLIENT_SECRET"])
    .withholds_from_remote(&[
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
        "AWS_BEARER_TOKEN_BEDROCK",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "AZURE_CLIENT_SECRET",
        "NPM_TOKEN",
    ])
    .reserved_names(&["workspace"])
    .tool_rules(TOOL_RULES)
    .off_lists(&[
        (".claude/settings.json", &["disabledMcpjsonServers"]),
        (".claude/settings.local.json", &["disabledMcpjsonServers"]),
    ])
    // Copilot CLI shares `.mcp.json`, and keeps its tool filter under this key.
    .rejects_remote_tools_key("tools")
    .tool_timeout(Timeout::millis("timeout"))
    .oauth_client_id_key("oauth.clientId")
    .oauth_scopes_key("oauth.scopes")
    .oauth_port_key("oauth.callbackPort")
    .traps(&[
        Trap::ScopesAreText,
        Trap::EmptyGetsNoDefault,
        Trap::UrlNeedsType,
        Trap::ValuesMustBeText,
    ]);
