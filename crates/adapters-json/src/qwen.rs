use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{
    Address, AlsoReads, Approval, Environment, Leniency, Profile, RuleKind, Timeout, ToolRules,
    Trap,
};

const TOOL_RULES: &[ToolRules] = &[
    ToolRules::only_servers(&["mcp", "allowed"]),
    ToolRules::new(RuleKind::Hides, &["tools", "exclude"], "mcp__SERVER__TOOL"),
    ToolRules::new(RuleKind::Hides, &["permissions", "deny"], "mcp__SERVER__TOOL"),
    ToolRules::new(RuleKind::Limits, &["permissions", "ask"], "mcp__SERVER__TOOL"),
];

/// Qwen Code.
pub static QWEN: Profile = Profile::json("qwen", "Qwen Code", &["mcpServers"])
    .run_as("0.24.4")
    .project_files(&[".qwen/settings.json"])
    .user_files(&["{QWEN_HOME}/settings.json", "{home}/.qwen/settings.json"])
    .also_reads(AlsoReads::beneath(".mcp.json", Dialect::LITERAL))
    .accepts(&[Leniency::Comments, Leniency::Bom])
    .trust_step("run `qwen mcp approve --all` in the project root")
    .trust_record(("mcpApprovals.json", &["{root}"]))
    .cwd_key("cwd")
    .starts_in_root(true)
    .http(Address::at("httpUrl"))
    .sse(Address::URL)
    .dialect(Dialect::QWEN)
    .environment(Environment::Inherited)
    // It keeps these names for its hooks, and leaves a reference to one as text.
    .reserved_variables(&["SESSION_ID", "session_id", "QWEN_CODE_SESSION_ID"])
    .tool_rules(TOOL_RULES)
    .off_lists(&[("", &["mcp", "excluded"])])
    .enabled_tools_key("includeTools")
    .disabled_tools_key("excludeTools")
    .startup_timeout(Timeout::millis("discoveryTimeoutMs"))
    .tool_timeout(Timeout::millis("timeout"))
    .approval(Approval::All("trust"))
    // With `oauth.enabled` it does not even connect until someone has logged in.
    .oauth_client_id_key("oauth.clientId")
    .oauth_client_secret_key("oauth.clientSecret")
    .oauth_scopes_key("oauth.scopes")
    .oauth_redirect(("oauth.redirectUri", "/oauth/callback"))
    .traps(&[Trap::EmptyListAllowsNone, Trap::ApprovesEachChange]);
