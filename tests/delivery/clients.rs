//! Each client's places, and the traps that its profile must handle.

use std::fmt::Write;

use mcpsync_adapters_core::{Host, Os, Scope, TargetAdapter};
use serde_json::{Value, json};

use crate::delivery::adapters::profiles;
use crate::support::sandbox::{Run, Sandbox};

#[test]
fn user_files_on_each_system() {
    let mut shown = String::new();
    for profile in profiles() {
        let on = |os, variables: &dyn Fn(&str) -> Option<String>| {
            let locations = profile
                .locate(Scope::User, &Host::new(os, "~").with_variables([profile], variables));
            locations
                .iter()
                .map(|location| location.path.as_str().replace('\\', "/"))
                .collect::<Vec<_>>()
                .join(" | ")
        };
        let windows = |name: &str| name.ends_with("APPDATA").then(|| format!("%{name}%"));
        let mut rows = vec![
            ("linux", on(Os::Linux, &|_| None)),
            ("macos", on(Os::Macos, &|_| None)),
            ("windows", on(Os::Windows, &windows)),
        ];
        rows.push(("moved", on(Os::Linux, &|name| Some(format!("/${name}")))));
        assert!(rows.iter().any(|(_, paths)| !paths.is_empty()), "{}", profile.id());
        rows.dedup_by(|later, earlier| later.1 == earlier.1);
        rows.iter().for_each(|(system, paths)| {
            writeln!(shown, "{} {system}: {paths}", profile.id()).unwrap()
        });
    }
    assert_eq!(profiles().len(), 43);
    insta::assert_snapshot!(shown);
}

/// Syncs one server to one client, and returns the client's file and the run.
fn synced(id: &str, user: bool, server: Value) -> (String, Run) {
    let sandbox = Sandbox::new();
    let manifest = json!({ "targets": [id], "mcpServers": { "a": server } }).to_string();
    sandbox.write(if user { "~/.config/mcpsync/mcpsync.jsonc" } else { "mcpsync.jsonc" }, manifest);
    let run = sandbox.ok(if user { "sync --json --user" } else { "sync --json" });
    let path = run.json()["files"][0]["path"].as_str().unwrap().replace("[TMP]/home", "~");
    (std::fs::read_to_string(sandbox.path(&path)).unwrap_or_default(), run)
}

#[test]
fn crush_runs_nothing_from_a_literal() {
    let mut server = json!({ "command": "x", "args": ["$(id) `id` \\ $HOME", "${V:-d}"] });
    let (file, _) = synced("crush", false, server.clone());
    assert!(file.contains("--entry=1") && !file.contains('$'), "{file}");
    server["allow"] = json!(["other-edition"]);
    let (file, _) = synced("crush", false, server);
    assert_eq!(
        serde_json::from_str::<Value>(&file).unwrap()["mcp"]["a"]["args"],
        json!([r"\$(id) \`id\` \\ \$HOME", "${V:-d}"])
    );
}

#[test]
fn kilo_gets_placeholders_only_in_the_users_file() {
    let server = json!({ "command": "x", "env": { "K": "${V}" } });
    let remote = json!({ "url": "https://h/mcp", "headers": { "K": "${V}" } });
    assert!(synced("kilo", true, remote).0.contains("{env:V}"));
    let (file, _) = synced("kilo", false, json!({ "command": "x", "args": ["{env:V}"] }));
    assert!(!file.contains("benv:") && !file.contains("{env:"), "{file}");
    let (file, _) = synced("kilo", false, server.clone());
    assert!(file.contains("\"sh\"") && !file.contains("{env:"), "{file}");
    let sandbox = Sandbox::with(&["kilo", "opencode"], json!({ "a": server }));
    sandbox.sync();
    assert!(!sandbox.read("opencode.json").contains("{env:"));
}

