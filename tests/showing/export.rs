//! `mcpsync export`

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

fn servers() -> Value {
    json!({
        "db": { "command": "npx", "args": ["-y", "db@1.0.0", "--url=${DB_URL}"], "disabledTools": ["drop"] },
        "api": { "url": "https://h.example/mcp", "headers": { "Authorization": "Bearer ${TOKEN}" } },
        "own": { "command": "python3", "args": ["server.py"] },
    })
}

#[test]
fn an_export_has_the_bytes_that_a_sync_writes_for_every_client() {
    for client in Sandbox::new().ok("targets --json").json()["clients"].as_array().unwrap() {
        let (id, sandbox) = (client["id"].as_str().unwrap(), Sandbox::with(&[], servers()));
        let flag = if client["file"].is_null() { " --user" } else { "" };
        sandbox.write("~/.config/mcpsync/mcpsync.jsonc", sandbox.read("mcpsync.jsonc"));
        let before = sandbox.tree("~/");
        let exported = sandbox.run(&format!("export -t {id}{flag} --json")).json();
        assert_eq!(sandbox.tree("~/"), before);
        sandbox.run(&format!("sync -t {id}{flag}"));
        let path = exported["path"].as_str().unwrap().replace("[TMP]/home", "~");
        let written = std::fs::read_to_string(sandbox.path(&path)).unwrap_or_default();
        assert_eq!(exported["text"], written, "{id}");
        assert_eq!(sandbox.run(&format!("export -t {id}{flag}")).stdout, written, "{id}");
    }
}

#[test]
fn a_clients_file_is_converted_from_standard_input() {
    let sandbox = Sandbox::new();
    for text in [
        "[mcp_servers.a]\ncommand = 'x'\nenv_vars = ['KEY']\n",
        r#"{ "mcpServers": { "a": { "command": "x", "env": { "KEY": "${KEY}" } } } }"#,
    ] {
        let converted =
            sandbox.feed(&["export", "-t", "cursor", "--from", "-"], text).exits(0).json();
        assert_eq!(converted["mcpServers"]["a"]["env"]["KEY"], "${env:KEY}");
    }
    assert!(sandbox.tree("").is_empty());
}

#[test]
fn an_allow_list_has_each_whole_line_and_names_what_it_cannot_confine() {
    let mut servers = servers();
    servers["bare"] = json!({ "command": "sh" });
    let sandbox = Sandbox::with(&["claude", "codex"], servers);
    sandbox.ok("sync");
    let run = sandbox.run("export --allowlist -t claude").exits(1);
    run.says("`bare` in claude: it gets no rule").says("whoever can edit server.py");
    let entry = &sandbox.json(".mcp.json")["mcpServers"]["db"];
    let line: Vec<_> =
        std::iter::once(&entry["command"]).chain(entry["args"].as_array().unwrap()).collect();
    let expected = json!([{ "serverCommand": line }, { "serverUrl": "https://h.example/mcp" }, { "serverCommand": ["python3", "server.py"] }]);
    assert_eq!(run.json()["allowedMcpServers"], expected);
    sandbox.run("export --allowlist -t codex").says(r#"{ match = "exact", value = "server.py" }"#);
    sandbox.run("export --allowlist -t cursor").exits(2).says("claude");
}
