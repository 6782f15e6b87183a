//! Faults that people have reported against clients and other sync tools, each with its right
//! result.

use mcpsync_config_edit::Document;
use serde_json::{Value, json};

use crate::delivery::adapters::profiles;
use crate::support::sandbox::{Run, Sandbox};

const CODEX: &str = ".codex/config.toml";
const URL: &str = "https://example.com/mcp";

/// The entry that `client` gets for `server`, or null.
fn entry(client: &str, server: Value) -> (Value, Run) {
    let sandbox = Sandbox::with(&[client], json!({ "a": server }));
    let run = sandbox.ok("sync --json");
    let text =
        std::fs::read_to_string(sandbox.path(run.json()["files"][0]["path"].as_str().unwrap()))
            .unwrap_or_default();
    let layout = profiles().into_iter().find(|profile| profile.id() == client).unwrap().layout();
    (Document::parse(&text, layout).unwrap().get("a").unwrap_or_default(), run)
}

#[test]
fn type_is_not_copied_into_codex_or_gemini() {
    assert_eq!(
        entry("codex", json!({ "type": "stdio", "command": "x" })).0,
        json!({ "command": "x" })
    );
    assert_eq!(entry("gemini", json!({ "type": "http", "url": URL })).0, json!({ "httpUrl": URL }));
}

#[test]
fn sse_is_never_a_plain_url_in_codex() {
    let (entry, _) = entry("codex", json!({ "type": "sse", "url": URL }));
    assert_eq!((&entry["command"], entry.get("url")), (&json!("mcpsync"), None));
}

#[test]
fn opencodes_nested_layout_is_followed() {
    let sandbox = Sandbox::with(
        &["opencode"],
        json!({ "b": { "command": "b", "enabled": false, "toolTimeoutSec": 2 } }),
    );
    let a = json!({ "type": "local", "command": ["a"] });
    sandbox.write("opencode.json", json!({ "mcp": { "servers": { "a": a } } }).to_string());
    sandbox.sync();
    let b = json!({ "type": "local", "command": ["b"], "disabled": true, "timeout": { "catalog": 2000, "execution": 2000 } });
    assert_eq!(sandbox.json("opencode.json"), json!({ "mcp": { "servers": { "a": a, "b": b } } }));
}

#[test]
fn oauth_keeps_each_clients_spelling() {
    let server = json!({ "url": URL, "oauth": { "clientId": "c", "callbackPort": 9100 } });
    assert_eq!(entry("claude", server.clone()).0["oauth"], server["oauth"]);
    assert_eq!(
        entry("codex", server).0["oauth"],
        json!({ "client_id": "c", "callback_port": 9100 })
    );
    let (bridged, _) = entry("codex", json!({ "url": URL, "oauth": { "clientId": "${ID}" } }));
    assert!(bridged["args"].to_string().contains("--client-id=$<ID>"), "{bridged}");
}

#[test]
fn a_name_that_codex_refuses_is_replaced_there_and_a_clash_is_an_error() {
    let server = json!({ "command": "x" });
    let sandbox = Sandbox::with(&["codex", "claude"], json!({ "my db": server, "my/db": server }));
    sandbox.ok("sync").says("`my db` in codex: it is called `my_db` there");
    assert!(
        sandbox.read(CODEX).contains("[mcp_servers.\"my/db\"]")
            && sandbox.read(".mcp.json").contains("my db")
    );
    sandbox.manifest(&["codex"], json!({ "my db": server, "my_db": server }));
    sandbox.run("sync").exits(2).says("name-collision");
}

#[test]
fn codex_gets_variables_by_name() {
    let headers = json!({ "Authorization": "Bearer ${T}", "X-Org": "${O}" });
    let routed =
        json!({ "url": URL, "bearer_token_env_var": "T", "env_http_headers": { "X-Org": "O" } });
    assert_eq!(entry("codex", json!({ "url": URL, "headers": headers })).0, routed);
    let wrapped = json!({ "command": "sh", "args": ["-c", "export A=\"${A?is not set}\" B=\"${C?is not set}\"; exec x"], "env_vars": ["A", "C"] });
    assert_eq!(
        entry("codex", json!({ "command": "x", "env": { "A": "${A}", "B": "${C}" } })).0,
        wrapped
    );
}

#[test]
fn each_client_gets_its_own_spelling_of_a_variable_set_or_not() {
    for (client, spelling) in
        [("opencode", "{env:T}"), ("vscode", "${env:T}"), ("cursor", "${env:T}")]
    {
        assert_eq!(
            entry(client, json!({ "url": URL, "headers": { "K": "${T}" } })).0["headers"]["K"],
            spelling
        );
    }
}

