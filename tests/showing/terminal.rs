//! What a person sees and is asked in a terminal of 80 columns.
#![cfg(unix)]

use std::io::{Read, Write};
use std::process::Stdio;

use ptyprocess::{PtyProcess, WaitStatus};
use serde_json::json;

use crate::support::sandbox::{BINARY, Run, Sandbox};

const SECRET: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyz";

/// Runs mcpsync in a pseudo-terminal, and types `answers`. The whole screen counts as stdout.
pub(crate) fn in_terminal(sandbox: &Sandbox, line: &str, answers: &str) -> Run {
    let mut command = sandbox.program(BINARY);
    command.args(line.split_whitespace()).env("NO_COLOR", "1");
    command.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit());
    let process = PtyProcess::spawn(command).unwrap();
    let mut terminal = process.get_pty_stream().unwrap();
    // Ctrl-D answers a question that the test did not expect, which would otherwise wait for ever.
    write!(terminal, "{answers}\x04\x04\x04").unwrap();
    let mut screen = String::new();
    terminal.read_to_string(&mut screen).unwrap();
    let WaitStatus::Exited(_, code) = process.wait().unwrap() else { panic!("killed: {screen}") };
    Run { code, stdout: screen.replace('\r', ""), stderr: String::new() }
}

fn with_pasted_secret() -> Sandbox {
    let sandbox = Sandbox::new();
    let servers = json!({ "gh": { "command": "gh-mcp", "env": { "GH_TOKEN": SECRET } } });
    sandbox.write(".cursor/mcp.json", json!({ "mcpServers": servers }).to_string());
    sandbox
}

#[test]
fn init_shows_a_disagreement_and_takes_the_chosen_version() {
    let mut taken = Vec::new();
    for answers in ["\n", "7\n2\n"] {
        let sandbox = Sandbox::new();
        for (file, port) in [(".cursor/mcp.json", "port-1"), (".gemini/settings.json", "port-2")] {
            let db = json!({ "command": "db", "args": [port], "env": { "GH_TOKEN": SECRET } });
            sandbox.write(file, json!({ "mcpServers": { "db": db } }).to_string());
        }
        let run = in_terminal(&sandbox, "init", answers).exits(0);
        run.says("disagree on `db`").says("port-1").says("port-2").lacks(SECRET);
        assert_eq!(run.stdout.contains("type a number from 1 to 2"), answers.contains('7'));
        taken.push(sandbox.read("mcpsync.jsonc").contains("port-2"));
    }
    assert_eq!(taken, [true, false]);
}

#[test]
fn init_stores_pasted_secrets_without_asking() {
    let sandbox = with_pasted_secret();
    in_terminal(&sandbox, "init", "").exits(0).lacks("[y/N]").says("GH_TOKEN").lacks(SECRET);
    sandbox.ok("env get GH_TOKEN").says(SECRET);
    sandbox.ok("sync");
    assert!(!sandbox.read(".cursor/mcp.json").contains(SECRET));
}

#[test]
fn a_dry_run_and_json_ask_nothing() {
    for line in ["init --dry-run", "init --json"] {
        in_terminal(&with_pasted_secret(), line, "y\n").exits(0).lacks("[y/N]");
    }
}

#[test]
fn sync_asks_before_it_takes_a_pasted_secret_out() {
    let sandbox = with_pasted_secret();
    sandbox.ok("init");
    // A teammate has the lock, but has not stored the secret.
    std::fs::remove_dir_all(sandbox.path("~/.local")).unwrap();
    in_terminal(&sandbox, "sync", "n\n").says("[y/N]");
    assert!(sandbox.read(".cursor/mcp.json").contains(SECRET));
    in_terminal(&sandbox, "sync", "y\n").exits(0).lacks(SECRET);
    assert!(!sandbox.read(".cursor/mcp.json").contains(SECRET));
}

#[test]
fn sync_offers_the_installed_clients() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.codex/config.toml", "");
    sandbox.write("mcpsync.jsonc", r#"{ "mcpServers": { "a": { "command": "a" } } }"#);
    in_terminal(&sandbox, "sync", "n\n").exits(2).says("Write the files of codex?");
    assert!(!sandbox.exists(".codex/config.toml"));
    in_terminal(&sandbox, "sync", "y\n").exits(0);
    assert!(sandbox.read(".codex/config.toml").contains("[mcp_servers.a]"));
}

#[test]
fn many_servers_and_clients_fit_the_terminal() {
    let clients = ["claude", "codex", "cursor", "gemini", "opencode", "vscode", "zed", "amazonq"];
    let mut servers = json!({});
    for number in 0..12 {
        servers[format!("a-long-server-name-{number}")] =
            json!({ "command": "npx", "args": ["-y", format!("package-{number}")] });
    }
    let sandbox = Sandbox::with(&clients, servers);
    for line in ["sync", "check --offline", "list"] {
        let run = in_terminal(&sandbox, line, "");
        assert!(run.stdout.lines().all(|line| line.chars().count() <= 80), "{run}");
        if line == "list" {
            assert_eq!(run.stdout.matches("in sync").count(), 12 * clients.len(), "{run}");
        }
    }
    let piped = sandbox.run("check --offline").stderr;
    let lines: Vec<_> = piped.lines().filter(|line| line.contains("floating-version")).collect();
    assert_eq!(lines.len(), 1, "{piped}");
    assert_eq!(lines[0].matches("package-").count(), 12, "{piped}");
    sandbox.run("check --offline --json").says("package-11 has no exact version");
}

#[test]
fn list_shows_what_is_off_and_the_user_servers_that_apply() {
    let servers = json!({
        "by-hand": { "command": "a" },
        "by-manifest": { "command": "b", "enabled": false },
    });
    let sandbox = Sandbox::with(&["codex"], servers);
    sandbox.sync();
    sandbox.edit(".codex/config.toml", "command = \"a\"", "command = \"a\"\nenabled = false");
    sandbox.write(
        "~/.codex/config.toml",
        "[mcp_servers.notes]\ncommand = \"n\"\n[mcp_servers.idle]\ncommand = \"i\"\nenabled = false\n",
    );
    let run = sandbox.ok("list");
    run.says("by-hand      off").says("by-manifest  off").says("notes        codex").lacks("idle");
    let listing = sandbox.ok("list --json").json();
    assert_eq!(listing["userServers"], json!([{ "name": "notes", "clients": ["codex"] }]));
    assert_eq!(listing["servers"][0]["clients"]["codex"]["off"], true);
}

#[test]
fn add_asks_for_a_missing_value_keeps_it_and_offers_a_check() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.write("line.txt", "claude mcp add db -e REGION=your-region -- no-such-program");
    in_terminal(&sandbox, "add line.txt", "eu\ny\n")
        .exits(1)
        .says("calls your-region")
        .says("error[not-found]");
    sandbox.ok("env get REGION").says("eu");
    assert_eq!(sandbox.json("mcpsync.jsonc")["mcpServers"]["db"]["session"], "default");
}

#[cfg(target_os = "linux")]
#[test]
fn a_desktop_apps_pasted_secret_is_adopted_in_one_step() {
    let (sandbox, file) = (Sandbox::new(), "~/.config/Claude/claude_desktop_config.json");
    sandbox.write(
        file,
        json!({ "mcpServers": { "gh": { "command": "true", "env": { "GH_TOKEN": SECRET } } } })
            .to_string(),
    );
    in_terminal(&sandbox, "init --user", "y\n").exits(0).lacks("conflict");
    assert!(!sandbox.read(file).contains(SECRET));
}
