//! `init`, `import` and `sync --from`.

use serde_json::{Value, json};

use crate::support::sandbox::{STORE, Sandbox};

pub(crate) fn manifest(sandbox: &Sandbox) -> Value {
    let text = sandbox.read("mcpsync.jsonc");
    serde_json::from_str(&text[text.find('{').unwrap()..]).unwrap()
}

fn imported(file: &str, content: impl ToString) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write(file, content.to_string());
    sandbox.ok(&format!("import {file}")).lacks("hunter2");
    assert_eq!(
        sandbox.leaks_of("hunter2"),
        Vec::from_iter(content.to_string().contains("hunter2").then_some(file))
    );
    servers_without_session(&sandbox)
}

/// Only a server whose secret was stored may name a session.
pub(crate) fn servers_without_session(sandbox: &Sandbox) -> Value {
    let mut servers = manifest(sandbox)["mcpServers"].take();
    let mut names_session = false;
    for server in servers.as_object_mut().unwrap().values_mut() {
        names_session |= server.as_object_mut().unwrap().shift_remove("session").is_some();
    }
    assert_eq!(names_session, sandbox.exists(&format!("~/{STORE}")));
    servers
}

#[test]
fn each_file_is_read_by_its_clients_rules() {
    let codex = "[mcp_servers.a]\nurl = 'https://h/mcp'\nbearer_token_env_var = 'T'\nstartup_timeout_ms = 1500\nrequired = true";
    assert_eq!(
        imported(".codex/config.toml", codex)["a"],
        json!({
            "type": "http", "url": "https://h/mcp", "headers": { "Authorization": "Bearer ${T}" }, "startupTimeoutSec": 1.5, "extra": { "codex": { "required": true } },
        })
    );
    let entry =
        json!({ "mcpServers": { "a": { "command": "cmd", "args": ["/c", "npx", "$DB"] } } });
    assert_eq!(
        imported(".gemini/settings.json", &entry)["a"],
        json!({ "command": "npx", "args": ["${DB}"] })
    );
    assert_eq!(imported(".mcp.json", &entry)["a"]["args"], json!(["$DB"]));
    let unplaced = json!({ "mcp": { "a": { "type": "local", "command": ["x", "{env:V}"] } } });
    assert_eq!(imported("old.json", unplaced)["a"], json!({ "command": "x", "args": ["${V}"] }));
    let apm = "dependencies:\n  mcp:\n    - io.example/looked-up\n    - {name: a, registry: false, transport: sse, url: 'https://h/e', tools: [read]}\n";
    assert_eq!(
        imported("apm.yml", apm),
        json!({ "a": { "type": "sse", "url": "https://h/e", "enabledTools": ["read"] } })
    );
}

#[test]
fn pasted_secrets_become_variables_wherever_they_stand() {
    let servers = imported(
        ".mcp.json",
        json!({ "mcpServers": {
        "a": { "command": "x", "args": ["--api-key", "hunter2a", "postgres://u:hunter2b@db/x", "{\"token\":\"hunter2c\"}"], "env": { "API_KEY": "hunter2d", "TOKEN_FILE": "/run/token" } },
        "b": { "command": "x", "env": { "API_KEY": "hunter2e", "SECRET": "${SECRET:-hunter2f}" }, "clientSecret": "hunter2g" },
        "c": { "type": "http", "url": "https://${HOST}/mcp?api_key=hunter2h", "headers": { "Authorization": "Bearer hunter2i" } },
    } }),
    );
    assert_eq!(
        servers["a"]["args"],
        json!([
            "--api-key",
            "${A_API_KEY}",
            "postgres://u:${A_PASSWORD}@db/x",
            "{\"token\":\"${A_TOKEN}\"}"
        ])
    );
    assert_eq!(servers["a"]["env"], json!({ "API_KEY": "${API_KEY}", "TOKEN_FILE": "/run/token" }));
    assert_eq!(
        servers["b"],
        json!({ "command": "x", "env": { "API_KEY": "${B_API_KEY}", "SECRET": "${SECRET:-${B_SECRET}}" } })
    );
    assert_eq!(servers["c"]["url"], "https://${HOST}/mcp?api_key=${C_API_KEY}");
    assert_eq!(servers["c"]["headers"]["Authorization"], "Bearer ${C_TOKEN}");
}

#[test]
fn a_pasted_secret_stays_on_a_machine_that_has_not_stored_it_until_forced() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".mcp.json",
        r#"{ "mcpServers": { "a": { "command": "x", "env": { "TOKEN": "hunter2" } } } }"#,
    );
    sandbox.ok("init").says("your store as TOKEN");
    assert!(sandbox.read("mcpsync.lock").contains("holds-secret"));
    std::fs::remove_dir_all(sandbox.path("~/.local")).unwrap();
    sandbox.ok("sync").says("still holds a pasted secret");
    sandbox.ok("remove a").says("still holds a pasted secret");
    sandbox.ok("undo");
    sandbox.ok("sync --force --dry-run").lacks("hunter2");
    assert!(sandbox.read(".mcp.json").contains("hunter2"));
    sandbox.ok("sync --force").says("`mcpsync env get TOKEN --session replaced`");
    assert!(!sandbox.read(".mcp.json").contains("hunter2"));
}

#[test]
fn sync_warns_of_a_secret_in_the_manifest() {
    let sandbox = Sandbox::with(
        &["claude"],
        json!({ "a": { "command": "x", "args": ["--token", "hunter2"] } }),
    );
    sandbox.ok("sync").says("pasted-secret").lacks("hunter2");
}

