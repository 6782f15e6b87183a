//! Real servers, started by themselves and on demand.

use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::launch::{Connection, MEMORY};
use super::{Bench, median, race};
use crate::tools;

const EVERYTHING: &str = "@modelcontextprotocol/server-everything@2026.8.31";
const TIME: &str = "mcp-server-time";
const CALLS: u32 = 500;

pub(super) fn servers(bench: &Bench) -> Result<()> {
    let node = tools::npm_cache("lazy", &[EVERYTHING, MEMORY])?.join(".bin");
    let python = tools::install_once("time", TIME, |folder| {
        tools::output(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        tools::output(Command::new(folder.join("bin/pip")).args(["install", "--quiet", TIME]))
            .map(drop)
    })?;
    for (program, call) in [
        (
            node.join("mcp-server-everything"),
            json!({ "name": "echo", "arguments": { "message": "hi" } }),
        ),
        (node.join("mcp-server-memory"), json!({ "name": "read_graph", "arguments": {} })),
        (
            python.join("bin").join(TIME),
            json!({ "name": "get_current_time", "arguments": { "timezone": "UTC" } }),
        ),
    ] {
        let folder = bench.folder()?;
        let columns = ["to tools ms", "private MB", "resident MB", "to call ms", "later call ms"];
        // The round that warms up also fills the cache.
        race(
            &program.file_name().unwrap_or_default().to_string_lossy(),
            columns,
            &["itself", "lazy"],
            9,
            |index| {
                let mut command =
                    bench.command(if index == 0 { &program } else { &bench.mcpsync }, &folder)?;
                if index == 1 {
                    command
                        .args(["run", "--entry=1", "--name=bench", "--start=lazy", "--"])
                        .arg(&program);
                }
                let start = Instant::now();
                let (mut connection, _) = Connection::open(&mut command)?;
                connection
                    .send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
                connection.ask(1, "tools/list", json!({}))?;
                let to_tools = start.elapsed().as_secs_f64() * 1e3;
                let (private, resident) =
                    (connection.megabytes("RssAnon:")?, connection.megabytes("VmRSS:")?);
                let to_call = to_tools + connection.ask(2, "tools/call", call.clone())?;
                let later = (3..3 + CALLS).map(|id| connection.ask(id, "tools/call", call.clone()));
                Ok([to_tools, private, resident, to_call, median(later.collect::<Result<_>>()?)])
            },
        )?;
    }
    Ok(())
}
