use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, AlsoReads, Environment, Profile, Switch, Timeout, Trap};

/// Grok Build.
pub static GROK: Profile = Profile::new("grok", "Grok Build", crate::TABLES)
    .run_as("1.0.41")
    .project_files(&[".grok/config.toml"])
    .user_files(&["{GROK_HOME}/config.toml", "{home}/.grok/config.toml"])
    .trust_step("trust this folder when asked")
    .http(Address::URL)
    .also_reads(AlsoReads::beneath(".mcp.json", Dialect::GROK))
    .also_reads_more(&[AlsoReads::beneath(".cursor/mcp.json", Dialect::GROK)])
    .dialect(Dialect::GROK)
    .environment(Environment::Inherited)
    .name_chars("_-")
    .switch(Switch::Enabled)
    .startup_timeout(Timeout::whole_seconds("startup_timeout_sec"))
    .tool_timeout(Timeout::whole_seconds("tool_timeout_sec"))
    .traps(&[Trap::NameIsIdentifier, Trap::ExpandsValues, Trap::EmptyGetsNoDefault]);
