//! A slip in a manifest stops everything, and never takes a restriction away.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const MANIFEST: &str = "mcpsync.jsonc";
const BASE: &str = "base.jsonc";

/// A project that has been synced, whose server `db` comes from a base.
fn synced() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(BASE, r#"{ "mcpServers": { "db": { "command": "db" } } }"#);
    sandbox.write(MANIFEST, r#"{ "targets": ["codex"], "extends": "base.jsonc" }"#);
    sandbox.sync();
    sandbox
}

/// Adds `members` to the top of `file`, on its second line.
fn with_members(file: &str, members: &str) -> Sandbox {
    let sandbox = synced();
    let start =
        if file == MANIFEST { r#""targets": ["codex"], "extends": "base.jsonc","# } else { "" };
    sandbox.write(file, format!("{{ {start}\n{members} }}"));
    sandbox
}

#[track_caller]
fn assert_refused(file: &str, members: &str, advice: &str) {
    let sandbox = with_members(file, members);
    let before = sandbox.tree("");
    sandbox.run("sync").exits(2).says(&format!("{file}:2:")).says(advice);
    sandbox.run("add new -- srv").exits(2);
    assert_eq!(sandbox.tree(""), before, "{members}");
}

fn server(entry: &str) -> String {
    format!(r#""mcpServers": {{ "a": {{ {entry} }} }}"#)
}

#[test]
fn an_unknown_key_is_refused_with_its_place_and_the_right_key() {
    for (members, right) in [
        (server(r#""command": "x", "disabledTool": ["rm"]"#), "disabledTools"),
        (server(r#""command": "x", "excludeTools": ["rm"]"#), "disabledTools"),
        (server(r#""command": "x", "enabled_tools": ["ls"]"#), "enabledTools"),
        (server(r#""command": "x", "enabeld": false"#), "enabled"),
        (server(r#""command": "x", "target": ["zed"]"#), "targets"),
        (server(r#""comand": "x""#), "command"),
        (server(r#""url": "https://h", "oauth": { "scope": "read" }"#), "scopes"),
        (server(r#""command": "npx", "pin": { "overides": {} }"#), "overrides"),
        (server(r#""command": "x", "extra": { "codx": { "required": true } }"#), "codex"),
        (r#""mcpServers": { "x-files": { "comand": "x" } }"#.into(), "command"),
        (r#""polcy": { "requirePinned": true }"#.into(), "policy"),
        (r#""policy": { "requirePined": true }"#.into(), "requirePinned"),
        (r#""variables": { "K": { "secert": true } }"#.into(), "secret"),
        (r#""inputs": [{ "id": "k", "pasword": true }]"#.into(), "password"),
    ] {
        for file in [MANIFEST, BASE] {
            assert_refused(file, &members, &format!("did you mean `{right}`?"));
        }
    }
}

#[test]
fn what_would_have_no_effect_is_refused() {
    for (members, advice) in [
        (r#""mcpServers": { "bd": { "enabled": false } }"#.into(), "did you mean `db`?"),
        (r#""disabledTools": ["rm"]"#.into(), "it belongs directly in a server"),
        (server(r#""command": "npx -y x""#), "the rest in `args`"),
        (server(r#""command": "x", "headers": { "X-Readonly": "1" }"#), "misplaced-key"),
        (server(r#""command": "x", "extra": { "codex": { "enabled": false } }"#), "`enabled`"),
    ] {
        assert_refused(MANIFEST, &members, advice);
    }
}

#[test]
fn comments_may_stand_wherever_keys_do() {
    let notes = r#""$note": 1, "_note": 1, "x-note": { "by": "me" }, "// note": 1"#;
    let entry = format!(r#""url": "https://h", {notes}, "oauth": {{ {notes} }}"#);
    let members = format!(
        r#"{notes}, "policy": {{ {notes} }}, "mcpServers": {{ {notes}, "x-files": {{ {entry} }} }}"#
    );
    let sandbox = with_members(MANIFEST, &members);
    sandbox.ok("sync").lacks("unknown");
    assert!(sandbox.read(".codex/config.toml").contains("x-files"));
}

#[test]
fn the_personal_layer_may_patch_a_server_that_is_gone_but_not_misspell_a_key() {
    needs!("git");
    let sandbox = synced();
    sandbox.git("init -q");
    sandbox.write("mcpsync.local.jsonc", r#"{ "mcpServers": { "gone": { "enabled": false } } }"#);
    sandbox.ok("sync").says("warning[transport-unknown]");
    sandbox.write("mcpsync.local.jsonc", r#"{ "mcpServers": { "db": { "enabeld": false } } }"#);
    sandbox.run("sync").exits(2).says("did you mean `enabled`?");
}

#[test]
fn a_typo_does_not_let_another_source_past_the_policy() {
    let sandbox =
        with_members(MANIFEST, r#""policy": { "allowServers": ["command:db"] }, "us": []"#);
    sandbox.write("more.json", r#"{ "mcpServers": { "other": { "command": "other" } } }"#);
    sandbox.run("sync --from more.json --target codex").exits(2).says("unknown key `us`");
    assert!(!sandbox.read(".codex/config.toml").contains("other"));
}

fn paste(sandbox: &Sandbox, flags: &[&str], entry: &Value) -> crate::support::sandbox::Run {
    let text = json!({ "mcpServers": { "a": entry } }).to_string();
    sandbox.feed(&[&["add", "-"], flags].concat(), &text)
}

#[test]
fn pasted_text_keeps_its_restrictions_under_any_spelling() {
    for (written, key, value) in [
        ("excludeTools", "disabledTools", json!(["rm"])),
        ("disabledTool", "disabledTools", json!(["rm"])),
        ("disabled_tools", "disabledTools", json!(["rm"])),
        ("allowedTools", "enabledTools", json!(["ls"])),
        ("enabeld", "enabled", json!(false)),
        ("target", "targets", json!(["codex"])),
    ] {
        let sandbox = Sandbox::with(&["codex"], json!({}));
        paste(&sandbox, &[], &json!({ "command": "x", written: value, "icon": "a.png" })).exits(0);
        let added = &sandbox.json(MANIFEST)["mcpServers"]["a"];
        assert_eq!(*added, json!({ "command": "x", key: value }), "{written}");
    }
}

#[test]
fn pasted_text_is_refused_if_its_filter_cannot_be_taken() {
    let sandbox = Sandbox::with(&["codex"], json!({}));
    for (key, value) in [
        ("tool_configuration", json!({ "allowed_tools": ["ls"] })),
        ("tools", json!({ "include": ["ls"] })),
        ("sandboxEnabled", json!(true)),
    ] {
        let entry = json!({ "command": "x", key: value });
        paste(&sandbox, &[], &entry).exits(2).says(&format!("`{key}`"));
    }
    assert_eq!(sandbox.tree("").len(), 1);
}

#[test]
fn a_server_that_add_replaces_keeps_its_restrictions() {
    let old = json!({ "command": "old", "disabledTools": ["rm"], "targets": ["codex"] });
    let sandbox = Sandbox::with(&["codex", "gemini"], json!({ "a": old }));
    paste(&sandbox, &["--force"], &json!({ "command": "new", "disabledTools": ["mv"] })).exits(0);
    assert_eq!(
        sandbox.json(MANIFEST)["mcpServers"]["a"],
        json!({ "command": "new", "disabledTools": ["mv", "rm"], "targets": ["codex"] })
    );
}

#[test]
fn pasted_text_keeps_the_restrictions_beside_its_entries() {
    let entries = json!({ "a": { "command": "x" } });
    let opencode = json!({ "a": { "type": "local", "command": ["x"] } });
    let hides = json!({ "command": "x", "disabledTools": ["rm"] });
    for (text, expected) in [
        (json!({ "mcp": opencode, "tools": { "a_rm": false, "b_mv": false } }), &hides),
        (json!({ "mcpServers": entries, "permissions": { "deny": ["mcp__a__rm"] } }), &hides),
        (json!({ "mcpServers": entries, "excludeTools": ["rm"] }), &hides),
        (
            json!({ "mcpServers": entries, "mcp": { "excluded": ["a"] } }),
            &json!({ "command": "x", "enabled": false }),
        ),
    ] {
        let sandbox = Sandbox::with(&["codex"], json!({}));
        sandbox.feed(&["add", "renamed", "-"], &text.to_string()).exits(0);
        assert_eq!(sandbox.json(MANIFEST)["mcpServers"]["renamed"], *expected, "{text}");
    }
    let for_one_agent =
        json!({ "mcp": opencode, "agent": { "plan": { "tools": { "a_rm": false } } } });
    let sandbox = Sandbox::with(&["codex"], json!({}));
    sandbox.feed(&["add", "-"], &for_one_agent.to_string()).exits(2).says("`agent.*.tools`");
}

#[test]
fn init_writes_no_command_that_the_manifest_would_refuse() {
    let sandbox = Sandbox::new();
    let servers = json!({ "a": { "command": "npx -y a" }, "b": { "command": "cd b && srv" } });
    sandbox.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    sandbox.ok("init").says("only a shell can run");
    sandbox.ok("sync");
    let synced = &sandbox.json(".mcp.json")["mcpServers"];
    assert_eq!((&synced["a"]["command"], &synced["b"]), (&json!("npx"), &servers["b"]));
}
