//! With no setting, a server gets all that the manifest says in each client, or is left out of it.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const MAIN_CLIENTS: &[&str] = &["codex", "claude", "gemini", "opencode", "cursor", "vscode", "zed"];

/// How each of the project's files delivers the server `a`, and its entry as text.
fn explained(sandbox: &Sandbox) -> Vec<(String, String, String)> {
    let report = sandbox.ok("explain a --json").json();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let files = report["files"].as_array().unwrap().iter();
    files
        .map(|file| (text(&file["clients"][0]), text(&file["delivery"]), text(&file["entry"])))
        .collect()
}

fn delivery(client: &str, server: Value) -> String {
    explained(&Sandbox::with(&[client], json!({ "a": server }))).remove(0).1
}

#[test]
fn a_pattern_of_hidden_tools_holds_beside_an_approval() {
    let server = json!({ "command": "srv", "disabledTools": ["delete_*"], "autoApprove": true });
    let sandbox = Sandbox::with(MAIN_CLIENTS, json!({ "a": server }));
    sandbox.ok("sync");
    let files = explained(&sandbox);
    assert_eq!(files.len(), MAIN_CLIENTS.len());
    for (client, delivery, entry) in files {
        assert_eq!(delivery, "mcpsync", "{client}");
        assert!(entry.contains("delete_*"), "{client}: {entry}");
    }
}

#[test]
fn without_a_launcher_an_approval_goes_with_its_filter() {
    let server = json!({ "command": "srv", "disabledTools": ["delete_*"], "autoApprove": true });
    let sandbox = Sandbox::with(&["gemini"], json!({ "a": server }));
    sandbox.ok("sync --launcher none").says("[tools-exposed]");
    assert_eq!(sandbox.json(".gemini/settings.json")["mcpServers"]["a"].get("trust"), None);
}

#[test]
fn every_header_arrives() {
    let headers = json!({ "X-Readonly": "${RO:-true}", "Authorization": "Token ${T}" });
    let server = json!({ "url": "https://example.com/mcp", "headers": headers });
    let sandbox = Sandbox::with(MAIN_CLIENTS, json!({ "a": server }));
    sandbox.sync();
    for (client, _, entry) in explained(&sandbox) {
        assert!(entry.contains("X-Readonly") && entry.contains("Token "), "{client}: {entry}");
    }
}

#[test]
fn an_ordinary_server_needs_no_mcpsync() {
    let headers = json!({ "Authorization": "Bearer ${TOKEN}", "X-Key": "${KEY}" });
    let sandbox = Sandbox::with(
        &["codex", "claude", "gemini", "opencode", "cursor", "vscode"],
        json!({
            "local": { "command": "srv", "env": { "TOKEN": "${TOKEN}" } },
            "remote": { "url": "https://example.com/mcp", "headers": headers },
        }),
    );
    sandbox.ok("sync").lacks("warning").lacks("needs-mcpsync");
    assert_eq!(sandbox.files_with("--entry="), Vec::<String>::new());
    for key in ["env_vars", "bearer_token_env_var", "env_http_headers"] {
        assert!(sandbox.read(".codex/config.toml").contains(key), "{key}");
    }
}

#[test]
fn what_a_client_has_no_key_for_goes_through_mcpsync() {
    let url = "https://example.com/mcp";
    let with_secret = json!({ "clientId": "app", "clientSecret": "${SECRET}" });
    for (client, server) in [
        ("codex", json!({ "command": "srv", "envFile": ".env" })),
        ("zed", json!({ "url": url, "oauth": { "scopes": ["read"] } })),
        ("codex", json!({ "url": url, "oauth": with_secret })),
        ("claude", json!({ "url": url, "session": "work", "oauth": with_secret })),
        ("codex", json!({ "url": "http://localhost:${PORT:-8931}/mcp" })),
    ] {
        assert_eq!(delivery(client, server.clone()), "mcpsync", "{client}: {server}");
    }
}

