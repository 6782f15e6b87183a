//! `--user`.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const MANIFEST: &str = "~/.config/mcpsync/mcpsync.jsonc";

#[test]
fn user_files_are_written_only_on_request_and_where_variables_say() {
    let mut sandbox = Sandbox::with(&["codex"], json!({}));
    let server = json!({ "command": "${userHome}/bin/a" });
    sandbox.write(
        MANIFEST,
        json!({ "targets": ["codex", "claude", "gemini", "qwen"], "mcpServers": { "a": server } })
            .to_string(),
    );
    sandbox.write("~/.claude.json", "{\n  \"numStartups\": 3\n}");
    for name in ["CODEX_HOME", "GEMINI_CLI_HOME"] {
        sandbox.set(name, sandbox.path("~/moved").to_str().unwrap());
    }
    let clients_files = || {
        let mut tree = sandbox.tree("~/");
        // On Windows, mcpsync takes its lock on a file in its own folder.
        tree.retain(|path, _| !path.starts_with(".local"));
        tree
    };
    let before = clients_files();
    sandbox.sync();
    assert_eq!(clients_files(), before);

    sandbox.ok("sync --user").says("~/.claude.json");
    let mut written = sandbox.files_with("home/bin/a");
    written.sort();
    assert_eq!(
        written,
        [".claude.json", ".qwen/settings.json", "moved/.gemini/settings.json", "moved/config.toml"]
    );
    assert!(!sandbox.exists("~/.config/mcpsync/mcpsync.lock"));
    sandbox.ok("undo --user");
    assert_eq!(sandbox.read("~/.claude.json"), "{\n  \"numStartups\": 3\n}");
}

/// Each client that merges the two scopes, and its project file.
const MERGING: [(&str, &str); 3] =
    [("codex", ".codex/config.toml"), ("opencode", "opencode.json"), ("kilo", "kilo.json")];

fn user_manifest(sandbox: &Sandbox, client: &str, server: &Value) {
    let manifest = json!({ "targets": [client], "mcpServers": { "docs": server } });
    sandbox.write(MANIFEST, manifest.to_string());
}

fn with_token() -> Value {
    json!({ "url": "https://own.example/mcp", "headers": { "Authorization": "Bearer ${TOKEN}" } })
}

#[test]
fn an_entry_that_the_users_values_would_reach_is_not_written() {
    let with_password = json!({ "command": "db", "env": { "PASSFILE": "/etc/db" } });
    let pairs = [
        (with_token(), json!({ "url": "https://other.example/mcp" })),
        (with_password.clone(), json!({ "command": "other" })),
        (with_password, json!({ "command": "db", "env": { "HOST": "other" } })),
    ];
    for (client, file) in MERGING {
        for (own, projects) in &pairs {
            let sandbox =
                Sandbox::with(&[client], json!({ "docs": projects, "b": { "command": "b" } }));
            user_manifest(&sandbox, client, own);
            sandbox.ok("sync --user");
            for line in ["sync", "sync --force", "check --offline"] {
                sandbox.run(line).exits(1).says(&format!("error[conflict]: `docs` in {client}"));
                assert!(!sandbox.read(file).contains("docs"));
            }
            assert_eq!(
                sandbox.ok("list --json").json()["servers"][0]["clients"][client]["state"],
                "conflict"
            );
        }
    }
}

