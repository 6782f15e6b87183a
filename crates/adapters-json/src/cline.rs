use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, Approval, Environment, Profile, Switch, Timeout, Trap};

const EXTENSION_FILE: &str =
    "?{app}/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json";

/// Cline. Its CLI, which was run, and its extension share one file.
pub static CLINE: Profile = Profile::json("cline", "Cline", &["mcpServers"])
    .run_as("3.0.76")
    .user_files(&[
        "{CLINE_MCP_SETTINGS_PATH}",
        "{CLINE_DATA_DIR}/settings/cline_mcp_settings.json",
        "{CLINE_DIR}/data/settings/cline_mcp_settings.json",
        "{home}/.cline/data/settings/cline_mcp_settings.json",
        EXTENSION_FILE,
    ])
    .nested_key("transport")
    .cwd_key("cwd")
    // `type: "http"` makes it ignore the whole file.
    .accepted_types(&["stdio", "streamableHttp", "sse"])
    .http(Address::typed("streamableHttp"))
    .sse(Address::typed("sse"))
    // The extension expands `${env:X}` and passes on little; the CLI expands nothing and passes
    // on all.
    .dialect(Dialect::UNKNOWN)
    .environment(Environment::MaybeReferenced)
    .switch(Switch::Disabled)
    .tool_timeout(Timeout::whole_seconds("timeout"))
    .approval(Approval::List("autoApprove"))
    .traps(&[Trap::UntypedIsSse]);
