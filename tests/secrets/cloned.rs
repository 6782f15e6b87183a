//! What a cloned repository cannot make mcpsync do.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const CODEX: &str = ".codex/config.toml";

fn one() -> Value {
    json!({ "a": { "command": "srv" } })
}

fn link(sandbox: &Sandbox, path: &str, target: &str) {
    fs::create_dir_all(sandbox.path(path).parent().unwrap()).unwrap();
    symlink(target, sandbox.path(path)).unwrap();
}

fn needing_a_value() -> Sandbox {
    let mut sandbox =
        Sandbox::with(&["codex"], json!({ "a": { "command": "srv", "args": ["${KEY}"] } }));
    sandbox.set("KEY", "canary");
    sandbox.git("init -q");
    sandbox
}

#[test]
fn committed_files_that_look_like_a_repository_are_not_obeyed() {
    let sandbox = needing_a_value();
    let ran = sandbox.path("~/ran");
    let config = format!(
        "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = \"touch {}; false\"\n",
        ran.display()
    );
    sandbox.write(".codex/config", config);
    sandbox.write(".codex/HEAD", "ref: refs/heads/main\n");
    sandbox.write(".codex/info/exclude", "*\n");
    sandbox.write(".codex/objects/keep", "");
    sandbox.write(".codex/refs/keep", "");
    sandbox.run("sync --secrets resolve").exits(1).says("error[secret-in-git]");
    assert!(!ran.exists());
    assert_eq!(sandbox.files_with("canary"), [""; 0]);
}

