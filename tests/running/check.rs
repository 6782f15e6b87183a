//! `mcpsync check`

use mcpsync_mock::{listen, listen_mcp};
use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Run, Sandbox};
use crate::support::servers::{eventually, is_running, script, signal};

fn checked(setup: &str, cases: &str, options: Value) -> (Sandbox, Run) {
    let mut server = json!({ "command": "./server", "env": { "K": "${MINE}" } });
    server.as_object_mut().unwrap().extend(options.as_object().cloned().unwrap());
    let mut sandbox = Sandbox::with(&[], json!({ "a": server }));
    sandbox.set("MINE", "hunter2");
    sandbox.set("INHERITED_TOKEN", "hunter3");
    sandbox.executable("server", &script(setup, cases));
    let run = sandbox.run("check --json");
    run.lacks("hunter");
    (sandbox, run)
}

fn codes(run: &Run) -> Vec<String> {
    run.json()["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| {
            format!(
                "{} {}",
                found["code"].as_str().unwrap(),
                found["client"].as_str().unwrap_or("-")
            )
        })
        .collect()
}

#[test]
fn it_lists_every_page_of_tools_and_checks_the_filter() {
    needs!("sh");
    let (_, run) = checked("echo junk", "", json!({ "disabledTools": ["wrte"] }));
    let server = &run.json()["servers"][0];
    assert_eq!(
        (&server["status"], &server["tools"], &server["protocol"]),
        (&json!("ok"), &json!(["read", "write"]), &json!("2025-06-18"))
    );
    assert_eq!(codes(&run), ["stdout-noise -", "unknown-tool -"]);
    run.exits(0).says("did you mean `write`?");
}

#[test]
fn a_crash_shows_the_end_of_stderr_with_secrets_masked() {
    needs!("sh");
    let (_, run) =
        checked("seq 5000 >&2; echo \"bad $K and $INHERITED_TOKEN\" >&2; exit 3", "", json!({}));
    assert_eq!(
        run.json()["servers"][0]["stderr"].as_array().unwrap()[8..],
        ["5000", "bad *** and ***"]
    );
    run.exits(1).says("exit status: 3");
}

#[test]
fn a_server_that_dies_of_discover_or_lists_for_ever_is_handled() {
    needs!("sh");
    checked("", "*server/discover*) exit 1;;", json!({})).1.exits(0);
    checked(
        "",
        r#"*tools/list*) reply '"result":{"tools":[],"nextCursor":"again"}';;"#,
        json!({ "startupTimeoutSec": 1 }),
    )
    .1
    .exits(0)
    .says("`nextCursor` does not advance");
}

#[test]
fn a_hanging_server_and_all_that_it_forked_are_ended() {
    needs!("sh");
    let daemon = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let (sandbox, run) = checked(
        &format!("trap '' TERM; sleep 600 & a=$!; {daemon} sleep 600 & echo $$ $a $! > ids; wait"),
        "",
        json!({ "startupTimeoutSec": 1 }),
    );
    run.exits(1).says("did not answer within 1 s");
    assert!(!sandbox.await_line("ids").split(' ').any(is_running));
}

#[test]
fn ctrl_c_leaves_no_process() {
    needs!("sh");
    let sandbox = Sandbox::with(
        &[],
        json!({ "a": { "command": "sh", "args": ["-c", "sleep 600 & echo $$ $! > ids; wait"] } }),
    );
    let mut child = sandbox.program(BINARY).arg("check").spawn().unwrap();
    let ids = sandbox.await_line("ids");
    signal(&child, "INT");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    eventually(|| !ids.split(' ').any(is_running));
}

#[test]
fn servers_start_side_by_side() {
    needs!("sh");
    let servers: Value = (0..6)
        .map(|n| (format!("s{n}"), json!({ "command": "./server", "startupTimeoutSec": 600 })))
        .collect();
    let sandbox = Sandbox::with(&[], servers);
    // Each waits until all have started.
    let setup = "touch all/$$; until [ $(ls all | wc -l) -ge 6 ]; do sleep 0.01; done";
    sandbox.executable("server", &script(&format!("mkdir -p all; {setup}"), ""));
    sandbox.ok("check");
}