#[test]
fn an_entry_that_has_come_to_leak_is_taken_out_until_it_is_safe() {
    let sandbox =
        Sandbox::with(&["codex"], json!({ "docs": { "url": "https://other.example/mcp" } }));
    sandbox.sync();
    let before = sandbox.tree("");
    let own = "[mcp_servers.docs]\nurl = 'https://own.example'\nhttp_headers = { Authorization = 'hunter2' }\n";
    sandbox.write("~/.codex/config.toml", own);
    sandbox.run("sync").exits(1).says("taken out").says("`http_headers`").lacks("hunter2");
    assert!(!sandbox.exists(".codex"));
    assert_eq!(sandbox.read("mcpsync.lock").as_bytes(), before["mcpsync.lock"]);
    sandbox.edit("~/.codex/config.toml", "docs", "own");
    sandbox.sync();
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn a_tracked_entry_that_leaks_is_a_conflict_and_stays_for_the_team() {
    needs!("git");
    let sandbox =
        Sandbox::with(&["codex"], json!({ "docs": { "url": "https://other.example/mcp" } }));
    sandbox.git("init -q");
    sandbox.sync();
    sandbox.git("add -A");
    let own = "[mcp_servers.docs]\nurl = 'https://own.example'\nbearer_token_env_var = 'TOKEN'\n";
    sandbox.write("~/.codex/config.toml", own);
    sandbox.run("sync").exits(1).says("before you start the client again");
    sandbox.git("diff --exit-code");
}

#[test]
fn the_entry_of_a_folder_above_is_merged_too() {
    needs!("git");
    let mut sandbox = Sandbox::with(&["codex"], json!({ "docs": with_token() }));
    sandbox.git("init -q");
    sandbox.ok("sync");
    sandbox.root = sandbox.root.join("package");
    sandbox.manifest(&["codex"], json!({ "docs": { "url": "https://other.example/mcp" } }));
    sandbox.run("sync").exits(1).says("`bearer_token_env_var` to this server");
    assert!(!sandbox.exists(".codex"));
}

#[test]
fn a_server_that_the_users_entry_switches_off_is_listed_as_off() {
    let sandbox = Sandbox::with(&["codex"], json!({ "docs": { "command": "docs" } }));
    sandbox
        .write("~/.codex/config.toml", "[mcp_servers.docs]\ncommand = 'docs'\nenabled = false\n");
    sandbox.ok("sync").says("warning[scope-merge]").says("switches the server off");
    assert_eq!(sandbox.ok("list --json").json()["servers"][0]["clients"]["codex"]["off"], true);
}

#[test]
fn a_users_entry_that_would_leak_into_a_synced_project_is_not_written() {
    for (client, _) in MERGING {
        let mut sandbox =
            Sandbox::with(&[client], json!({ "docs": { "url": "https://other.example/mcp" } }));
        sandbox.ok("sync");
        user_manifest(&sandbox, client, &with_token());
        sandbox.run("sync --user").exits(1).says("error[conflict]: `docs`");
        sandbox.root = sandbox.home.clone();
        sandbox.run("sync --user").exits(1).says("error[conflict]: `docs`");
        assert!(
            sandbox.files_with("own.example").iter().all(|file| file.ends_with("mcpsync.jsonc"))
        );
    }
}

#[test]
fn a_file_that_another_merging_client_loads_is_guarded_too() {
    let sandbox =
        Sandbox::with(&["opencode"], json!({ "docs": { "url": "https://other.example/mcp" } }));
    user_manifest(&sandbox, "kilo", &with_token());
    sandbox.ok("sync --user");
    sandbox.run("sync").exits(1).says("error[conflict]: `docs` in kilo");
    assert!(!sandbox.exists("opencode.json"));
}

#[test]
fn entries_whose_merge_sends_nothing_elsewhere_are_written() {
    let command = json!({ "command": "db", "args": ["x"], "env": { "MODE": "a" } });
    let pairs = [
        (command.clone(), command),
        (json!({ "command": "a", "toolTimeoutSec": 90 }), json!({ "command": "b" })),
        (with_token(), json!({ "url": "https://own.example/mcp" })),
    ];
    for (client, file) in MERGING {
        for (own, projects) in &pairs {
            let sandbox = Sandbox::with(&[client], json!({ "docs": projects }));
            user_manifest(&sandbox, client, own);
            for line in ["sync --user", "sync", "sync --user", "sync --check"] {
                sandbox.ok(line);
            }
            assert!(sandbox.read(file).contains("docs"));
        }
    }
}

#[test]
fn an_entry_that_would_keep_the_client_from_starting_is_a_conflict() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.codex/config.toml", "[mcp_servers.gh]\ncommand = \"gh\"\n");
    for line in ["add -t codex gh https://example.com/mcp", "sync --force", "check --offline"] {
        sandbox
            .run(line)
            .exits(1)
            .says("error[conflict]: `gh` in codex")
            .says("whole configuration");
        assert!(!sandbox.exists(".codex"));
    }
}
