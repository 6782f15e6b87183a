//! `list` and `explain` say which files an inherited server comes from.

use serde_json::json;

use crate::support::sandbox::Sandbox;

fn project_with_a_base() -> Sandbox {
    let sandbox = Sandbox::new();
    let base = json!({ "mcpServers": {
        "plain": { "command": "x" },
        "patched": { "command": "x" },
        "replaced": { "command": "x" },
    } });
    let manifest = json!({
        "targets": ["claude"],
        "extends": ["team/base.jsonc"],
        "mcpServers": { "patched": { "args": ["a"] }, "replaced": { "command": "y" } },
    });
    sandbox.write("team/base.jsonc", base.to_string());
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox.ok("sync");
    sandbox
}

#[test]
fn list_names_the_base_of_each_inherited_server() {
    let sandbox = project_with_a_base();
    insta::assert_snapshot!(sandbox.ok("list").stdout, @r"
    server    claude   inherited from
    plain     in sync  team/base.jsonc
    patched   in sync  team/base.jsonc, patched by mcpsync.jsonc
    replaced  in sync
    ");
    let servers = &sandbox.ok("list --json").json()["servers"];
    assert_eq!(servers[0]["inherited"], json!({ "from": "team/base.jsonc", "patched_by": [] }));
    assert_eq!(servers[2].get("inherited"), None);
}

#[test]
fn explain_names_the_base_and_the_patches() {
    let sandbox = project_with_a_base();
    sandbox.ok("explain patched").says("inherited from team/base.jsonc, patched by mcpsync.jsonc");
    assert_eq!(
        sandbox.ok("explain patched --json").json()["inherited"],
        json!({ "from": "team/base.jsonc", "patched_by": ["mcpsync.jsonc"] })
    );
    sandbox.ok("explain replaced").lacks("inherited");
}

#[test]
fn a_project_with_no_base_says_nothing_of_inheritance() {
    let sandbox = Sandbox::with(&["claude"], json!({ "own": { "command": "x" } }));
    for command in ["list", "list --json", "explain own", "explain own --json"] {
        sandbox.ok(command).lacks("inherited");
    }
}

#[test]
fn the_users_own_manifest_is_not_taken_for_a_base() {
    let sandbox = Sandbox::new();
    sandbox.ok("add --user --target claude own -- x");
    sandbox.ok("list --user --target claude").says("own").lacks("inherited");
}
