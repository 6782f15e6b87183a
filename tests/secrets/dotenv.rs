//! `dotenv`, and what `env` says of values that a client would not get.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

/// A project whose server `a` prints the variables A, B and C.
fn project(settings: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let server = json!({ "command": "echo", "args": ["${A}", "${B}", "${C:-none}"] });
    let mut manifest = json!({ "targets": ["claude"], "mcpServers": { "a": server } });
    manifest.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox
}

fn received(sandbox: &Sandbox) -> String {
    sandbox.write("deep/keep", "");
    sandbox.finish(&mut sandbox.entry("a", "deep"), "").exits(0).stdout
}

#[test]
fn a_changed_file_reaches_the_next_start_with_no_sync() {
    needs!("sh");
    let sandbox = project(json!({ "dotenv": [".env", "missing", "${userHome}/more.env"] }));
    sandbox.write(".env", "A=first-a\nB=first-b");
    sandbox.write("~/more.env", "B=later-b");
    sandbox.sync();
    assert_eq!(received(&sandbox), "first-a later-b none\n");
    sandbox.write(".env", "A=changed");
    assert_eq!(received(&sandbox), "changed later-b none\n");
    assert_eq!(sandbox.files_with("later-b"), ["more.env"]);
    sandbox.ok("env").says("file .env").lacks("warning").lacks("changed");
}

#[test]
fn the_session_and_the_environment_come_before_the_file_and_no_other_session_counts() {
    needs!("sh");
    let mut sandbox = project(json!({ "dotenv": ".env", "session": "work" }));
    sandbox.write(".env", "A=file\nB=file\nC=file");
    sandbox.sync();
    for line in ["A work --session work", "B default", "C default"] {
        sandbox.ok(&format!("env set {line}"));
    }
    sandbox.set("A", "environment");
    sandbox.set("B", "environment");
    assert_eq!(received(&sandbox), "work environment file\n");
    sandbox.write(".env", "");
    assert_eq!(sandbox.ok("run a").stdout, "work environment none\n");
}

#[test]
fn a_line_that_sets_no_variable_is_skipped_and_never_quoted() {
    needs!("sh");
    let sandbox = project(json!({ "dotenv": ".env" }));
    sandbox.write(".env", "my-key=hunter2\nA=1\nhunter3\nB=2");
    let run = sandbox.ok("run a");
    run.says("1 2 none").says("line 1 of .env is skipped").says("line 3").lacks("hunter");
    sandbox.ok("env import .env").says("set 2 variable").says("line 1").lacks("hunter");
}

#[test]
fn a_folder_is_no_file_and_a_pipe_stalls_no_safe_command() {
    needs!("sh");
    let sandbox = project(json!({ "dotenv": [".env", "pipe"] }));
    sandbox.write(".env/pyvenv.cfg", "");
    sandbox.run("run a").exits(1).says("A is not set").says("put it in pipe");
    sandbox.finish(sandbox.program("mkfifo").arg("pipe"), "").exits(0);
    for line in ["sync", "env", "check --offline"] {
        sandbox.ok(line).lacks("pipe for writing");
    }
}

#[test]
fn a_server_can_opt_out_and_an_entry_is_read_back() {
    let sandbox = Sandbox::new();
    let server = json!({ "command": "x", "args": ["${A}"] });
    let own = json!({ "command": "y", "args": ["${A}"], "dotenv": [] });
    let servers = json!({ "a": server, "own": own, "plain": { "command": "z" } });
    let manifest = json!({ "targets": ["claude"], "dotenv": ".env", "mcpServers": servers });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox.sync();
    let entries = &sandbox.json(".mcp.json")["mcpServers"];
    let commands = ["a", "own", "plain"].map(|name| entries[name]["command"].as_str().unwrap());
    assert_eq!(commands, ["mcpsync", "y", "z"]);

    let other = Sandbox::new();
    other.write(".mcp.json", sandbox.read(".mcp.json"));
    other.ok("init");
    assert!(other.read("mcpsync.jsonc").contains(r#""dotenv": [".env"]"#));
    project(json!({ "dotenv": "${DIR}/.env" })).run("sync").exits(2).says("cannot hold a variable");
}

#[test]
fn env_says_which_values_do_not_reach_a_client_until_they_do() {
    needs!("sh");
    let sandbox = project(json!({}));
    sandbox.sync();
    sandbox.write(".env", "B=hunter2");
    sandbox.ok("env set A 1").says("the entries of claude take A from the environment");
    let run = sandbox.ok("env");
    run.says("`mcpsync env exec -- claude`").says("B is in .env").lacks("hunter2");

    sandbox.edit("mcpsync.jsonc", "{", r#"{ "dotenv": ".env","#);
    sandbox.ok("env").says("B has a value").says("hint: run `mcpsync sync`");
    sandbox.sync();
    sandbox.ok("env").lacks("warning");
    assert_eq!(received(&sandbox), "1 hunter2 none\n");
}
