//! Encryption, against a real gnome-keyring.

use mcpsync_mock::Keyring;
use serde_json::json;

use crate::formats::{restore, sample_path};
use crate::running::login::{log_in, protected};
use crate::support::sandbox::{BINARY, Run, STORE, Sandbox};
use crate::support::servers::Client;

const KEY_FILE: &str = "~/.local/share/mcpsync/key.json";
const ITEM: [&str; 4] = ["service", "mcpsync", "username", "key"];

/// Gives the sandbox a keyring, or ends the test on a machine without one.
macro_rules! keyring {
    ($sandbox:ident) => {{
        needs!("gnome-keyring-daemon");
        needs!("secret-tool");
        let keyring = Keyring::start(&$sandbox.base.join("keyring")).unwrap();
        $sandbox.set("DBUS_SESSION_BUS_ADDRESS", &keyring.address);
        $sandbox.set("MCPSYNC_KEYCHAIN", "");
        keyring
    }};
}

fn project() -> Sandbox {
    Sandbox::with(&["codex"], json!({ "a": { "command": "echo", "args": ["${TOKEN}"] } }))
}

fn secret_tool(sandbox: &Sandbox, words: &[&str], stdin: &str) -> Run {
    sandbox.finish(sandbox.program("secret-tool").args(words).args(ITEM), stdin)
}

#[test]
fn no_file_holds_a_value_a_token_or_replaced_text_until_they_are_decrypted() {
    let (_issuer, mut sandbox) = protected(|_| false);
    let _keyring = keyring!(sandbox);
    log_in(&sandbox).exits(0);
    sandbox.ok("env set TOKEN hunter2-value").lacks("not encrypted");
    sandbox.ok("add b -- echo hunter2-old-argument");
    sandbox.ok("remove b");
    assert_eq!(sandbox.files_with("hunter2"), [""; 0]);
    assert!(Client::start(&sandbox, "run a").initialize()["result"].is_object());
    sandbox.ok("env get TOKEN").says("hunter2-value");

    sandbox.ok("env decrypt");
    assert_eq!(sandbox.files_with("hunter2").len(), 3);
    sandbox.ok("env set OTHER x");
    assert_eq!(sandbox.files_with("hunter2"), [""; 0]);
    sandbox.ok("undo");
    assert!(sandbox.read(".mcp.json").contains("hunter2-old-argument"));
    sandbox.ok("remove b");
    sandbox.ok("env purge").says("undo of 1 change");
    sandbox.run("undo").says("nothing to undo");
}

#[test]
fn twenty_first_writers_end_up_with_one_key_and_lose_nothing() {
    let mut sandbox = Sandbox::new();
    let _keyring = keyring!(sandbox);
    let start = |n| sandbox.program(BINARY).args(["env", "set", &format!("V{n}=x{n}")]).spawn();
    let writers: Vec<_> = (0..20).map(|n| start(n).unwrap()).collect();
    assert!(writers.into_iter().all(|writer| writer.wait_with_output().unwrap().status.success()));
    let listed = sandbox.ok("env list --json").json();
    assert!((0..20).all(|n| listed["sessions"][0]["vars"][format!("V{n}")] == format!("x{n}")));
    let found = secret_tool(&sandbox, &["search", "--all"], "");
    assert_eq!(found.stdout.matches("secret = ").count(), 1);
}

#[test]
fn each_fault_of_the_keychain_is_named_and_changes_nothing() {
    let faults = [
        "is locked",
        "did not answer",
        "lacks the key",
        "another key",
        "no keychain can be reached",
    ];
    for fault in faults {
        let mut sandbox = project();
        let keyring = keyring!(sandbox);
        sandbox.ok("env set TOKEN hunter2");
        sandbox.set("TOKEN", "exported");
        let before = sandbox.tree("~/.local/share");
        match fault {
            "is locked" => assert!(keyring.lock().unwrap()),
            "did not answer" => {
                let stop = format!("kill -STOP {}", keyring.process_id());
                sandbox.finish(sandbox.program("sh").args(["-c", &stop]), "").exits(0);
            }
            "lacks the key" => _ = secret_tool(&sandbox, &["clear"], "").exits(0),
            "another key" => {
                secret_tool(&sandbox, &["clear"], "").exits(0);
                secret_tool(&sandbox, &["store", "--label=x"], &format!("{}=", "A".repeat(43)))
                    .exits(0);
            }
            _ => sandbox.set("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nowhere"),
        }
        sandbox.run("run a").exits(1).says(fault).lacks("exported");
        if fault != "did not answer" {
            sandbox.run("env set OTHER x").exits(2).says(fault);
        }
        // None of these needs a value.
        for line in ["sync", "add b -- x", "sync --check", "list", "env"] {
            sandbox.ok(line).lacks("[keychain]");
        }
        assert_eq!(sandbox.tree("~/.local/share"), before, "{fault}");
    }
}