#[test]
fn a_container_gets_the_variable_that_its_flag_names() {
    let server = json!({ "command": "docker", "args": ["run", "-i", "-e", "TOK", "image"] });
    let sandbox = Sandbox::with(&["codex"], json!({ "a": server }));
    sandbox.sync();
    assert!(sandbox.read(".codex/config.toml").contains(r#"env_vars = ["TOK"]"#));
}

#[test]
fn an_input_has_a_variable_in_a_client_that_cannot_prompt() {
    let sandbox = Sandbox::new();
    let servers = json!({ "a": { "command": "srv", "env": { "K": "${input:apiKey}" } } });
    let manifest =
        json!({ "targets": ["claude"], "inputs": [{ "id": "apiKey" }], "mcpServers": servers });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox.ok("sync").lacks("warning").says("not set here: API_KEY");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["env"]["K"], "${API_KEY}");
}

#[cfg(unix)]
#[test]
fn a_missing_folder_does_not_become_the_root() {
    let server = json!({ "command": "echo", "args": ["${DIR}/"] });
    let sandbox = Sandbox::with(&["opencode"], json!({ "a": server }));
    sandbox.sync();
    let words = sandbox.json("opencode.json")["mcp"]["a"]["command"].clone();
    let words: Vec<_> = words.as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let start = |variables: &[(&str, &str)]| {
        let mut command = sandbox.program(words[0]);
        sandbox.finish(command.args(&words[1..]).envs(variables.iter().copied()), "")
    };
    let refused = start(&[]);
    assert_ne!(refused.code, 0);
    assert_eq!(refused.says("DIR").stdout, "");
    assert_eq!(start(&[("DIR", "/a \"b\"")]).exits(0).stdout, "/a \"b\"/\n");
}

#[test]
fn a_value_that_a_client_would_cut_fails_sync_and_check_but_never_a_check_for_drift() {
    let server = json!({ "command": "mcpsync", "env": { "DB_PASSWORD": "${DB_PASSWORD}" } });
    let mut sandbox = Sandbox::with(&["gemini", "codex"], json!({ "a": server }));
    for _ in 0..3 {
        sandbox.ok("sync").says("not set here: DB_PASSWORD");
    }
    sandbox.set("DB_PASSWORD", "pa$word9");
    for command in ["sync", "check --offline"] {
        let run = sandbox.run(command).exits(1);
        run.says("[damaged-value]")
            .says("gemini")
            .says("mcpsync env set DB_PASSWORD")
            .lacks("word9");
    }
    sandbox.ok("sync --check --strict").lacks("DB_PASSWORD");
    sandbox.set("DB_PASSWORD", "plain");
    sandbox.ok("sync").lacks("DB_PASSWORD");
}

#[test]
fn a_server_that_a_client_would_starve_is_left_out_and_the_others_are_written() {
    let sandbox = Sandbox::with(
        &["gemini", "codex"],
        json!({ "a": { "command": "srv", "env": { "PYTHONPATH": "lib" } }, "b": { "command": "srv" } }),
    );
    let report = sandbox.ok("sync --json").json();
    let [warning] = &report["diagnostics"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!((&warning["server"], &warning["client"]), (&json!("a"), &json!("gemini")));
    assert!(warning["hint"].is_string());
    let written = sandbox.json(".gemini/settings.json")["mcpServers"].clone();
    assert_eq!(written, json!({ "b": { "command": "srv" } }));
    let listed = sandbox.ok("list --json").json()["servers"][0]["clients"].clone();
    assert_eq!(listed["gemini"]["state"], "left-out");
    assert_eq!(listed["codex"]["state"], "in-sync");
    sandbox.run("sync --check --strict").exits(1);
}

#[test]
fn a_server_is_switched_off_for_the_reader_of_a_shared_file_that_refuses_its_variable() {
    let server = json!({ "command": "srv", "env": { "GITHUB_TOKEN": "${GITHUB_TOKEN}" } });
    let sandbox = Sandbox::with(&["claude", "copilot"], json!({ "a": server }));
    sandbox.ok("sync").says("[withheld]");
    let listed = sandbox.ok("list --json").json()["servers"][0]["clients"].clone();
    assert_eq!(listed["claude"]["state"], "in-sync");
    assert_eq!(listed["copilot"]["state"], "left-out");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["disabled"], true);
}

#[test]
fn claude_with_vscode_passes_a_strict_check() {
    let sandbox = Sandbox::with(
        &["claude", "vscode"],
        json!({
            "a": { "command": "srv", "args": ["${K}"], "env": { "K": "${K}" } },
            "b": { "url": "https://example.com/mcp", "headers": { "Authorization": "Bearer ${K}" } },
        }),
    );
    sandbox.sync();
    sandbox.ok("sync --check --strict");
}

#[test]
fn an_entry_is_whole_for_a_target_that_also_loads_its_file() {
    let server = json!({ "command": "srv", "args": ["${K}"], "targets": ["claude"] });
    let sandbox = Sandbox::with(&["claude", "qwen"], json!({ "a": server }));
    sandbox.sync();
    let before = sandbox.read(".mcp.json");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["command"], "sh");
    sandbox.ok("sync --target claude");
    assert_eq!(sandbox.read(".mcp.json"), before);
}