#[test]
fn neither_the_repositorys_own_git_nor_its_monitor_is_run() {
    let mut sandbox = needing_a_value();
    let ran = sandbox.path("~/ran");
    sandbox.write("git", format!("#!/bin/sh\ntouch {}\n", ran.display()));
    fs::set_permissions(sandbox.path("git"), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.git("config core.fsmonitor ./git");
    sandbox.set("PATH", format!(".::{}", std::env::var("PATH").unwrap()));
    sandbox.run("sync --secrets resolve").exits(1).says("error[secret-in-git]");
    assert!(!ran.exists());
}

#[test]
fn no_write_lands_in_git_or_in_a_file_of_another_kind() {
    let cases = [
        ("mcpsync.lock", ".git/config", "into .git"),
        (CODEX, "../.git/config", "into .git"),
        (".codex", ".git", "into .git"),
        (".mcp.json", ".git/hooks/.mcp.json", "into .git"),
        ("mcpsync.lock", "Cargo.lock", "another kind"),
        ("mcpsync.lock", ".envrc", "another kind"),
        (CODEX, "../Cargo.toml", "another kind"),
        (".mcp.json", "package.json", "another kind"),
        (".mcp.json", "README.md", "another kind"),
    ];
    let others = [
        (".git/config", "[core]\n"),
        ("Cargo.lock", "version = 4\n"),
        ("Cargo.toml", "[package]\n"),
        ("package.json", "{ \"name\": \"x\" }"),
        ("README.md", ""),
    ];
    for (path, target, cause) in cases {
        let sandbox = Sandbox::with(&["codex", "claude"], one());
        for (other, text) in others {
            sandbox.write(other, text);
        }
        link(&sandbox, path, target);
        let run = sandbox.run("sync --force");
        assert_ne!(run.says(cause).code, 0);
        for (other, text) in others {
            assert_eq!(sandbox.read(other), text, "{path} -> {target}");
        }
        assert_eq!(sandbox.tree(".git").len(), 1);
        assert!(!sandbox.exists(".envrc"));
    }
}

#[test]
fn a_manifest_that_is_a_link_to_another_kind_of_file_is_not_edited() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", r#"{ "_name": "x" }"#);
    link(&sandbox, "mcpsync.jsonc", "package.json");
    sandbox.run("add a -t codex -- srv").exits(2).says("another kind");
    assert_eq!(sandbox.read("package.json"), r#"{ "_name": "x" }"#);
}

#[test]
fn two_clients_links_to_one_file_do_not_overwrite_each_other() {
    let sandbox = Sandbox::with(&["claude", "cursor"], one());
    link(&sandbox, ".mcp.json", "shared-mcp.json");
    link(&sandbox, ".cursor/mcp.json", "../shared-mcp.json");
    sandbox.run("sync").exits(1).says("error[shared-file]");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"], one());
}

#[test]
fn a_file_that_is_not_the_repositorys_is_named_and_never_quoted() {
    let texts = [
        "db.test:5432:app:plainuser:plainword\n",
        r#"{ "plainuser": "plainword", "mcpServers": { "x": { "command": ["plainword"] } } }"#,
        r#"{ "mcpServers": { "plainuser": 1, "x": { "command": "x", "args": ["$plainword"], "allow": ["plainword"] } } }"#,
    ];
    for text in texts {
        for file in ["../home/secret", ".git/secret", "ignored"] {
            for way in ["extends", "mcpsync.jsonc", ".mcp.json", "apm.yml"] {
                let sandbox = Sandbox::new();
                sandbox.git("init -q");
                sandbox.write(".gitignore", "ignored\n");
                sandbox.write(file, text);
                if way == "extends" {
                    sandbox.write("mcpsync.jsonc", json!({ "extends": [file] }).to_string());
                    sandbox.run("list").exits(2).says(&format!("{file}:1:"));
                } else {
                    link(&sandbox, way, file);
                }
                for line in ["list", "sync -t codex --json", "import --dry-run"] {
                    let run = sandbox.run(line);
                    run.lacks("plainword");
                    assert!(!run.stderr.contains("plainuser"), "{way} -> {file}: {run}");
                }
            }
        }
    }
}

#[test]
fn a_secret_from_outside_the_repository_is_never_copied_in() {
    let token = ["gh", "p_", &"a1B2c3D4e5F6".repeat(3)].concat();
    let theirs = json!({ "mcpServers": {
        "gh": { "command": "gh", "env": { "GITHUB_TOKEN": token } },
        "plain": { "command": "plain" },
    } });
    for way in ["extends", "linked base", "link", "from"] {
        let sandbox = Sandbox::new();
        sandbox.write("~/.cursor/mcp.json", theirs.to_string());
        let outside = "../home/.cursor/mcp.json";
        let extend = |base: &str| {
            let manifest = json!({ "extends": [base], "allow": ["pasted-secret"] });
            sandbox.write("mcpsync.jsonc", manifest.to_string());
        };
        let mut line = "sync -t codex".to_owned();
        match way {
            "extends" => extend(outside),
            "linked base" => {
                link(&sandbox, "base.json", outside);
                extend("base.json");
            }
            "link" => link(&sandbox, ".mcp.json", outside),
            _ => line.push_str(&format!(" --from {outside}")),
        }
        sandbox.run(&line).exits(1).says("error[pasted-secret]: `gh`").lacks(&token);
        let mut holders = sandbox.files_with(&token);
        holders.retain(|name| !sandbox.path(name).is_symlink());
        assert_eq!(holders, [".cursor/mcp.json"], "{way}");
        assert!(sandbox.read(CODEX).contains("[mcp_servers.plain]"));
    }
}

#[test]
fn a_base_that_links_lead_to_many_times_is_read_once() {
    let sandbox = Sandbox::new();
    for name in ["l", "r", "m"] {
        link(&sandbox, name, ".");
    }
    for level in 0..15 {
        let next: Vec<_> = ["l", "r", "m"].map(|way| format!("{way}/{}.json", level + 1)).into();
        sandbox.write(&format!("{level}.json"), json!({ "extends": next }).to_string());
    }
    sandbox.write("15.json", json!({ "allow": "stray", "mcpServers": one() }).to_string());
    sandbox.write("mcpsync.jsonc", r#"{ "targets": ["claude"], "extends": "0.json" }"#);
    assert_eq!(sandbox.ok("sync").stderr.matches("unknown-key").count(), 1);
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"], one());
}

#[test]
fn new_files_belong_to_the_projects_owner() {
    use std::os::unix::fs::{MetadataExt, chown};

    let sandbox = Sandbox::with(&["codex"], one());
    // Only root can give the folder away. For anyone else, the owner is the one who runs the test.
    let _ = chown(&sandbox.root, Some(4321), Some(4321));
    sandbox.sync();
    let owner = |path: &str| sandbox.path(path).metadata().unwrap().uid();
    for path in [".codex", CODEX, "mcpsync.lock"] {
        assert_eq!(owner(path), owner(""), "{path}");
    }
}