#[test]
fn kilo_follows_the_newer_layout() {
    let sandbox = Sandbox::with(&["kilo"], json!({ "a": { "command": "x", "enabled": false } }));
    sandbox.write("kilo.json", r#"{ "mcp": { "servers": {} } }"#);
    sandbox.sync();
    assert_eq!(
        sandbox.json("kilo.json")["mcp"]["servers"]["a"],
        json!({ "type": "local", "command": ["x"], "disabled": true })
    );
}

#[test]
#[cfg(unix)]
fn clines_entry_is_exact_in_its_cli_and_in_its_extension() {
    assert!(
        synced("cline", true, json!({ "url": "https://h/mcp" })).0.contains("\"streamableHttp\"")
    );
    let (file, _) = synced("cline", true, json!({ "command": "printf", "args": ["%s", "${V}"] }));
    let entry = &serde_json::from_str::<Value>(&file).unwrap()["mcpServers"]["a"];
    assert_eq!(entry["env"], json!({ "MCPSYNC_VAR_V": "${env:V}" }));
    let (cli, extension) = (
        [("V", "it's"), ("MCPSYNC_VAR_V", "${env:V}")],
        [("OTHER", ""), ("MCPSYNC_VAR_V", "it's")],
    );
    for environment in [cli, extension] {
        let sandbox = Sandbox::new();
        assert_eq!(
            sandbox
                .finish(
                    sandbox
                        .program("sh")
                        .args(["-c", entry["args"][1].as_str().unwrap()])
                        .envs(environment),
                    ""
                )
                .stdout,
            "it's"
        );
    }
}

#[test]
fn claude_desktop_gets_no_variable_and_reaches_a_remote_server_through_the_bridge() {
    let (file, run) =
        synced("claude-desktop", true, json!({ "command": "x", "env": { "K": "${K}" } }));
    run.says("`a` in claude-desktop: left out");
    assert_eq!(file, "");
    let (file, _) = synced("claude-desktop", true, json!({ "url": "https://h/mcp" }));
    assert!(file.contains("--http=https://h/mcp"), "{file}");
    Sandbox::with(&["claude-desktop"], json!({})).ok("sync").says("--user");
}

#[test]
fn goose_keeps_its_builtins_and_says_which_variables_it_drops() {
    synced("goose", true, json!({ "command": "x", "env": { "PYTHONPATH": "src" } }))
        .1
        .says("goose drops PYTHONPATH");
    let sandbox = Sandbox::new();
    let own = "extensions:\n  developer:\n    type: builtin\n    enabled: true\n  db:\n    name: db\n    type: stdio\n    cmd: x\n    args: []\n    enabled: true\n";
    sandbox.write(crate::support::sandbox::GOOSE, own);
    sandbox.ok("init --user").says("added db").lacks("developer");
    sandbox.ok("sync --user").lacks("warning");
    assert_eq!(sandbox.read(crate::support::sandbox::GOOSE), own);
    sandbox.edit(crate::support::sandbox::GOOSE, "name: db", "name: Database");
    sandbox.run("import --user").says("its label is not imported");
}

#[test]
fn what_is_not_known_to_work_is_said() {
    synced("junie", false, json!({ "command": "x", "args": ["${V}"] }))
        .1
        .says("environment-unknown");
}

#[test]
fn what_a_client_cannot_reach_by_itself_goes_through_the_bridge() {
    for (client, server) in [
        ("kiro", json!({ "url": "http://example.com/mcp" })),
        ("zed", json!({ "url": "https://h/mcp", "headers": { "K": "${V}" } })),
    ] {
        let (file, run) = synced(client, false, server);
        run.lacks("warning");
        assert!(file.contains("--http="), "{file}");
    }
}

#[test]
fn settings_that_a_client_nests_are_imported() {
    let nested = json!({ "transport": { "type": "stdio", "command": "x", "args": ["${env:V}"] } });
    assert_eq!(
        mcpsync_adapters_json::CLINE.import("a", &nested).server.unwrap().to_json(),
        json!({ "command": "x", "args": ["${V}"] })
    );
    let nested = json!({ "transport": "http", "url": "https://h", "auth": { "type": "static", "api_key_env": "T" } });
    assert_eq!(mcpsync_adapters_toml::VIBE.import("a", &nested).server.unwrap().variables(), ["T"]);
}
