//! `add` and `remove`.

use serde_json::{Value, json};

use crate::adopting::import::manifest;
use crate::support::sandbox::Sandbox;

fn added(args: &[&str], stdin: &str) -> Value {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.feed(&[&["add"], args].concat(), stdin).exits(0).lacks("hunter2");
    assert_eq!(sandbox.leaks_of("hunter2"), [""; 0]);
    crate::adopting::import::servers_without_session(&sandbox)
}

#[test]
fn a_command_or_a_url_is_added_with_its_flags() {
    assert_eq!(
        added(
            &[
                "a",
                "-e",
                "MINE",
                "--env",
                "TOKEN=hunter2",
                "--cwd",
                "sub",
                "--only",
                "claude",
                "--",
                "npx",
                "-y",
                "--json"
            ],
            ""
        )["a"],
        json!({ "command": "npx", "args": ["-y", "--json"], "env": { "MINE": "${MINE}", "TOKEN": "${TOKEN}" }, "cwd": "sub", "targets": ["claude"] })
    );
    assert_eq!(
        added(&["a", "https://h/sse", "--header", "Authorization: Bearer hunter2"], "")["a"],
        json!({ "type": "sse", "url": "https://h/sse", "headers": { "Authorization": "Bearer ${A_TOKEN}" } })
    );
}

#[test]
fn a_snippet_is_taken_as_readmes_give_it() {
    let entry = r#"{ "command": "x", "env": { "TOKEN": "hunter2" }, "autoApprove": ["write"] }"#;
    let snippets = [
        format!(r#"{{ "mcpServers": {{ "a": {entry} }} }}"#),
        format!("Add this:\n```json\n{{ \"servers\": {{ \"a\": {entry}, }} }} // done\n```\nand restart."),
        format!(r#"{{ "mcp": {{ "servers": {{ "a": {entry} }} }} }}"#),
        format!(r#"{{ "a": {entry} }}"#),
        format!(r#""a": {entry},"#),
        r#"{ "mcp": { "a": { "type": "local", "command": ["x"], "environment": { "TOKEN": "{env:TOKEN}" } } } }"#.into(),
        "[mcp_servers.a]\ncommand = 'x'\nenv_vars = ['TOKEN']".into(),
    ];
    let expected = json!({ "command": "x", "env": { "TOKEN": "${TOKEN}" } });
    for snippet in &snippets {
        assert_eq!(added(&["-"], snippet)["a"], expected, "{snippet}");
        assert_eq!(added(&["b", "--json-input", snippet], "")["b"], expected, "{snippet}");
    }
    assert_eq!(added(&["c", "-"], entry)["c"], expected);
    assert_eq!(
        added(&["-"], r#"{ "mcpServers": { "a": { "httpUrl": "https://h" } } }"#)["a"],
        json!({ "type": "http", "url": "https://h" })
    );
}

#[test]
fn a_registrys_server_json_is_taken() {
    let file = json!({
        "name": "io.example/weather",
        "packages": [{
            "registryType": "npm", "identifier": "@example/weather", "version": "1.2.3", "transport": { "type": "stdio" },
            "packageArguments": [{ "type": "named", "name": "--units", "default": "si" }, { "type": "positional", "valueHint": "city", "isRequired": true }],
            "environmentVariables": [{ "name": "KEY", "isRequired": true, "isSecret": true }, { "name": "OPTIONAL" }],
        }],
        "remotes": [{ "type": "streamable-http", "url": "https://{tenant}.example.com/mcp", "headers": [{ "name": "Authorization", "value": "Bearer {token}" }] }],
    });
    // Without `--via`, the choice would depend on whether this machine has npx.
    assert_eq!(
        added(&["-", "--via", "npm"], &file.to_string())["weather"],
        json!({
            "command": "npx", "args": ["-y", "@example/weather@1.2.3", "--units", "${WEATHER_UNITS:-si}", "${WEATHER_CITY}"], "env": { "KEY": "${KEY}" },
        })
    );
    assert_eq!(
        added(&["-", "--transport", "http"], &file.to_string())["weather"],
        json!({
            "type": "http", "url": "https://${WEATHER_TENANT}.example.com/mcp", "headers": { "Authorization": "Bearer ${WEATHER_TOKEN}" },
        })
    );
    let older = json!({ "name": "a/b", "packages": [{ "registry_type": "oci", "identifier": "x/y", "version": "1", "environment_variables": [{ "name": "K", "is_required": true }] }] });
    assert_eq!(
        added(&["-"], &older.to_string())["b"]["args"],
        json!(["run", "-i", "--rm", "-e", "K", "x/y:1"])
    );
}

#[test]
fn add_and_remove_keep_the_manifests_bytes_and_match_exactly() {
    let sandbox = Sandbox::new();
    let text = "\u{feff}{\r\n\t\"targets\": [\"codex\"], // ours\r\n\t\"servers\": {\r\n\t\t/* keep */ \"github\": {\"command\":\"gh\"},\r\n\t}\r\n}";
    sandbox.write("mcpsync.jsonc", text);
    sandbox.run("remove git").exits(2).says("did you mean `github`?");
    sandbox.ok("add git -- git-mcp");
    sandbox.ok("add git -- git-mcp").says("up to date");
    sandbox.run("add git -- other").exits(2).says("--force");
    sandbox.ok("add git --force -- other");
    assert!(sandbox.read(".codex/config.toml").contains("other"));
    sandbox.ok("remove git");
    assert_eq!(sandbox.read("mcpsync.jsonc"), text);
    assert!(sandbox.read(".codex/config.toml").contains("github"));
}

#[test]
fn undo_takes_back_the_manifest_too_and_keeps_later_edits() {
    let sandbox = Sandbox::with(&["claude"], json!({ "a": { "command": "x" } }));
    sandbox.sync();
    let before = sandbox.read("mcpsync.jsonc");
    sandbox.ok("add b -- y");
    sandbox.edit("mcpsync.jsonc", "{", "// later\n{");
    sandbox.ok("undo");
    assert_eq!(sandbox.read("mcpsync.jsonc"), format!("// later\n{before}"));
    sandbox.ok("sync --check");
}

/// A manifest that is started on Windows also names the launcher that works there.
fn started_with(mut manifest: Value) -> Value {
    if cfg!(windows) {
        manifest["launcher"] = "mcpsync".into();
    }
    manifest
}

#[test]
fn the_first_add_starts_a_manifest_and_loses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a -- x").says("--target");
    assert_eq!(
        manifest(&sandbox),
        started_with(json!({ "mcpServers": { "a": { "command": "x" } } }))
    );

    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", r#"{ "mcpServers": { "old": { "command": "x" } } }"#);
    sandbox.ok("sync --target codex");
    sandbox.ok("add new -- y").lacks("conflict").lacks("removed");
    assert_eq!(
        manifest(&sandbox),
        started_with(
            json!({ "targets": ["codex", "claude"], "mcpServers": { "old": { "command": "x" }, "new": { "command": "y" } } })
        )
    );
}

#[test]
fn bad_input_writes_nothing() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    let before = sandbox.tree("");
    for line in [
        "add a",
        "add a npx",
        "add a https://h --env A=b",
        "add a https://h --header nothing",
        "add a --only codx -- x",
        "add - ",
        "add --json-input {",
    ] {
        sandbox.run(line).exits(2).says("hint");
    }
    sandbox.feed(&["add", "-"], r#"{ "command": "x" }"#).exits(2).says("does not name its server");
    assert_eq!(sandbox.tree(""), before);
}
