use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{
    Address, Environment, Leniency, Profile, RuleKind, Switch, Timeout, ToolRules, Trap,
};

const TOOL_RULES: &[ToolRules] = &[
    ToolRules::new(
        RuleKind::Limits,
        &["agent", "profiles", "*", "context_servers", "SERVER", "tools"],
        "TOOL",
    ),
    ToolRules::new(RuleKind::Limits, &["agent", "tool_permissions", "tools"], "mcp:SERVER:TOOL"),
];

/// Zed.
pub static ZED: Profile = Profile::json("zed", "Zed", &["context_servers"])
    .run_as("0.226.4")
    .project_files(&[".zed/settings.json"])
    .user_files(&[
        "linux:{config}/zed/settings.json",
        "macos:{home}/.config/zed/settings.json",
        "windows:{app}/Zed/settings.json",
    ])
    .accepts(&[Leniency::Comments, Leniency::TrailingCommas])
    .trust_step("trust the worktree when asked")
    .command_object_key("path")
    .tool_rules(TOOL_RULES)
    .http(Address::URL)
    .dialect(Dialect::LITERAL)
    .environment(Environment::Inherited)
    .switch(Switch::Enabled)
    .tool_timeout(Timeout::whole_seconds("timeout").at_most(600))
    .oauth_client_id_key("oauth.client_id")
    .traps(&[Trap::NeedsArgs, Trap::StartsUserServersAnywhere]);
