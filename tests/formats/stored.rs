//! Projects and home folders as the first release left them. In most, the last change added the
//! server `later`, and the other servers have `old-word` in their definitions.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::state_folder;
use crate::support::sandbox::Sandbox;

/// Each sample, and the flag for its scope.
const SAMPLES: [(&str, &str); 7] = [
    ("v1-team", ""),
    ("v1-personal", ""),
    ("v1-switches", ""),
    ("v1-base", ""),
    ("v1-from", ""),
    ("v1-imported", ""),
    ("v1-user", "--user"),
];
/// The entries that were not whole. This one did not say whose values it reads.
const CORRECTED: [(&str, &str); 4] = [
    ("v1-user", "codex own-stored"),
    ("v1-user", "claude own-stored"),
    ("v1-user", "gemini own-stored"),
    ("v1-user", "hermes own-stored"),
];
const USER_MANIFEST: &str = "~/.config/mcpsync/mcpsync.jsonc";

/// The sample in a repository, where git tracks all that it does not ignore.
fn restore(sample: &str) -> Sandbox {
    let sandbox = super::restore(sample);
    sandbox.git("init -q");
    sandbox.git("add -A");
    sandbox
}

/// The text of every file but those that mcpsync keeps for itself in the home folder.
fn files(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for folder in ["", "~/"] {
        for (name, bytes) in sandbox.tree(folder) {
            if !bytes.is_empty() && !name.starts_with(".local/") {
                files.insert(format!("{folder}{name}"), String::from_utf8(bytes).unwrap());
            }
        }
    }
    files
}

fn files_with(sandbox: &Sandbox, text: &str) -> Vec<String> {
    files(sandbox).into_iter().filter(|(_, file)| file.contains(text)).map(|file| file.0).collect()
}

/// The entries that a sync would change, each as its client and its name.
fn drifted(sandbox: &Sandbox, scope: &str) -> Vec<String> {
    let run = sandbox.run(&format!("sync --check --json {scope}"));
    let mut drifted = Vec::new();
    for file in run.json()["files"].as_array().unwrap() {
        for server in file["servers"].as_array().unwrap() {
            let action = server["action"].as_str().unwrap();
            if ["added", "updated", "removed", "conflict"].contains(&action) {
                let (client, name) = (&file["clients"][0], &server["name"]);
                drifted.push(format!("{} {}", client.as_str().unwrap(), name.as_str().unwrap()));
            }
        }
    }
    run.exits(i32::from(!drifted.is_empty()));
    drifted
}

fn claudes_project(sandbox: &Sandbox) -> Value {
    sandbox.json("~/.claude.json")["projects"][sandbox.root.to_str().unwrap()].take()
}

#[test]
fn a_sync_changes_only_what_was_not_whole() {
    needs!("git");
    for (sample, scope) in SAMPLES {
        let sandbox = restore(sample);
        let before = files(&sandbox);
        let corrected = CORRECTED.iter().filter(|(of_sample, _)| *of_sample == sample);
        let corrected: Vec<_> = corrected.map(|(_, entry)| *entry).collect();
        assert_eq!(drifted(&sandbox, scope), corrected, "{sample}");
        sandbox.ok(&format!("sync {scope}")).lacks("warning");
        assert_eq!(files(&sandbox) == before, corrected.is_empty(), "{sample}");
    }
}

#[test]
fn the_last_change_is_undone() {
    needs!("git");
    for (sample, scope) in SAMPLES {
        let sandbox = restore(sample);
        assert!(!files_with(&sandbox, "later").is_empty(), "{sample}");
        let before = drifted(&sandbox, scope);
        sandbox.ok(&format!("undo {scope}"));
        assert_eq!(files_with(&sandbox, "later"), [""; 0], "{sample}");
        assert_eq!(drifted(&sandbox, scope), before, "{sample}");
    }
}

