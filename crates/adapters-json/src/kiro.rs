use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Approval, Environment, Evidence, Profile, Switch, Trap};

const COMMON: Profile = Profile::json("kiro", "Kiro", &["mcpServers"])
    .known_from(Evidence::Docs)
    .project_files(&[".kiro/settings/mcp.json"])
    .user_files(&["{KIRO_HOME}/settings/mcp.json", "{home}/.kiro/settings/mcp.json"])
    .trust_step("approve each variable when asked; until then it is not expanded")
    .http(Address::URL)
    .environment(Environment::MaybeReferenced)
    .switch(Switch::Disabled)
    .disabled_tools_key("disabledTools")
    .approval(Approval::List("autoApprove"))
    .traps(&[Trap::HttpsOnly]);

/// Users of its releases 1.20 to 2.0 report that placeholders arrive as text.
const CLI: Profile = COMMON.dialect(Dialect::LITERAL);

/// Kiro, and its CLI.
pub static KIRO: Profile = COMMON
    .field_dialects(&[(Field::Env, Dialect::BRACES), (Field::Header, Dialect::BRACES)])
    .other_edition(("Kiro's CLI, which may leave placeholders as text,", &CLI));
