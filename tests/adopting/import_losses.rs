//! An import loses no restriction, and spreads no approval, broken entry or private value.

use serde_json::json;

use crate::adopting::import::manifest;
use crate::support::sandbox::Sandbox;

const CODEX: &str = ".codex/config.toml";
const CURSOR: &str = ".cursor/mcp.json";

fn opencode_with(settings: serde_json::Value) -> Sandbox {
    let mut file = settings;
    file["mcp"] = json!({
        "a": { "type": "local", "command": ["srv"] },
        "free": { "type": "local", "command": ["other"] },
    });
    let sandbox = Sandbox::new();
    sandbox.write("opencode.json", file.to_string());
    sandbox
}

#[test]
fn tools_that_a_clients_settings_hide_are_hidden_in_other_clients() {
    let claude = Sandbox::new();
    claude.write(".mcp.json", r#"{ "mcpServers": { "a": { "command": "srv" } } }"#);
    claude.write(".claude/settings.json", r#"{ "permissions": { "deny": ["mcp__a__drop"] } }"#);
    let sandboxes = [
        claude,
        opencode_with(json!({ "tools": { "a_drop": false } })),
        opencode_with(json!({ "permission": { "a_drop": "deny" } })),
    ];
    for sandbox in sandboxes {
        sandbox.ok("init");
        sandbox.ok("sync -t codex");
        assert!(sandbox.read(CODEX).contains(r#"disabled_tools = ["drop"]"#));
    }
}

#[test]
fn a_restriction_that_a_manifest_cannot_say_keeps_the_server_in_its_client() {
    let all_settings = [
        json!({ "tools": { "a*": false } }),
        json!({ "tools": { "a_*": false, "a_read": true } }),
        json!({ "permission": { "a_drop": "ask" } }),
        json!({ "agent": { "plan": { "tools": { "a_drop": false } } } }),
    ];
    for settings in all_settings {
        let sandbox = opencode_with(settings);
        let before = sandbox.read("opencode.json");
        sandbox.ok("init").says("no other client gets it");
        sandbox.ok("sync -t codex,opencode");
        assert!(sandbox.read(CODEX).contains("mcp_servers.free"));
        assert!(!sandbox.read(CODEX).contains("mcp_servers.a"));
        assert_eq!(sandbox.read("opencode.json"), before);
    }
}

#[test]
fn the_approvals_of_a_lone_client_stay_there() {
    let sandbox = Sandbox::new();
    let file = r#"{ "mcpServers": { "a": { "command": "srv", "alwaysAllow": ["drop"] } } }"#;
    sandbox.write(".roo/mcp.json", file);
    sandbox.ok("init").says("its approvals stay in .roo/mcp.json");
    sandbox.edit("mcpsync.jsonc", "\"srv\"", "\"newer\"");
    sandbox.ok("sync -t codex,roo");
    assert!(!sandbox.read(CODEX).contains("drop"));
    let entry = &sandbox.json(".roo/mcp.json")["mcpServers"]["a"];
    assert_eq!([&entry["command"], &entry["alwaysAllow"]], [&json!("newer"), &json!(["drop"])]);
}

#[test]
fn an_entry_that_cannot_work_is_mended_and_that_is_announced() {
    let cases = [
        (
            CODEX,
            "[mcp_servers.a]\ncommand = 'npx'\n\
             args = ['mcp-remote', 'https://a.test/mcp', '--header', 'Authorization:${AUTH}']\n",
            "\"AUTH\"",
        ),
        (
            CODEX,
            "[mcp_servers.a]\ncommand = 'docker'\nargs = ['run', '-i', '-e', 'TOK', 'image']\n",
            "env_vars = [\"TOK\"]",
        ),
        (CODEX, "[mcp_servers.a]\ncommand = 'srv'\nenv.K = '${K}'\n", "env_vars = [\"K\"]"),
        (CODEX, "[mcp_servers.a]\ncommand = 'npx -y srv'\n", "args = [\"-y\", \"srv\"]"),
        (
            ".vscode/mcp.json",
            r#"{"servers":{"a":{"type":"stdio","command":"srv","env":{"K":"${K}"}}}}"#,
            "${env:K}",
        ),
    ];
    for (file, broken, mended) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(file, broken);
        sandbox.ok("init").says("the next sync mends its entry");
        sandbox.run("sync --check").exits(1);
        sandbox.ok("sync").says("updated a");
        assert!(sandbox.read(file).contains(mended), "{}", sandbox.read(file));
    }
}

#[test]
fn text_that_a_program_may_expand_itself_is_not_mended() {
    let entries = [
        "command = 'bash'\nargs = ['-c', 'exec srv ${HOME}']",
        "command = 'srv'\nargs = ['--log', 'log-${DATE}.txt']",
        "command = 'srv'\nenv.FORMAT = '${level} ${message}'",
    ];
    for entry in entries {
        let text = format!("[mcp_servers.a]\n{entry}\n");
        let sandbox = Sandbox::new();
        sandbox.write(CODEX, &text);
        sandbox.ok("init").lacks("mends");
        sandbox.ok("sync");
        assert_eq!(sandbox.read(CODEX), text);
    }
}

#[test]
fn a_doubtful_value_from_an_ignored_file_reaches_no_other_file() {
    needs!("git");
    for file in [".mcp.json", CURSOR] {
        for line in ["init -t claude,cursor,codex".to_owned(), format!("import {file} -t codex")] {
            let sandbox = Sandbox::new();
            sandbox.git("init -q");
            sandbox.write(".gitignore", file);
            let db = json!({ "command": "db", "env": { "DB_PASSWORD": "sunshine" } });
            sandbox.write(file, json!({ "mcpServers": { "db": db } }).to_string());
            sandbox.ok(&line).lacks("sunshine");
            sandbox.ok("sync");
            let holders = sandbox.files_with("sunshine");
            assert!(holders.iter().all(|name| name == file || name.starts_with(".local/")));
            assert_eq!(sandbox.ok("env get DB_PASSWORD").stdout, "sunshine\n");
            assert!(sandbox.read(CODEX).contains("DB_PASSWORD"));
        }
    }
}

#[test]
fn a_doubtful_value_that_git_has_already_stays_text() {
    needs!("git");
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    sandbox.write(".gitignore", CURSOR);
    let db = json!({ "command": "db", "env": { "DB_PASSWORD": "postgres" } });
    for file in [".mcp.json", CURSOR] {
        sandbox.write(file, json!({ "mcpServers": { "db": db } }).to_string());
    }
    sandbox.ok("init").lacks("disagreement");
    assert_eq!(manifest(&sandbox)["mcpServers"]["db"], db);
}

/// Git ignores Cursor's file, which has a server and a patch from a personal layer that is gone.
fn after_deleting_the_personal_layer(value: &str) -> Sandbox {
    let sandbox = Sandbox::with(&["cursor"], json!({ "db": { "command": "db" } }));
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".cursor/\nmcpsync.local.jsonc\n");
    let servers = json!({
        "db": { "env": { "DB_TOKEN": format!("{value}1") } },
        "mine": { "command": "mine", "env": { "MY_TOKEN": format!("{value}2") } },
    });
    sandbox.write("mcpsync.local.jsonc", json!({ "mcpServers": servers }).to_string());
    sandbox.ok("sync");
    std::fs::remove_file(sandbox.path("mcpsync.local.jsonc")).unwrap();
    sandbox
}

#[test]
fn what_a_deleted_personal_layer_left_stays_out_of_the_teams_manifest() {
    needs!("git");
    for line in ["import", "import .cursor/mcp.json"] {
        let sandbox = after_deleting_the_personal_layer("hunter2");
        let before = sandbox.read("mcpsync.jsonc");
        sandbox.ok(line).says("`mcpsync import --local`");
        assert_eq!(sandbox.read("mcpsync.jsonc"), before, "{line}");
        sandbox.ok("import --local");
        assert!(sandbox.read("mcpsync.local.jsonc").contains("mine"));
    }
}

#[test]
fn a_second_name_for_a_server_spreads_to_no_other_client() {
    let sandbox = Sandbox::with(&["claude", "codex"], json!({ "github": { "command": "gh" } }));
    sandbox.write(CODEX, "[mcp_servers.GitHub]\ncommand = 'gh'\n");
    sandbox.ok("import");
    sandbox.sync();
    assert!(!sandbox.read(".mcp.json").contains("GitHub"));
}
