//! A stored value arrives where it was set, and nowhere else.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Sandbox, seeded};
use crate::support::servers::Client;

const USER_MANIFEST: &str = "~/.config/mcpsync/mcpsync.jsonc";

fn echo(text: &str) -> Value {
    json!({ "command": "echo", "args": [text] })
}

/// A repository with one commit, and a linked worktree at `../linked`.
fn with_worktree(sandbox: &Sandbox) {
    sandbox.git("init -q");
    sandbox.git("add -A");
    sandbox.git("-c user.name=test -c user.email=test@example.com commit -qm first");
    sandbox.git("worktree add -q ../linked");
}

/// What the entry of `a` in a JSON file prints, with nothing exported.
fn received(sandbox: &Sandbox, file: &str) -> String {
    let entry = &sandbox.json(file)["mcpServers"]["a"];
    let args = entry["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
    let run = sandbox.finish(sandbox.program(entry["command"].as_str().unwrap()).args(args), "");
    run.stdout + &run.stderr
}

#[test]
fn a_stored_value_reaches_an_ignored_file_and_leaves_the_shared_ones_alone() {
    needs!("git");
    let sandbox = Sandbox::with(&["claude", "codex"], json!({ "a": echo("${V}") }));
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".mcp.json");
    sandbox.sync();
    let before = sandbox.tree("");
    sandbox.ok("env set V one").says("updated .mcp.json").says("`mcpsync env exec -- codex`");
    assert_eq!(received(&sandbox, ".mcp.json"), "one\n");
    let after = sandbox.tree("");
    assert_eq!(Vec::from_iter(before.keys().filter(|it| before[*it] != after[*it])), [".mcp.json"]);
    sandbox.ok("sync --check");
    sandbox.ok("env unset V");
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn a_name_that_only_the_users_manifest_uses_is_stored_for_the_user() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.write(
        USER_MANIFEST,
        json!({ "targets": ["claude"], "mcpServers": { "a": echo("${V}") } }).to_string(),
    );
    sandbox.ok("sync --user");
    sandbox.ok("env set V mine").says("for your own servers");
    assert_eq!(received(&sandbox, "~/.claude.json"), "mine\n");
}

#[test]
fn a_users_entry_that_does_not_say_whose_it_is_still_gets_the_users_values() {
    let sandbox = Sandbox::new();
    let mut server = echo("${V}");
    server["session"] = "default".into();
    sandbox.write(
        USER_MANIFEST,
        json!({ "targets": ["claude"], "mcpServers": { "a": server } }).to_string(),
    );
    sandbox.ok("env set V mine --user");
    sandbox.manifest(&["claude"], json!({ "a": server }));
    sandbox.sync();
    assert!(received(&sandbox, ".mcp.json").contains("`mcpsync env allow default`"));
    sandbox.edit("~/.claude.json", r#""--owner=user","#, "");
    assert_eq!(received(&sandbox, "~/.claude.json"), "mine\n");
}

#[test]
fn two_tokens_for_one_server_each_stay_with_their_client() {
    let sandbox = Sandbox::new();
    for (file, token) in [("~/.claude.json", "hunter2"), ("~/.cursor/mcp.json", "hunter3")] {
        let server = json!({ "command": "printenv", "args": ["TOKEN"], "env": { "TOKEN": token } });
        sandbox.write(file, json!({ "mcpServers": { "a": server } }).to_string());
    }
    sandbox.ok("init --user").says("disagreement").lacks("hunter");
    sandbox.ok("sync --user");
    assert_eq!(received(&sandbox, "~/.claude.json"), "hunter2\n");
    assert!(sandbox.read("~/.cursor/mcp.json").contains("hunter3"));
    sandbox.ok("import --user");
    sandbox.ok("import --user --choose a=claude");
    sandbox.ok("sync --user");
    assert_eq!(received(&sandbox, "~/.claude.json"), "hunter2\n");
    assert_eq!(sandbox.ok("env get A_TOKEN --user").stdout, "hunter3\n");
}

#[test]
fn a_new_token_overwrites_no_stored_one_so_undo_brings_the_old_one_back() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.ok("add a -e TOKEN=hunter2 -- printenv TOKEN");
    sandbox.ok("add a --force -e TOKEN=hunter3 -- printenv TOKEN");
    assert_eq!(received(&sandbox, ".mcp.json"), "hunter3\n");
    sandbox.ok("undo");
    assert_eq!(received(&sandbox, ".mcp.json"), "hunter2\n");
    sandbox.run("env set TOKEN two hunter4").exits(2).lacks("hunter4");
}

#[test]
fn exec_gives_a_command_the_values_and_passes_on_how_it_ends() {
    let mut sandbox = Sandbox::with(&["claude"], json!({ "a": echo("${V}") }));
    sandbox.set("V", "exported");
    sandbox.ok("env set V stored");
    sandbox.ok("env set PRIVATE x --user");
    let exec = |script| sandbox.feed(&["env", "exec", "--", "sh", "-c", script], "");
    assert_eq!(exec("echo $V $PRIVATE; exit 7").exits(7).stdout, "stored\n");
    exec("kill -TERM $$").exits(-1);
}

#[test]
fn an_oversized_value_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.feed(&["env", "set", "V"], &"x".repeat(20 << 20)).exits(2).says("limit of 1 MiB");
    sandbox.run("env get V").exits(1);
}