#[test]
fn remote_servers_of_each_kind_are_probed() {
    let (origin, locked) =
        (listen_mcp(|_| ()).unwrap(), listen(|exchange| exchange.start(401, &[])).unwrap());
    let sandbox = Sandbox::with(
        &[],
        json!({
            "http": { "url": format!("{origin}/mcp") },
            "sse": { "url": format!("{origin}/sse") },
            "modern": { "url": listen(crate::running::bridge::modern).unwrap() },
            "hurried": { "url": listen(crate::running::bridge::modern).unwrap(), "startupTimeoutSec": 14 },
            "oauth": { "url": locked, "oauth": {} },
            "locked": { "url": locked },
        }),
    );
    let report = sandbox.run("check --json").exits(1).json();
    let outcomes: Vec<_> = report["servers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|server| server["protocol"].as_str().or(server["status"].as_str()).unwrap())
        .collect();
    assert_eq!(
        outcomes,
        ["2025-11-25", "2025-11-25", "2026-07-28", "2026-07-28", "needs-login", "needs-login"]
    );
    sandbox.ok("check http oauth").says("2 tools").says("needs login");
    sandbox.run("check htp").exits(2).says("did you mean `http`?");
}

#[test]
fn offline_starts_nothing_and_fails_only_for_a_missing_variable_or_command() {
    needs!("sh");
    let mut sandbox = Sandbox::with(
        &[],
        json!({
            "fine": { "command": "touch", "args": ["started", "${OPTIONAL:-}", "${STORED}"] },
            "unset": { "command": "sh", "env": { "K": "${NOPE}" } },
            "absent": { "command": "absent-program" },
            "off": { "command": "absent-too", "enabled": false },
        }),
    );
    sandbox.set("MCPSYNC_TIMEOUT", "soon");
    sandbox.feed(&["env", "set", "STORED", "--command", "touch started"], "").exits(0);
    sandbox
        .run("check --offline")
        .exits(1)
        .says("`unset`: NOPE is not set")
        .says("`absent-program` is not found")
        .says("MCPSYNC_TIMEOUT is not a finite number")
        .lacks("absent-too");
    sandbox.ok("check --offline fine");
    assert!(!sandbox.exists("started") && !sandbox.exists("~/started"));
}

#[test]
fn offline_warns_of_drift_trust_floating_versions_paths_and_values() {
    needs!("sh");
    let mut sandbox = Sandbox::with(
        &["codex", "claude", "gemini", "opencode", "copilot"],
        json!({

            "latest": { "command": "./npx", "args": ["-y", "pkg@latest"], "targets": ["codex", "gemini"] },
            "values": { "command": "sh", "env": { "A": "${DOLLAR}", "B": "${QUOTE}", "C": "${STORED}" }, "targets": ["gemini", "opencode"] },
            "empty": { "command": "sh", "args": ["${EMPTY:-d}", "${GITHUB_TOKEN:-}"], "targets": ["claude", "copilot"] },
        }),
    );
    sandbox.executable("npx", "");
    sandbox.set("DOLLAR", "plain");
    sandbox.set("QUOTE", "plain");
    sandbox.ok("env set STORED hunter2");
    assert_eq!(
        codes(&sandbox.ok("check --offline --json"))
            .iter()
            .filter(|code| code.starts_with("drift"))
            .count(),
        4
    );
    sandbox.ok("sync");
    let root = sandbox.root.to_str().unwrap();
    sandbox.write("~/.codex/config.toml", format!("[projects.'{root}']\ntrust_level = 'trusted'"));
    sandbox.write(
        "~/.claude.json",
        json!({ "projects": { root: { "hasTrustDialogAccepted": false } } }).to_string(),
    );
    sandbox.write(
        "~/.copilot/config.json",
        format!("// note\n{}", json!({ "trustedFolders": [sandbox.base] })),
    );
    sandbox.write(
        "~/.gemini/trustedFolders.json",
        json!({ sandbox.base.to_str().unwrap(): "TRUST_FOLDER", root: "DO_NOT_TRUST" }).to_string(),
    );
    for (name, value) in [("DOLLAR", "hunter$two"), ("QUOTE", "hunter\"2"), ("EMPTY", "")] {
        sandbox.set(name, value);
    }
    insta::assert_snapshot!(sandbox.run("check --offline").exits(1).lacks("hunter"));
}

fn cells(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.run(&format!("check --json {flags}")).json()["servers"][0]["clients"].take()
}

fn synced(setup: &str, server: Value) -> Sandbox {
    let sandbox = Sandbox::with(&["codex", "claude", "opencode"], json!({ "a": server }));
    sandbox.executable("server", &script(setup, ""));
    sandbox.ok("sync");
    let root = sandbox.root.to_str().unwrap();
    sandbox.write("~/.codex/config.toml", format!("[projects.'{root}']\ntrust_level = 'trusted'"));
    sandbox.write(
        "~/.claude.json",
        json!({ "projects": { root: { "hasTrustDialogAccepted": true } } }).to_string(),
    );
    sandbox
}

#[test]
fn each_client_starts_with_its_own_environment_and_equal_starts_count_once() {
    needs!("sh");
    let setup = r#"echo >> starts; [ -n "$KUBECONFIG" ] || { echo "no cluster" >&2; exit 1; }"#;
    let mut sandbox = synced(setup, json!({ "command": "./server" }));
    sandbox.set("KUBECONFIG", "somewhere");
    assert_eq!(cells(&sandbox, ""), json!({ "codex": "failed", "claude": "ok", "opencode": "ok" }));
    sandbox.run("check -t codex").exits(1).says("`a` in codex").says("no cluster");
    sandbox.write("starts", "");
    sandbox.ok("check -t claude,opencode");
    assert_eq!(sandbox.read("starts").len(), 1);
}

#[test]
fn the_entry_in_the_file_is_what_counts() {
    needs!("sh");
    let sandbox = synced("", json!({ "command": "./server" }));
    sandbox.edit(".mcp.json", "./server", "./sevrer");
    sandbox.edit("opencode.json", r#""type": "local","#, "");
    assert_eq!(
        cells(&sandbox, ""),
        json!({ "codex": "ok", "claude": "failed", "opencode": "failed" })
    );
    sandbox.run("check --offline").exits(1).says("`./sevrer` is not found");
    std::fs::remove_file(sandbox.path(".mcp.json")).unwrap();
    sandbox.write("~/.codex/config.toml", "");
    assert_eq!(
        cells(&sandbox, "-t codex,claude"),
        json!({ "codex": "not-trusted", "claude": "not-synced" })
    );
}

#[test]
fn a_server_that_refuses_to_run_twice_at_once_passes() {
    needs!("sh");
    let setup = "mkdir lock || exit 1; trap 'rmdir lock' EXIT; sleep 0.5";
    let mut sandbox = synced(setup, json!({ "command": "./server" }));
    sandbox.set("ONLY_SOME_CLIENTS_PASS_THIS_ON", "1");
    sandbox.ok("check");
}

#[test]
fn a_failure_under_the_launcher_is_kept_masked_and_shown_once() {
    needs!("sh");
    let setup = r#"[ -e broken ] && { echo "refused $1" >&2; exit 3; }"#;
    let sandbox =
        synced(setup, json!({ "command": "./server", "args": ["${MINE}"], "session": "default" }));
    sandbox.ok("env set MINE hunter2");
    sandbox.write("broken", "");
    sandbox.finish(&mut sandbox.entry("a", ""), "").exits(3).says("refused hunter2");
    assert_eq!(sandbox.leaks_of("hunter2"), [""; 0]);
    std::fs::remove_file(sandbox.path("broken")).unwrap();
    sandbox.ok("check").says("last-failure").says("exit status: 3").says("refused ***");
    sandbox.ok("check").lacks("last-failure");
}

#[test]
fn a_killed_check_or_launcher_leaves_no_process() {
    needs!("sh");
    for (line, name) in [("check", "KILL"), ("check", "QUIT"), ("run a", "KILL"), ("run a", "TERM")]
    {
        let script = "trap '' TERM; sleep 600 & echo $$ $! > ids; wait";
        let sandbox =
            Sandbox::with(&[], json!({ "a": { "command": "sh", "args": ["-c", script] } }));
        let mut child = sandbox.program(BINARY).args(line.split(' ')).spawn().unwrap();
        let ids = sandbox.await_line("ids");
        // The watchdog starts just after the server.
        std::thread::sleep(std::time::Duration::from_millis(300));
        signal(&child, name);
        child.wait().unwrap();
        eventually(|| !ids.split(' ').any(is_running));
    }
}
