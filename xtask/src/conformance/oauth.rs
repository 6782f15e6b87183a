//! Runs the official conformance suite's OAuth scenarios against `mcpsync run` and `mcpsync login`.
//!
//! The suite starts a server and an issuer, and then [`play`], which stands for a client and its user.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::tools;

const SUITE: &str = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
/// One scenario asks for a wider scope for ever, so the user must give up at some point.
const MOST_LOGINS: usize = 3;
const SCENARIOS: &str = include_str!("oauth_scenarios.txt");

pub(super) fn run(from_path: bool) -> Result<()> {
    let mut folders = Vec::new();
    if !from_path {
        folders.push(tools::npm_cache("oauth", &[SUITE])?.join(".bin"));
        folders.extend(tools::build("mcpsync", "dev")?.parent().map(Path::to_owned));
    }
    let path = tools::path_with(&folders.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
    let player = format!("{} play-login", std::env::current_exe()?.display());
    let mut passed = 0;
    for scenario in SCENARIOS.lines() {
        let scratch = tempfile::tempdir()?;
        let mut suite = Command::new("conformance");
        suite.args(["client", "--command", &player, "--scenario", &format!("auth/{scenario}")]);
        suite
            .env_clear()
            .env("PATH", &path)
            .env("HOME", scratch.path())
            .current_dir(scratch.path());
        if suite.output().context("cannot run the suite")?.status.success() {
            passed += 1;
        } else {
            println!("failed: {scenario}");
        }
    }
    let all = SCENARIOS.lines().count();
    println!("{passed} of {all} OAuth scenarios pass");
    ensure!(passed == all, "a scenario failed");
    Ok(())
}

/// Talks to the bridge, and logs in whenever an error says to.
pub(crate) fn play(url: &str) -> Result<()> {
    let context = std::env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or_default();
    let context: Value = serde_json::from_str(&context).unwrap_or_default();
    let server = json!({ "type": "http", "url": url, "oauth": settings(&context)? });
    tools::write(
        Path::new("./mcpsync.jsonc"),
        json!({ "mcpServers": { "test": server } }).to_string(),
    )?;
    let mcpsync = |args: &[&str]| {
        let mut command = Command::new("mcpsync");
        command.args(args).env("SECRET", context["client_secret"].as_str().unwrap_or_default());
        command
    };

    let mut bridge =
        mcpsync(&["run", "test"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut to_bridge = bridge.stdin.take().context("no pipe")?;
    let lines = BufReader::new(bridge.stdout.take().context("no pipe")?).lines();
    let mut messages = lines.map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok());
    let client = json!({ "name": "xtask", "version": "1" });
    let mut logins = 0;
    for (method, params) in [
        (
            "initialize",
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
        ),
        ("tools/list", json!({})),
        ("tools/call", json!({ "name": "test-tool", "arguments": {} })),
    ] {
        loop {
            writeln!(
                to_bridge,
                "{}",
                json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params })
            )?;
            let reply =
                messages.find(|message| message["id"] == method).context("the bridge ended")?;
            if reply["result"].is_object() {
                break;
            }
            logins += 1;
            ensure!(
                reply.to_string().contains("mcpsync login") && logins <= MOST_LOGINS,
                "{reply}"
            );
            log_in(&mut mcpsync(&["login", "test", "--no-browser"]))?;
        }
        if method == "initialize" {
            writeln!(
                to_bridge,
                "{}",
                json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })
            )?;
        }
    }
    drop(to_bridge);
    ensure!(bridge.wait()?.success(), "the bridge failed");
    Ok(())
}

/// The `oauth` that the scenario's server would tell its users to write.
fn settings(context: &Value) -> Result<Value> {
    let scenario = std::env::var("MCP_CONFORMANCE_SCENARIO")?;
    let mut oauth = json!({});
    if context["client_id"].is_string() {
        oauth = json!({ "clientId": context["client_id"], "clientSecret": "${SECRET}" });
    }
    if scenario.contains("cimd") {
        oauth["clientMetadataUrl"] = "https://conformance-test.local/client-metadata.json".into();
    }
    if scenario.contains("client-credentials") {
        oauth["grant"] = "client_credentials".into();
    }
    Ok(oauth)
}

/// Runs a `mcpsync login` at an issuer on loopback, and follows its address as a browser would.
pub(crate) fn log_in(command: &mut Command) -> Result<()> {
    let mut login = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    for line in BufReader::new(login.stdout.take().context("no pipe")?).lines() {
        let mut next = Some(line?);
        let is_local = |url: &String| {
            url.starts_with("http://localhost:") || url.starts_with("http://127.0.0.1:")
        };
        while let Some(url) = next.filter(is_local) {
            next = mcpsync_mock::browse(&url)?;
        }
    }
    ensure!(login.wait()?.success(), "the login failed");
    Ok(())
}
