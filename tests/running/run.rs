//! `mcpsync run` for stdio servers, and the entries that start it.

use mcp_model::Invocation;
use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;
use crate::support::servers::{Client, eventually, is_running, script};

fn synced(server: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("mcpsync.jsonc", json!({ "targets": ["claude"], "launcher": "mcpsync", "variables": { "PORT": { "type": "port" } }, "mcpServers": { "a": server } }).to_string());
    sandbox.write("sub/deeper/keep", "");
    sandbox.sync();
    sandbox
}

#[test]
fn an_entry_fills_placeholders_reads_its_env_file_and_changes_folder() {
    needs!("sh");
    let mut sandbox = synced(json!({
        "command": "sh",
        "args": ["-c", r#"printf '%s|' "$(pwd -P)" "$FILE" "$BOTH" "$@""#, "", "${V}", "${UNSET:-${PORT}}", "${workspaceFolder}", "$${V} $$<V> %41 {env:V} `x`\n~"],
        "env": { "BOTH": "from env" },
        "envFile": "sub/.env",
        "cwd": "sub",
    }));
    sandbox.write("sub/.env", "FILE=pa$word\nBOTH=from file");
    sandbox.set("V", "it's \"${PORT}\"");
    sandbox.set("PORT", "80");
    let expected = "[TMP]/projét/sub|pa$word|from env|it's \"${PORT}\"|80|[TMP]/projét|${V} $<V> %41 {env:V} `x`\n~|";
    assert_eq!(sandbox.ok("run a").stdout, expected);
    // The entry is all that it needs.
    sandbox.write("mcpsync.jsonc", "broken");
    assert_eq!(sandbox.finish(&mut sandbox.entry("a", "sub/deeper"), "").stdout, expected);
}

#[test]
fn what_keeps_a_server_from_starting_goes_to_stderr() {
    let mut sandbox = synced(
        json!({ "command": "absent-program", "args": ["${ONE}", "${TWO}", "${PORT}"], "cwd": "sub" }),
    );
    sandbox.set("PORT", "hunter2");
    let run = sandbox.finish(&mut sandbox.entry("a", ""), "").exits(1);
    run.says("ONE is not set")
        .says("TWO is not set")
        .says("PORT is not a port")
        .says("`absent-program` is not found")
        .lacks("hunter2");
    assert_eq!(run.stdout, "");
    sandbox.finish(&mut sandbox.entry("a", "~/"), "").exits(1).says("the project is not found");
    sandbox.run("run --entry=2 --name=a -- x").exits(2).says("newer mcpsync");
}

#[test]
fn it_gives_the_server_its_own_streams_and_passes_on_its_exit_code() {
    needs!("sh");
    let sandbox = synced(json!({ "command": "sh", "args": ["-c", "cat; exit 7"], "cwd": "." }));
    assert_eq!(
        sandbox.finish(&mut sandbox.entry("a", ""), "any bytes").exits(7).stdout,
        "any bytes"
    );
}

#[test]
fn a_tool_filter_is_enforced_and_junk_is_kept_out() {
    needs!("sh");
    let sandbox = synced(json!({ "command": "./server", "disabledTools": ["write"] }));
    sandbox.executable("server", &script("echo starting; sleep 600 & echo $! > forked", ""));
    let mut client = Client::of(&mut sandbox.entry("a", ""));
    assert_eq!(client.initialize()["result"]["serverInfo"]["name"], "sh");
    assert_eq!(client.ask("tools/list", Value::Null)["result"]["tools"][0]["name"], "read");
    assert_eq!(client.ask("tools/list", json!({ "cursor": "2" }))["result"]["tools"], json!([]));
    assert_eq!(
        client.ask("tools/call", json!({ "name": "read" }))["result"],
        json!({ "content": [] })
    );
    let call = |params: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{{params}}}}}"#)
    };
    for sneaky in [
        call(r#""name":"\u0077rite""#),
        call(r#""name":"write","name":"read""#),
        format!("[{}]", call(r#""name":"write""#)),
    ] {
        client.send_text(&sneaky);
        assert!(client.receive()["error"].is_object(), "{sneaky}");
    }
    assert_eq!(client.close(), Some(0));
    eventually(|| !is_running(&sandbox.await_line("forked")));
}

#[test]
fn a_50_mb_result_passes_and_one_past_the_limit_is_refused() {
    needs!("sh");
    let sandbox = synced(json!({ "command": "./server", "enabledTools": ["read"] }));
    let arm = r#"*size*) size=${line##*:}; printf '{"result":{"text":"'; head -c "${size%%\}*}" /dev/zero | tr '\0' x; printf '"},"jsonrpc":"2.0","id":%s}\n' "$id";;"#;
    sandbox.executable("server", &script("", arm));
    let mut client = Client::of(&mut sandbox.entry("a", ""));
    client.send(1, "x", json!({ "size": 50_000_000 }));
    assert_eq!(
        client.receive_text().len(),
        50_000_000 + r#"{"result":{"text":""},"jsonrpc":"2.0","id":1}"#.len()
    );
    let refusal = client.ask("x", json!({ "size": 68_000_000 }));
    assert_eq!(
        (&refusal["id"], &refusal["error"]["message"]),
        (&json!(1), &json!("a message is over mcpsync's limit of 64 MiB"))
    );
    client.send_text(&format!(
        r#"{{"jsonrpc":"2.0","id":"big","method":"x","params":"{}"}}"#,
        "x".repeat(68_000_000)
    ));
    assert_eq!(client.receive()["id"], "big");
    assert!(client.initialize()["result"].is_object());
}

#[test]
fn warnings_that_it_cures_say_so_and_go_with_it() {
    let servers = json!({
        "sse": { "url": "https://h/sse" },
        "header": { "url": "https://h/mcp", "headers": { "K": "a-${V}" } },
        "filter": { "command": "x", "enabledTools": [] },
        "file": { "command": "x", "envFile": ".env" },
    });
    let sandbox = Sandbox::with(&["codex", "claude"], servers);
    let report = sandbox.ok("sync --json --launcher sh").json();
    let warnings = report["diagnostics"].as_array().unwrap();
    let is_cured = |found: &&Value| found["hint"].as_str().unwrap().contains("take `launcher` out");
    assert_eq!(warnings.iter().filter(is_cured).count(), 5, "{report:#}");
    sandbox.ok("sync --launcher mcpsync").lacks("warning");
    insta::assert_snapshot!(sandbox.read(".codex/config.toml") + &sandbox.read(".mcp.json"));
}

#[test]
fn a_server_with_a_login_is_bridged_only_where_it_must_be_or_is_shared() {
    let sandbox = Sandbox::with(
        &["codex", "claude"],
        json!({ "a": { "url": "https://h/sse", "oauth": { "clientId": "c" } } }),
    );
    sandbox.ok("sync --launcher mcpsync").says("mcpsync login a").lacks("warning");
    assert!(sandbox.read(".codex/config.toml").contains(r#"command = "mcpsync""#));
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["type"], "sse");

    sandbox.edit("mcpsync.jsonc", r#""clientId": "c""#, r#""shared": true"#);
    sandbox.sync();
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["command"], "mcpsync");
}

#[test]
fn a_desktop_client_gets_the_programs_path_and_resolved_values_stay_off_the_command_line() {
    let mut sandbox = Sandbox::new();
    sandbox.set("TOKEN", "hunter2");
    let manifest = json!({ "targets": ["claude-desktop"], "launcher": "mcpsync", "mcpServers": { "a": { "url": "https://h/mcp", "headers": { "K": "${TOKEN}" } } } });
    sandbox.write("~/.config/mcpsync/mcpsync.jsonc", manifest.to_string());
    sandbox.ok("sync --user").says("it starts only with stored values");
    let path = sandbox.ok("sync --user --secrets resolve --json").lacks("hunter2").json()["files"]
        [0]["path"]
        .as_str()
        .unwrap()
        .replace("[TMP]/home", "~");
    let entry = &sandbox.json(&path)["mcpServers"]["a"];
    let real = |path: &str| dunce::canonicalize(path).unwrap();
    assert_eq!(real(entry["command"].as_str().unwrap()), real(crate::support::sandbox::BINARY));
    assert_eq!(entry["env"], json!({ "TOKEN": "hunter2" }));
    assert!(!entry["args"].to_string().contains("hunter2"));
}

proptest::proptest! {
    #![proptest_config(crate::support::sandbox::seeded(300))]

    #[test]
    fn any_text_survives_an_entrys_arguments(text in r#"[$<>{}%~`:=\\24aé\n-]{0,12}(env:)?"#) {
        let (server, _) = mcp_model::Server::from_json("-a", &json!({ "command": "x", "args": [text], "env": { "K": text } })).unwrap();
        let invocation = Invocation::new(server.unwrap());
        let args = invocation.to_args();
        proptest::prop_assert!(args.iter().all(|arg| !arg.replace("$<", "").contains(['$', '`', '\n']) && !arg.contains("{env:")), "{:?}", args);
        proptest::prop_assert_eq!(Invocation::from_args(&args).unwrap(), invocation);
    }
}
