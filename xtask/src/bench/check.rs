//! `check` of many servers in many clients, beside starting its distinct entries at once.

use std::time::Instant;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::launch::{Connection, MEMORY};
use super::{Bench, race};
use crate::tools;

const SERVERS: usize = 20;
const CLIENTS: [&str; 6] = ["codex", "claude", "gemini", "opencode", "cursor", "vscode"];

pub(super) fn side_by_side(bench: &Bench) -> Result<()> {
    let program = tools::npm_cache("memory", &[MEMORY])?.join(".bin/mcp-server-memory");
    let folder = bench.folder()?;
    // Each start leaves a line, which is how the distinct entries are counted.
    let script = format!("echo >> starts; exec {}", program.display());
    let server = |n: usize| {
        (format!("s{n}"), json!({ "command": "sh", "args": ["-c", script, n.to_string()] }))
    };
    let manifest =
        json!({ "targets": CLIENTS, "mcpServers": (0..SERVERS).map(server).collect::<Value>() });
    tools::write(&folder.join("mcpsync.jsonc"), manifest.to_string())?;
    let run = |word: &str| tools::output(bench.command(&bench.mcpsync, &folder)?.arg(word));
    run("sync")?;
    run("check")?;
    let distinct = std::fs::read(folder.join("starts"))?.len();

    let start_one = || {
        let (mut connection, _) =
            Connection::open(bench.command("sh", &folder)?.args(["-c", &script]))?;
        connection.ask(1, "tools/list", json!({}))
    };
    let title =
        format!("{SERVERS} servers in {} clients, {distinct} distinct starts", CLIENTS.len());
    race(&title, ["wall ms"], &["mcpsync check", "the starts alone"], 3, |index| {
        let start = Instant::now();
        if index == 0 {
            run("check")?;
        } else {
            std::thread::scope(|scope| {
                let threads: Vec<_> = (0..distinct).map(|_| scope.spawn(start_one)).collect();
                threads
                    .into_iter()
                    .try_for_each(|it| it.join().map_err(|_| anyhow!("a start failed"))?.map(drop))
            })?;
        }
        Ok([start.elapsed().as_secs_f64() * 1e3])
    })
}
