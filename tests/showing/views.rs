//! The commands that only show, and `--watch`.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::sandbox::{BINARY, Sandbox};
use crate::support::servers::holds_within;

#[test]
fn list_tells_every_state_apart() {
    let servers = json!({ "plain": { "command": "x" }, "port": { "command": "x", "args": ["${P}"] }, "old": { "url": "https://h/sse" } });
    let sandbox = Sandbox::with(&["codex", "claude"], servers);
    sandbox.edit("mcpsync.jsonc", "{", r#"{ "launcher": "sh","#);
    sandbox.write(".cursor/mcp.json", r#"{ "mcpServers": { "mine": { "command": "m" } } }"#);
    sandbox.ok("sync");
    sandbox.edit("mcpsync.jsonc", "\"x\"", "\"y\"");
    insta::assert_snapshot!(sandbox.ok("list").stdout, @r"
    server  codex     claude   cursor
    plain   drifted   drifted  -
    port    launcher  in sync  -
    old     left out  in sync  -
    mine    -         -        not ours
    ");
    assert_eq!(
        sandbox.ok("list --json").json()["servers"][1]["clients"]["codex"],
        json!({ "state": "launcher", "delivery": "sh" })
    );
    sandbox.ok("explain old").says("left out, since codex has no sse transport");
    sandbox.run("explain plian").exits(2).says("did you mean `plain`?");
    sandbox.run("list --target cursr").exits(2).says("did you mean `cursor`?");
}

#[test]
fn list_shows_disagreements_before_there_is_a_manifest() {
    let sandbox = Sandbox::new();
    sandbox.ok("list").says("no servers");
    sandbox.write(".cursor/mcp.json", r#"{ "mcpServers": { "a": { "command": "one" } } }"#);
    sandbox.write(".codex/config.toml", "mcp_servers.a.command = 'two'");
    let before = sandbox.tree("");
    sandbox.ok("list").says("a       not ours  not ours").says("disagreement");
    assert_eq!(sandbox.tree(""), before);
    let clients = &sandbox.ok("targets --json").json()["clients"];
    assert_eq!(
        (&clients[0]["file"], &clients[0]["in_use"], &clients[1]["in_use"]),
        (&json!(".codex/config.toml"), &json!(true), &json!(false))
    );
}

#[test]
fn generated_documents_cover_the_commands_and_keys() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        sandbox.ok(&format!("completions {shell}")).says("json-input");
    }
    sandbox.ok("man").says(".SS \"mcpsync add\"").says(r"json\-input");
    let schema = sandbox.ok("schema").json();
    assert_eq!(schema["properties"]["targets"]["items"]["enum"][0], "codex");
    assert!(
        schema["properties"]["mcpServers"]["additionalProperties"]["properties"]["toolTimeoutSec"]
            .is_object()
    );
}

/// Writes a new file and renames it. Wine can refuse that for a moment while the old file is
/// watched.
fn save_as_an_editor_does(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write("new", text);
    let rename = || std::fs::rename(sandbox.path("new"), sandbox.path(name)).is_ok();
    assert!(holds_within(20, rename), "{name} could not be replaced");
}

#[test]
fn watch_follows_the_manifest_and_what_it_extends_through_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("mcpsync.jsonc", r#"{ "targets": ["claude"], "extends": "base.json" }"#);
    sandbox.write("base.json", r#"{ "mcpServers": { "one": { "command": "x" } } }"#);
    let mut child = sandbox.program(BINARY).args(["sync", "--watch"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let mut after = |text: Option<&str>| {
        if let Some(text) = text {
            save_as_an_editor_does(&sandbox, "base.json", text);
        }
        lines.find(|line| line.as_ref().unwrap().starts_with("watching"));
        std::fs::read_to_string(sandbox.path(".mcp.json")).unwrap_or_default()
    };
    let seen = [
        after(None),
        after(Some("{ broken")),
        after(Some(r#"{ "mcpServers": { "second": { "command": "x" } } }"#)),
    ];
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(
        seen[0].contains("one") && seen[1] == seen[0] && seen[2].contains("second"),
        "{seen:?}"
    );
}
