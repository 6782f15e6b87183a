//! `mcpsync sync`: its output, its flags and its refusals.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const SIX: &[&str] = &["codex", "claude", "gemini", "opencode", "copilot", "qwen"];

fn two_servers() -> Value {
    json!({ "db": { "command": "db", "env": { "KEY": "${KEY}" } }, "old": { "url": "https://example.com/sse" } })
}

#[test]
fn a_first_sync_reports_clients_then_warnings_then_steps() {
    let sandbox = Sandbox::with(SIX, two_servers());
    assert_snapshot!(sandbox.run("sync"));
}

#[test]
fn a_dry_run_shows_a_diff_and_writes_nothing() {
    let sandbox = Sandbox::with(
        &["codex", "claude"],
        json!({ "a": { "command": "a", "args": ["1"] }, "b": { "command": "b" } }),
    );
    sandbox.sync();
    sandbox.manifest(
        &["codex", "claude"],
        json!({ "a": { "command": "a", "args": ["--new"] }, "c": { "command": "c" } }),
    );
    let before = (sandbox.tree(""), sandbox.tree("~/"));
    assert_snapshot!(sandbox.run("sync --dry-run"));
    sandbox.run("sync --check").exits(1).says("would update a");
    assert_eq!((sandbox.tree(""), sandbox.tree("~/")), before);
    sandbox.sync();
    sandbox.ok("sync --check").says("up to date");
}

#[test]
fn json_is_one_object_also_on_failure() {
    let sandbox = Sandbox::with(&["codex"], two_servers());
    assert_snapshot!(sandbox.ok("sync --json").stdout);
    assert_eq!(
        sandbox.run("sync --json --target codx").exits(2).json()["diagnostics"][0]["hint"],
        "did you mean `codex`?"
    );
}

#[test]
fn strict_stops_at_a_warning_unless_it_is_allowed() {
    let sandbox = Sandbox::with(&["codex", "claude"], two_servers());
    sandbox.run("sync --strict --launcher sh").exits(1).says("nothing was written");
    assert!(!sandbox.exists(".mcp.json"));
    sandbox.edit("mcpsync.jsonc", "\"url\"", "\"allow\": [\"transport-unsupported\"], \"url\"");
    sandbox.ok("sync --strict --launcher sh").says("added");
}

#[test]
fn an_invalid_manifest_is_shown_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("mcpsync.jsonc", "{\n  \"mcpServers\": {\n    \"a\": { \"command\": \"a\", \"args\": \"--x\", \"evn\": {} }\n  }\n}\n");
    assert_snapshot!(sandbox.run("sync --target codex"));
    assert_eq!(sandbox.tree("").len(), 1);
}

#[test]
fn a_broken_file_is_named_and_left_and_the_others_are_synced() {
    let sandbox = Sandbox::with(&["codex", "gemini"], json!({ "a": { "command": "a" } }));
    let broken = "{ \"apiKey\": \"hunter2\", \"theme\": ";
    sandbox.write(".gemini/settings.json", broken);
    assert_snapshot!(sandbox.run("sync"));
    assert_eq!(sandbox.read(".gemini/settings.json"), broken);
}

#[test]
fn with_nothing_to_go_on_it_says_how_to_begin() {
    let sandbox = Sandbox::new();
    sandbox.run("sync").exits(2).says("mcpsync init");
    sandbox.write(".mcp.json", json!({ "mcpServers": two_servers() }).to_string());
    sandbox.run("sync").exits(2).says("mcpsync sync --target codex,gemini");
    sandbox.write("~/.qwen/settings.json", "{}");
    sandbox.run("sync").exits(2).says("mcpsync sync --target qwen");
}

#[test]
fn mcp_json_is_a_source_that_is_read_by_claudes_rules_and_never_written() {
    let sandbox = Sandbox::new();
    let source = r#"{"mcpServers":{"a":{"command":"a","args":["$HOME","${B:-b}"],"cwd":"x"}}}"#;
    sandbox.write(".mcp.json", source);
    let run = sandbox.run(&format!("sync --target {}", SIX.join(",")));
    // On Windows it also warns of the entries that need `sh`.
    if cfg!(unix) {
        assert_snapshot!(run);
    }
    assert_eq!(sandbox.read(".mcp.json"), source);
    assert_eq!(
        sandbox.json(".gemini/settings.json")["mcpServers"]["a"],
        json!({ "command": "a", "args": ["${MCPSYNC_UNSET:-$}HOME", "${B:-b}"] })
    );
    sandbox.ok("sync --check").says("qwen").lacks("copilot");
}

#[test]
fn the_manifest_is_found_from_a_subfolder_and_targets_from_files() {
    let sandbox = Sandbox::new();
    sandbox.write("mcpsync.json", json!({ "mcpServers": { "a": { "command": "a" } } }).to_string());
    sandbox.write("opencode.jsonc", "{}");
    sandbox.write("deep/er/file", "");
    assert_eq!(
        sandbox.ok("-C deep/er sync").stdout.lines().next(),
        Some("opencode  opencode.jsonc  added a")
    );
    assert!(!sandbox.exists("opencode.json"));
}

#[test]
fn a_shared_file_gets_an_entry_that_is_whole_for_each_reader_or_off_for_it() {
    let servers = json!({
        "name": { "command": "a", "env": { "PICK": "HOME" } },
        "base": { "url": "${BASE:-https://example.com}/mcp" },
        "token": { "url": "https://example.com", "headers": { "A": "${GITHUB_TOKEN}" }, "enabledTools": ["x"] },
        "only": { "command": "a", "targets": ["claude"] },
    });
    let sandbox = Sandbox::with(&["claude", "copilot", "qwen"], servers);
    let run = sandbox.ok("sync");
    assert_snapshot!(format!("{}{}", sandbox.read(".mcp.json"), run.stderr));
    sandbox.ok("sync --check --target claude").says("up to date");
}

#[test]
fn with_no_launcher_an_inexact_server_is_left_out() {
    let sandbox = Sandbox::with(&["codex"], json!({ "a": { "command": "a", "args": ["${A}"] } }));
    sandbox.ok("sync --launcher none").says("warning[inexpressible]: `a` in codex: left out");
    assert!(!sandbox.exists(".codex"));
}

#[test]
fn a_refusal_is_not_worked_around_by_the_launcher() {
    let server =
        json!({ "command": "a", "args": ["${workspaceFolder}"], "env": { "PYTHONPATH": "src" } });
    let sandbox = Sandbox::with(&["gemini"], json!({ "a": server }));
    sandbox.ok("sync").says(
        "warning[withheld]: `a` in gemini: left out, since gemini drops PYTHONPATH from `env`",
    );
    assert!(!sandbox.exists(".gemini/settings.json"));
}
