use mcp_env_translate::Dialect;
use mcpsync_adapters_core::{Address, Evidence, Leniency, Profile, Trap};

/// Continue, which loads every file of one folder.
pub static CONTINUE: Profile = Profile::json("continue", "Continue", &["mcpServers"])
    .known_from(Evidence::Source)
    .project_files(&[".continue/mcpServers/mcp.json"])
    .user_files(&[
        "{CONTINUE_GLOBAL_DIR}/mcpServers/mcp.json",
        "{home}/.continue/mcpServers/mcp.json",
    ])
    .accepts(&[Leniency::Comments, Leniency::TrailingCommas])
    .http(Address::typed("http"))
    .sse(Address::typed("sse"))
    // Its own form is `${{ secrets.NAME }}`.
    .dialect(Dialect::UNKNOWN.with_own_forms(&["{"]))
    .edition_without_file((
        "only its editor extension reads this file, and its CLI, `cn`, does not get the server",
        "for the CLI, add the server to ~/.continue/config.yaml; accept this with \
         `\"allow\": [\"other-edition\"]`",
    ))
    .traps(&[Trap::ReadsWholeFolder]);
