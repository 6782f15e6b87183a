use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Approval, Environment, Evidence, Profile, Switch, Trap};

/// Kiro, and its CLI.
pub static KIRO: Profile = Profile::json("kiro", "Kiro", &["mcpServers"])
    .known_from(Evidence::Docs)
    .project_files(&[".kiro/settings/mcp.json"])
    .user_files(&["{KIRO_HOME}/settings/mcp.json", "{home}/.kiro/settings/mcp.json"])
    .trust_step("approve each variable when asked; until then it is not expanded")
    .http(Address::URL)
    .field_dialects(&[(Field::Env, Dialect::BRACES), (Field::Header, Dialect::BRACES)])
    .environment(Environment::MaybeReferenced)
    .switch(Switch::Disabled)
    .disabled_tools_key("disabledTools")
    .approval(Approval::List("autoApprove"))
    .traps(&[Trap::HttpsOnly]);
