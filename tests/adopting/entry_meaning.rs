//! Entries whose meaning is more than their keys say: wrappers, containers and older forms.

use mcpsync_adapters_core::{Profile, TargetAdapter};
use mcpsync_adapters_json::{CLAUDE, CLAUDE_DESKTOP, CLINE, CURSOR, OPENCODE, ROO, ZED};
use mcpsync_adapters_toml::CODEX;
use serde_json::{Value, json};

use crate::adopting::import::manifest;
use crate::support::sandbox::Sandbox;

const URL: &str = "https://example.com/mcp";

fn meaning(profile: &Profile, entry: &Value) -> Value {
    profile.import("a", entry).server.unwrap().to_json()
}

/// An entry that starts `line`, whose words have no spaces.
fn starting(line: &str) -> Value {
    let words: Vec<_> = line.split(' ').collect();
    json!({ "command": words[0], "args": words[1..] })
}

fn pasted(entry: &Value) -> Value {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.feed(&["add", "a", "-"], &entry.to_string()).exits(0).lacks("command-line");
    manifest(&sandbox)["mcpServers"]["a"].clone()
}

#[test]
fn an_entry_that_its_client_refuses_is_marked() {
    for (profile, entry, is_rejected) in [
        (&CLAUDE, json!({ "url": URL }), true),
        (&CLAUDE, json!({ "type": "streamableHttp", "url": URL }), true),
        (&CLAUDE, json!({ "type": "local", "command": "x" }), true),
        (&CLAUDE, json!({ "command": "x", "env": { "PORT": 1 } }), true),
        (&CLAUDE, json!({ "type": "streamable-http", "url": URL }), false),
        (&CLAUDE, json!({ "command": "x" }), false),
        (&CLINE, json!({ "type": "http", "url": URL }), true),
        (&CLINE, json!({ "url": URL }), false),
        (&ROO, json!({ "url": URL }), true),
        (&OPENCODE, json!({ "command": ["x"] }), true),
        (&OPENCODE, json!({ "enabled": false }), false),
        (&CURSOR, json!({ "url": URL }), false),
    ] {
        let imported = profile.import("a", &entry);
        let warns =
            imported.diagnostics.iter().any(|found| found.code().as_str() == "rejected-entry");
        assert_eq!(
            (imported.is_rejected, warns),
            (is_rejected, is_rejected),
            "{} {entry}",
            profile.id()
        );
    }
}

#[test]
fn a_refused_entry_in_the_source_is_named_by_sync_and_check() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", json!({ "mcpServers": { "a": { "url": URL } } }).to_string());
    sandbox.ok("sync --target cursor").says("Claude Code cannot load this entry");
    sandbox.run("check --offline").says("Claude Code cannot load this entry");
}

#[test]
fn cmd_stays_where_it_expands_a_variable() {
    for line in [r"cmd /c npx srv %USERPROFILE%\docs", r"cmd /c node %ProgramFiles(x86)%\s.js"] {
        assert_eq!(meaning(&CLAUDE, &starting(line)), starting(line));
    }
    let own = meaning(&CLAUDE, &starting("cmd /c npx srv %DATA_DIR%"));
    assert_eq!(own["env"], json!({ "DATA_DIR": "${DATA_DIR}" }));
    let escapes = "npx srv https://h/caf%C3%A9s%20x";
    assert_eq!(meaning(&CLAUDE, &starting(&format!("cmd /d /c {escapes}"))), starting(escapes));
}

#[test]
fn a_wrapped_server_is_the_remote_one_however_it_is_started() {
    let plain = json!({ "type": "http", "url": URL, "headers": { "X-Team": "blue" } });
    for start in [
        "npx -y mcp-remote",
        "npx -p mcp-remote@0.1.29 mcp-remote",
        "bunx mcp-remote@latest",
        "pnpm dlx mcp-remote",
        "npm exec -- mcp-remote",
        "cmd /c npx.cmd mcp-remote",
        "/usr/local/bin/mcp-remote",
    ] {
        let mut entry = starting(&format!("{start} {URL} --header X-Team:${{TEAM}} --allow-http"));
        entry["env"] = json!({ "TEAM": "blue" });
        for profile in [&CLAUDE, &CLAUDE_DESKTOP, &CODEX, &CURSOR] {
            assert_eq!(meaning(profile, &entry), plain, "{} {start}", profile.id());
            let diagnostics = profile.import("a", &entry).diagnostics;
            assert_eq!(diagnostics.len(), 1, "{diagnostics:?}");
        }
        assert_eq!(pasted(&entry), plain, "{start}");
    }
    let inherited = starting(&format!("mcp-remote {URL} --header K:${{K}} --transport sse-only"));
    assert_eq!(
        meaning(&CODEX, &inherited),
        json!({ "type": "sse", "url": URL, "headers": { "K": "${K}" } })
    );
    let other = starting(&format!("npx -y other mcp-remote {URL}"));
    assert_eq!(meaning(&CLAUDE, &other), other);
}