#[test]
fn serve_shows_and_sets_only_what_the_project_may_read() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.ok("env set A user --user");
    sandbox.ok("env set B work -s work --user");
    sandbox.ok("env set C own");
    let mut client = Client::start(&sandbox, "serve --allow-write");
    client.initialize();
    let mut call = |name: &str, arguments: Value| {
        client.ask("tools/call", json!({ "name": name, "arguments": arguments }))["result"].take()
    };
    let own = call("get_environment", json!({ "session": "default" }));
    assert_eq!(own["structuredContent"]["vars"], json!({ "C": "own" }));
    assert_eq!(
        call("set_environment", json!({ "session": "work", "key": "X", "value": "y" }))["isError"],
        true
    );
    assert!(
        call("get_environment", json!({ "session": "work" }))
            .to_string()
            .contains("env allow work")
    );
}

#[test]
fn a_linked_worktree_uses_the_main_checkouts_files_and_its_entries_outlive_it_as_ours() {
    needs!("git");
    let sandbox = Sandbox::new();
    let manifest =
        json!({ "targets": ["claude"], "dotenv": ".env", "mcpServers": { "a": echo("${V}") } });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox.sync();
    with_worktree(&sandbox);
    sandbox.write(".env", "V=from-main");
    sandbox.ok("add --local mine -- echo one");
    assert_eq!(sandbox.finish(&mut sandbox.entry("a", "../linked"), "").stdout, "from-main\n");
    sandbox.ok("-C ../linked list").says("mine").lacks("not ours");
    sandbox.ok("-C ../linked add --local more -- echo two");
    assert!(sandbox.read("~/.claude.json").contains("more"));
    sandbox.git("worktree remove --force ../linked");
    sandbox.ok("remove --local more mine");
    assert!(!sandbox.exists("~/.claude.json") || !sandbox.read("~/.claude.json").contains("echo"));
}

#[test]
fn a_password_manager_is_asked_at_each_start_as_the_guide_says() {
    let guide = include_str!("../../docs/variables.md");
    let recipes: Vec<_> = guide.lines().filter(|line| line.contains("--command '")).collect();
    assert!(recipes.len() >= 4);
    for recipe in recipes {
        let sandbox = Sandbox::with(&["claude"], json!({ "a": echo("${GH_TOKEN}") }));
        let line = recipe.split('\'').nth(1).unwrap();
        let program = line.split(' ').next().unwrap();
        sandbox.executable(&format!("~/bin/{program}"), "#!/bin/sh\necho hunter2\n");
        let script = format!("PATH=$HOME/bin:$PATH\n{recipe}\n{BINARY} run a");
        sandbox.finish(sandbox.program("sh").args(["-c", &script]), "").exits(0).says("hunter2");
        assert_eq!(sandbox.files_with("hunter2"), [format!("bin/{program}")]);
    }
}

/// The first two are one repository, and the third is its clone.
const FOLDERS: [&str; 3] = [".", "../linked", "../clone"];
const SESSIONS: [Option<&str>; 4] = [None, Some("default"), Some("work"), Some("replaced")];

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_server_gets_only_what_was_set_or_allowed_for_its_project(
        steps in prop::collection::vec((0..3usize, 0..4usize, 0..5u8), 1..9),
    ) {
        needs!("git", Ok(()));
        let mut servers = json!({});
        for (index, session) in SESSIONS.iter().enumerate() {
            servers[format!("s{index}")] = json!({ "command": "echo", "args": ["${V:-unset}"], "session": session });
        }
        let sandbox = Sandbox::with(&["claude"], servers);
        with_worktree(&sandbox);
        sandbox.git("clone -q . ../clone");
        let repository = |folder: usize| if folder == 2 { "clone" } else { "main" };
        let mut values = HashMap::new();
        let mut allowed = HashSet::new();
        for (number, (folder, session, verb)) in steps.into_iter().enumerate() {
            let (own, session) = (repository(folder), SESSIONS[session]);
            let run = |line: String| sandbox.run(&format!("-C {} env {line}", FOLDERS[folder])).code == 0;
            match (verb, session) {
                (0, _) if run(format!("set V v{number} --user")) => _ = values.insert("default", number),
                (1, Some(name)) if run(format!("allow {name}")) => _ = allowed.insert((own, name)),
                (2, Some(name)) if run(format!("allow --remove {name}")) => _ = allowed.remove(&(own, name)),
                (3.., None) if run(format!("set V v{number}")) => _ = values.insert(own, number),
                (3.., Some(name)) if run(format!("set V v{number} -s {name}")) => {
                    values.insert(name, number);
                    allowed.insert((own, name));
                }
                _ => {}
            }
        }
        for (folder, path) in FOLDERS.iter().enumerate() {
            let own = repository(folder);
            let readable = |name| values.get(name).filter(|_| allowed.contains(&(own, name)));
            let expected = [
                values.get(own).or(readable("default")),
                values.get(own).or(readable("default")),
                readable("work"),
                None,
            ];
            for (index, expected) in expected.into_iter().enumerate() {
                let got = sandbox.run(&format!("-C {path} run s{index}")).stdout;
                match expected {
                    Some(number) => prop_assert_eq!(got, format!("v{number}\n")),
                    None => prop_assert!(!got.starts_with('v'), "{path} s{index} got {got}"),
                }
            }
        }
    }
}