/// Nothing here passes `--local`, so Claude Code's local scope is written by the stored consent.
#[test]
fn entries_follow_the_manifest() {
    needs!("git");
    for (sample, scope) in SAMPLES {
        let sandbox = restore(sample);
        for path in ["mcpsync.jsonc", "mcpsync.local.jsonc", "more.json", USER_MANIFEST] {
            if sandbox.exists(path) {
                sandbox.write(path, sandbox.read(path).replace("old-word", "new-word"));
            }
        }
        sandbox.ok(&format!("sync {scope}"));
        match sample {
            // The base's own argument stays, and only the project's patch has changed.
            "v1-base" => {
                let entry = &sandbox.json(".mcp.json")["mcpServers"]["team-db"];
                assert_eq!([&entry["args"][0], &entry["env"]["MODE"]], ["old-word", "new-word"]);
                continue;
            }
            "v1-from" => {
                assert_eq!(files_with(&sandbox, "old-word"), [".codex/config.toml"]);
                sandbox.ok("sync --from more.json -t codex");
            }
            _ => {}
        }
        assert_eq!(files_with(&sandbox, "old-word"), [""; 0], "{sample}");
        assert!(files_with(&sandbox, "new-word").len() > 2, "{sample}");
    }
}

#[test]
fn entries_are_removed_and_the_users_own_stay() {
    needs!("git");
    for (sample, scope) in SAMPLES {
        let sandbox = restore(sample);
        let own = files_with(&sandbox, "by-hand");
        for path in ["mcpsync.jsonc", "mcpsync.local.jsonc", USER_MANIFEST] {
            if sandbox.exists(path) {
                sandbox.write(path, r#"{ "targets": [] }"#);
            }
        }
        sandbox.ok(&format!("sync {scope}"));
        for name in ["team-", "own-", "later"] {
            let mut left = files_with(&sandbox, name);
            left.retain(|path| !path.starts_with("mcpsync.bases/"));
            assert_eq!(left, [""; 0], "{name} in {sample}");
        }
        assert_eq!(files_with(&sandbox, "by-hand"), own, "{sample}");
    }
}

#[test]
fn switches_are_turned_back_on() {
    needs!("git");
    let sandbox = restore("v1-switches");
    sandbox.ok("use --all");
    sandbox.ok("enable team-off");
    assert_eq!(claudes_project(&sandbox)["disabledMcpServers"], json!(["by-hand"]));
    assert_eq!(sandbox.json("opencode.json")["mcp"]["team-off"]["enabled"], Value::Null);

    let sandbox = restore("v1-personal");
    sandbox.ok("enable --local team-logs");
    assert!(!claudes_project(&sandbox).to_string().contains("team-logs"));
}

#[test]
fn an_entry_from_another_source_still_belongs_to_that() {
    needs!("git");
    let sandbox = restore("v1-from");
    sandbox.write("more.json", r#"{ "mcpServers": { "other": { "command": "x" } } }"#);
    sandbox.ok("sync --from more.json -t codex");
    let codex = sandbox.read(".codex/config.toml");
    assert!(codex.contains("team-db") && !codex.contains("more-docs"), "{codex}");
}

#[test]
fn an_old_stamp_hides_no_drift() {
    needs!("git");
    let sandbox = restore("v1-from");
    assert!(sandbox.exists(&format!("{}/stamp", state_folder(&sandbox))));
    sandbox.edit("mcpsync.jsonc", "old-word", "new-word");
    sandbox.run("sync --check").exits(1);
}

#[test]
fn an_edit_to_a_fetched_base_is_still_noticed() {
    needs!("git");
    let sandbox = restore("v1-base");
    sandbox.edit("mcpsync.bases/platform-mcp-team.jsonc/mcp/common.jsonc", "docs.", "other.");
    sandbox.run("sync").exits(2).says("mcpsync fetch");
}

#[test]
fn an_entry_that_holds_values_is_updated_and_removed() {
    needs!("git");
    let mut sandbox = restore("v1-resolved");
    sandbox.set("REGION", "us-west");
    sandbox.ok("sync --secrets resolve");
    assert_eq!(files_with(&sandbox, "us-west"), [".codex/config.toml"]);

    let sandbox = restore("v1-resolved");
    sandbox.ok("remove team-db").lacks("eu-north");
    assert_eq!(files_with(&sandbox, "eu-north"), [""; 0]);
}

#[test]
fn stored_values_outlast_a_write_and_reach_the_users_server() {
    needs!("git");
    let sandbox = restore("v1-user");
    sandbox.ok("env set OTHER value --session work --user");
    sandbox.ok("env list --user").says("TOKEN").lacks("from the store");
    let entry = &sandbox.json("~/.claude.json")["mcpServers"]["own-stored"];
    let args: Vec<_> = entry["args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert_eq!(sandbox.feed(&args, "").stdout, "from the store|fetched|");
}
