//! The short path of `sync` agrees with the full one.

use proptest::prelude::*;
use serde_json::json;

use crate::support::sandbox::{Sandbox, seeded};

const FILES: [&str; 12] = [
    "mcpsync.jsonc",
    "base.jsonc",
    "mcpsync.lock",
    "mcpsync.local.jsonc",
    "mcpsync.pins/a/pin.json",
    ".mcp.json",
    ".codex/config.toml",
    ".cursor/mcp.json",
    ".gitignore",
    ".npmrc",
    "~/.codex/config.toml",
    "~/.config/mcpsync/clients/mine.jsonc",
];
const LINES: [&str; 6] = [
    "sync",
    "sync --check",
    "sync --strict",
    "sync --check --strict",
    "sync --launcher mcpsync",
    "sync --target claude",
];

fn stamped() -> Sandbox {
    let servers = json!({ "a": { "command": "aaa", "args": ["${X}"] }, "warned": { "url": "https://h/sse" } });
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    sandbox.write(
        "base.jsonc",
        json!({ "targets": ["claude", "codex"], "mcpServers": { "b": { "command": "aaa" } } })
            .to_string(),
    );
    sandbox.write(
        "mcpsync.jsonc",
        json!({ "extends": "base.jsonc", "launcher": "sh", "mcpServers": servers }).to_string(),
    );
    sandbox.ok("sync");
    sandbox.ok("sync");
    sandbox
}

fn stamp_of(sandbox: &Sandbox) -> String {
    format!("~/{}", sandbox.tree("~/").into_keys().find(|name| name.ends_with("/stamp")).unwrap())
}

/// An edit keeps the file's size and time, so that only its content tells.
fn change(sandbox: &Sandbox, file: &str, how: usize) {
    let path = sandbox.path(file);
    match (how, std::fs::read_to_string(&path)) {
        (0, _) => drop(std::fs::remove_file(path)),
        (1, Ok(text)) => {
            let time = path.metadata().unwrap().modified().unwrap();
            sandbox.write(file, text.replacen("aaa", "bbb", 1));
            std::fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
        }
        (2, _) => drop(sandbox.git("add -A")),
        _ if file == ".gitignore" => sandbox.write(file, ".mcp.json\n.codex"),
        _ => sandbox.write(file, r#"{ "mcpServers": { "c": { "command": "aaa" } } }"#),
    }
}

#[test]
fn a_second_no_op_repeats_the_first_with_its_warnings() {
    needs!("git");
    let sandbox = stamped();
    // Only the short path can print what was put into the stamp.
    sandbox.edit(&stamp_of(&sandbox), "up to date", "remembered");
    sandbox.ok("sync --check").says("remembered").says("warning[transport-unsupported]");
    sandbox.run("sync --strict").exits(1).lacks("remembered");
    sandbox.write(&stamp_of(&sandbox), "damaged");
    sandbox.ok("sync").says("up to date");
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_short_path_and_the_full_one_agree_whatever_is_changed(
        steps in prop::collection::vec((0..FILES.len(), 0..4_usize, 0..LINES.len()), 1..5),
    ) {
        needs!("git", Ok(()));
        let (short, full) = (stamped(), stamped());
        let stamp = full.path(&stamp_of(&full));
        for (file, how, line) in steps {
            change(&short, FILES[file], how);
            change(&full, FILES[file], how);
            for line in [LINES[line], "sync", "sync", "sync --check"] {
                let _ = std::fs::remove_file(&stamp);
                prop_assert_eq!(short.run(line).to_string(), full.run(line).to_string());
                prop_assert_eq!(short.tree(""), full.tree(""));
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn a_broken_link_among_the_users_clients_is_warned_of_after_a_remembered_run() {
    let sandbox = Sandbox::with(&["codex"], json!({ "a": { "command": "a" } }));
    sandbox.write("~/.config/mcpsync/clients/.keep", "");
    sandbox.sync();
    sandbox.sync();
    let link = sandbox.path("~/.config/mcpsync/clients/fork.jsonc");
    std::os::unix::fs::symlink("nowhere", link).unwrap();
    for _ in 0..3 {
        sandbox.ok("sync").says("fork.jsonc");
    }
}
