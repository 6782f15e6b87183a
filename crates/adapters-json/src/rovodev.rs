use mcpsync_adapters_core::{Address, Evidence, Profile};

/// Atlassian's Rovo Dev CLI.
pub static ROVODEV: Profile = Profile::json("rovodev", "Rovo Dev CLI", &["mcpServers"])
    .known_from(Evidence::Docs)
    .user_files(&["{home}/.rovodev/mcp.json"])
    .stdio_tag(("transport", "stdio"))
    .http(Address::URL.tagged("transport", "http"))
    .sse(Address::URL.tagged("transport", "sse"));
