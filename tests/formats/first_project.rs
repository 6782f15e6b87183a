//! A project with pins, inputs and a session, and what each command printed for it.

use std::path::Path;

use serde_json::Value;

use crate::support::sandbox::Sandbox;

const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/v1");

/// A project and a home folder as that release left them after `add later -- later`.
fn restored() -> Sandbox {
    let mut sandbox = super::restore("v1");
    for name in ["record", "undo"] {
        sandbox.write(
            &format!("{}/{name}", super::state_folder(&sandbox)),
            std::fs::read(Path::new(FORMATS).join(name)).unwrap(),
        );
    }

    let programs = format!(
        "~/.local/share/mcpsync/runtimes/{}/node_modules/.bin",
        sandbox.json("mcpsync.pins/ts/pin.json")["runtime"].as_str().unwrap()
    );
    sandbox.executable(&format!("{programs}/tool"), "#!/bin/sh\necho \"$@\"");
    sandbox.set("PORT", "80");
    sandbox
}

#[test]
fn the_lock_and_the_record_each_still_know_their_entries() {
    for lost in ["mcpsync.lock", "~/.local/state"] {
        let sandbox = restored();
        let path = sandbox.path(lost);
        std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path)).unwrap();
        sandbox.write("mcpsync.jsonc", r#"{ "targets": [] }"#);
        sandbox.ok("sync").lacks("warning");
        assert!(
            [".mcp.json", ".codex", ".vscode"].iter().all(|path| !sandbox.exists(path)),
            "{lost}"
        );
    }
}

#[test]
fn the_last_change_can_still_be_undone() {
    let sandbox = restored();
    sandbox.ok("undo");
    assert!(
        ["mcpsync.jsonc", ".mcp.json", ".codex/config.toml"]
            .iter()
            .all(|path| !sandbox.read(path).contains("later"))
    );
}

#[test]
fn entries_still_start_their_servers_from_the_store_and_the_runtime() {
    needs!("sh");
    let sandbox = restored();
    sandbox.finish(&mut sandbox.entry("db", "web"), "").exits(1).says("`mcpsync env allow work`");
    sandbox.ok("env allow work");
    assert_eq!(
        sandbox.finish(&mut sandbox.entry("db", "web"), "").stdout,
        "[TMP]/projét/web eu from-a-command 80 $5\n"
    );
    assert_eq!(sandbox.finish(&mut sandbox.entry("ts_web", ""), "").stdout, "web/tsconfig.json\n");
    sandbox.finish(&mut sandbox.entry("old", ""), "").exits(0);
}

/// An object may gain keys, and the wording of messages may change.
#[track_caller]
fn assert_still_holds(old: &Value, new: &Value, path: &str) {
    match old {
        Value::Object(members) => {
            for (key, member) in members {
                let now = new.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone"));
                if !["message", "hint", "reason", "entry", "diff", "steps"].contains(&key.as_str())
                {
                    assert_still_holds(member, now, &format!("{path}.{key}"));
                }
            }
        }
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
            assert_still_holds(item, &new[index], &format!("{path}[{index}]"))
        }),
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn json_output_keeps_its_keys_and_values() {
    let samples = std::fs::read_to_string(Path::new(FORMATS).join("output.jsonl")).unwrap();
    for (command, old) in
        samples.lines().map(|line| serde_json::from_str::<(String, Value)>(line).unwrap())
    {
        // The stored project's programs are scripts for `sh`.
        if cfg!(windows) && command.starts_with("check") {
            continue;
        }
        // These are the changelog's steps for an upgrade.
        let sandbox = restored();
        sandbox.ok("env allow work");
        if command != "undo" {
            sandbox.ok("sync");
        }
        assert_still_holds(&old, &sandbox.run(&format!("{command} --json")).json(), &command);
    }
}
