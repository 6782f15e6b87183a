//! No command loses a person's entry or secret, or moves a value to where it could be committed.

use std::fs;

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const CODEX: &str = ".codex/config.toml";

fn resolved(server: Value) -> Sandbox {
    let mut sandbox = Sandbox::with(&["codex"], json!({ "a": server }));
    sandbox.set("LICENSE", "plain_canary");
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".codex/config.toml\n");
    sandbox.ok("sync --secrets resolve");
    sandbox
}

#[test]
fn import_takes_an_edit_and_leaves_resolved_values_as_placeholders() {
    needs!("git");
    let stdio =
        json!({ "command": "srv", "args": ["x", "${LICENSE}"], "env": { "K": "k-${LICENSE}" } });
    let remote =
        json!({ "type": "http", "url": "https://a.test/${LICENSE}", "headers": { "X": "srv" } });
    let edits = [
        (&stdio, "\"srv\"", "\"other\"", "/command", json!("other")),
        (&stdio, "\"x\", ", "", "/args", json!(["${LICENSE}"])),
        (&stdio, "\"x\", \"plain", "\"--key=plain", "/args", json!(["--key=${LICENSE}"])),
        (&remote, "\"srv\"", "\"other\"", "/headers/X", json!("other")),
    ];
    for (server, from, to, place, value) in edits {
        for is_a_copy in [false, true] {
            let sandbox = resolved(server.clone());
            sandbox.edit(CODEX, from, to);
            if is_a_copy {
                fs::remove_dir_all(sandbox.path("~/.local/state")).unwrap();
            }
            sandbox.ok("import").lacks("canary");
            let mut expected = server.clone();
            *expected.pointer_mut(place).unwrap() = value.clone();
            assert_eq!(sandbox.json("mcpsync.jsonc")["mcpServers"]["a"], expected);
            assert!(!sandbox.read("mcpsync.lock").contains("holds-secret"));
        }
    }
}

#[test]
fn an_edit_that_cannot_be_told_from_a_value_is_not_imported() {
    needs!("git");
    let sandbox = resolved(json!({ "type": "http", "url": "https://a.test/${LICENSE}" }));
    let before = sandbox.read("mcpsync.jsonc");
    sandbox.edit(CODEX, "a.test", "b.test");
    sandbox.ok("import").says("`url` is not taken").lacks("canary");
    sandbox.run("sync").exits(1).says("error[conflict]");
    assert!(sandbox.read(CODEX).contains("b.test"));
    assert_eq!(sandbox.read("mcpsync.jsonc"), before);
}

#[test]
fn resolved_values_spread_through_no_renamed_entry_and_no_other_source() {
    needs!("git");
    let sandbox = resolved(json!({ "command": "srv", "args": ["${LICENSE}"] }));
    sandbox
        .run("sync --from .codex/config.toml -t claude")
        .exits(1)
        .says("holds variables' values");
    sandbox.write(CODEX, sandbox.read(CODEX).replace("mcp_servers.a", "mcp_servers.b"));
    sandbox.ok("import");
    assert_eq!(sandbox.json("mcpsync.jsonc")["mcpServers"]["b"]["args"], json!(["${LICENSE}"]));
    assert_eq!(sandbox.files_with("canary"), [CODEX]);
}

fn with_pasted_key(key: &str) -> String {
    format!("[mcp_servers.a]\ncommand = \"srv\"\nenv = {{ API_KEY = \"{key}\" }}\n")
}

#[test]
fn a_pasted_secret_is_stored_before_its_entry_is_replaced() {
    let key = ["Zx81", "kqPw", "7Hn2", "Lm5t"].concat();
    let ways: [&[&str]; 4] = [
        &["init", "sync --force"],
        &["init --force", "sync"],
        &["init", "remove a --force"],
        &["add a --force -t codex -- other"],
    ];
    for lines in ways {
        let sandbox = Sandbox::new();
        sandbox.write(CODEX, with_pasted_key(&key));
        for line in lines {
            sandbox.ok(line).lacks(&key);
        }
        sandbox.ok("add b -- srv");
        let place = if lines[0].starts_with("init") { "" } else { "--session replaced" };
        assert_eq!(sandbox.ok(&format!("env get API_KEY {place}")).stdout.trim(), key);
    }
}

#[test]
fn two_secrets_of_one_name_are_both_kept_and_a_damaged_store_stops_the_change() {
    let sandbox = Sandbox::with(&["codex"], json!({ "a": { "command": "other" } }));
    let keys = ["Zx81kqPw7Hn2Lm5", "Qw73mnBv9Xc4Lk8"];
    for key in keys {
        sandbox.write(CODEX, with_pasted_key(key));
        sandbox.ok("sync --force");
    }
    assert_eq!(sandbox.ok("env get API_KEY --session replaced").stdout.trim(), keys[0]);
    assert_eq!(sandbox.ok("env get API_KEY_2 --session replaced").stdout.trim(), keys[1]);

    sandbox.write("~/.local/share/mcpsync/sessions.json", "{");
    sandbox.write(CODEX, with_pasted_key(keys[0]));
    sandbox.run("sync --force").exits(2).says("is damaged");
    assert_eq!(sandbox.read(CODEX), with_pasted_key(keys[0]));
}

