//! `enable`, `disable`, `remove --target` and `add --force` make the smallest edit, and say what is
//! lost.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

fn servers(sandbox: &Sandbox, file: &str) -> Value {
    sandbox.json(file)["mcpServers"].clone()
}

fn project_with_a_base(base: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("base.jsonc", json!({ "mcpServers": base }).to_string());
    sandbox.write(
        "mcpsync.jsonc",
        r#"{ "targets": ["claude", "cursor"], "extends": "base.jsonc", "mcpServers": {} }"#,
    );
    sandbox.ok("sync");
    sandbox
}

#[test]
fn disable_and_enable_bring_back_the_same_text() {
    let sandbox = Sandbox::new();
    let text = r#"{
  "targets": ["claude"],
  "mcpServers": {
    "db": {
      // The staging database.
      "command": "db"
    }
  }
}
"#;
    sandbox.write("mcpsync.jsonc", text);
    sandbox.ok("sync");
    assert_eq!(sandbox.ok("disable db db --json").json()["files"][0]["path"], "mcpsync.jsonc");
    assert!(sandbox.read("mcpsync.jsonc").contains("\"enabled\": false"));
    sandbox.ok("enable db");
    assert_eq!(sandbox.read("mcpsync.jsonc"), text);
    assert_eq!(servers(&sandbox, ".mcp.json")["db"]["command"], "db");
    sandbox.ok("undo");
    assert!(sandbox.read("mcpsync.jsonc").contains("\"enabled\": false"));
    sandbox.run("disable bd").exits(2).says("there is no server `bd`");
}

#[test]
fn an_inherited_server_gets_a_patch_only_while_it_needs_one() {
    let base = json!({ "on": { "command": "a" }, "off": { "command": "b", "disabled": true } });
    let sandbox = project_with_a_base(&base);
    sandbox.ok("disable on off");
    assert_eq!(servers(&sandbox, "mcpsync.jsonc"), json!({ "on": { "enabled": false } }));
    sandbox.ok("enable on off");
    assert_eq!(servers(&sandbox, "mcpsync.jsonc"), json!({ "off": { "enabled": true } }));
    assert_eq!(servers(&sandbox, ".mcp.json")["off"]["command"], "b");
    sandbox.ok("disable off");
    assert_eq!(servers(&sandbox, "mcpsync.jsonc"), json!({}));
}

#[test]
fn remove_with_a_target_leaves_the_other_clients_their_server() {
    let both = json!({ "fetch": { "command": "f" }, "other": { "command": "o" } });
    let sandbox = Sandbox::with(&["claude", "cursor"], both);
    sandbox.ok("sync");
    sandbox.ok("remove fetch --target cursor");
    sandbox.ok("sync --check");
    assert_eq!(servers(&sandbox, "mcpsync.jsonc")["fetch"]["targets"], json!(["claude"]));
    assert_eq!(servers(&sandbox, ".cursor/mcp.json").get("fetch"), None);
    assert_eq!(servers(&sandbox, ".mcp.json")["fetch"]["command"], "f");
    sandbox.ok("remove fetch --target cursor").says("it is not for cursor");
    sandbox.ok("remove fetch --target claude");
    assert_eq!(servers(&sandbox, "mcpsync.jsonc"), json!({ "other": { "command": "o" } }));
    sandbox.ok("sync --check");
}

#[test]
fn remove_with_a_target_patches_an_inherited_server() {
    let sandbox = project_with_a_base(&json!({ "db": { "command": "db" } }));
    sandbox.ok("remove db --target cursor");
    assert_eq!(servers(&sandbox, "mcpsync.jsonc"), json!({ "db": { "targets": ["claude"] } }));
    sandbox.ok("remove db --target claude");
    assert_eq!(servers(&sandbox, "mcpsync.jsonc"), json!({ "db": { "targets": [] } }));
    sandbox.ok("sync --check");
}

#[test]
fn remove_with_a_target_keeps_the_clients_of_a_bare_mcp_json() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", r#"{ "mcpServers": { "db": { "command": "db" } } }"#);
    sandbox.ok("sync --target cursor");
    sandbox.ok("remove db --target cursor");
    sandbox.ok("sync");
    assert_eq!(servers(&sandbox, ".mcp.json")["db"]["command"], "db");
    assert!(
        !sandbox.exists(".cursor/mcp.json") || !sandbox.read(".cursor/mcp.json").contains("db")
    );
}

#[test]
fn a_forced_add_names_the_keys_that_it_drops() {
    let old = json!({
        "command": "old",
        "env": { "KEPT": "1", "LOST": "hidden-value" },
        "enabledTools": ["read"],
        "description": "Reads",
    });
    let sandbox = Sandbox::with(&["codex"], json!({ "db": old }));
    let run = sandbox.ok("add db --force --env KEPT=2 --json -- new");
    run.lacks("hidden-value");
    assert_eq!(
        run.json()["diagnostics"][0]["message"],
        "replacing it drops `env.LOST`, `description`"
    );
    sandbox.ok("add db --force --env KEPT=3 -- newer").lacks("drops");
}

#[test]
fn add_records_its_targets_in_a_manifest_that_it_creates() {
    let sandbox = Sandbox::new();
    sandbox.ok("add db --target codex,cursor -- db");
    assert!(sandbox.read("mcpsync.jsonc").contains(r#""targets": ["codex", "cursor"]"#));
}

#[test]
fn add_with_a_target_takes_nothing_from_the_mcp_json_that_was_the_source() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", r#"{ "mcpServers": { "old": { "command": "old" } } }"#);
    sandbox.ok("add db --target codex -- db");
    sandbox.ok("sync");
    assert!(sandbox.read("mcpsync.jsonc").contains(r#""codex""#));
    assert_eq!(servers(&sandbox, ".mcp.json")["old"]["command"], "old");
}
