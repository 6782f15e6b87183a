//! How soon a server answers: through the bridge, and from a pinned runtime.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Bench, median, race};
use crate::tools;

const CALLS: u32 = 200;
const INSPECTOR: &str = "@modelcontextprotocol/inspector@0.15.0";
pub(super) const MEMORY: &str = "@modelcontextprotocol/server-memory@2026.8.31";

/// A stdio server, which ends when this is dropped.
pub(super) struct Connection {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Connection {
    /// Also returns the milliseconds from the start to the reply to `initialize`.
    pub(super) fn open(command: &mut Command) -> Result<(Self, f64)> {
        let start = Instant::now();
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut connection =
            Self { replies: BufReader::new(child.stdout.take().context("no pipe")?), child };
        connection.ask(0, "initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "bench", "version": "1" } }))?;
        Ok((connection, start.elapsed().as_secs_f64() * 1e3))
    }

    pub(super) fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self
            .child
            .stdin
            .as_mut()
            .context("no pipe")?
            .write_all(format!("{message}\n").as_bytes())?)
    }

    /// Returns the milliseconds to the reply.
    pub(super) fn ask(&mut self, id: u32, method: &str, params: Value) -> Result<f64> {
        let start = Instant::now();
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))?;
        let mut messages = (&mut self.replies)
            .lines()
            .map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok());
        let reply = messages
            .find(|message| message["id"] == id && message.get("method").is_none())
            .context("it ended")?;
        ensure!(reply["result"].is_object(), "it answered {reply}");
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    /// One figure of the process's memory, by its key in `/proc`.
    pub(super) fn megabytes(&self, key: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let kibibytes = status.lines().find_map(|line| {
            line.strip_prefix(key)?.split_whitespace().next()?.parse::<f64>().ok()
        });
        Ok(kibibytes.context("no such figure")? * 1024.0 / 1e6)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

/// A server that runs until this is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub(super) fn bridge(bench: &Bench) -> Result<()> {
    let programs = tools::npm_cache(
        "bench",
        &["mcp-remote@0.15.1", "@modelcontextprotocol/server-everything@2026.8.31"],
    )?
    .join(".bin");
    let (folder, address) = (bench.folder()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
    let mut real = bench.command(programs.join("mcp-server-everything"), &folder)?;
    let _real = Running(
        real.arg("streamableHttp")
            .env("PORT", address.port().to_string())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?,
    );
    let is_up = |_| {
        TcpStream::connect(address)
            .inspect_err(|_| std::thread::sleep(Duration::from_millis(100)))
            .is_ok()
    };
    ensure!((0..300).any(is_up), "server-everything did not start");

    let issuer = mcpsync_mock::Issuer::start(|_| false)?;
    let mut login = bench.command(&bench.mcpsync, &folder)?;
    crate::conformance::log_in(login.args(["login", "--no-browser", &issuer.url]))?;
    // mcp-remote is handed the token, which spares it the reading of its own store.
    let token = issuer.ledger().access.clone().context("no token")?;
    let with_token = ["--header".to_owned(), format!("Authorization:Bearer {token}")];

    for (server, url, peer_flags) in [
        ("server-everything", format!("http://{address}/mcp"), &[][..]),
        ("a server that takes no time", mcpsync_mock::listen_mcp(|_| ())? + "/mcp", &[]),
        ("the same behind a login", issuer.url.clone(), &with_token),
    ] {
        race(
            &format!("Bridge to {server}"),
            ["first reply ms", "call ms", "peak MB"],
            &["mcpsync run", "mcp-remote"],
            9,
            |index| {
                let (mut connection, first) = match index {
                    0 => Connection::open(bench.command(&bench.mcpsync, &folder)?.args([
                        "run",
                        "--entry=1",
                        "--name=bench",
                        &format!("--http={url}"),
                    ])),
                    _ => Connection::open(
                        bench
                            .command(programs.join("mcp-remote"), &folder)?
                            .arg(&url)
                            .args(peer_flags),
                    ),
                }?;
                connection
                    .send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
                let calls = (1..=CALLS).map(|id| {
                    connection.ask(
                        id,
                        "tools/call",
                        json!({ "name": "echo", "arguments": { "message": "hi" } }),
                    )
                });
                Ok([first, median(calls.collect::<Result<_>>()?), connection.megabytes("VmHWM:")?])
            },
        )?;
    }
    Ok(())
}

pub(super) fn call(bench: &Bench) -> Result<()> {
    let inspector =
        tools::npm_cache("inspector", &["--ignore-scripts", INSPECTOR])?.join(".bin/mcp-inspector");
    let (folder, url) = (bench.folder()?, mcpsync_mock::listen_mcp(|_| ())? + "/mcp");
    tools::write(
        &folder.join("mcpsync.jsonc"),
        json!({ "mcpServers": { "a": { "url": url } } }).to_string(),
    )?;
    let lines = [
        "mcpsync call a read key=value".to_owned(),
        format!(
            "{} --cli {url} --transport http --method tools/call --tool-name read --tool-arg key=value",
            inspector.display()
        ),
    ];
    race(
        "One call of a tool over HTTP",
        super::measure::COLUMNS,
        &["mcpsync call", "inspector --cli"],
        7,
        |index| {
            bench.measure(&lines[index].split(' ').map(str::to_owned).collect::<Vec<_>>(), &folder)
        },
    )
}

pub(super) fn pin(bench: &Bench) -> Result<()> {
    let folder = bench.folder()?;
    // npm keeps the user's own registry settings and cache.
    let command = |line: &[&str]| {
        let mut command = Command::new(line[0]);
        command
            .args(&line[1..])
            .current_dir(&folder)
            .env("XDG_DATA_HOME", folder.join("data"))
            .env("XDG_STATE_HOME", folder.join("state"));
        command.env("PATH", tools::path_with(&[bench.mcpsync.parent().context("no folder")?])?);
        anyhow::Ok(command)
    };
    tools::write(&folder.join("mcpsync.jsonc"), json!({ "targets": ["claude"], "mcpServers": { "memory": { "command": "npx", "args": ["-y", MEMORY] } } }).to_string())?;
    tools::output(&mut command(&["mcpsync", "pin"])?)?;
    let read = |path: &str| {
        anyhow::Ok(serde_json::from_str::<Value>(&std::fs::read_to_string(folder.join(path))?)?)
    };
    let runtime =
        read("mcpsync.pins/memory/pin.json")?["runtime"].as_str().context("no runtime")?.to_owned();
    let mut lines = vec![
        json!([
            "node",
            folder
                .join("data/mcpsync/runtimes")
                .join(runtime)
                .join("node_modules/.bin/mcp-server-memory")
                .canonicalize()?
        ]),
        json!(["npx", "-y", MEMORY]),
    ];
    for launcher in ["sh", "mcpsync"] {
        tools::output(&mut command(&["mcpsync", "sync", "--launcher", launcher])?)?;
        let entry = &read(".mcp.json")?["mcpServers"]["memory"];
        lines.push(
            std::iter::once(&entry["command"])
                .chain(entry["args"].as_array().into_iter().flatten())
                .cloned()
                .collect(),
        );
    }
    race(
        "Start of server-memory",
        ["first reply ms"],
        &["node ENTRY", "warm npx", "pinned, by sh", "pinned, by mcpsync"],
        21,
        |index| {
            let line: Vec<_> =
                lines[index].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            Ok([Connection::open(&mut command(&line)?)?.1])
        },
    )
}