#[test]
fn foreign_template_forms_get_a_warning() {
    entry("gemini", json!({ "command": "{{HOME}}/x", "args": ["~/d"] }))
        .1
        .says("in `command`, `{{NAME}}`")
        .says("in `args`, `~`");
}

#[test]
fn removing_one_server_leaves_the_others_text_and_no_value() {
    let a = json!({ "command": "a", "args": ["${T}", "${D:-${HOME}/d}"] });
    let mut sandbox = Sandbox::with(&["claude"], json!({ "a": a }));
    sandbox.ok("sync");
    let alone = sandbox.read(".mcp.json");
    sandbox.set("T", "canary");
    for servers in [json!({ "a": a, "b": { "command": "b" } }), json!({ "a": a })] {
        sandbox.manifest(&["claude"], servers);
        sandbox.ok("sync").lacks("canary");
    }
    assert_eq!((sandbox.read(".mcp.json"), sandbox.files_with("canary").len()), (alone, 0));
}

#[test]
fn a_rewrite_by_codex_is_no_drift_and_its_approvals_outlast_an_update() {
    let server =
        |arg: &str| json!({ "a": { "command": "a", "args": [arg], "startupTimeoutSec": 20 } });
    let sandbox = Sandbox::with(&["codex"], server("old"));
    sandbox.sync();
    let rewritten = "[mcp_servers.a]\nstartup_timeout_sec = 20.0\nargs = ['old']\ncommand = 'a'\n\n[mcp_servers.a.tools.t]\napproval_mode = 'approve'\n";
    sandbox.write(CODEX, rewritten);
    sandbox.ok("sync --check");
    sandbox.manifest(&["codex"], server("new"));
    sandbox.sync();
    assert!(
        sandbox.read(CODEX).contains(&rewritten.replace("'old'", "\"new\"")),
        "{}",
        sandbox.read(CODEX)
    );
}

#[test]
fn a_comment_means_insertion_and_a_cut_off_file_an_error() {
    let sandbox = Sandbox::with(&["opencode"], json!({ "a": { "command": "a" } }));
    sandbox.write("opencode.json", "{/*c*/\"theme\":\"x");
    sandbox.run("sync").exits(1);
    assert_eq!(sandbox.read("opencode.json"), "{/*c*/\"theme\":\"x");
    sandbox.write("opencode.json", "{/*c*/\"theme\":\"x\",}");
    sandbox.sync();
    assert!(sandbox.read("opencode.json").starts_with("{/*c*/\"theme\":\"x\",\"mcp\""));
}

#[test]
fn cwd_is_the_same_folder_where_a_client_ignores_it() {
    let server = json!({ "command": "node", "args": ["s.js"], "cwd": "tools" });
    assert_eq!(entry("gemini", server.clone()).0, server);
    for client in ["claude", "codex"] {
        assert!(
            entry(client, server.clone()).0["args"][1]
                .as_str()
                .unwrap()
                .ends_with("/tools\" || exit; exec node s.js")
        );
    }
}

#[test]
fn a_crlf_file_gets_one_block_and_keeps_its_endings() {
    let sandbox = Sandbox::with(&["codex"], json!({ "a": { "command": "a" } }));
    sandbox.write(CODEX, "model = 'x'\r\n");
    sandbox.sync();
    sandbox.ok("sync").says("up to date");
    let text = sandbox.read(CODEX);
    assert_eq!(
        (text.matches("BEGIN").count(), text.matches('\n').count()),
        (1, text.matches("\r\n").count())
    );
}

#[test]
fn a_version_pinned_by_hand_is_reported_and_kept() {
    let sandbox = Sandbox::with(&["claude"], json!({ "a": { "command": "npx", "args": ["pkg"] } }));
    sandbox.sync();
    sandbox.edit(".mcp.json", "pkg", "pkg@1");
    sandbox.run("sync").exits(1).says("edited by hand");
    assert!(sandbox.read(".mcp.json").contains("pkg@1"));
}

#[test]
fn trust_is_asked_for_and_never_granted() {
    let sandbox = Sandbox::with(&["codex"], json!({ "a": { "command": "a" } }));
    sandbox.ok("sync").says("next: codex: trust this folder");
    assert!(!sandbox.exists("~/.codex"));
}

#[test]
fn each_client_gets_its_own_file_and_root_key() {
    let sandbox = Sandbox::with(&["vscode", "copilot"], json!({ "a": { "command": "a" } }));
    sandbox.sync();
    assert!(
        sandbox.json(".vscode/mcp.json")["servers"]["a"].is_object()
            && sandbox.json(".mcp.json")["mcpServers"]["a"].is_object()
    );
}