#[test]
fn a_refused_add_stores_nothing() {
    let sandbox = Sandbox::with(&["codex"], json!({ "a": { "command": "srv" } }));
    for rest in ["b --target nosuch", "a"] {
        sandbox.run(&format!("add {rest} --store -e API_KEY=Zx81kqPw7Hn2Lm5 -- srv")).exits(2);
        assert_eq!(sandbox.files_with("Zx81"), [""; 0]);
    }
}

#[test]
fn a_sync_beside_an_add_never_takes_the_new_server_away() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    for round in 0..12 {
        std::thread::scope(|scope| {
            scope.spawn(|| sandbox.ok(&format!("add n{round} -- srv")));
            scope.spawn(|| sandbox.ok("sync"));
        });
        assert_eq!(sandbox.json(".mcp.json")["mcpServers"].as_object().unwrap().len(), round + 1);
    }
}

#[test]
fn a_pulled_lock_does_not_make_the_users_entry_in_the_block_ours() {
    needs!("git");
    for keeps_record in [true, false] {
        let sandbox = Sandbox::with(&["codex"], json!({ "a": { "command": "srv" } }));
        sandbox.git("init -q");
        sandbox.write(".gitignore", ".codex/\n");
        sandbox.sync();
        sandbox.edit(CODEX, "# END", "[mcp_servers.db]\ncommand = \"mine\"\n# END");
        let servers = json!({ "a": { "command": "srv" }, "db": { "command": "teams" } });
        let teammate = Sandbox::with(&["codex"], servers);
        teammate.sync();
        for file in ["mcpsync.jsonc", "mcpsync.lock"] {
            sandbox.write(file, teammate.read(file));
        }
        if !keeps_record {
            fs::remove_dir_all(sandbox.path("~/.local/state")).unwrap();
        }
        for _ in 0..2 {
            sandbox.run("sync").exits(1).says("error[conflict]: `db` in codex");
            assert!(sandbox.read(CODEX).contains("mine"));
        }
    }
}

#[test]
fn undo_takes_back_a_change_that_failed_for_one_client() {
    let sandbox = Sandbox::with(&["codex", "claude"], json!({ "a": { "command": "srv" } }));
    sandbox.sync();
    sandbox.write(CODEX, sandbox.read(CODEX) + "\n[mcp_servers.b]\ncommand = \"mine\"\n");
    // Nothing can be staged where a folder of folders stands, so this one write fails.
    sandbox.write("..mcp.json.mcpsync-new/in/the/way", "");
    let record = |sandbox: &Sandbox| {
        let mut files = sandbox.tree("~/");
        files.retain(|name, _| name.ends_with("record"));
        files
    };
    let before = (sandbox.tree(""), record(&sandbox));
    sandbox.run("add b --force -- srv").exits(1).says("cannot write .mcp.json");
    sandbox.ok("undo");
    assert_eq!((sandbox.tree(""), record(&sandbox)), before);
}

#[test]
fn sources_with_one_file_name_keep_each_others_servers_and_stay_out_of_the_lock() {
    needs!("git");
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    let source = |name: &str| json!({ "mcpServers": { name: { "command": "srv" } } }).to_string();
    let files = [
        ("../x/mcp.json", "x"),
        ("../y/mcp.json", "y"),
        ("own.json", "own"),
        ("team.json", "team"),
    ];
    for (file, name) in files {
        sandbox.write(file, source(name));
    }
    sandbox.git("add team.json");
    for (file, _) in files {
        sandbox.ok(&format!("sync -t claude --from {file}"));
    }
    sandbox.write("../x/mcp.json", source("x2"));
    sandbox.ok("sync -t claude --from ../x/mcp.json");
    let written = sandbox.json(".mcp.json");
    let names: Vec<_> = written["mcpServers"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["y", "own", "team", "x2"]);
    let lock = sandbox.read("mcpsync.lock");
    let locked: Vec<_> = lock.lines().filter(|line| line.contains("\"server\"")).collect();
    assert!(matches!(locked[..], [only] if only.contains("team.json")), "{lock}");
}

#[test]
fn a_check_says_that_a_deleted_lock_would_be_written() {
    let sandbox = Sandbox::with(&["claude"], json!({ "a": { "command": "srv" } }));
    sandbox.sync();
    sandbox.ok("sync --check").lacks("mcpsync.lock");
    fs::remove_file(sandbox.path("mcpsync.lock")).unwrap();
    sandbox.ok("sync --check").says("note[drift]: mcpsync.lock is missing");
}

#[test]
fn watching_picks_up_a_base_that_is_created_later() {
    use std::io::{BufRead, BufReader};

    let sandbox = Sandbox::new();
    sandbox.write("mcpsync.jsonc", r#"{ "targets": ["claude"], "extends": "later.json" }"#);
    let mut child =
        sandbox.program(crate::support::sandbox::BINARY).args(["sync", "--watch"]).spawn().unwrap();
    let mut rounds = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .filter(|line| line.as_ref().unwrap().starts_with("watching"));
    assert!(rounds.next().is_some());
    sandbox.write("staged.json", r#"{ "mcpServers": { "a": { "command": "srv" } } }"#);
    fs::rename(sandbox.path("staged.json"), sandbox.path("later.json")).unwrap();
    assert!(rounds.next().is_some());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["command"], "srv");
}
