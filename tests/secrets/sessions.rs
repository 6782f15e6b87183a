//! `mcpsync env`, and what uses its store.

use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Sandbox};
use crate::support::servers::Client;

const STORE: &str = "~/.local/share/mcpsync/sessions.json";

#[test]
fn variables_are_set_read_listed_and_removed() {
    let sandbox = Sandbox::new();
    let id = sandbox.ok("env set REGION eu --session work --json").json()["session_id"]
        .as_str()
        .unwrap()
        .to_owned();
    sandbox.feed(&["env", "set", "PIPED", "-s", &id], "hunter2\n").exits(0).lacks("hunter2");
    sandbox.write("my.env", "export RAW=pa$word\nAPI_KEY=hunter3");
    sandbox.ok("env --session work import my.env");
    sandbox.ok("env set MARKED=hunter4 --secret");
    assert_eq!(
        [sandbox.ok("env get PIPED -s work").stdout, sandbox.ok("env get RAW -s work").stdout],
        ["hunter2\n", "pa$word\n"]
    );
    sandbox.ok("env list").says("REGION   eu").says(&id).lacks("hunter");
    sandbox.assert_private(STORE);

    sandbox.ok("env unset REGION -s work");
    sandbox.run("env get REGION -s work").exits(1);
    sandbox.run("env list -s wrok").exits(2).says("did you mean `work`?");
    sandbox.run("env set 1hunter2 x").exits(2).lacks("hunter2");
    sandbox.ok(&format!("env delete {id}"));
    sandbox.run(&format!("env set A b -s {id}")).exits(2);
    assert_eq!(sandbox.ok("env list --json").json()["sessions"].as_array().unwrap().len(), 1);
}

#[test]
fn twenty_writers_at_once_lose_nothing() {
    let sandbox = Sandbox::new();
    let writers: Vec<_> = (0..20)
        .map(|n| {
            sandbox
                .program(BINARY)
                .args(["env", "set", &format!("V{n}"), "x", "-s", "new"])
                .spawn()
                .unwrap()
        })
        .collect();
    assert!(writers.into_iter().all(|writer| writer.wait_with_output().unwrap().status.success()));
    let sessions = sandbox.ok("env list --json").json()["sessions"].clone();
    assert_eq!(
        (sessions.as_array().unwrap().len(), sessions[0]["vars"].as_object().unwrap().len()),
        (1, 20)
    );
}

