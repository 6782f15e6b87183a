//! `--user`.

use serde_json::json;

use crate::sandbox::Sandbox;

const MANIFEST: &str = "~/.config/mcpsync/mcpsync.jsonc";

#[test]
fn user_files_are_written_only_on_request_and_where_variables_say() {
    let mut sandbox = Sandbox::with(&["codex"], json!({}));
    let server = json!({ "command": "${userHome}/bin/a" });
    sandbox.write(
        MANIFEST,
        json!({ "targets": ["codex", "claude", "gemini", "qwen"], "mcpServers": { "a": server } })
            .to_string(),
    );
    sandbox.write("~/.claude.json", "{\n  \"numStartups\": 3\n}");
    for name in ["CODEX_HOME", "GEMINI_CLI_HOME"] {
        sandbox.set(name, sandbox.path("~/moved").to_str().unwrap());
    }
    let clients_files = || {
        let mut tree = sandbox.tree("~/");
        // On Windows, mcpsync takes its lock on a file in its own folder.
        tree.retain(|path, _| !path.starts_with(".local"));
        tree
    };
    let before = clients_files();
    sandbox.sync();
    assert_eq!(clients_files(), before);

    sandbox.ok("sync --user").says("~/.claude.json");
    let mut written = sandbox.files_with("home/bin/a");
    written.sort();
    assert_eq!(
        written,
        [".claude.json", ".qwen/settings.json", "moved/.gemini/settings.json", "moved/config.toml"]
    );
    assert!(!sandbox.exists("~/.config/mcpsync/mcpsync.lock"));
    sandbox.ok("undo --user");
    assert_eq!(sandbox.read("~/.claude.json"), "{\n  \"numStartups\": 3\n}");
}

#[test]
fn entries_that_would_merge_badly_are_warned_of_from_either_side() {
    let sandbox =
        Sandbox::with(&["codex"], json!({ "a": { "command": "a" }, "b": { "command": "b" } }));
    sandbox.sync();
    let servers = json!({ "a": { "command": "a", "args": ["x"] }, "b": { "command": "c" } });
    sandbox.write(MANIFEST, json!({ "targets": ["codex"], "mcpServers": servers }).to_string());
    for line in ["sync --user", "sync"] {
        sandbox.ok(line).says("warning[scope-merge]: `a` in codex").lacks("`b` in codex");
    }
}

#[test]
fn an_entry_that_would_keep_the_client_from_starting_is_a_conflict() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.codex/config.toml", "[mcp_servers.gh]\ncommand = \"gh\"\n");
    for line in ["add -t codex gh https://example.com/mcp", "sync --force", "check --offline"] {
        sandbox
            .run(line)
            .exits(1)
            .says("error[conflict]: `gh` in codex")
            .says("whole configuration");
        assert!(!sandbox.exists(".codex"));
    }
}
