use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{
    Address, Approval, Environment, Leniency, Profile, RuleKind, SchemaFault, Timeout, ToolRules,
    Trap,
};

const TOOL_RULES: &[ToolRules] = &[
    ToolRules::only_servers(&["mcp", "allowed"]),
    ToolRules::new(RuleKind::Hides, &["tools", "exclude"], "mcp_SERVER_TOOL"),
    ToolRules::new(RuleKind::Hides, &["tools", "exclude"], "SERVER__TOOL"),
];

const TIMEOUT: Timeout = Timeout::millis("timeout").by_default(600);

/// Gemini CLI.
pub static GEMINI: Profile = Profile::json("gemini", "Gemini CLI", &["mcpServers"])
    .run_as("0.72.0")
    .most_tools(512)
    .longest_tool_name((63, "mcp_SERVER_TOOL"))
    .refused_schemas(&[
        SchemaFault::ArrayWithoutItems,
        SchemaFault::ReferenceWithSiblings,
        SchemaFault::PropertiesOnNonObject,
        SchemaFault::ItemsOfSeveralTypes,
        SchemaFault::OutputIsNoObject,
    ])
    .project_files(&[".gemini/settings.json"])
    .user_files(&["{GEMINI_CLI_HOME}/.gemini/settings.json", "{home}/.gemini/settings.json"])
    .accepts(&[Leniency::Comments])
    .trust_step("start it in the project root, and trust this folder when asked")
    .trust_record(("trustedFolders.json", &["{root}"]))
    .cwd_key("cwd")
    .starts_in_root(true)
    // Every release reads `httpUrl`; some reject `type: "http"`.
    .http(Address::at("httpUrl"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::GEMINI)
    .field_dialects(&[(Field::Env, Dialect::GEMINI_ENV), (Field::Header, Dialect::GEMINI_ENV)])
    .environment(Environment::Referenced)
    .inherits_all_but(&[
        "*AUTH*",
        "*CERT*",
        "*CREDENTIAL*",
        "*CREDS*",
        "*KEY*",
        "*PASSWD*",
        "*PASSWORD*",
        "*PRIVATE*",
        "*SECRET*",
        "*TOKEN*",
        "AWS_DEFAULT_REGION",
        "AZURE_CLIENT_ID",
        "AZURE_TENANT_ID",
        "CLIENT_ID",
        "CONNECTION_STRING",
        "DATABASE_URL",
        "DB_URI",
        "FIREBASE_PROJECT_ID",
        "GOOGLE_CLOUD_ACCOUNT",
        "GOOGLE_CLOUD_PROJECT",
        "SLACK_WEBHOOK_URL",
        "TWILIO_ACCOUNT_SID",
    ])
    .unset_is_empty_in(&[Field::Env, Field::Header])
    .refuses_env_keys(&[
        "BASH_ENV",
        "CLASSPATH",
        "CORECLR_ENABLE_PROFILING",
        "CORECLR_PROFILER_PATH",
        "DOTNET_STARTUP_HOOKS",
        "DYLD_*",
        "ELECTRON_RUN_AS_NODE",
        "ENV",
        "JAVA_TOOL_OPTIONS",
        "LD_AUDIT",
        "LD_DEBUG",
        "LD_LIBRARY_PATH",
        "LD_PRELOAD",
        "LD_PROFILE",
        "NODE_CLI_FLAGS",
        "NODE_OPTIONS",
        "NODE_PATH",
        "PERL5DB",
        "PERL5LIB",
        "PERL5OPT",
        "PYTHONPATH",
        "PYTHONSTARTUP",
        "RUBYLIB",
        "RUBYOPT",
        "_FORCE_NODE_OPTIONS",
        "_JAVA_OPTIONS",
    ])
    .tool_prefix_chars(("_-.", '_'))
    .tool_rules(TOOL_RULES)
    .off_lists(&[("", &["mcp", "excluded"])])
    .enabled_tools_key("includeTools")
    .disabled_tools_key("excludeTools")
    .startup_timeout(TIMEOUT)
    .tool_timeout(TIMEOUT)
    .approval(Approval::All("trust"))
    .oauth_switch_key("oauth.enabled")
    .oauth_client_id_key("oauth.clientId")
    .oauth_client_secret_key("oauth.clientSecret")
    .oauth_scopes_key("oauth.scopes")
    .oauth_redirect(("oauth.redirectUri", "/oauth/callback"))
    .traps(&[Trap::EmptyListAllowsNone, Trap::CutsValueAtDollar]);
