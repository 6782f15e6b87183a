//! Where the personal layer's differences are written, and where they never are.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Sandbox, seeded};

const PERSONAL: &str = "mcpsync.local.jsonc";
const USER_FILE: &str = "~/.claude.json";
const COMMIT: &str = "-c user.name=test -c user.email=test@example.com commit -qm x";

/// A repository with two servers, of which nothing is synced or committed yet.
fn repository(targets: &[&str]) -> Sandbox {
    let servers = json!({ "db": { "command": "db" }, "web": { "command": "web" } });
    let sandbox = Sandbox::with(targets, servers);
    sandbox.git("init -q");
    sandbox
}

fn committed(targets: &[&str]) -> Sandbox {
    let sandbox = repository(targets);
    sandbox.sync();
    sandbox.git("add -A");
    sandbox.git(COMMIT);
    sandbox
}

fn personal(sandbox: &Sandbox, layer: &Value) {
    sandbox.write(PERSONAL, layer.to_string());
}

fn local_scope(sandbox: &Sandbox) -> Value {
    sandbox.json(USER_FILE)["projects"][sandbox.root.to_str().unwrap()].clone()
}

#[track_caller]
fn assert_clean(sandbox: &Sandbox) {
    assert_eq!(sandbox.git("status --porcelain").stdout, "");
}

/// Every file that git tracks or would track.
fn shared_files(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let names = sandbox.git("ls-files --cached --others --exclude-standard").stdout;
    names.lines().map(|name| (name.to_owned(), sandbox.read(name))).collect()
}

fn override_and_switch_off() -> Value {
    json!({ "mcpServers": { "db": { "env": { "MODE": "mine" } }, "web": { "enabled": false } } })
}

#[test]
fn the_private_place_needs_consent_once_and_is_given_back_whole() {
    needs!("git");
    let sandbox = committed(&["claude"]);
    let before = "{\n  \"mcpServers\": { \"own\": { \"command\": \"own\" } }\n}\n";
    sandbox.write(USER_FILE, before);
    personal(&sandbox, &override_and_switch_off());
    sandbox.run("sync").exits(1).says("mcpsync sync --local");
    assert_eq!(sandbox.read(USER_FILE), before);

    sandbox.ok("sync --local").lacks("warning");
    assert_eq!(local_scope(&sandbox)["mcpServers"]["db"]["env"]["MODE"], "mine");
    assert_eq!(local_scope(&sandbox)["disabledMcpServers"], json!(["web"]));
    assert_clean(&sandbox);
    sandbox.ok("sync --check");
    let listed = sandbox.ok("list --json").json();
    assert_eq!(listed["clients"].as_array().unwrap().len(), 1);
    assert_ne!(listed["servers"][1]["clients"]["claude"]["state"], "in-sync");

    std::fs::remove_file(sandbox.path(PERSONAL)).unwrap();
    sandbox.sync();
    assert_eq!(sandbox.json(USER_FILE)["mcpServers"]["own"]["command"], "own");
    assert!(!sandbox.read(USER_FILE).contains("db") && !sandbox.read(USER_FILE).contains("web"));

    personal(&sandbox, &override_and_switch_off());
    sandbox.sync();
    assert_eq!(local_scope(&sandbox)["disabledMcpServers"], json!(["web"]));
}

