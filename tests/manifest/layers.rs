//! A manifest that extends others, from `sync` to `import`.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const BASE: &str = "team/base.jsonc";
const CURSOR: &str = ".cursor/mcp.json";

fn extending(base_path: &str, base: Value, own: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(base_path, format!("{:#}", json!({ "mcpServers": base })));
    let manifest = json!({ "targets": ["cursor"], "extends": base_path, "mcpServers": own });
    sandbox.write("mcpsync.jsonc", format!("{manifest:#}"));
    sandbox
}

fn token() -> String {
    ["gh", "p_", &"a1B2c3D4e5F6".repeat(3)].concat()
}

/// The file and line of the first diagnostic with this code.
fn place_of(sandbox: &Sandbox, code: &str) -> String {
    let report = sandbox.run("sync --json").json();
    let diagnostics = report["diagnostics"].as_array().unwrap();
    let found = diagnostics.iter().find(|found| found["code"] == code).unwrap();
    format!("{}:{}", found["file"].as_str().unwrap(), found["line"])
}

#[test]
fn the_patch_that_remove_advises_switches_an_inherited_server_off() {
    let base = json!({ "db": { "command": "db" }, "b": { "command": "b" } });
    let sandbox = extending(BASE, base, json!({}));
    sandbox.ok("sync");
    sandbox.run("remove db").exits(2).says("`mcpsync disable db`");
    sandbox.ok("disable db").lacks("skipped");
    assert_eq!(sandbox.json("mcpsync.jsonc")["mcpServers"]["db"], json!({ "enabled": false }));
    let servers = &sandbox.json(CURSOR)["mcpServers"];
    assert!(servers["db"].is_null() && servers["b"].is_object(), "{servers}");
}

#[test]
fn a_pasted_secret_is_blamed_on_its_own_file_and_line() {
    let base = json!({ "a": { "command": "a", "args": ["-v", token(), "x"] } });
    let sandbox = extending(BASE, base, json!({ "a": { "env": { "A": "1" } } }));
    assert_eq!(place_of(&sandbox, "pasted-secret"), format!("{BASE}:7"));
    sandbox.ok("sync").lacks(&token());
}

#[test]
fn an_unknown_target_is_blamed_on_its_own_file_and_line() {
    let server = json!({ "db": { "command": "db", "targets": ["cursor", "db"] } });
    assert_eq!(
        place_of(&extending(BASE, server, json!({})), "unknown-client"),
        format!("{BASE}:7")
    );
}

#[test]
fn a_private_files_secret_is_refused_in_a_patch_and_beneath_one() {
    let private = "../home/private.json";
    let secret = json!({ "a": { "command": "a", "env": { "TOKEN": token() } } });
    let beneath = extending(private, secret.clone(), json!({ "a": { "env": { "B": "1" } } }));
    let through = extending(private, json!({ "a": { "env": { "TOKEN": token() } } }), json!({}));
    through.write(BASE, json!({ "a": { "command": "a" } }).to_string());
    let manifest = json!({ "targets": ["cursor"], "extends": [BASE, private] });
    through.write("mcpsync.jsonc", manifest.to_string());
    for sandbox in [beneath, through] {
        sandbox.run("sync").exits(1).says("error[pasted-secret]: `a`").lacks(&token());
        assert_eq!(sandbox.files_with(&token()), ["private.json"]);
    }

    let replaced = extending(
        private,
        secret,
        json!({ "a": { "env": { "TOKEN": "${TOKEN}", "PASSWORD": "postgres" } } }),
    );
    replaced.ok("sync");
    assert_eq!(replaced.json(CURSOR)["mcpServers"]["a"]["env"]["TOKEN"], "${env:TOKEN}");
}

#[test]
fn manifest_dir_works_only_in_a_base_inside_the_repository() {
    needs!("git");
    let base = json!({ "a": { "command": "node", "args": ["${manifest:dir}/a.js"] } });
    let inside = extending(BASE, base.clone(), json!({}));
    inside.ok("sync");
    assert_eq!(inside.json(CURSOR)["mcpServers"]["a"]["args"][0], "${workspaceFolder}/team/a.js");

    inside.git("init -q");
    inside.write(
        "apps/web/mcpsync.jsonc",
        r#"{ "targets": ["cursor"], "extends": "../../team/base.jsonc" }"#,
    );
    inside.ok("-C apps/web sync");
    assert!(
        inside.read("apps/web/.cursor/mcp.json").contains("${workspaceFolder}/../../team/a.js")
    );

    let outside = extending("../home/base.json", base, json!({}));
    outside.run("sync").exits(2).says("outside the repository").says("base.json:6:");
}

#[test]
fn manifest_dir_survives_import_and_add() {
    let own = json!({ "a": { "command": "node", "args": ["${manifest:dir}/a.js", "before"] } });
    let sandbox = Sandbox::with(&["cursor"], own);
    sandbox.ok("sync");
    sandbox.edit(CURSOR, "before", "after");
    sandbox.ok("import");
    sandbox.ok("add b -- ${manifest:dir}/b");
    let servers = &sandbox.json("mcpsync.jsonc")["mcpServers"];
    assert_eq!(servers["a"]["args"], json!(["${manifest:dir}/a.js", "after"]));
    assert_eq!(servers["b"]["command"], "${manifest:dir}/b");
}

#[test]
fn import_writes_an_edit_to_an_inherited_server_as_a_patch() {
    let base =
        json!({ "a": { "command": "srv", "args": ["x"], "env": { "A": "one", "B": "two" } } });
    let sandbox = extending(BASE, base, json!({}));
    let import_edit = |edit: &dyn Fn(&mut Value)| {
        sandbox.ok("sync");
        let mut file = sandbox.json(CURSOR);
        edit(&mut file["mcpServers"]["a"]);
        sandbox.write(CURSOR, file.to_string());
        sandbox.ok("import");
        sandbox.json("mcpsync.jsonc")["mcpServers"]["a"].clone()
    };
    let patch = import_edit(&|entry| entry["env"]["A"] = "three".into());
    assert_eq!(patch, json!({ "env": { "A": "three" } }));
    let patch = import_edit(&|entry| entry["env"] = json!({ "A": "three" }));
    assert_eq!(patch, json!({ "env": { "A": "three", "B": null } }));
    let whole = import_edit(&|entry| entry["command"] = "other".into());
    assert_eq!(whole, json!({ "command": "other", "args": ["x"], "env": { "A": "three" } }));
}

#[test]
fn a_replacement_hides_the_bases_tools() {
    let base = json!({ "db": { "command": "old", "disabledTools": ["drop", "wipe"] } });
    let sandbox = extending(BASE, base, json!({ "db": { "command": "new" } }));
    let filter =
        || sandbox.json(".gemini/settings.json")["mcpServers"]["db"]["excludeTools"].clone();
    sandbox.edit("mcpsync.jsonc", "cursor", "gemini");
    sandbox.sync();
    assert_eq!(filter(), json!(["drop", "wipe"]));
}
