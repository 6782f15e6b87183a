//! Each server gets its own among many inputs and variables.

use serde_json::json;

use crate::support::sandbox::Sandbox;

#[test]
fn check_applies_the_type_of_the_variable_behind_a_prompt() {
    let mut sandbox = Sandbox::new();
    let manifest = json!({
        "targets": ["claude"],
        "inputs": [{ "id": "unused", "env": "UNUSED" }, { "id": "port", "env": "PORT" }],
        "variables": { "UNUSED": { "type": "url" }, "PORT": { "type": "port" } },
        "mcpServers": {
            "plain": { "url": "https://example.com/mcp" },
            "prompted": { "url": "https://example.com/${input:port}" },
        },
    });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox.set("PORT", "eighty");
    sandbox.set("UNUSED", "no address");
    let run = sandbox.run("check --offline --json").exits(1);
    run.says("invalid-variable").lacks("UNUSED");
    assert_eq!(run.json()["servers"][0]["status"], "ok");
    assert_eq!(run.json()["servers"][1]["status"], "failed");
}

#[test]
fn inputs_whose_ids_give_one_name_get_a_variable_each() {
    let sandbox = Sandbox::new();
    let ids = ["my-dir", "my_dir_3", "myDir", "my.dir"];
    let file = json!({
        "inputs": ids.map(|id| json!({ "type": "promptString", "id": id })),
        "servers": { "a": { "command": "a", "args": ids.map(|id| format!("${{input:{id}}}")) } },
    });
    sandbox.write(".vscode/mcp.json", file.to_string());
    let run = sandbox.ok("init");
    for (id, variable) in ids.iter().zip(["MY_DIR", "MY_DIR_3", "MY_DIR_2", "MY_DIR_4"]) {
        run.says(&format!("the input `{id}` is the variable {variable} in"));
    }
}