#[test]
fn undo_empties_the_private_place_after_the_client_wrote_its_file() {
    needs!("git");
    let sandbox = committed(&["claude"]);
    sandbox.write(USER_FILE, r#"{ "starts": 1 }"#);
    personal(&sandbox, &override_and_switch_off());
    sandbox.ok("sync --local");
    sandbox.edit(USER_FILE, r#""starts": 1"#, r#""starts": 2"#);
    sandbox.ok("undo");
    assert_eq!(sandbox.json(USER_FILE), json!({ "starts": 2 }));
}

#[test]
fn an_ignored_file_takes_the_difference_and_a_tracked_one_is_an_error() {
    needs!("git");
    let sandbox = repository(&["codex", "cursor"]);
    sandbox.write(".gitignore", ".cursor\n");
    personal(&sandbox, &override_and_switch_off());
    sandbox.run("sync").exits(1).says("error[not-placed]").says(".codex/config.toml");
    assert_eq!(sandbox.files_with("mine"), [".cursor/mcp.json", PERSONAL]);
}

#[test]
fn a_client_that_keeps_the_teams_version_fails_and_is_listed_so() {
    needs!("git");
    for patch in [
        json!({ "enabled": false }),
        json!({ "args": ["--read-only"] }),
        json!({ "disabledTools": ["drop"] }),
    ] {
        let sandbox = committed(&["claude", "codex"]);
        personal(&sandbox, &json!({ "mcpServers": { "db": patch } }));
        sandbox.run("sync --local").exits(1).says("error[not-placed]: `db` in codex");
        sandbox.run("sync --check").exits(1).says("has the team's version of 1 server");
        sandbox.run("check --offline").exits(1).says("error[not-placed]: `db` in codex");
        let servers = &sandbox.ok("list --json").json()["servers"];
        assert_eq!(servers[0]["clients"]["codex"]["state"], "teams-version");
        assert_ne!(servers[0]["clients"]["claude"]["state"], "teams-version");
        assert_eq!(servers[1]["clients"]["codex"]["state"], "in-sync");
        assert_clean(&sandbox);
    }
}

#[test]
fn a_personal_server_that_a_client_merely_lacks_is_left_out() {
    needs!("git");
    let sandbox = committed(&["codex"]);
    sandbox.ok("add --local mine -- mine").says("warning[not-placed]");
    assert_eq!(
        sandbox.ok("list --json").json()["servers"][2]["clients"]["codex"]["state"],
        "left-out"
    );
}

#[test]
fn making_room_as_the_hint_says_leaves_a_clone_in_step() {
    needs!("git");
    let sandbox = committed(&["codex", "cursor"]);
    let refused = sandbox.run("disable --local db").exits(1);
    for file in [".codex/config.toml", ".cursor/mcp.json"] {
        let untrack = format!("rm --cached -f --ignore-unmatch :/{file}");
        refused.says(&format!("the line /{file} to")).says(&untrack);
        sandbox.git(&untrack);
    }
    sandbox.write(".gitignore", "/.codex/config.toml\n/.cursor/mcp.json\n");
    sandbox.sync();
    assert!(sandbox.read(".codex/config.toml").contains("enabled = false"));
    sandbox.git("add -A");
    sandbox.git(COMMIT);

    let mut clone = Sandbox::new();
    clone.root = sandbox.base.join("clone");
    sandbox.git("clone -q . ../clone");
    clone.ok("sync --check --strict").says("git ignores it");
    clone.ok("sync --check --recursive");
    clone.ok("sync --dry-run").says("would add");
    clone.sync();
    clone.manifest(&["codex", "cursor"], json!({ "db": { "command": "other" } }));
    clone.run("sync --check").exits(1);
}

#[test]
fn a_server_that_the_person_switched_off_in_the_client_stays_off() {
    needs!("git");
    let sandbox = committed(&["claude"]);
    let projects = json!({ sandbox.root.to_str().unwrap(): { "disabledMcpServers": ["db"] } });
    sandbox.write(USER_FILE, json!({ "projects": projects }).to_string());
    sandbox.ok("disable --local db web");
    sandbox.sync();
    assert_eq!(local_scope(&sandbox)["disabledMcpServers"], json!(["db", "web"]));
    sandbox.ok("enable --local db web");
    assert_eq!(local_scope(&sandbox)["disabledMcpServers"], json!(["db"]));
}

#[test]
fn a_server_that_is_disabled_while_it_is_off_anyway_stays_off() {
    needs!("git");
    let servers = |a_is_on: bool| {
        json!({
            "a": { "command": "a", "enabled": a_is_on },
            "b": { "command": "b", "groups": ["x"] },
            "c": { "command": "c", "groups": ["w"] },
        })
    };
    let sandbox = Sandbox::with(&["cursor"], servers(false));
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".cursor\n");
    for line in ["use w", "disable --local a b", "use --all"] {
        sandbox.ok(line);
    }
    sandbox.manifest(&["cursor"], servers(true));
    sandbox.sync();
    let entries = sandbox.json(".cursor/mcp.json");
    assert_eq!(entries["mcpServers"].as_object().unwrap().keys().collect::<Vec<_>>(), ["c"]);
}

#[test]
fn a_worktrees_subfolder_is_excluded_and_uses_the_main_trees_private_place() {
    needs!("git");
    let sandbox = committed(&["claude"]);
    sandbox.git("worktree add -q ../tree");
    let folder = "../tree/a [b]*";
    let manifest = sandbox.read("mcpsync.jsonc");
    sandbox.write(&format!("{folder}/mcpsync.jsonc"), manifest);
    let layer = json!({ "targets": ["cursor"], "mcpServers": { "mine": { "command": "mine" } } });
    sandbox.write(&format!("{folder}/{PERSONAL}"), layer.to_string());
    let mut sync = sandbox.program(BINARY);
    sandbox.finish(sync.args(["sync", "--local"]).current_dir(sandbox.path(folder)), "").exits(0);

    assert!(sandbox.read(&format!("{folder}/.cursor/mcp.json")).contains("mine"));
    assert_eq!(local_scope(&sandbox)["mcpServers"]["mine"]["command"], "mine");
    let status = sandbox.git("-C ../tree status --porcelain -uall");
    status.says("mcpsync.lock").lacks(".cursor").lacks(PERSONAL);
}

#[test]
fn a_personal_file_that_gitignore_takes_back_in_is_not_written() {
    needs!("git");
    let sandbox = committed(&["claude"]);
    sandbox.write(".gitignore", "!/.cursor/mcp.json\n");
    personal(&sandbox, &json!({ "targets": ["cursor"] }));
    sandbox.run("sync").exits(1).says("out of git");
    assert!(!sandbox.exists(".cursor"));
}

#[test]
fn a_lock_cannot_claim_an_entry_of_the_private_place() {
    needs!("git");
    let sandbox = committed(&["claude"]);
    personal(&sandbox, &json!({ "mcpServers": { "mine": { "command": "mine" } } }));
    sandbox.ok("sync --local");
    let state = sandbox.tree("~/.local/state");
    let (_, record) = state.iter().find(|(name, _)| name.ends_with("/record")).unwrap();
    let record = String::from_utf8_lossy(record);
    let claims: Vec<_> = record.lines().filter(|line| line.contains(".claude.json#")).collect();
    assert!(!claims.is_empty());
    sandbox.write("mcpsync.lock", sandbox.read("mcpsync.lock") + &claims.join("\n"));
    std::fs::remove_dir_all(sandbox.path("~/.local/state")).unwrap();

    let before = sandbox.read(USER_FILE);
    personal(&sandbox, &json!({ "mcpServers": { "other": { "command": "other" } } }));
    sandbox.ok("sync --force").says("sync --local");
    assert_eq!(sandbox.read(USER_FILE), before);
}

#[test]
fn list_shows_local_scope_and_check_says_what_hides_an_entry() {
    needs!("git");
    let sandbox = committed(&["claude", "copilot"]);
    let servers = json!({ "db": { "command": "other" }, "notes": { "command": "notes" } });
    let projects = json!({ sandbox.root.to_str().unwrap(): { "mcpServers": servers } });
    sandbox.write(USER_FILE, json!({ "projects": projects }).to_string());
    sandbox.write("~/.copilot/mcp-config.json", r#"{"mcpServers":{"web":{"command":"x"}}}"#);
    sandbox.ok("list").says("notes");

    let found = sandbox.run("check --json").json();
    let mut hidden = Vec::new();
    for warning in found["diagnostics"].as_array().unwrap() {
        if warning["code"] == "hidden" {
            hidden.push(json!([warning["client"], warning["server"], warning["severity"]]));
        }
    }
    assert_eq!(hidden, [json!(["claude", "db", "error"]), json!(["copilot", "web", "warning"])]);
}

/// Each file's lines in sorted order, since an entry that was taken out comes back at the end.
fn lines_of_files(sandbox: &Sandbox) -> BTreeMap<String, Vec<String>> {
    let mut files = BTreeMap::new();
    for (name, bytes) in sandbox.tree("") {
        let text = String::from_utf8(bytes).unwrap();
        let mut lines: Vec<_> =
            text.lines().map(|line| line.trim_end_matches(',').into()).collect();
        lines.sort();
        files.insert(name, lines);
    }
    files
}

/// Runs a sync that may fail only for a personal difference that has no place.
#[track_caller]
fn sync_as_far_as_there_is_room(sandbox: &Sandbox, line: &str) {
    let run = sandbox.run(line);
    assert_eq!(
        run.stderr.matches("error[").count(),
        run.stderr.matches("error[not-placed]").count(),
        "{run}"
    );
    assert_eq!(run.code, i32::from(run.stderr.contains("error[")), "{run}");
    run.lacks("would add").lacks("would update").lacks("would remove");
}

fn clients() -> impl Strategy<Value = Vec<&'static str>> {
    prop::sample::subsequence(vec!["claude", "copilot", "codex", "cursor", "vscode"], 1..4)
}

fn layer() -> impl Strategy<Value = Value> {
    let server = prop::sample::select(vec![
        json!({ "command": "mine", "args": ["${MINE}"] }),
        json!({ "url": "https://example.com/mcp" }),
        json!({ "enabled": false }),
        json!({ "env": { "MODE": "mine" } }),
        json!({ "targets": ["codex"] }),
    ]);
    let name = prop::sample::select(vec!["db", "web", "mine"]);
    let launcher = prop::sample::select(vec!["sh", "mcpsync", "none"]);
    (prop::collection::btree_map(name, server, 0..3), clients(), launcher).prop_map(
        |(servers, targets, launcher)| {
            json!({ "targets": targets, "launcher": launcher, "mcpServers": servers })
        },
    )
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn what_git_sees_is_the_same_with_any_personal_layer(
        targets in clients(),
        names_targets in any::<bool>(),
        ignored in prop::sample::subsequence(vec![".mcp.json", ".codex", ".cursor"], 0..3),
        first in layer(),
        second in layer(),
    ) {
        needs!("git", Ok(()));
        let (plain, mine) = (repository(&targets), repository(&targets));
        personal(&mine, &first);
        let servers = json!({ "db": { "command": "db", "cwd": "data" }, "new": { "command": "new" } });
        for sandbox in [&plain, &mine] {
            sandbox.write(".gitignore", ignored.join("\n"));
            sync_as_far_as_there_is_room(sandbox, "sync --local");
        }
        prop_assert_eq!(shared_files(&plain), shared_files(&mine));

        // The team's manifest changes while the personal entries are in place.
        for sandbox in [&plain, &mine] {
            sandbox.manifest(&targets, servers.clone());
            if !names_targets {
                sandbox.write("mcpsync.jsonc", json!({ "mcpServers": servers }).to_string());
            }
            sync_as_far_as_there_is_room(sandbox, "sync");
        }
        prop_assert_eq!(shared_files(&plain), shared_files(&mine));

        mine.git("add -A");
        mine.git(COMMIT);
        personal(&mine, &second);
        sync_as_far_as_there_is_room(&mine, "sync --local");
        sync_as_far_as_there_is_room(&mine, "sync --check");
        assert_clean(&mine);

        std::fs::remove_file(mine.path(PERSONAL)).unwrap();
        mine.ok("sync");
        assert_clean(&mine);
        prop_assert_eq!(lines_of_files(&plain), lines_of_files(&mine));
    }
}