#[test]
fn a_wrapper_stays_where_it_holds_a_login_or_an_option() {
    for (more, reason) in [
        ("9696", "callback port"),
        ("--resource https://example.com", "`--resource`"),
        ("--static-oauth-client-info @client.json", "`--static-oauth-client-info`"),
        ("--ignore-tool delete*", "`--ignore-tool`"),
    ] {
        let mut entry = starting(&format!("npx mcp-remote {URL} {more} --header X-Team:${{TEAM}}"));
        entry["env"] = json!({ "TEAM": "blue" });
        let sandbox = Sandbox::new();
        sandbox.write(".mcp.json", json!({ "mcpServers": { "a": entry } }).to_string());
        sandbox.ok("init").says(reason);
        sandbox.ok("sync --target codex").lacks("warning");
        sandbox.ok("env").lacks("TEAM");
        let codex = sandbox.read(".codex/config.toml");
        assert!(codex.contains("X-Team:${TEAM}") && codex.contains(r#"TEAM = "blue""#), "{codex}");
    }
    let mut entry = starting(&format!("npx mcp-remote {URL}"));
    entry["env"] = json!({ "NODE_EXTRA_CA_CERTS": "/ca.pem" });
    assert_eq!(meaning(&CLAUDE, &entry), entry);
}

#[test]
fn a_wrapped_entry_agrees_with_a_plain_one() {
    let sandbox = Sandbox::new();
    let mut wrapped = starting(&format!("npx mcp-remote {URL} --header X-Team:${{TEAM}}"));
    wrapped["env"] = json!({ "TEAM": "blue" });
    let plain = json!({ "type": "http", "url": URL, "headers": { "X-Team": "blue" } });
    sandbox.write(".cursor/mcp.json", json!({ "mcpServers": { "a": wrapped } }).to_string());
    sandbox.write(".mcp.json", json!({ "mcpServers": { "a": plain } }).to_string());
    sandbox.ok("init").lacks("warning");
    assert_eq!(manifest(&sandbox)["mcpServers"]["a"], plain);
}

#[test]
fn zeds_command_object_is_read() {
    let entry = json!({ "command": { "path": "x", "args": ["y"], "env": { "K": "v" } } });
    assert_eq!(
        meaning(&ZED, &entry),
        json!({ "command": "x", "args": ["y"], "env": { "K": "v" } })
    );
    let bare = json!({ "command": { "path": "x", "args": ["y"], "env": null } });
    assert_eq!(meaning(&ZED, &bare), starting("x y"));
    assert_eq!(pasted(&bare), starting("x y"));
}

#[test]
fn a_containers_variables_are_forwarded_and_stay_optional() {
    let forwarded = json!({ "T": "${T:-}" });
    for line in [
        "docker run -i --rm -e T image -e AFTER",
        "podman run --env T -e SET=1 image",
        "/usr/bin/docker container run -v a:b --env=T image",
        "docker run --name n -ie T -eT image",
    ] {
        assert_eq!(meaning(&CLAUDE, &starting(line))["env"], forwarded, "{line}");
        assert_eq!(pasted(&starting(line))["env"], forwarded, "{line}");
    }
    let sandbox = Sandbox::with(&["codex"], json!({}));
    sandbox.ok("add a -- docker run -e MY_VALUE image");
    sandbox.ok("sync");
    assert!(sandbox.read(".codex/config.toml").contains(r#"env_vars = ["MY_VALUE"]"#));
    sandbox.ok("env").says("MY_VALUE");

    sandbox.manifest(&["codex"], json!({ "a": starting("docker run -e T image") }));
    sandbox.sync();
    assert!(sandbox.read(".codex/config.toml").contains(r#"env_vars = ["T"]"#));
}

#[test]
fn a_command_line_is_split_but_a_path_is_not() {
    for (command, words) in [
        ("npx -y demo", json!(["npx", "-y", "demo"])),
        ("demo-server stdio", json!(["demo-server", "stdio"])),
        (r"node C:\srv\index.js", json!(["node", r"C:\srv\index.js"])),
        (r#""/opt/My Tools/x" serve 'a b'"#, json!(["/opt/My Tools/x", "serve", "a b"])),
        ("uvx demo --dir=${DIR}/x", json!(["uvx", "demo", "--dir=${DIR}/x"])),
    ] {
        let split = json!({ "command": words[0], "args": words.as_array().unwrap()[1..] });
        assert_eq!(pasted(&json!({ "command": command })), split);
    }
    for path in [
        "/opt/My Tools/server",
        "/opt/my server",
        "My Tools/server",
        r"C:\Program Files\nodejs\node.exe",
        r"C:\Users\me\OneDrive - Work\x.exe",
        "/opt/node 20/bin/server",
    ] {
        let entry = json!({ "command": path });
        assert_eq!(meaning(&CURSOR, &entry), entry);
        assert_eq!(pasted(&entry), entry);
    }
    let entry = json!({ "command": "npx -y demo" });
    assert_eq!(meaning(&CURSOR, &entry), starting("npx -y demo"));
    assert_eq!(meaning(&CLAUDE, &entry), entry);

    let sandbox = Sandbox::with(&["claude"], json!({ "a": entry }));
    sandbox.run("sync").exits(2).says("command-line");
    sandbox.run("check --offline").says("the rest in `args`").lacks("install it");
}
