use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, AlsoReads, Environment, Profile, Switch, Timeout};

/// Kimi Code. It finds a project's file only when it is started in the root.
pub static KIMI: Profile = Profile::json("kimi", "Kimi Code", &["mcpServers"])
    .run_as("2.1.0")
    .project_files(&[".kimi-code/mcp.json"])
    .user_files(&["{KIMI_CODE_HOME}/mcp.json", "{home}/.kimi-code/mcp.json"])
    .also_reads(AlsoReads::beneath(".mcp.json", Dialect::LITERAL))
    .trust_step("trust this folder when asked")
    .cwd_key("cwd")
    .starts_in_root(true)
    .http(Address::URL)
    .sse(Address::URL.tagged("transport", "sse"))
    .bearer_variable_key("bearerTokenEnvVar")
    .environment(Environment::Inherited)
    .switch(Switch::Enabled)
    .enabled_tools_key("enabledTools")
    .disabled_tools_key("disabledTools")
    .startup_timeout(Timeout::millis("startupTimeoutMs"))
    .tool_timeout(Timeout::millis("toolTimeoutMs"));
