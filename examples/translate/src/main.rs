//! Uses `mcp-env-translate` alone. This is the example in that crate's README.

use mcp_env_translate::{Dialect, to_codex_json};
use serde_json::json;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let claude = json!({
        "command": "db-server",
        "env": { "DB_TOKEN": "${DB_TOKEN}", "LOG": "info" }
    });
    let codex = to_codex_json(&claude, Dialect::CLAUDE)?;
    assert!(codex.warnings.is_empty());
    let entry = codex.entry?;
    assert_eq!(
        entry,
        json!({ "command": "db-server", "env_vars": ["DB_TOKEN"], "env": { "LOG": "info" } })
    );
    println!("{entry}");
    Ok(())
}