#[test]
fn a_server_that_was_off_stays_off_and_approvals_do_not_spread() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", json!({ "mcpServers": { "some": { "command": "s" }, "switched": { "command": "w" }, "denied": { "command": "d" } } }).to_string());
    sandbox.write(".claude/settings.json", r#"{ "disabledMcpjsonServers": ["denied"] }"#);
    let codex = "[mcp_servers.some]\ncommand = 's'\nenabled = false\n[mcp_servers.switched]\nenabled = false\n";
    sandbox.write(".codex/config.toml", codex);
    let gemini = json!({ "mcp": { "excluded": ["off"] }, "mcpServers": { "off": { "command": "o" }, "trusted": { "command": "t", "trust": true } } });
    sandbox.write(".gemini/settings.json", gemini.to_string());
    sandbox.ok("init");
    let servers = &manifest(&sandbox)["mcpServers"];
    assert_eq!(
        [&servers["some"]["targets"], &servers["switched"]["targets"]],
        [&json!(["claude", "gemini"]); 2]
    );
    assert_eq!([&servers["off"]["enabled"], &servers["denied"]["enabled"]], [false; 2]);
    sandbox.sync();
    assert!(sandbox.read(".codex/config.toml").starts_with(codex));
    assert!(!sandbox.read(".codex/config.toml").contains("approv"));
    assert_eq!(sandbox.json(".gemini/settings.json")["mcpServers"]["trusted"]["trust"], true);
    assert!(sandbox.json(".mcp.json")["mcpServers"].get("off").is_none());
}

#[test]
fn the_manifest_gets_the_version_with_references() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".mcp.json",
        json!({ "mcpServers": { "my db": { "command": "x", "env": { "TOKEN": "hunter2" } } } })
            .to_string(),
    );
    sandbox
        .write(".codex/config.toml", "[mcp_servers.my_db]\ncommand = 'x'\ntool_timeout_sec = 5\n");
    sandbox.write(
        ".cursor/mcp.json",
        json!({ "mcpServers": { "my db": { "command": "x", "env": { "TOKEN": "${env:MINE}" } } } })
            .to_string(),
    );
    sandbox.ok("init").says("`env` differs in TOKEN; it keeps its own entry").lacks("hunter2");
    assert_eq!(
        manifest(&sandbox)["mcpServers"],
        json!({ "my db": { "command": "x", "env": { "TOKEN": "${MINE}" }, "targets": ["cursor"] } })
    );
    sandbox.sync();
}

#[test]
fn inputs_get_a_variable() {
    let sandbox = Sandbox::new();
    let file = json!({ "inputs": [{ "id": "apiKey", "type": "promptString", "password": true }], "servers": { "a": { "type": "stdio", "command": "x", "env": { "K": "${input:apiKey}" } } } });
    sandbox.write(".vscode/mcp.json", file.to_string());
    sandbox.ok("init --target vscode,gemini");
    sandbox.sync();
    assert_eq!(sandbox.json(".vscode/mcp.json"), file);
    assert_eq!(sandbox.json(".gemini/settings.json")["mcpServers"]["a"]["env"]["K"], "${API_KEY}");
}

#[test]
fn importing_an_edit_changes_only_what_was_edited() {
    let sandbox = Sandbox::new();
    let text = "{\n  \"targets\": [\"claude\", \"codex\"],\n  \"mcpServers\": {\n    // Why.\n    \"a\": { \"command\": \"x\", \"args\": [\"v1\", \"${env:V}\"], \"cwd\": \"sub\", \"startupTimeoutSec\": 9, \"env\": { \"K\": \"one\" } }\n  }\n}\n";
    sandbox.write("mcpsync.jsonc", text);
    sandbox.ok("sync");
    sandbox.ok("import").says("up to date");
    sandbox.edit(".mcp.json", "\"one\"", "\"two\"");
    sandbox.run("sync").exits(1);
    sandbox.ok("import .mcp.json");
    assert_eq!(sandbox.read("mcpsync.jsonc"), text.replace("one", "two"));
    sandbox.ok("sync").says("updated a");
}

#[test]
fn init_is_undone_and_refuses_a_second_time() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.cursor/mcp.json", r#"{ "mcpServers": { "mine": { "command": "x" } } }"#);
    sandbox.write(".mcp.json", r#"{ "mcpServers": { "a": { "command": "x" } } }"#);
    sandbox.write(".gemini/settings.json", "{ broken");
    let before = sandbox.tree("");
    sandbox.run("init --dry-run").exits(1).says("+\"a\": {");
    sandbox.run("init").exits(1).says(".gemini/settings.json is left untouched").lacks("mine");
    sandbox.run("init").exits(2).says("mcpsync import");
    sandbox.ok("undo");
    assert_eq!(sandbox.tree(""), before);
    sandbox.ok("init --user").says("added mine");
    sandbox.ok("sync --user").lacks("conflict");
    sandbox.run("import missing.json").exits(2).says("cannot read missing.json");
}

#[test]
fn entries_made_with_from_outlast_a_plain_sync() {
    let sandbox = Sandbox::new();
    sandbox.write("~/other.toml", "[mcp_servers.a]\ncommand = 'x'\nenv_vars = ['K']\n");
    sandbox.ok("sync --from ../home/other.toml --target gemini");
    assert_eq!(sandbox.json(".gemini/settings.json")["mcpServers"]["a"]["env"]["K"], "${K}");
    assert!(!sandbox.exists("mcpsync.jsonc") && !sandbox.exists("mcpsync.lock"));
    sandbox.manifest(&["gemini"], json!({ "b": { "command": "y" } }));
    sandbox.sync();
    assert!(sandbox.read(".gemini/settings.json").contains("\"a\""));
    sandbox.write("~/other.toml", "[mcp_servers]\n");
    sandbox.ok("sync --from ../home/other.toml").says("removed a").lacks("removed b");
}
