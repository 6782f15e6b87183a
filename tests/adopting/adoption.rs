//! An imported entry keeps its bytes until its server changes.

use serde_json::json;

use crate::support::sandbox::{GOOSE, Sandbox};

const CODEX: &str = ".codex/config.toml";
const IN_SUBFOLDER: &str = "[mcp_servers.a]\ntype = 'stdio'\ncommand = 'srv'\ncwd = 'web'\n";

/// Entries that work, in spellings that mcpsync would not write.
const OWN_SPELLINGS: [(&str, &str); 6] = [
    (CODEX, IN_SUBFOLDER),
    (".mcp.json", r#"{"mcpServers":{"a":{"command":"cmd","args":["/c","npx","srv"],"cwd":"."}}}"#),
    (".cursor/mcp.json", r#"{"mcpServers":{"a":{"command":"srv","env":{"K":"${K}"}}}}"#),
    (".gemini/settings.json", r#"{"mcpServers":{"a":{"httpUrl":"https://a.test/$K"}}}"#),
    (".roo/mcp.json", r#"{"mcpServers":{"a":{"command":"srv","args":["${K}"]}}}"#),
    (".zed/settings.json", r#"{"context_servers":{"a":{"source":"custom","command":"srv"}}}"#),
];

#[test]
fn init_and_sync_leave_each_file_as_it_was() {
    for (file, text) in OWN_SPELLINGS {
        let sandbox = Sandbox::new();
        sandbox.write(file, text);
        sandbox.ok("init");
        let lock = sandbox.read("mcpsync.lock");
        // On Windows, `init` chooses the other launcher.
        let same_launcher =
            if cfg!(windows) { "sync --launcher mcpsync" } else { "sync --launcher sh" };
        for line in ["sync --strict", "sync --check", "sync --force", same_launcher, "import"] {
            sandbox.ok(line);
            assert_eq!(sandbox.read(file), text, "{line}");
            assert_eq!(sandbox.read("mcpsync.lock"), lock, "{line}");
        }
    }
}

#[test]
fn the_entry_is_rewritten_when_its_own_server_changes_and_is_removed_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write(CODEX, IN_SUBFOLDER);
    sandbox.ok("init --target codex,claude");
    sandbox.ok("add b -- other");
    assert!(sandbox.read(CODEX).starts_with(IN_SUBFOLDER));
    sandbox.edit("mcpsync.jsonc", "\"srv\"", "\"newer\"");
    sandbox.ok("sync --launcher sh").says("updated a");
    assert!(sandbox.read(CODEX).contains("exec newer"));
    sandbox.ok("undo");
    assert!(sandbox.read(CODEX).starts_with(IN_SUBFOLDER));
    sandbox.ok("remove a");
    assert!(!sandbox.read(CODEX).contains("mcp_servers.a"));
}

#[test]
fn a_teammate_gets_the_same_lock_with_or_without_the_imported_file() {
    let author = Sandbox::new();
    author.write(CODEX, IN_SUBFOLDER);
    author.ok("init");
    author.sync();
    for files in [&["mcpsync.jsonc", "mcpsync.lock"][..], &["mcpsync.jsonc", "mcpsync.lock", CODEX]]
    {
        let teammate = Sandbox::new();
        for file in files {
            teammate.write(file, author.read(file));
        }
        teammate.sync();
        assert_eq!(teammate.read("mcpsync.lock"), author.read("mcpsync.lock"));
        assert_eq!(teammate.read(CODEX) == IN_SUBFOLDER, files.contains(&CODEX));
    }
}

#[test]
fn a_keychains_variable_outlasts_every_change_to_its_server() {
    let sandbox = Sandbox::new();
    let text = "extensions:\n  a:\n    name: A\n    type: stdio\n    enabled: true\n    cmd: srv0\n    args: []\n    env_keys: [T]\n";
    sandbox.write(GOOSE, text);
    sandbox.ok("init --user");
    sandbox.ok("sync --user");
    assert_eq!(sandbox.read(GOOSE), text);
    for round in 0..2 {
        let (old, new) = (format!("srv{round}"), format!("srv{}", round + 1));
        sandbox.edit("~/.config/mcpsync/mcpsync.jsonc", &old, &new);
        sandbox.ok("sync --user").says("updated a");
        sandbox.ok("sync --user --check");
        assert!(
            sandbox.read(GOOSE).contains(&new)
                && sandbox.read(GOOSE).contains(r#"env_keys: ["T"]"#)
        );
    }
}

#[test]
fn a_change_that_cannot_be_written_is_a_conflict_and_not_a_removal() {
    let sandbox = Sandbox::new();
    sandbox.write(CODEX, IN_SUBFOLDER);
    sandbox.ok("init");
    sandbox.ok("sync --launcher none --strict");
    sandbox.edit("mcpsync.jsonc", "\"srv\"", "\"newer\"");
    sandbox.run("sync --launcher none").exits(1).says("error[conflict]: `a` in codex");
    assert_eq!(sandbox.read(CODEX), IN_SUBFOLDER);
    sandbox.ok("sync --launcher none --force").says("removed a");
}

#[test]
fn only_the_version_that_was_not_chosen_is_rewritten() {
    let sandbox = Sandbox::new();
    sandbox.write(CODEX, "[mcp_servers.a]\ncommand = 'older'\n");
    let (file, text) = OWN_SPELLINGS[2];
    sandbox.write(file, text);
    sandbox.ok("init --choose a=cursor").says("note[disagreement]: `a` in codex");
    sandbox.ok("sync");
    assert_eq!(sandbox.read(file), text);
    assert!(!sandbox.read(CODEX).contains("older"));
}

#[test]
fn servers_inside_an_editors_other_files_are_imported() {
    let mcp = json!({
        "inputs": [{ "id": "key", "type": "promptString", "description": "Key" }],
        "servers": { "a": { "type": "stdio", "command": "srv", "args": ["${input:key}"] } },
    });
    let files = [
        (
            ".devcontainer/devcontainer.json",
            json!({ "customizations": { "vscode": { "mcp": mcp } } }),
        ),
        ("team.code-workspace", json!({ "settings": { "mcp": mcp } })),
        (".vscode/settings.json", json!({ "editor.tabSize": 2, "mcp": mcp })),
    ];
    for (file, content) in files {
        let sandbox = Sandbox::with(&["claude"], json!({}));
        sandbox.write(file, content.to_string());
        sandbox.ok(&format!("import {file}"));
        sandbox.sync();
        assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["args"][0], "${KEY}", "{file}");
    }
}

#[test]
fn a_file_with_no_server_and_an_entry_of_no_known_form_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", r#"{ "name": "x" }"#);
    sandbox.run("import package.json").exits(2).says("no server found in package.json");
    assert!(!sandbox.exists("mcpsync.jsonc"));
    sandbox.write(".mcp.json", r#"{ "mcpServers": { "a": "npx srv" } }"#);
    sandbox.ok("init").says("`a` in claude: skipped");
}

#[test]
fn one_address_under_nearly_one_name_is_a_duplicate() {
    let sandbox = Sandbox::new();
    sandbox.write(
        CODEX,
        "[mcp_servers.GitHub]\nurl = 'https://a.test/mcp/'\nbearer_token_env_var = 'T'\n",
    );
    sandbox.write(
        ".mcp.json",
        r#"{"mcpServers":{"github":{"type":"http","url":"https://a.test/mcp"}}}"#,
    );
    sandbox.ok("init").says("note[duplicate-server]");
    sandbox.sync();
    assert!(
        !sandbox.read(CODEX).contains("github") && !sandbox.read(".mcp.json").contains("GitHub")
    );
    sandbox.ok("add git-hub https://a.test/mcp -H X:1").says("warning[duplicate-server]");
    sandbox.ok("add work https://a.test/mcp -H X:2").lacks("duplicate-server");
}

#[test]
fn claudes_local_scope_goes_to_the_personal_layer_and_stays_as_it_is() {
    needs!("git");
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    sandbox.write(CODEX, "[mcp_servers.team]\ncommand = 'team'\n");
    let own =
        json!({ "type": "stdio", "command": "cmd", "args": ["/c", "npx", "mine"], "env": {} });
    let root = sandbox.root.to_str().unwrap().replace('\\', "/");
    let user_file = json!({ "projects": { root: { "mcpServers": { "mine": own } } } }).to_string();
    sandbox.write("~/.claude.json", &user_file);
    sandbox.ok("init").says("mcpsync.local.jsonc");
    for line in ["sync --strict", "import", "sync --check"] {
        sandbox.ok(line);
        assert_eq!(sandbox.read("~/.claude.json"), user_file, "{line}");
    }
    assert_eq!(
        sandbox
            .files_with("mine")
            .iter()
            .filter(|name| !name.starts_with(".local"))
            .collect::<Vec<_>>(),
        ["mcpsync.local.jsonc", ".claude.json"]
    );
    sandbox.git("status --porcelain").lacks("mcpsync.local.jsonc");
}

#[test]
fn an_edit_to_a_personal_entry_never_reaches_the_teams_manifest() {
    needs!("git");
    let sandbox = Sandbox::with(&["codex"], json!({}));
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".codex/\n");
    sandbox.ok("add --local mine -- srv");
    let before = sandbox.read("mcpsync.jsonc");
    sandbox.edit(CODEX, "srv", "edited");
    sandbox.ok("import").says("mcpsync import --local");
    sandbox.ok("import --local");
    sandbox.ok("sync --check --strict");
    assert_eq!(sandbox.read("mcpsync.jsonc"), before);
    assert!(sandbox.read("mcpsync.local.jsonc").contains("edited"));
}

#[test]
fn an_entry_that_the_client_does_not_load_is_announced() {
    let sandbox = Sandbox::new();
    sandbox.write(".vscode/mcp.json", r#"{ "mcpServers": { "a": { "command": "srv" } } }"#);
    sandbox.ok("init").says("`a` in vscode: it does not load this entry");
}
