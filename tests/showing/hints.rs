//! A command in a hint works when it is pasted, in the scope that the user is in.

use serde_json::json;

#[cfg(unix)]
use crate::support::sandbox::Run;
use crate::support::sandbox::{BINARY, Sandbox};

/// The flag of each scope, and Cursor's file there.
#[cfg(unix)]
const SCOPES: [(&str, &str); 2] = [("", ".cursor/mcp.json"), ("--user", "~/.cursor/mcp.json")];

/// Our commands that stand in backticks.
#[cfg(unix)]
fn commands(run: &Run) -> Vec<String> {
    let text = format!("{}{}", run.stdout, run.stderr);
    let quoted = text.split('`').skip(1).step_by(2);
    quoted.filter(|piece| piece.starts_with("mcpsync ")).map(str::to_owned).collect()
}

/// Runs each command that `line` advises, each in a set-up of its own.
#[cfg(unix)]
#[track_caller]
fn follow_hints(line: &str, set_up: impl Fn(&Sandbox, &str, &str)) {
    for (flag, file) in SCOPES {
        let advised = || {
            let sandbox = Sandbox::new();
            set_up(&sandbox, flag, file);
            let commands = commands(&sandbox.run(&format!("{line} {flag}")));
            (sandbox, commands)
        };
        let count = advised().1.len();
        assert!(count > 0, "`{line} {flag}` advises no command");
        for index in 0..count {
            let (sandbox, commands) = advised();
            let command = commands[index].replace("[TMP]", sandbox.base.to_str().unwrap());
            assert_eq!(command.contains("--user"), flag == "--user", "{command}");
            sandbox.finish(sandbox.program("sh").args(["-c", &command]), "").exits(0);
            assert!(flag.is_empty() || sandbox.tree("").is_empty(), "{command} wrote the project");
        }
    }
}

fn plain_server(sandbox: &Sandbox, _flag: &str, file: &str) {
    sandbox.write(file, json!({ "mcpServers": { "a": { "command": "old" } } }).to_string());
}

#[cfg(unix)]
fn adopted_server(sandbox: &Sandbox, flag: &str, file: &str) {
    plain_server(sandbox, flag, file);
    sandbox.ok(&format!("init {flag}"));
    sandbox.ok(&format!("sync {flag}"));
}

#[cfg(unix)]
#[test]
fn the_hints_of_a_first_run_work() {
    follow_hints("list", plain_server);
    follow_hints("init", adopted_server);
    follow_hints("explain unheard-of", adopted_server);
    follow_hints("init", |sandbox, _, file| {
        let env = json!({ "GH_TOKEN": "ghp_0123456789abcdefghijklmnopqrstuvwxyz" });
        let servers = json!({ "gh": { "command": "gh-mcp", "env": env } });
        sandbox.write(file, json!({ "mcpServers": servers }).to_string());
    });
}

#[cfg(unix)]
#[test]
fn the_hints_for_drift_and_conflicts_work() {
    follow_hints("sync --check", |sandbox, flag, file| {
        adopted_server(sandbox, flag, file);
        sandbox.write(file, "{}");
    });
    for line in ["sync", "sync --json"] {
        follow_hints(line, |sandbox, flag, file| {
            adopted_server(sandbox, flag, file);
            sandbox.edit(file, "old", "edited");
        });
    }
}

#[test]
fn init_in_the_home_folder_suggests_user_scope_and_writes_nothing() {
    let sandbox = Sandbox::new();
    plain_server(&sandbox, "", "~/.cursor/mcp.json");
    let before = sandbox.tree("~/");
    let at_home = |args: &[&str]| {
        sandbox.finish(sandbox.program(BINARY).current_dir(&sandbox.home).args(args), "")
    };
    at_home(&["init"]).exits(2).says("did you mean --user?");
    assert_eq!(sandbox.tree("~/"), before);
    at_home(&["init", "--user"]).exits(0);
}
