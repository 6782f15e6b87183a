use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{Address, Environment, Leniency, Profile, Trap};

/// mcporter. It also imports the files of several other clients, beneath its own.
pub static MCPORTER: Profile = Profile::json("mcporter", "mcporter", &["mcpServers"])
    .run_as("0.12.3")
    .project_files(&["config/mcporter.json"])
    .user_files(&[
        "{MCPORTER_CONFIG}",
        "{home}/.mcporter/mcporter.json",
        "{home}/.mcporter/mcporter.jsonc",
    ])
    .accepts(&[Leniency::Comments, Leniency::TrailingCommas])
    .cwd_key("cwd")
    .starts_in_root(true)
    .way_to_root("..")
    .http(Address::at("baseUrl"))
    .sse(Address::at("baseUrl"))
    .dialect(Dialect::MCPORTER)
    .field_dialects(&[(Field::Env, Dialect::MCPORTER_ENV)])
    .expands_tilde(&[Field::Cwd])
    .environment(Environment::Inherited)
    .enabled_tools_key("allowedTools")
    .disabled_tools_key("blockedTools")
    .oauth_tag(("auth", "oauth"))
    .guarded_keys(&["executable", "oauthCommand", "oauth_command", "refresh", "tokenCacheDir"])
    .traps(&[
        Trap::OneToolList,
        Trap::EmptyListAllowsNone,
        Trap::NoSpaceInCommand,
        Trap::ExpandsValues,
        Trap::StartsUserServersAnywhere,
    ]);
