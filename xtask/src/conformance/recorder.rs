//! MCP servers that note what they were given, in a file for each case.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use mcpsync_mock::answer_with_tools;
use serde_json::{Value, json};

/// A case's name as its log, its tools and its URL spell it.
pub(super) fn slug(case: &str) -> String {
    case.replace(|c: char| !c.is_ascii_alphanumeric(), "")
}

/// No two cases have a tool of one name, so a name in what a client sends shows whose tool it is.
pub(super) fn tools_of(slug: &str) -> [String; 2] {
    [format!("see{slug}"), format!("alter{slug}")]
}

pub(crate) fn record(log: &Path, args: &[String]) -> Result<()> {
    let env: Value = std::env::vars().collect();
    std::fs::write(
        log,
        json!({ "args": args, "env": env, "cwd": std::env::current_dir()? }).to_string(),
    )?;
    let tools = tools_of(&log.file_name().unwrap_or_default().to_string_lossy());
    for line in std::io::stdin().lock().lines() {
        if let Some(reply) = answer_with_tools(&serde_json::from_str(&line?)?, &tools) {
            writeln!(std::io::stdout(), "{reply}")?;
        }
    }
    Ok(())
}

/// The first segment of a request's path names its case.
pub(super) fn listen(logs: PathBuf) -> Result<String> {
    let case_of = |path: &str| path.split('/').nth(1).unwrap_or_default().to_owned();
    Ok(mcpsync_mock::listen_mcp_with_tools(
        move |exchange| {
            let note = json!({ "path": exchange.path, "headers": exchange.headers });
            // A note that cannot be written shows as a server that was never reached.
            let _ = std::fs::write(logs.join(case_of(&exchange.path)), note.to_string());
        },
        move |path| tools_of(&case_of(path)).to_vec(),
    )?)
}

pub(super) fn received(log: &Path) -> Value {
    let bytes = std::fs::read(log).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}
