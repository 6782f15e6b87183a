use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{
    Address, Approval, Environment, Evidence, Profile, Switch, Timeout, Trap,
};

pub(crate) const FORMAT: Profile = Profile::json("roo", "Roo Code", &["mcpServers"])
    .known_from(Evidence::Source)
    .project_files(&[".roo/mcp.json"])
    .cwd_key("cwd")
    .accepted_types(&["stdio", "streamable-http", "sse"])
    .http(Address::typed("streamable-http"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::ENV_COLON.with_workspace_folder())
    .environment(Environment::MaybeReferenced)
    .switch(Switch::Disabled)
    .disabled_tools_key("disabledTools")
    .tool_timeout(Timeout::whole_seconds("timeout").at_most(3600))
    .approval(Approval::List("alwaysAllow"))
    .traps(&[Trap::UrlNeedsType, Trap::ChecksUrlFirst, Trap::PastesValuesIntoJson]);

/// Roo Code.
pub static ROO: Profile = FORMAT.user_files(&[
    "{app}/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
]);
