//! Whose entry is whose, through everything that teams and clients do to files.

use std::fs;

use serde_json::{Value, json};

use crate::support::sandbox::{GOOSE, Sandbox};

const CLIENTS: &[&str] = &["codex", "claude"];
const CODEX: &str = ".codex/config.toml";
const COMMITTED: &[&str] = &["mcpsync.jsonc", "mcpsync.lock"];
const CLIENT_FILES: &[&str] = &[CODEX, ".mcp.json"];

fn first() -> Value {
    json!({ "a": { "command": "a1" }, "b": { "command": "b1" } })
}

fn second() -> Value {
    json!({ "a": { "command": "a2" }, "c": { "command": "c2" } })
}

fn synced(servers: Value) -> Sandbox {
    let sandbox = Sandbox::with(CLIENTS, servers);
    sandbox.sync();
    sandbox
}

fn pull(from: &Sandbox, to: &Sandbox, files: &[&str]) {
    files.iter().for_each(|file| to.write(file, from.read(file)));
}

#[track_caller]
fn assert_has_second(sandbox: &Sandbox) {
    sandbox.sync();
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"], second());
    assert_eq!(sandbox.tree(""), synced(second()).tree(""));
}

#[test]
fn a_clone_with_committed_client_files_edits_the_manifest() {
    let clone = Sandbox::new();
    pull(&synced(first()), &clone, &[COMMITTED, CLIENT_FILES].concat());
    clone.manifest(CLIENTS, second());
    assert_has_second(&clone);
}

#[test]
fn ignored_client_files_follow_a_pulled_manifest_and_lock() {
    let teammate = synced(first());
    pull(&synced(second()), &teammate, COMMITTED);
    assert_has_second(&teammate);
}

#[test]
fn branches_are_switched_back_and_forth() {
    for files in [COMMITTED.to_vec(), [COMMITTED, CLIENT_FILES].concat()] {
        let (work, branches) =
            (synced(first()), [synced(second()), synced(first()), synced(second())]);
        for branch in &branches {
            pull(branch, &work, &files);
            work.sync();
        }
        assert_has_second(&work);
    }
}

#[test]
fn a_moved_folder_keeps_its_record() {
    let mut moved = synced(first());
    fs::rename(&moved.root, moved.base.join("elsewhere")).unwrap();
    moved.root = moved.base.join("elsewhere");
    pull(&synced(second()), &moved, COMMITTED);
    assert_has_second(&moved);
}

#[test]
fn a_deleted_lock_is_written_again() {
    let sandbox = synced(first());
    fs::remove_file(sandbox.path("mcpsync.lock")).unwrap();
    sandbox.manifest(CLIENTS, second());
    assert_has_second(&sandbox);
}

#[test]
fn both_sides_of_a_conflicted_lock_count() {
    let (ours, merged) = (synced(first()), Sandbox::with(CLIENTS, second()));
    pull(&ours, &merged, CLIENT_FILES);
    merged.write(
        "mcpsync.lock",
        format!(
            "<<<<<<< HEAD\n{}=======\n{}>>>>>>> other\n",
            synced(second()).read("mcpsync.lock"),
            ours.read("mcpsync.lock")
        ),
    );
    assert_has_second(&merged);
}

#[test]
fn a_newer_lock_is_refused_and_a_lock_names_no_path_to_write() {
    let sandbox = synced(first());
    sandbox.write("other.json", sandbox.read(".mcp.json"));
    let lock = sandbox.read("mcpsync.lock");
    sandbox.write("mcpsync.lock", lock.replace("\".mcp.json\"", "\"other.json\""));
    sandbox.manifest(CLIENTS, json!({}));
    sandbox.sync();
    assert_eq!(sandbox.json("other.json")["mcpServers"], first());
    sandbox.write("mcpsync.lock", lock.replace("\"version\":1", "\"version\":2"));
    sandbox.run("sync").exits(2).says("upgrade mcpsync");
}

