//! `mcpsync undo`.

use serde_json::json;

use crate::support::sandbox::Sandbox;

const CLIENTS: &[&str] = &["codex", "claude"];

#[test]
fn a_first_sync_is_taken_back_whole_and_only_once() {
    let sandbox = Sandbox::with(CLIENTS, json!({ "a": { "command": "a" } }));
    let before = sandbox.tree("");
    sandbox.sync();
    sandbox.sync();
    sandbox.ok("undo").says("removed a");
    assert_eq!(sandbox.tree(""), before);
    sandbox.run("undo").exits(2).says("nothing to undo");
}

#[test]
fn force_is_taken_back_and_later_edits_elsewhere_stay() {
    let sandbox =
        Sandbox::with(CLIENTS, json!({ "a": { "command": "a" }, "b": { "command": "b" } }));
    let original = "{\n  \"other\": \"neighbour\",\n  \"mcpServers\": {\n    \"a\": {\"command\":  \"mine\", \"args\": [ 1 ]}\n  }\n}\n";
    sandbox.write(".mcp.json", original);
    sandbox.ok("sync --force");
    assert_eq!(sandbox.files_with("neighbour"), [".mcp.json"]);
    sandbox.edit(".mcp.json", "neighbour", "changed");
    sandbox.ok("undo");
    assert_eq!(sandbox.read(".mcp.json"), original.replace("neighbour", "changed"));
    sandbox.run("sync").exits(1).says("conflict in a");
}

#[test]
fn an_entry_that_was_edited_since_stays() {
    let sandbox =
        Sandbox::with(&["claude"], json!({ "a": { "command": "a1" }, "b": { "command": "b" } }));
    sandbox.sync();
    sandbox.edit(".mcp.json", "a1", "mine");
    sandbox.run("undo").exits(1).says("`a`: it was edited");
    assert_eq!(sandbox.json(".mcp.json"), json!({ "mcpServers": { "a": { "command": "mine" } } }));
}

#[test]
fn a_deleted_file_comes_back_and_is_still_ours() {
    let sandbox = Sandbox::with(CLIENTS, json!({ "a": { "command": "a" } }));
    sandbox.sync();
    sandbox.manifest(CLIENTS, json!({}));
    let before = sandbox.tree("");
    sandbox.sync();
    sandbox.ok("undo");
    assert_eq!(sandbox.tree(""), before);
    sandbox.sync();
    assert_eq!(sandbox.tree("").len(), 1);
}
