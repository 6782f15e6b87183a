//! Two branches have each added a server.

use serde_json::json;

use crate::support::sandbox::Sandbox;

const CLIENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
const AS_TESTER: &str = "-c user.name=test -c user.email=test@example.com";

fn after_merge(on_branch: impl Fn(&Sandbox)) -> Sandbox {
    let sandbox = Sandbox::with(&CLIENTS, json!({ "base": { "command": "base" } }));
    let commit = || {
        sandbox.git("add -A");
        sandbox.git(&format!("{AS_TESTER} commit -qm change"));
    };
    sandbox.git("init -q -b main");
    sandbox.sync();
    commit();
    sandbox.git("checkout -qb other");
    sandbox.ok("add theirs -- theirs");
    on_branch(&sandbox);
    commit();
    sandbox.git("checkout -q main");
    sandbox.ok("add ours -- ours");
    commit();
    sandbox
        .finish(sandbox.program("git").args(AS_TESTER.split(' ')).args(["merge", "other"]), "")
        .exits(1);
    sandbox.run("sync").exits(2).says("mcpsync.jsonc has a merge conflict");
    let servers = ["base", "ours", "theirs"].map(|name| (name, json!({ "command": name })));
    sandbox.manifest(&CLIENTS, servers.into_iter().collect());
    sandbox
}

#[test]
fn conflicts_in_our_own_entries_are_resolved() {
    needs!("git");
    let sandbox = after_merge(|_| {});
    sandbox.sync();
    assert_eq!(
        sandbox.files_with("<<<<<<<").iter().filter(|name| !name.starts_with(".local")).count(),
        0
    );
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"].as_object().unwrap().len(), 3);
    sandbox.ok("sync --check");
    sandbox.ok("undo");
    assert!(sandbox.read(".mcp.json").contains("<<<<<<<"));
}

#[test]
fn a_conflict_that_holds_an_edit_by_hand_is_named_and_kept() {
    needs!("git");
    let sandbox = after_merge(|sandbox| {
        sandbox.edit(".mcp.json", r#""command": "theirs""#, r#""command": "edited""#)
    });
    sandbox.run("sync").exits(1).says(".mcp.json has a merge conflict").lacks("***");
    assert!(sandbox.read(".mcp.json").contains("edited"));
    assert!(!sandbox.read("opencode.json").contains("<<<<<<<"));
}
