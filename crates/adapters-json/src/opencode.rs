use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{
    Address, Environment, Leniency, Profile, RuleKind, Switch, Timeout, ToolRules, Trap,
};
use mcpsync_config_edit::{Layout, Syntax};

const TOOL_RULES: &[ToolRules] = &[
    ToolRules::new(RuleKind::Hides, &["tools"], "SERVER_TOOL"),
    ToolRules::new(RuleKind::Hides, &["permission"], "SERVER_TOOL"),
    ToolRules::new(RuleKind::Limits, &["agent", "*", "tools"], "SERVER_TOOL"),
    ToolRules::new(RuleKind::Limits, &["agent", "*", "permission"], "SERVER_TOOL"),
];

pub(crate) const NESTED: Layout<'static> = Layout::map(Syntax::Json, &["mcp", "servers"]);

pub(crate) const FORMAT: Profile = Profile::json("opencode", "OpenCode", &["mcp"])
    .run_as("1.19.5")
    .accepts(Leniency::ALL)
    .stdio_tag(("type", "local"))
    .env_key("environment")
    .accepted_types(&["local", "remote"])
    .http(Address::typed("remote"))
    .sse(Address::typed("remote"))
    .dialect(Dialect::OPENCODE)
    .unset_is_empty_in(Field::ALL)
    .environment(Environment::Inherited)
    .reserved_names(&["servers"])
    .tool_prefix_chars(("_-", '_'))
    .tool_rules(TOOL_RULES)
    .switch(Switch::Enabled)
    .startup_timeout(Timeout::millis("timeout"))
    .tool_timeout(Timeout::millis("timeout"))
    .oauth_client_id_key("oauth.clientId")
    .oauth_client_secret_key("oauth.clientSecret")
    .oauth_scopes_key("oauth.scope")
    .oauth_port_key("oauth.callbackPort")
    .traps(&[
        Trap::CommandIsList,
        Trap::PastesValuesIntoJson,
        Trap::ScopesAreText,
        Trap::MergesScopes,
        Trap::UrlNeedsType,
        Trap::CommandNeedsType,
        Trap::ValuesMustBeText,
    ]);

/// The keys that differ under `mcp.servers`, where a number as `timeout` makes a server vanish.
pub(crate) const fn nested(flat: Profile, id: &'static str, name: &'static str) -> Profile {
    // OpenCode 1 reads this layout too, but takes a limit only if these two agree.
    let timeout = Timeout::millis("timeout.execution").also_at("timeout.catalog");
    flat.recast(id, name, NESTED)
        .switch(Switch::Disabled)
        .startup_timeout(timeout)
        .tool_timeout(timeout)
        .oauth_client_id_key("oauth.client_id")
        .oauth_client_secret_key("oauth.client_secret")
        .oauth_port_key("oauth.callback_port")
}

const FLAT: Profile = FORMAT
    .project_files(&[
        "opencode.json",
        "opencode.jsonc",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
    ])
    .user_files(&[
        "{config}/opencode/opencode.json",
        "{config}/opencode/opencode.jsonc",
        "{config}/opencode/config.json",
    ])
    .escape_brace_before(&["env:", "file:"])
    .cwd_key("cwd");

/// OpenCode.
pub static OPENCODE: Profile = FLAT.newer_layout(&nested(FLAT, "opencode", "OpenCode"));
