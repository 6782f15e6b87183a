//! Entries on other systems than the author's, and `run` on every system.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

fn for_systems(systems: Value, server: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let manifest = json!({ "targets": ["codex", "claude"], "systems": systems, "mcpServers": { "a": server } });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox
}

#[test]
fn an_author_hears_of_what_fails_for_a_teammate() {
    let needs_launcher = json!({ "command": "x", "cwd": "sub" });
    let sandbox = for_systems(json!(["linux", "windows"]), needs_launcher.clone());
    sandbox.ok("sync --launcher sh").says("its entry would need `sh`, which Windows lacks");
    sandbox.sync();
    if cfg!(unix) {
        for_systems(json!(["linux", "macos"]), needs_launcher).sync();
    }
    let commands = [
        ("cmd", "linux or macos"),
        ("./run.sh", "windows"),
        ("/opt/homebrew/bin/x", "linux or windows"),
    ];
    for (command, failing) in commands {
        let sandbox =
            for_systems(json!(["linux", "macos", "windows"]), json!({ "command": command }));
        sandbox.ok("sync").says(&format!("its `command` is not one that {failing} has"));
    }
    for_systems(json!(["window"]), json!({})).run("sync").exits(2).says("did you mean `windows`");
}

#[test]
fn check_fails_for_an_entry_whose_launcher_is_not_on_this_machine() {
    let server = json!({ "command": crate::support::sandbox::BINARY, "cwd": "." });
    let mut sandbox = Sandbox::with(&["claude"], json!({ "a": server }));
    sandbox.set("PATH", sandbox.home.to_str().unwrap().to_owned());
    for (launcher, program) in [("sh", "`sh`"), ("mcpsync", "`mcpsync`")] {
        sandbox.ok(&format!("sync --launcher {launcher}"));
        let run = sandbox.run(&format!("check --offline --launcher {launcher}")).exits(1);
        assert!(
            run.stderr.lines().any(|line| line.starts_with("error") && line.contains(program)),
            "{run}"
        );
    }
}

#[test]
fn the_forms_of_cmd_are_warned_of_where_they_do_harm() {
    let sync = |server: Value| Sandbox::with(&["claude"], json!({ "a": server })).ok("sync");
    sync(json!({ "command": "x", "args": [r"%APPDATA%\x"] })).says("`%NAME%` is literal text");
    sync(json!({ "command": "cmd", "args": ["/c", "x", "${URL}"] })).says("cuts it at `&`");
    sync(json!({ "command": "cmd", "args": ["/c", "x", "%APPDATA%"] })).lacks("warning");
    sync(json!({ "command": "x", "args": ["%Y%m%d", "caf%C3%A9", "like %name%"] }))
        .lacks("warning");
}

/// The server of the next test, since this is the one program that every system has.
#[test]
#[ignore = "it is started as a server"]
fn print_what_was_received() {
    let Ok(code) = std::env::var("EXIT_WITH") else { return };
    let args: Vec<_> = std::env::args().skip_while(|arg| arg != "--").skip(2).collect();
    let received = json!([
        args,
        std::env::var("K").ok(),
        std::env::current_dir().unwrap().file_name().unwrap().to_str()
    ]);
    std::fs::write("received", received.to_string()).unwrap();
    std::process::exit(code.parse().unwrap());
}

#[test]
fn an_entry_of_run_delivers_awkward_text_finds_its_own_path_and_keeps_the_exit_code() {
    let (path_key, code) = if cfg!(windows) { ("Path", 300) } else { ("PATH", 30) };
    let program = std::env::current_exe().unwrap();
    let texts = ["two words", "q\"q", "a&b|c", "100%", "", "é✓", r"C:\dir x\"];
    let mut args =
        vec!["--ignored", "--exact", "--", "delivery::systems::print_what_was_received", "${V}"];
    args.extend(texts);
    let server = json!({
        "command": program.file_stem().unwrap().to_str(),
        "args": args,
        "env": { path_key: program.parent(), "K": "a-${V}", "EXIT_WITH": code },
        "cwd": "sub",
    });
    let mut sandbox = Sandbox::with(&["claude"], json!({ "a": server }));
    sandbox.write("sub/keep", "");
    sandbox.set("V", "x&y");
    sandbox.ok("sync --launcher mcpsync");
    let entry = sandbox.json(".mcp.json")["mcpServers"]["a"].clone();
    let args: Vec<_> = entry["args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    for (key, value) in entry["env"].as_object().unwrap() {
        sandbox.set(key, value.as_str().unwrap());
    }
    sandbox.feed(&args, "").exits(code);
    assert_eq!(
        sandbox.json("sub/received"),
        json!([([&["x&y"], &texts[..]].concat()), "a-x&y", "sub"])
    );
}

#[test]
fn a_path_that_is_spelled_in_another_case_gets_a_warning() {
    let sandbox =
        Sandbox::with(&["claude"], json!({ "a": { "command": "a", "env": { "Path": "tools" } } }));
    sandbox.ok("sync").says("wrong-system").says("write it as `PATH`");
}
