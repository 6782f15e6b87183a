use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{
    Address, AllowList, Approval, ApprovalModes, Environment, Leniency, Os, Profile, SchemaFault,
    Switch, Timeout, Trap,
};

/// Codex CLI.
pub static CODEX: Profile = Profile::new("codex", "Codex", crate::TABLES)
    .run_as("0.177.3")
    .longest_tool_name((64, "mcp__SERVER__TOOL"))
    .refused_schemas(&[SchemaFault::ArrayWithoutItems])
    .project_files(&[".codex/config.toml"])
    .user_files(&["{CODEX_HOME}/config.toml", "{home}/.codex/config.toml"])
    .accepts(Leniency::ALL)
    .trust_step("trust this folder when asked; until then it ignores the project's servers")
    .trust_record(("", &["projects", "{root}", "trust_level"]))
    .allow_list((
        AllowList::Identities,
        &[
            (Os::Linux, "/etc/codex/requirements.toml"),
            (Os::Macos, "/etc/codex/requirements.toml"),
            (Os::Windows, r"C:\ProgramData\OpenAI\Codex\requirements.toml"),
        ],
    ))
    .cwd_key("cwd")
    .http(Address::URL)
    .headers_key("http_headers")
    .header_variables_key("env_http_headers")
    .bearer_variable_key("bearer_token_env_var")
    .dialect(Dialect::LITERAL)
    .environment(Environment::Listed("env_vars"))
    .name_chars("_:@/.-")
    .switch(Switch::Enabled)
    .enabled_tools_key("enabled_tools")
    .disabled_tools_key("disabled_tools")
    .startup_timeout(Timeout::seconds("startup_timeout_sec"))
    .startup_timeout_alias(Timeout::millis("startup_timeout_ms"))
    .tool_timeout(Timeout::seconds("tool_timeout_sec"))
    .approval(Approval::ByMode(ApprovalModes::new(
        "default_tools_approval_mode",
        ("tools", "approval_mode"),
        "approve",
    )))
    .oauth_client_id_key("oauth.client_id")
    .oauth_scopes_key("scopes")
    .oauth_port_key("oauth.callback_port")
    .traps(&[Trap::EmptyListAllowsNone, Trap::MergesScopes]);
