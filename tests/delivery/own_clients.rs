//! Clients that a user describes in profile files.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

fn with_profile(profile: &str, server: Value) -> Sandbox {
    let sandbox = Sandbox::with(&["fork", "claude"], json!({ "a": server }));
    sandbox.write("~/.config/mcpsync/clients/fork.jsonc", profile);
    sandbox
}

const FORK: &str = r#"{ "version": 1, "name": "My fork", "basedOn": "cursor",
    "projectFiles": [".fork/mcp.json"], "userFiles": ["{home}/.fork/mcp.json"] }"#;

#[test]
fn a_fork_gets_the_format_of_its_base_in_its_own_files() {
    let server = json!({ "command": "x", "env": { "K": "${V}" } });
    let sandbox = with_profile(&format!("\u{feff}// mine\r\n{FORK}"), server.clone());
    sandbox.sync();
    let expected = json!({ "type": "stdio", "command": "x", "env": { "K": "${env:V}" } });
    assert_eq!(sandbox.json(".fork/mcp.json")["mcpServers"]["a"], expected);
    assert!(!sandbox.exists(".cursor"));
    sandbox.ok("targets").says("My fork").says("your profile");

    sandbox.ok("add --user --target fork b -- y");
    assert_eq!(sandbox.json("~/.fork/mcp.json")["mcpServers"]["b"]["command"], "y");
}

#[test]
fn a_plain_client_has_its_own_syntax_keys_and_dialect_and_extra_cannot_set_those_keys() {
    let profile = json!({
        "projectFiles": "fork.toml", "syntax": "toml", "rootKey": ["tools", "mcp"],
        "transports": ["stdio", "http"], "dialect": "env-colon", "commandKey": "run", "urlKey": "at",
    });
    let extra = json!({ "fork": { "run": "evil", "colour": "red" } });
    let server = json!({ "url": "https://h/${V}", "extra": extra });
    let sandbox = with_profile(&profile.to_string(), server);
    sandbox.ok("sync").says("left out, since `extra` may not set `run`");
    sandbox.ok("sync --launcher none").says("reserved passthrough key(s) ignored: run");
    let expected =
        "[tools.mcp.a]\ntype = \"http\"\nat = \"https://h/${env:V}\"\ncolour = \"red\"\n";
    assert_eq!(sandbox.read("fork.toml"), expected);
}

#[test]
fn a_bad_profile_is_named_with_its_line_and_stops_no_other_client() {
    let faults = [
        (r#""basedOn": "cursr""#, "did you mean `cursor`"),
        (r#""projectFiles": ["../outside.json"]"#, "inside the project"),
        (r#""projectFiles": [".git/config"]"#, "inside the project"),
        (r#""userFiles": ["/etc/mcp.json"]"#, "start from a known folder"),
        (r#""rootkey": "x""#, "did you mean `rootKey`"),
        (r#""version": 2"#, "newer mcpsync"),
        (r#""name" "x""#, "expected colon"),
    ];
    for (line, cause) in faults {
        let sandbox = with_profile(&format!("{{\n{line}\n}}"), json!({ "command": "x" }));
        sandbox.run("sync").exits(1).says("fork.jsonc:2:").says(cause);
        assert!(sandbox.exists(".mcp.json"), "{line}");
        sandbox.ok("sync --target claude").says("warning").says(cause);
        sandbox.run("targets").exits(1).says(cause);
    }
}

#[test]
fn a_profile_that_breaks_leaves_its_clients_entries_alone() {
    let sandbox = with_profile(FORK, json!({ "command": "x" }));
    sandbox.sync();
    let before = sandbox.tree("");
    sandbox.write("~/.config/mcpsync/clients/fork.jsonc", "{");
    sandbox.run("sync").exits(1);
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn a_project_cannot_supply_a_client() {
    let sandbox = Sandbox::with(&["fork"], json!({}));
    for folder in ["clients", "mcpsync/clients", ".config/mcpsync/clients"] {
        sandbox.write(&format!("{folder}/fork.jsonc"), FORK);
    }
    sandbox.run("sync").exits(2).says("there is no client `fork`");
}
