//! Clients that define one server differently each keep their version, until the user chooses.

use serde_json::{Value, json};

use crate::adopting::import::manifest;
use crate::support::sandbox::Sandbox;

const CLAUDE: &str = ".mcp.json";
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const STAGING: &str =
    "[mcp_servers.db]\ncommand = 'db'\nargs = ['--host', 'staging', '--read-only']\n";

fn json_file(db: Value) -> String {
    json!({ "mcpServers": { "db": db } }).to_string()
}

fn prod_and_staging() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, json_file(json!({ "command": "db", "args": ["--host", "prod"] })));
    sandbox.write(CODEX, STAGING);
    sandbox
}

#[test]
fn each_client_keeps_its_entry_whatever_differs() {
    let pairs = [
        (json!({ "command": "db", "args": ["prod"] }), "command = 'db'\nargs = ['staging']"),
        (json!({ "command": "db", "env": { "P": "$TMP" } }), "command = 'db'\nenv.P = '$TMP'"),
        (json!({ "command": "db", "excludeTools": ["drop"] }), "command = 'db'"),
        (json!({ "command": "db" }), "command = 'db'\nenabled_tools = ['read']"),
        (json!({ "command": "db" }), "url = 'https://db.test/mcp'"),
        (
            json!({ "httpUrl": "https://db.test/mcp" }),
            "url = 'https://db.test/mcp'\nhttp_headers.X-Readonly = 'true'",
        ),
    ];
    for (in_gemini, in_codex) in pairs {
        let files =
            [(GEMINI, json_file(in_gemini)), (CODEX, format!("[mcp_servers.db]\n{in_codex}\n"))];
        let sandbox = Sandbox::new();
        for (file, text) in &files {
            sandbox.write(file, text);
        }
        sandbox.ok("init").says("it keeps its own entry");
        for line in ["sync", "sync --force", "import", "sync", "sync --check --strict"] {
            sandbox.ok(line);
            for (file, text) in &files {
                assert_eq!(&sandbox.read(file), text, "{line}");
            }
        }
    }
}

#[test]
fn a_choice_gives_every_client_one_version() {
    for (client, host) in [("claude", "prod"), ("codex", "staging")] {
        let choice = format!("--choose db={client}");
        for is_later in [false, true] {
            let sandbox = prod_and_staging();
            if is_later {
                sandbox.ok("init").says(&format!("`mcpsync import {choice}`"));
                assert_eq!(manifest(&sandbox)["mcpServers"]["db"]["targets"], json!(["claude"]));
                sandbox.sync();
                sandbox.ok(&format!("import {choice}"));
            } else {
                sandbox.ok(&format!("init {choice}"));
            }
            sandbox.sync();
            assert_eq!(manifest(&sandbox)["mcpServers"]["db"].get("targets"), None);
            assert!(sandbox.read(CLAUDE).contains(host) && sandbox.read(CODEX).contains(host));
        }
    }
}

#[test]
fn a_choice_of_a_version_that_does_not_exist_writes_nothing() {
    let sandbox = prod_and_staging();
    for choice in ["db=zed", "bd=codex", "db=manifest"] {
        sandbox.run(&format!("init --choose {choice}")).exits(2).says("has no version of");
    }
    assert!(!sandbox.exists("mcpsync.jsonc"));
}

#[test]
fn a_client_that_lacked_the_server_gets_the_restricted_version() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, json_file(json!({ "command": "db" })));
    sandbox.write(CODEX, "[mcp_servers.db]\ncommand = 'db'\ndisabled_tools = ['drop']\n");
    sandbox.ok("init --target claude,codex,gemini");
    sandbox.ok("sync");
    assert_eq!(sandbox.json(GEMINI)["mcpServers"]["db"]["excludeTools"], json!(["drop"]));
}

#[test]
fn an_entry_that_was_never_ours_does_not_change_the_manifests_server() {
    let sandbox =
        Sandbox::with(&["claude", "codex"], json!({ "db": { "command": "db", "args": ["prod"] } }));
    sandbox.write(CODEX, STAGING);
    sandbox.ok("import").says("`mcpsync import --choose db=manifest`");
    sandbox.sync();
    assert_eq!(sandbox.read(CODEX), STAGING);
    assert_eq!(sandbox.json(CLAUDE)["mcpServers"]["db"]["args"], json!(["prod"]));
    sandbox.ok("import --choose db=manifest");
    sandbox.sync();
    assert!(sandbox.read(CODEX).contains("prod"));
}

#[test]
fn two_different_edits_to_our_entries_both_last() {
    let sandbox =
        Sandbox::with(&["claude", "codex"], json!({ "db": { "command": "db", "args": ["old"] } }));
    sandbox.sync();
    sandbox.edit(CLAUDE, "old", "prod");
    sandbox.edit(CODEX, "old", "staging");
    sandbox.ok("import").says("warning[disagreement]");
    sandbox.sync();
    assert!(sandbox.read(CLAUDE).contains("prod") && sandbox.read(CODEX).contains("staging"));
}
