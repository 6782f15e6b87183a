//! `mcpsync sync --recursive`

use serde_json::json;

use crate::support::sandbox::Sandbox;

#[test]
fn every_listed_manifest_is_synced_and_a_broken_one_stops_no_other() {
    needs!("git");
    let sandbox = Sandbox::with(&["claude"], json!({ "a": { "command": "a" } }));
    sandbox.git("init -q");
    sandbox.write(".gitignore", "ignored\n");
    for folder in ["apps/a b", "apps/z", "ignored", "mcpsync.bases/x"] {
        sandbox.write(&format!("{folder}/mcpsync.jsonc"), sandbox.read("mcpsync.jsonc"));
    }
    sandbox
        .run("sync --recursive --check")
        .exits(1)
        .says("3 projects: 3 out of step")
        .says("`mcpsync -C apps/z sync`");
    sandbox.write("apps/broken/mcpsync.json", "{");
    sandbox.run("sync --recursive").exits(2).says("4 projects: 3 changed, 1 failed");
    assert!(sandbox.exists("apps/z/.mcp.json") && !sandbox.exists("ignored/.mcp.json"));

    let report = sandbox.run("-C apps sync --recursive --check --json").json();
    let outcomes: Vec<_> = report["projects"]
        .as_array()
        .unwrap()
        .iter()
        .map(|part| json!([part["path"], part["ok"]]))
        .collect();
    assert_eq!(json!(outcomes), json!([["a b", true], ["broken", false], ["z", true]]));
}

#[test]
fn json_output_leaves_each_projects_errors_on_stderr() {
    needs!("git");
    let sandbox = Sandbox::with(&["claude"], serde_json::json!({ "a": { "command": "x" } }));
    sandbox.git("init -q");
    sandbox.write(".mcp.json", r#"{ "mcpServers": { "a": { "command": "other" } } }"#);
    assert!(sandbox.run("sync -r --json").exits(1).stderr.contains("error[conflict]"));
}
