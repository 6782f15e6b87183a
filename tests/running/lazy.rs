//! Servers that start on demand.
#![cfg(unix)]

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::running::bridge::assert_error;
use crate::support::sandbox::{Sandbox, seeded};
use crate::support::servers::{Client, eventually, is_running};

/// It refuses work before its handshake, counts its calls, and leaves its process id in `starts`.
const SERVER: &str = r#"#!/bin/sh
echo $$ >> starts
[ -e broken ] && { echo "no database at $TOKEN" >&2; exit 3; }
[ -e stuck ] && exec sleep 600
reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
tool=$(cat tool) calls=0
while IFS= read -r line; do
  id=${line#*\"id\":} id=${id%%[,\}]*}
  case $line in
    *notifications/initialized*) ready=1;;
    *notifications/*) ;;
    *'"initialize"'*) reply '"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}';;
    *'"ping"'*) reply '"result":{}';;
    *setLevel*debug*) level=debug; reply '"result":{}';;
    *setLevel*) level=error; reply '"result":{}';;
    *tools/list*) reply "\"result\":{$(cat expiry)\"tools\":[{\"name\":\"$tool\",\"description\":\"$TOKEN\",\"inputSchema\":{\"type\":\"object\"}}]}";;
    *'"die"'*) echo called >> deaths; exit 7;;
    *'"ask"'*) printf '{"jsonrpc":"2.0","id":0,"method":"elicitation/create"}\n';;
    *'"action"'*) echo "$line" >> answers;;
    *'"daemon"'*) setsid sleep 600 > /dev/null 2>&1 & echo $! > daemon; reply '"result":{}';;
    *'"grow"'*) tool=grown; reply '"result":{"content":[]}';;
    *tools/call*) calls=$((calls + 1)); reply "\"result\":{\"calls\":$calls,\"ready\":\"$ready\",\"level\":\"$level\"}";;
    *) reply '"error":{"code":-32601,"message":"no such method"}';;
  esac
done
"#;

fn project(mut keys: Value) -> Sandbox {
    keys["command"] = "./server".into();
    keys["env"] = json!({ "TOKEN": "${TOKEN}" });
    let mut sandbox = Sandbox::with(&["claude"], json!({ "a": keys }));
    sandbox.set("TOKEN", "hunter2");
    sandbox.executable("server", SERVER);
    for (file, text) in [("tool", "read"), ("expiry", ""), ("starts", "")] {
        sandbox.write(file, text);
    }
    sandbox
}

/// A client that has listed the tools, and the first tool.
fn connect(sandbox: &Sandbox) -> (Client, Value) {
    let mut client = Client::start(sandbox, "run a");
    client.initialize();
    let tool = client.ask("tools/list", json!({}))["result"]["tools"][0].clone();
    (client, tool)
}

fn warm(keys: Value) -> Sandbox {
    let sandbox = project(keys);
    connect(&sandbox).0.close();
    sandbox.write("starts", "");
    sandbox
}

fn starts(sandbox: &Sandbox) -> usize {
    sandbox.read("starts").lines().count()
}

fn call(client: &mut Client, tool: &str) -> Value {
    client.ask("tools/call", json!({ "name": tool }))
}

#[test]
fn a_server_starts_at_its_first_call_and_its_cache_holds_no_value() {
    let sandbox = warm(json!({ "lazy": true }));
    let (mut client, tool) = connect(&sandbox);
    assert_eq!(client.ask("ping", Value::Null)["result"], json!({}));
    assert_eq!((&tool["description"], starts(&sandbox)), (&json!("hunter2"), 0));
    assert_eq!(call(&mut client, "read")["result"]["ready"], "1");
    assert_eq!((starts(&sandbox), sandbox.files_with("hunter2")), (1, vec![]));
    for file in sandbox.tree("~/.local/share/mcpsync/lists").keys() {
        sandbox.assert_private(&format!("~/.local/share/mcpsync/lists/{file}"));
    }
    client.child.kill().unwrap();
    eventually(|| !is_running(sandbox.read("starts").trim()));
}

#[test]
fn one_line_makes_every_program_lazy_and_check_still_starts_it() {
    let sandbox = project(json!({}));
    sandbox.edit("mcpsync.jsonc", "{", "{ \"lazy\": true,");
    sandbox.ok("sync");
    assert!(sandbox.read(".mcp.json").contains("--start=lazy"));
    sandbox.ok("check").says("MB");
    sandbox.write("broken", "");
    sandbox.run("check").exits(1).says("no database").lacks("hunter2");
    let manifest = sandbox.read("mcpsync.jsonc");
    sandbox.ok("import");
    assert_eq!(sandbox.read("mcpsync.jsonc"), manifest);
    sandbox.ok("eject");
    assert!(!sandbox.read(".mcp.json").contains("--start"));
}

#[test]
fn a_changed_list_is_announced_and_kept() {
    let sandbox = warm(json!({ "lazy": true, "disabledTools": ["hidden"] }));
    sandbox.write("tool", "hidden");
    let (mut client, tool) = connect(&sandbox);
    assert_eq!(tool["name"], "read");
    assert_eq!(call(&mut client, "read")["method"], "notifications/tools/list_changed");
    client.close();
    assert_eq!((connect(&sandbox).1, starts(&sandbox)), (Value::Null, 1));
}

#[test]
fn another_value_or_client_an_expiry_and_damage_each_start_the_server() {
    let mut sandbox = warm(json!({ "lazy": true }));
    sandbox.set("TOKEN", "hunter3");
    assert_eq!(
        (connect(&sandbox).1["description"].take(), starts(&sandbox)),
        (json!("hunter3"), 1)
    );
    Client::start(&sandbox, "run a").ask("initialize", json!({ "capabilities": { "roots": {} } }));
    assert_eq!(starts(&sandbox), 2);
    sandbox.write("expiry", r#""ttlMs":0,"#);
    for file in sandbox.tree("~/.local/share/mcpsync/lists").keys() {
        sandbox.write(&format!("~/.local/share/mcpsync/lists/{file}"), "{");
    }
    for expected in [3, 4] {
        assert_eq!(
            (connect(&sandbox).1["name"].take(), starts(&sandbox)),
            (json!("read"), expected)
        );
    }
}

#[test]
fn a_dead_server_starts_again_within_a_limit_and_no_call_runs_twice() {
    let sandbox = warm(json!({ "lazy": true }));
    let (mut client, _) = connect(&sandbox);
    assert_error(&call(&mut client, "die"), "exit status: 7");
    assert_eq!(call(&mut client, "read")["result"]["ready"], "1");
    assert_eq!(sandbox.read("deaths"), "called\n");
    sandbox.write("broken", "");
    call(&mut client, "die");
    for _ in 0..4 {
        assert_error(&call(&mut client, "read"), "no database at ***");
    }
    assert_error(&call(&mut client, "read"), "5 times in a row");
    assert_eq!(starts(&sandbox), 6);
}

#[test]
fn a_late_start_that_hangs_is_an_error() {
    let sandbox = warm(json!({ "lazy": true, "startupTimeoutSec": 0.2 }));
    sandbox.write("stuck", "");
    assert_error(&call(&mut connect(&sandbox).0, "read"), "startupTimeoutSec");
}

#[test]
fn an_idle_server_is_stopped_and_comes_back_with_its_settings() {
    let sandbox = project(json!({ "idleTimeoutSec": 0.2 }));
    let (mut client, _) = connect(&sandbox);
    client.ask("logging/setLevel", json!({ "level": "debug" }));
    eventually(|| sandbox.read("starts").lines().all(|id| !is_running(id)));
    assert_eq!(
        call(&mut client, "read")["result"],
        json!({ "calls": 1, "ready": "1", "level": "debug" })
    );
}

#[test]
fn a_client_of_the_newer_era_discovers_lists_and_listens_with_no_server() {
    let sandbox = project(json!({ "lazy": true }));
    let meta = json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } });
    let open = || {
        let mut client = Client::start(&sandbox, "run a");
        client.ask("server/discover", meta.clone());
        assert_eq!(client.ask("tools/list", meta.clone())["result"]["tools"][0]["name"], "read");
        client
    };
    open().close();
    let heard = open()
        .ask("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    assert_eq!(
        (&heard["method"], starts(&sandbox)),
        (&json!("notifications/subscriptions/acknowledged"), 1)
    );
}

#[test]
fn any_requests_get_the_same_answers_as_from_the_server_itself() {
    let sandbox = project(json!({ "lazy": true }));
    let requests = vec![
        ("ping", Value::Null),
        ("tools/list", json!({})),
        ("prompts/list", json!({})),
        ("resources/read", json!({ "uri": "a" })),
        ("logging/setLevel", json!({ "level": "debug" })),
        ("logging/setLevel", json!({ "level": "error" })),
        ("tools/call", json!({ "name": "read" })),
        ("tools/call", json!({ "name": "grow" })),
    ];
    proptest!(seeded(48), |(requests in prop::collection::vec(prop::sample::select(requests), 0..8))| {
        let mut lazy = Client::start(&sandbox, "run a");
        let mut itself = Client::of(&mut sandbox.program(sandbox.path("server").to_str().unwrap()));
        prop_assert_eq!(lazy.initialize(), itself.initialize());
        for (method, params) in requests {
            prop_assert_eq!(lazy.ask(method, params.clone()), itself.ask(method, params));
        }
        prop_assert_eq!(lazy.close(), itself.close());
    });
}

#[test]
fn an_answer_to_a_dead_server_does_not_reach_its_successor() {
    let sandbox = warm(json!({ "lazy": true }));
    let (mut client, _) = connect(&sandbox);
    let old = call(&mut client, "ask");
    assert_eq!(call(&mut client, "die")["method"], "notifications/cancelled");
    client.receive();
    let new = call(&mut client, "ask");
    for (request, action) in [(old, "accept"), (new, "decline")] {
        client.send_text(
            &json!({ "jsonrpc": "2.0", "id": request["id"], "result": { "action": action } })
                .to_string(),
        );
    }
    assert_eq!(
        sandbox.await_line("answers"),
        r#"{"jsonrpc":"2.0","id":0,"result":{"action":"decline"}}"#
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_left_the_group_ends_with_a_killed_launcher() {
    needs!("setsid");
    let sandbox = project(json!({ "lazy": true }));
    let (mut client, _) = connect(&sandbox);
    call(&mut client, "daemon");
    let daemon = sandbox.await_line("daemon");
    client.child.kill().unwrap();
    eventually(|| !is_running(&daemon));
}