#[test]
fn a_damaged_or_newer_store_is_reported_and_kept() {
    needs!("sh");
    let sandbox =
        Sandbox::with(&["codex"], json!({ "a": { "command": "echo", "args": ["${V}"] } }));
    for (text, said) in [
        ("", "damaged"),
        (r#"{"version":1,"sessions":"hunter2"}"#, "damaged"),
        (r#"{"version":9}"#, "newer"),
    ] {
        sandbox.write(STORE, text);
        sandbox.run("env set A b").exits(2).says(said).lacks("hunter2");
        sandbox.run("run a").exits(1).says(said);
        sandbox.run("sync --secrets resolve").exits(2).says(said);
        assert_eq!((sandbox.read(STORE).as_str(), sandbox.exists(".codex")), (text, false));
    }
}

#[test]
fn a_named_session_comes_before_the_environment_and_stands_alone() {
    needs!("sh");
    let server = json!({ "command": "sh", "args": ["-c", "echo $0 $1 $2 $UNUSED", "${A}", "${B}", "${C}"], "session": "work" });
    let mut sandbox = Sandbox::with(
        &["claude"],
        json!({ "a": server, "plain": { "command": "x", "session": "work" } }),
    );
    sandbox.sync();
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["plain"], json!({ "command": "x" }));
    ["A", "B"].iter().for_each(|name| sandbox.set(name, "env"));
    ["A", "B", "C"].iter().for_each(|name| _ = sandbox.ok(&format!("env set {name} default")));
    let run = sandbox.finish(&mut sandbox.entry("a", ""), "").exits(1);
    run.says("there is no session `work`").says("`mcpsync env set C --session work`");
    sandbox.ok("env set C own -s work");
    sandbox.ok("env set UNUSED leaked -s work");
    sandbox.feed(&["env", "set", "A", "-s", "work", "--command", "cat; echo work"], "").exits(0);
    assert_eq!(
        sandbox.finish(&mut sandbox.entry("a", ""), "the protocol").stdout,
        "work env own\n"
    );
    sandbox
        .feed(
            &[
                "env",
                "set",
                "A",
                "-s",
                "work",
                "--command",
                "echo hunter2; echo hunter2 >&2; exit 4",
            ],
            "",
        )
        .exits(0);
    sandbox.run("run a").exits(1).says("stored for A failed").lacks("hunter2");
}

#[test]
fn a_new_teammate_sees_what_is_missing() {
    let mut sandbox = Sandbox::new();
    sandbox.write("mcpsync.jsonc", json!({
        "variables": { "DB_PORT": { "type": "port", "description": "Local Postgres" }, "TOKEN": { "secret": true, "description": "From your profile page" } },
        "mcpServers": {
            "db": { "command": "x", "args": ["${DB_PORT:-5432}", "${USER_NAME}", "${REGION}"] },
            "api": { "url": "https://h/mcp", "headers": { "K": "${TOKEN}" }, "session": "work" },
        },
    }).to_string());
    sandbox.set("USER_NAME", "someone");
    sandbox.ok("env set REGION eu");
    insta::assert_snapshot!(sandbox.ok("env").stdout, @r"
    variable   value                    used by  description
    DB_PORT    optional                 db       Local Postgres
    REGION     stored for this project  db
    TOKEN      missing                  api      From your profile page
    USER_NAME  environment              db
    stored values are not encrypted; where there is a keychain, `env set` encrypts them
    next: run `mcpsync env set TOKEN --session work`
    ");
}

#[test]
fn import_and_add_move_pasted_secrets_into_the_store() {
    needs!("sh");
    let pasted = json!({ "mcpServers": { "a": { "command": "printenv", "args": ["TOKEN"], "env": { "TOKEN": "hunter2" } } } });
    for steps in [&["init"][..], &["init --store", "sync", "import --store"]] {
        let sandbox = Sandbox::new();
        sandbox.write(".mcp.json", pasted.to_string());
        steps.iter().for_each(|step| _ = sandbox.ok(step).lacks("hunter2"));
        sandbox.sync();
        assert!(!sandbox.read(".mcp.json").contains("hunter2"));
        assert_eq!(sandbox.finish(&mut sandbox.entry("a", ""), "").stdout, "hunter2\n");
        sandbox.ok("add c --env TOKEN=hunter4 -- printenv TOKEN").says("your store as TOKEN_2");
        assert_eq!(sandbox.finish(&mut sandbox.entry("c", ""), "").stdout, "hunter4\n");
        assert_eq!(sandbox.finish(&mut sandbox.entry("a", ""), "").stdout, "hunter2\n");
        sandbox.ok("add b --store=other --env TOKEN=hunter3 -- printenv TOKEN").lacks("hunter3");
        assert_eq!(sandbox.ok("run b").stdout, "hunter3\n");
    }
}

fn served() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let manifest = json!({ "targets": ["codex"], "variables": { "DECLARED": { "secret": true } }, "mcpServers": { "a": { "command": "x", "args": ["${FETCHED}"] } } });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    for pair in [
        "PLAIN=eu",
        "MARKED=hunter2 --secret",
        "DECLARED=hunter2",
        "MY_TOKEN=hunter2",
        "SHAPED=postgres://u:hunter2@db",
    ] {
        sandbox.ok(&format!("env set {pair}"));
    }
    sandbox.feed(&["env", "set", "FETCHED", "--command", "touch ran; echo hunter3"], "").exits(0);
    sandbox.set("MCPSYNC_SECRETS", "resolve");
    sandbox
}

fn call(client: &mut Client, name: &str, arguments: Value) -> Value {
    client.ask("tools/call", json!({ "name": name, "arguments": arguments }))["result"].take()
}

#[test]
fn serve_masks_secrets_runs_no_command_and_writes_nothing() {
    needs!("sh");
    let sandbox = served();
    let mut client = Client::start(&sandbox, "serve");
    client.initialize();
    insta::assert_snapshot!(format!(
        "{:#}",
        client.ask("tools/list", Value::Null)["result"]["tools"]
    ));
    let all = call(&mut client, "get_environment", json!({ "session": "default" }));
    let content = &all["structuredContent"];
    assert_eq!(
        content["vars"],
        json!({ "PLAIN": "eu", "MARKED": "***", "DECLARED": "***", "MY_TOKEN": "***", "SHAPED": "***", "FETCHED": "***" })
    );
    assert_eq!(all["content"][0]["text"], content.to_string());
    for (key, vars) in [("PLAIN", json!({ "PLAIN": "eu" })), ("ABSENT", json!({}))] {
        assert_eq!(
            call(
                &mut client,
                "get_environment",
                json!({ "session": content["session_id"], "key": key })
            )["structuredContent"]["vars"],
            vars
        );
    }
    assert_eq!(
        call(&mut client, "get_environment", json!({ "session": "other" }))["isError"],
        true
    );
    assert_eq!(
        call(
            &mut client,
            "set_environment",
            json!({ "session": "default", "key": "A", "value": "b" })
        ),
        Value::Null
    );
    assert_eq!(
        call(&mut client, "list_servers", json!({}))["structuredContent"]["servers"][0]["name"],
        "a"
    );
    assert_eq!(
        call(&mut client, "explain_server", json!({ "name": "a" }))["structuredContent"]["files"]
            [0]["delivery"],
        "sh"
    );
    assert_eq!(client.close(), Some(0));
    assert!(!sandbox.exists("~/ran") && !sandbox.exists(".codex"));
}

#[test]
fn serve_writes_and_reveals_only_when_told_and_needs_no_initialize() {
    let sandbox = served();
    let mut client = Client::start(&sandbox, "serve --allow-write --reveal");
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    assert!(
        client.ask("server/discover", json!({ "_meta": meta }))["result"]["supportedVersions"]
            .to_string()
            .contains("2026-07-28")
    );
    let mut call = |name: &str, arguments: Value| {
        client.ask("tools/call", json!({ "name": name, "arguments": arguments, "_meta": meta }))["result"].take()
    };
    assert_eq!(
        call(
            "set_environment",
            json!({ "session": "default", "key": "NEW", "value": "$(touch ran)" })
        )["isError"],
        false
    );
    assert_eq!(
        call(
            "set_environment",
            json!({ "session": "default", "key": "NEW", "value": "", "command": "touch ran" })
        )["isError"],
        true
    );
    let vars =
        &call("get_environment", json!({ "session": "default" }))["structuredContent"]["vars"];
    assert_eq!([&vars["MARKED"], &vars["FETCHED"]], ["hunter2", "***"]);
    assert_eq!(
        (sandbox.ok("env get NEW").stdout.as_str(), sandbox.exists("~/ran")),
        ("$(touch ran)\n", false)
    );
}