#[test]
fn a_damaged_value_is_named_and_a_lost_key_file_brings_no_new_key() {
    let mut sandbox = project();
    let _keyring = keyring!(sandbox);
    sandbox.ok("env set TOKEN hunter2");
    std::fs::remove_file(sandbox.path(KEY_FILE)).unwrap();
    sandbox.ok("run a").says("hunter2");
    sandbox.edit(&format!("~/{STORE}"), r#""sealedValue": ""#, r#""sealedValue": "AAAA"#);
    sandbox.run("run a").exits(1).says("is damaged, so it cannot be decrypted");
    secret_tool(&sandbox, &["clear"], "").exits(0);
    sandbox.run("env set OTHER x").exits(2).says("lacks the key");
    assert_eq!(secret_tool(&sandbox, &["lookup"], "").stdout, "");
}

#[test]
fn a_launcher_that_gets_only_what_codex_lists_reaches_the_keychain_and_a_password_manager() {
    let server =
        json!({ "command": "echo", "args": ["${TOKEN}", "${FETCHED}"], "session": "default" });
    let mut sandbox = Sandbox::with(&["codex"], json!({ "a": server }));
    let _keyring = keyring!(sandbox);
    let store = ["store", "--label=x", "service", "github"];
    sandbox.finish(sandbox.program("secret-tool").args(store), "hunter3").exits(0);
    sandbox.ok("env set TOKEN hunter2");
    sandbox
        .feed(&["env", "set", "FETCHED", "--command", "secret-tool lookup service github"], "")
        .exits(0);
    sandbox.sync();
    let file = sandbox.read(".codex/config.toml");
    let list = |key: &str| -> Vec<String> {
        serde_json::from_str(file.lines().find_map(|line| line.strip_prefix(key)).unwrap()).unwrap()
    };
    sandbox.variables.retain(|(name, _)| list("env_vars = ").contains(name));
    let run = sandbox.finish(sandbox.program(BINARY).args(list("args = ")), "");
    assert_eq!(run.stdout, "hunter2 hunter3\n", "{run}");
    sandbox.variables.clear();
    assert_eq!(
        sandbox.finish(sandbox.program(BINARY).args(list("args = ")), "").stdout,
        run.stdout
    );
}

/// Each file is replaced in one step, so a kill leaves some of them old and the others new.
#[test]
fn a_migration_that_stopped_after_any_write_loses_nothing_and_is_finished_later() {
    let mut sandbox = restore("v1-user");
    let _keyring = keyring!(sandbox);
    let values = |sandbox: &Sandbox| sandbox.ok("env list --json").json()["sessions"][0].take();
    let (expected, old) = (values(&sandbox), sandbox.tree("~/.local"));
    sandbox.ok("env set NEW x --user -s new");
    let new = sandbox.tree("~/.local");
    let changed: Vec<_> = old.keys().filter(|name| old[*name] != new[*name]).collect();
    assert!(changed.len() >= 2, "{changed:?}");
    for done in 0..1 << changed.len() {
        for (index, name) in changed.iter().enumerate() {
            let version = if done >> index & 1 == 1 { &new } else { &old };
            sandbox.write(&format!("~/.local/{name}"), &version[*name]);
        }
        assert_eq!(values(&sandbox), expected);
        sandbox.ok("env set NEW x --user -s new");
        assert!(
            changed.iter().all(|name| sandbox.read(&format!("~/.local/{name}")).contains("sealed"))
        );
        assert_eq!(values(&sandbox), expected);
    }
    sandbox.ok("undo --user");
    assert!(!sandbox.read("~/.claude.json").contains("later"));
}

#[test]
fn an_encrypted_store_and_undo_of_an_earlier_release_open() {
    let mut sandbox = restore("v2-encrypted");
    let _keyring = keyring!(sandbox);
    let key = std::fs::read_to_string(sample_path("v2-encrypted/keychain-item")).unwrap();
    secret_tool(&sandbox, &["store", "--label=x"], key.trim()).exits(0);
    assert_eq!(sandbox.ok("run a").stdout, "own-value from-a-command\n");
    assert_eq!(sandbox.ok("run b").stdout, "work-value\n");
    sandbox.ok("undo");
    assert!(!sandbox.read(".mcp.json").contains("later"));
}