#[test]
fn a_team_with_windows_gets_no_shell_script() {
    let sandbox = Sandbox::new();
    let servers = json!({ "a": { "command": "srv", "args": ["${K}"] } });
    let manifest = json!({ "targets": ["codex"], "systems": ["windows"], "mcpServers": servers });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox.sync();
    assert_eq!(explained(&sandbox)[0].1, "mcpsync");
    sandbox.ok("sync --launcher sh").says("left out").says("take `launcher` out");
}

#[test]
fn the_first_entry_that_needs_mcpsync_says_so_once() {
    needs!("git");
    let sse = json!({ "type": "sse", "url": "https://example.com/sse" });
    let sandbox = Sandbox::with(&["codex"], json!({ "a": sse }));
    sandbox.git("init -q");
    sandbox.ok("sync").says("teammates need mcpsync");
    sandbox.manifest(&["codex"], json!({ "a": sse, "b": sse }));
    sandbox.ok("sync").lacks("teammates");
}

#[test]
fn an_accepted_warning_permits_a_partial_entry_only_where_none_is_whole() {
    let server = json!({
        "url": "https://example.com/mcp",
        "headers": { "X-Mode": "read-${MODE}" },
        "allow": ["header-skipped"],
    });
    let sandbox = Sandbox::with(&["codex"], json!({ "a": server }));
    sandbox.sync();
    assert!(sandbox.read(".codex/config.toml").contains("X-Mode"));
    sandbox.ok("sync --launcher sh").lacks("warning");
    let written = sandbox.read(".codex/config.toml");
    assert!(written.contains("url = ") && !written.contains("X-Mode"), "{written}");
}

#[test]
fn a_bare_mcp_json_keeps_the_teams_restrictions() {
    let sandbox = Sandbox::new();
    let helper = json!({ "type": "http", "url": "https://a.example/mcp", "headersHelper": "h" });
    let servers = json!({ "db": { "command": "db" }, "helper": helper });
    sandbox.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    sandbox.write(".claude/settings.json", r#"{ "permissions": { "deny": ["mcp__db__drop"] } }"#);
    sandbox.ok("sync -t codex").says("`helper`");
    let file = sandbox.read(".codex/config.toml");
    assert!(file.contains(r#"disabled_tools = ["drop"]"#) && !file.contains("helper"), "{file}");
}

#[test]
fn a_server_is_not_called_off_while_its_client_loads_it_from_another_file() {
    needs!("git");
    let sandbox = Sandbox::with(&["claude", "vscode"], json!({ "db": { "command": "db" } }));
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".vscode\n");
    sandbox.sync();
    sandbox.run("disable --local db").exits(1).says("`db` in vscode").says("also loads .mcp.json");
    let listed = sandbox.ok("list --json").json();
    assert_eq!(listed["servers"][0]["clients"]["vscode"]["state"], "teams-version");
    sandbox.write(".gitignore", ".vscode\n.mcp.json\n");
    sandbox.ok("sync --strict");
}

#[test]
fn a_conflicts_hint_works_in_a_subfolder() {
    let sandbox = Sandbox::with(&["codex"], json!({ "db": { "command": "old" } }));
    sandbox.sync();
    sandbox.edit(".codex/config.toml", "old", "new");
    sandbox.write("sub/file", "");
    sandbox.run("-C sub sync").exits(1).says("`mcpsync -C sub import .codex/config.toml`");
    sandbox.ok("-C sub import .codex/config.toml");
    assert!(sandbox.read("mcpsync.jsonc").contains("new"));
}