#[test]
fn the_users_entry_of_the_same_name_is_a_conflict_until_forced() {
    let sandbox = Sandbox::with(CLIENTS, first());
    sandbox.write(".mcp.json", r#"{"mcpServers":{"a":{"command":"mine"},"b":{"type":"stdio","command":"b1","env":{}},"z":{"command":"z"}}}"#);
    let before = sandbox.read(".mcp.json");
    sandbox
        .run("sync")
        .exits(1)
        .says("error[conflict]: `a` in claude")
        .says("note[adopted]: `b` in claude")
        .says("added a, b");
    assert_eq!(sandbox.read(".mcp.json"), before);
    sandbox.ok("sync --force");
    assert_eq!(sandbox.read(".mcp.json"), before.replace("mine", "a1"));
}

#[test]
fn an_added_key_is_an_edit_only_if_it_changes_the_launch() {
    for (key, code) in [
        (r#""note": 1"#, 0),
        (r#""env": {"A": "b"}"#, 1),
        (r#""cwd": "x""#, 1),
        (r#""headersHelper": "x""#, 1),
    ] {
        let sandbox = synced(first());
        sandbox.edit(".mcp.json", r#""command": "a1""#, &format!(r#""command": "a1", {key}"#));
        sandbox.manifest(CLIENTS, second());
        sandbox.run("sync").exits(code);
        assert!(sandbox.read(".mcp.json").contains(key));
        assert_eq!(sandbox.read(".mcp.json").contains("a2"), code == 0);
    }
}

#[test]
fn an_edited_entry_is_not_removed_unasked() {
    let sandbox = synced(first());
    sandbox.edit(".mcp.json", "b1", "mine");
    sandbox.manifest(CLIENTS, second());
    sandbox.run("sync").exits(1).says("`b` in claude: the entry in .mcp.json was edited by hand");
    sandbox.run("sync").exits(1);
    sandbox.ok("sync --force").says("removed b");
}

#[test]
fn our_approvals_change_and_the_clients_stay() {
    let approving = |tools: Value| json!({ "a": { "command": "a", "autoApprove": tools } });
    let sandbox = Sandbox::with(&["codex"], approving(json!(["ours"])));
    sandbox.sync();
    sandbox.edit(
        CODEX,
        "# END",
        "[mcp_servers.a.tools.theirs]\napproval_mode = \"approve\"\n# END",
    );
    sandbox.ok("sync --check");
    sandbox.manifest(&["codex"], approving(json!(false)));
    sandbox.sync();
    assert!(sandbox.read(CODEX).contains("tools.theirs") && !sandbox.read(CODEX).contains("ours"));
}

#[test]
fn a_dropped_target_loses_our_entries_but_a_narrowed_run_drops_nothing() {
    let sandbox = synced(first());
    sandbox.manifest(&["claude"], first());
    sandbox.ok("sync --target claude");
    assert!(sandbox.exists(CODEX));
    sandbox.ok("sync").says("removed a, b");
    assert!(!sandbox.exists(".codex"));
}

#[test]
fn a_client_named_only_by_the_flag_is_told_that_its_entries_will_go() {
    let sandbox = synced(first());
    sandbox.manifest(&["claude"], first());
    let run = sandbox.ok("sync --strict --target claude,codex");
    run.says("note[not-a-target]: codex");
    assert_eq!(run.stderr.matches("not-a-target").count(), 1);
}

#[test]
fn an_edit_in_the_codex_block_is_a_conflict_and_what_is_foreign_stays() {
    let sandbox = synced(first());
    let foreign = "[projects.\"/x\"]\ntrust_level = \"trusted\"\n";
    sandbox.edit(CODEX, "# END", &format!("{foreign}# END"));
    let with_foreign = sandbox.read(CODEX);
    sandbox.edit(CODEX, "a1", "edited");
    sandbox.run("sync").exits(1).says("error[conflict]: `a` in codex").says("edited by hand");
    assert!(sandbox.read(CODEX).contains("edited"));
    sandbox.ok("sync --force");
    assert_eq!(sandbox.read(CODEX), with_foreign);

    // What `codex mcp remove a` does: the opening marker goes with the first table.
    sandbox.write(CODEX, &with_foreign[with_foreign.find("[mcp_servers.b]").unwrap()..]);
    sandbox.sync();
    assert!(sandbox.read(CODEX).starts_with("# BEGIN mcpsync"));
    sandbox.manifest(CLIENTS, json!({}));
    sandbox.sync();
    assert_eq!(sandbox.read(CODEX).trim(), foreign.trim());
}

#[test]
fn an_edit_in_a_toml_block_is_kept_by_importing_it() {
    for (client, file) in
        [("codex", CODEX), ("grok", ".grok/config.toml"), ("vibe", ".vibe/config.toml")]
    {
        let sandbox =
            Sandbox::with(&[client], json!({ "db": { "command": "db", "args": ["--rw"] } }));
        sandbox.ok("sync");
        sandbox.edit(file, "--rw", "--read-only");
        sandbox.run("sync").exits(1).says(&format!("`mcpsync import {file}`"));
        sandbox.ok(&format!("import {file}"));
        sandbox.ok("sync");
        assert_eq!(sandbox.files_with("\"--read-only\"")[..2], [file, "mcpsync.jsonc"]);
    }
}

#[test]
fn an_edit_to_a_tool_list_of_ours_is_a_conflict() {
    for (client, file) in [("codex", CODEX), ("gemini", ".gemini/settings.json")] {
        let servers = json!({ "db": { "command": "db", "disabledTools": ["drop"] } });
        let sandbox = Sandbox::with(&[client], servers);
        sandbox.sync();
        sandbox.edit(file, r#""drop""#, r#""drop", "wipe""#);
        sandbox.run("sync").exits(1).says("edited by hand");
        assert!(sandbox.read(file).contains("wipe"));
        sandbox.ok("sync --force");
        assert!(!sandbox.read(file).contains("wipe"));
    }
}

#[test]
fn a_switch_set_in_the_client_outlasts_the_manifests() {
    for (client, file, anchor, off) in [
        ("codex", CODEX, "command = ", "enabled = false\n"),
        ("opencode", "opencode.json", "\"command\"", "\"enabled\": false, "),
        ("roo", ".roo/mcp.json", "\"command\"", "\"disabled\": true, "),
    ] {
        let servers = json!({ "a": { "command": "a", "groups": ["x"] }, "b": { "command": "b", "groups": ["w"] } });
        let sandbox = Sandbox::with(&[client], servers);
        sandbox.git("init -q");
        sandbox.write(".gitignore", file);
        sandbox.ok("sync");
        sandbox.edit(file, anchor, &format!("{off}{anchor}"));
        let before = sandbox.read(file);
        for line in ["use w", "sync", "use --all", "disable a", "enable a", "sync"] {
            sandbox.ok(line);
        }
        assert_eq!(sandbox.read(file), before, "{client}");

        // Once the person takes the switch away, it does not come back.
        sandbox.edit(file, off, "");
        let before = sandbox.read(file);
        sandbox.ok("disable a");
        sandbox.ok("enable a");
        assert_eq!(sandbox.read(file), before, "{client}");
    }
}

#[test]
fn a_switch_that_every_entry_has_may_be_turned_off_in_the_client() {
    let sandbox = Sandbox::new();
    sandbox.ok("add --user -t goose a -- one");
    sandbox.edit(GOOSE, "enabled: true", "enabled: false");
    for line in
        ["sync --user", "disable --user a", "enable --user a", "add --user --force a -- two"]
    {
        sandbox.ok(line);
        assert!(sandbox.read(GOOSE).contains("enabled: false"), "{line}");
    }
    assert!(sandbox.read(GOOSE).contains("two"));
    sandbox.edit(GOOSE, "enabled: false", "enabled: true");
    sandbox.ok("sync --user");
    assert!(sandbox.read(GOOSE).contains("enabled: true"));
}

#[test]
fn a_teammates_switch_is_not_taken_for_ones_own() {
    needs!("git");
    let (sandbox, teammate) = (synced(first()), synced(first()));
    sandbox.git("init -q");
    sandbox.git("add -A");
    teammate.ok("disable a");
    pull(&teammate, &sandbox, &[COMMITTED, CLIENT_FILES].concat());
    sandbox.ok("enable a");
    assert!(!sandbox.read(CODEX).contains("enabled"));
}

#[test]
fn a_tool_list_set_in_the_client_holds_beside_the_manifests() {
    const GEMINI: &str = ".gemini/settings.json";
    let sandbox = Sandbox::with(&["gemini"], json!({ "a": { "command": "a" } }));
    let change = |server: Value| sandbox.manifest(&["gemini"], json!({ "a": server }));
    let lists = || {
        let entry = &sandbox.json(GEMINI)["mcpServers"]["a"];
        json!([entry["excludeTools"], entry["includeTools"]])
    };
    sandbox.sync();
    let own = r#""excludeTools": ["drop"], "includeTools": ["read", "list"], "command""#;
    sandbox.edit(GEMINI, r#""command""#, own);
    let own_lists = lists();

    change(json!({ "command": "a", "disabledTools": ["wipe"], "enabledTools": ["read", "write"] }));
    sandbox.sync();
    assert_eq!(lists(), json!([["wipe", "drop"], ["read"]]));
    assert!(!sandbox.read("mcpsync.lock").contains("drop"));
    let clone = Sandbox::new();
    pull(&sandbox, &clone, &[COMMITTED, &[GEMINI]].concat());
    clone.ok("sync --check").lacks("lock");

    change(json!({ "command": "a", "enabledTools": ["write"] }));
    sandbox.sync();
    assert_eq!(lists(), json!([["drop"], []]));
    change(json!({ "command": "a" }));
    sandbox.sync();
    assert_eq!(lists(), own_lists);

    // Gemini's entries have no switch, so the entry leaves the file meanwhile.
    sandbox.ok("disable a");
    assert!(!sandbox.exists(GEMINI));
    sandbox.sync();
    sandbox.ok("enable a");
    assert_eq!(lists(), own_lists);
}

#[test]
fn tool_lists_with_nothing_in_common_conflict_where_an_empty_one_may_offer_all() {
    let sandbox = Sandbox::with(&["kimi"], json!({ "a": { "command": "a" } }));
    sandbox.ok("sync");
    let file = &sandbox.ok("list --json").json()["clients"][0]["file"];
    let file = file.as_str().unwrap();
    sandbox.edit(file, r#""command""#, r#""enabledTools": ["read"], "command""#);
    sandbox.manifest(&["kimi"], json!({ "a": { "command": "a", "enabledTools": ["write"] } }));
    sandbox.run("sync").exits(1).says("error[conflict]");
    assert_eq!(sandbox.json(file)["mcpServers"]["a"]["enabledTools"], json!(["read"]));
}

#[test]
fn concurrent_runs_take_turns() {
    let servers = |run: usize| {
        (0..30)
            .map(|index| (format!("s{index}"), json!({ "command": format!("c{run}") })))
            .collect::<Value>()
    };
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", "{\n  \"keep\": true\n}\n");
    for round in 0..3 {
        sandbox.manifest(CLIENTS, servers(round));
        let writers = std::thread::scope(|scope| {
            let runs: Vec<_> = (0..8)
                .map(|_| scope.spawn(|| sandbox.ok("sync --json").json()["changed"] == true))
                .collect();
            runs.into_iter().map(|run| usize::from(run.join().unwrap())).sum::<usize>()
        });
        assert_eq!(writers, 1);
        assert_eq!(
            sandbox.json(".mcp.json"),
            json!({ "keep": true, "mcpServers": servers(round) })
        );
    }
}
