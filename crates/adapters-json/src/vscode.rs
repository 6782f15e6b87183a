use mcp_env_translate::Dialect;
use mcp_model::Field;
use mcpsync_adapters_core::{
    Address, AlsoReads, Environment, Leniency, Profile, SchemaFault, Trap,
};

/// Visual Studio Code. It was run as code-server, its build for the browser.
pub static VSCODE: Profile = Profile::json("vscode", "VS Code", &["servers"])
    .run_as("1.114 and 1.139")
    .most_tools(128)
    .longest_tool_name((64, "mcp_SERVER_TOOL"))
    .refused_schemas(&[SchemaFault::ArrayWithoutItems])
    .allow_list(crate::copilot::MANAGED_RULES)
    .project_files(&[".vscode/mcp.json"])
    .user_files(&[
        "{app}/Code/User/mcp.json",
        "?{app}/Code - Insiders/User/mcp.json",
        "?{app}/Code/User/profiles/*/mcp.json",
        "?{app}/Code - Insiders/User/profiles/*/mcp.json",
    ])
    // Of two servers of one name it switches off the later, and its own file comes first.
    .also_reads(AlsoReads::beneath(".mcp.json", Dialect::LITERAL))
    .accepts(Leniency::ALL)
    .trust_step("trust the workspace, and each server when it first starts")
    .inputs_container(&["inputs"])
    .stdio_tag(("type", "stdio"))
    .cwd_key("cwd")
    .env_file_key("envFile")
    .starts_in_root(true)
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    .dialect(Dialect::VSCODE)
    .unset_is_empty_in(Field::ALL)
    .expands_tilde(&[Field::Command, Field::Arg, Field::Cwd])
    .environment(Environment::Inherited)
    .oauth_client_id_key("oauth.clientId")
    .traps(&[
        Trap::AppendsPath,
        Trap::UrlNeedsScheme,
        Trap::DecodesUrl,
        Trap::NoRootInUserFile,
        Trap::StartsUserServersAnywhere,
        Trap::ExpandsValues,
        Trap::WriteEveryUserFile,
    ]);
