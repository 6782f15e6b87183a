//! A whole laptop: `init --user`, desktop apps, and what differs on one machine.

use serde_json::json;

use crate::showing::terminal::in_terminal;
use crate::support::sandbox::Sandbox;
use crate::support::servers::script;

const DESKTOP: &str = "~/.config/Claude/claude_desktop_config.json";
const MANIFEST: &str = "~/.config/mcpsync/mcpsync.jsonc";

/// Installs an `npx` that needs its `node`, as a version manager does, and makes it the shell's.
fn install_node(sandbox: &mut Sandbox, version: &str) -> String {
    let folder = format!("~/.nvm/{version}/bin");
    sandbox.executable(&format!("{folder}/only-here-node"), &script("", ""));
    sandbox.executable(&format!("{folder}/npx"), "#!/usr/bin/env only-here-node\n");
    let folder = sandbox.path(&folder).to_str().unwrap().to_owned();
    let own = std::path::Path::new(crate::support::sandbox::BINARY).parent().unwrap().display();
    sandbox.set("PATH", format!("{folder}:{own}:/usr/bin:/bin"));
    folder
}

fn laptop() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let folder = install_node(&mut sandbox, "v20");
    let notes = json!({ "command": format!("{folder}/npx"), "args": ["notes@1.0.0"], "env": { "PATH": format!("{folder}:/usr/bin:/bin") } });
    sandbox.write(DESKTOP, json!({ "mcpServers": { "notes": notes } }).to_string());
    sandbox.write(
        "~/.codex/config.toml",
        "[mcp_servers.notes]\ncommand = 'npx'\nargs = ['notes@1.0.0']\n",
    );
    let args = json!(["gh@1.0.0", sandbox.path("~/code")]);
    let gh = json!({ "command": "npx", "args": args, "env": { "GH_TOKEN": "hunter2" } });
    sandbox.write("~/.cursor/mcp.json", json!({ "mcpServers": { "gh": gh } }).to_string());
    sandbox.write("~/.gemini/settings.json", "{ broken");
    sandbox
}

fn own_files(sandbox: &Sandbox) -> Vec<(String, Vec<u8>)> {
    sandbox
        .tree("~/")
        .into_iter()
        .filter(|(name, bytes)| !name.starts_with(".local") && !bytes.is_empty())
        .collect()
}

#[test]
fn one_answer_adopts_the_laptop_and_one_undo_takes_it_back() {
    let sandbox = laptop();
    let before = own_files(&sandbox);
    in_terminal(&sandbox, "init --user", "n\n").exits(0).says("nothing was changed");
    assert_eq!((own_files(&sandbox), sandbox.exists("~/.local/share")), (before.clone(), false));

    let run = in_terminal(&sandbox, "init --user", "y\n").exits(0);
    run.says("warning[invalid-file]").lacks("disagree").lacks("failed").lacks("hunter2");
    assert_eq!(
        (run.stdout.matches("[y/N]").count(), run.stdout.matches(" ok").count()),
        (1, 6),
        "{run}"
    );
    let manifest = sandbox.read(MANIFEST);
    assert!(
        manifest.contains("${userHome}/code") && !manifest.contains(sandbox.home.to_str().unwrap())
    );
    sandbox.ok("sync --user --check");
    sandbox.ok("undo --user");
    assert_eq!(own_files(&sandbox), before);
}

#[test]
fn without_a_terminal_it_names_the_command_after_which_all_works() {
    let sandbox = laptop();
    let before = sandbox.read("~/.cursor/mcp.json");
    sandbox.ok("init --user").says("`mcpsync sync --user`");
    assert_eq!(sandbox.read("~/.cursor/mcp.json"), before);
    sandbox.ok("sync --user");
    sandbox.ok("check --user").lacks("failed").lacks("left out");
}

