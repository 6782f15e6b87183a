use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{
    Address, AllowList, Environment, Leniency, Os, Profile, Switch, Timeout, Trap,
};

/// VS Code reads the same file.
pub(crate) const MANAGED_RULES: (AllowList, &[(Os, &str)]) = (
    AllowList::Lists,
    &[
        (Os::Linux, "/etc/github-copilot/managed-settings.json"),
        (Os::Macos, "/Library/Application Support/GitHubCopilot/managed-settings.json"),
        (Os::Windows, r"C:\Program Files\GitHubCopilot\managed-settings.json"),
    ],
);

/// GitHub Copilot CLI.
pub static COPILOT: Profile = Profile::json("copilot", "Copilot CLI", &["mcpServers"])
    .run_as("1.0.102")
    .allow_list(MANAGED_RULES)
    .project_files(&[".mcp.json", ".github/mcp.json"])
    .user_files(&["{COPILOT_HOME}/mcp-config.json", "{home}/.copilot/mcp-config.json"])
    .accepts_from_user(Leniency::ALL)
    .trust_step("trust this folder when asked; until then `copilot -p` skips its servers")
    .trust_record(("config.json", &["trustedFolders"]))
    .cwd_key("cwd")
    .accepted_types(&["stdio", "local", "http", "streamable-http", "sse"])
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::COPILOT)
    .field_dialects(&[(Field::Env, Dialect::COPILOT_ENV), (Field::OAuth, Dialect::UNKNOWN)])
    .expands_tilde(&[Field::Cwd])
    .environment(Environment::Inherited)
    .withholds(&[
        "GITHUB_TOKEN",
        "GITHUB_PERSONAL_ACCESS_TOKEN",
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "AZURE_OPENAI_API_KEY",
        "COPILOT_GITHUB_TOKEN",
        "GITHUB_MCP_SERVER_TOKEN",
        "COPILOT_PROVIDER_API_KEY",
        "OPENAI_BASE_URL",
        "AZURE_OPENAI_API_ENDPOINT",
        "GITHUB_COPILOT_API_TOKEN",
        "CAPI_HMAC_KEY",
        "COPILOT_FEEDBACK_API_URL",
    ])
    .tool_prefix_chars(("_-", '.'))
    .switch(Switch::Disabled)
    .enabled_tools_key("tools")
    .disabled_tools_key("excludeTools")
    .startup_timeout(Timeout::millis("timeout"))
    .tool_timeout(Timeout::millis("timeout"))
    .oauth_client_id_key("oauthClientId")
    .oauth_scopes_key("oauthScopes")
    .oauth_port_key("auth.redirectPort")
    .traps(&[
        Trap::FirstFileHidesRest,
        Trap::UserEntryWinsInSubfolder,
        Trap::ChecksUrlFirst,
        Trap::ArgsSeeOwnEnv,
        Trap::EmptyListAllowsNone,
        Trap::EmptyGetsNoDefault,
    ]);
