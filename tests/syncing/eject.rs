//! `mcpsync eject`

use serde_json::json;

use crate::support::sandbox::Sandbox;

#[test]
fn entries_work_without_mcpsync_no_secret_is_shared_and_undo_comes_back() {
    needs!("git");
    let servers = json!({
        "a": { "command": "printenv", "args": ["K"], "env": { "K": "${TOKEN}" }, "session": "default" },
        "old": { "url": "https://h/sse" },
    });
    let sandbox = Sandbox::with(&["claude", "codex"], servers);
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".mcp.json");
    sandbox.ok("env set TOKEN hunter2");
    sandbox.ok("sync");
    sandbox.ok("add --local mine -t cursor -- echo mine");
    let before = sandbox.tree("");
    sandbox.ok("eject --dry-run").lacks("hunter2");
    assert_eq!(sandbox.tree(""), before);

    let run = sandbox.ok("eject");
    run.says("`old` in codex")
        .says("it cannot do without mcpsync")
        .says("`a` in codex: a shared file")
        .lacks("hunter2");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["env"]["K"], "hunter2");
    sandbox.assert_private(".mcp.json");
    assert_eq!(sandbox.leaks_of("hunter2"), [".mcp.json"]);
    assert!(
        !sandbox.read(".codex/config.toml").contains("# BEGIN") && !sandbox.exists("mcpsync.lock")
    );
    assert!(!sandbox.read(".git/info/exclude").contains(".cursor"));
    assert!(sandbox.tree("~/.local/state").keys().all(|name| !name.ends_with("record")));

    sandbox.ok("undo");
    assert_eq!(sandbox.tree(""), before);
    sandbox.ok("sync --check -t codex,cursor");
    sandbox.git("status --short").lacks(".cursor");
}

#[test]
fn an_ejection_that_changes_no_entry_can_be_undone_too() {
    let sandbox = Sandbox::with(&["claude"], json!({ "a": { "command": "x" } }));
    sandbox.sync();
    let before = sandbox.tree("");
    sandbox.ok("eject");
    assert!(!sandbox.exists("mcpsync.lock"));
    sandbox.ok("undo");
    assert_eq!(sandbox.tree(""), before);
}