#[test]
fn a_desktop_entry_keeps_its_program_until_an_upgrade_moves_it() {
    let mut sandbox = laptop();
    sandbox.ok("init --user");
    sandbox.ok("sync --user");
    install_node(&mut sandbox, "v22");
    sandbox.ok("sync --user --check");
    std::fs::remove_dir_all(sandbox.path("~/.nvm/v20")).unwrap();
    sandbox.run("check --user").exits(1).says("in claude-desktop").says("`mcpsync sync --user`");
    sandbox.ok("sync --user");
    sandbox.ok("check --user");
    assert!(!sandbox.read(DESKTOP).contains("v20"));
}

#[test]
fn what_differs_on_this_machine_stays_out_of_the_dotfiles() {
    needs!("git");
    let sandbox = Sandbox::new();
    sandbox.write("~/dotfiles/base.jsonc", r#"{ "mcpServers": { "shared": { "command": "a" } } }"#);
    sandbox.write(MANIFEST, r#"{ "targets": ["codex"], "extends": ["~/dotfiles/base.jsonc"] }"#);
    let folder = sandbox.path("~/.config/mcpsync");
    sandbox.git(&format!("-C {} init -q", folder.display()));
    let before = sandbox.read(MANIFEST);
    sandbox.ok("add --user --local here -- b");
    sandbox.ok("disable --user --local shared");
    let file = sandbox.read("~/.codex/config.toml");
    assert!(file.contains("[mcp_servers.here]") && file.contains("enabled = false"));
    assert_eq!(sandbox.read(MANIFEST), before);
    sandbox.git(&format!("-C {} status --short", folder.display())).lacks("local");
    sandbox.ok("sync --user --check");
}

#[test]
fn names_that_differ_in_case_reach_no_client_twice() {
    let sandbox = Sandbox::new();
    for (file, name) in [("~/.cursor/mcp.json", "GitHub"), ("~/.claude.json", "github")] {
        let server = json!({ "command": "gh", "args": [name] });
        sandbox
            .write(file, json!({ "mcpServers": { name: server }, "astray": server }).to_string());
    }
    sandbox.ok("init --user").says("stands beside `mcpServers`");
    sandbox.ok("sync --user");
    for file in ["~/.cursor/mcp.json", "~/.claude.json"] {
        assert_eq!(sandbox.json(file)["mcpServers"].as_object().unwrap().len(), 1);
    }
}

#[test]
fn a_header_gives_its_own_name_and_a_stand_in_is_called_one() {
    let sandbox = Sandbox::new();
    let servers = json!({
        "context7": { "url": "https://h/mcp", "headers": { "CONTEXT7_API_KEY": "Zq8Lm3Xv7Rt2Kw9a" } },
        "docs": { "command": "docs", "env": { "API_KEY": "YOUR_API_KEY" } },
    });
    sandbox.write("~/.cursor/mcp.json", json!({ "mcpServers": servers }).to_string());
    sandbox
        .ok("init --user")
        .says("as CONTEXT7_API_KEY")
        .says("warning[stand-in]")
        .lacks("store as API_KEY");
}

#[test]
fn the_home_folder_and_a_client_without_a_project_file_get_a_way_on() {
    let sandbox = Sandbox::with(&["claude"], json!({ "a": { "command": "x" } }));
    let home = sandbox.home.display();
    sandbox.run(&format!("-C {home} list")).says("list --user").lacks("init");
    sandbox.run(&format!("-C {home} call a b")).says("list --user").lacks("init");
    sandbox.ok("explain a -t claude-desktop").says("sync --user");
}

#[test]
fn lm_studio_is_found_through_its_pointer() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.lmstudio-home-pointer", format!("{}\n", sandbox.path("~/models").display()));
    sandbox.ok("add --user a -t lmstudio -- true");
    assert!(sandbox.exists("~/models/mcp.json"));
}

#[test]
fn every_command_of_the_guide_works() {
    let mut sandbox = laptop();
    sandbox.set("EDITOR", "true");
    let guide = include_str!("../../docs/own-machine.md");
    assert!(guide.lines().count() <= 45);
    for line in guide.lines().filter(|line| line.starts_with("mcpsync ")) {
        sandbox.finish(sandbox.program("sh").args(["-c", line]), "hunter3\n").exits(0);
    }
    assert!(!sandbox.read("~/.codex/config.toml").contains("BEGIN"));
}
