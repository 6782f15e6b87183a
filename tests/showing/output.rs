//! Tables, and a stdout that cannot be written.

use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Sandbox};

fn project_with(names: &[&str]) -> Sandbox {
    let servers: Value = names.iter().map(|name| (*name, json!({ "command": "sh" }))).collect();
    Sandbox::with(&["claude"], servers)
}

#[test]
fn one_long_name_does_not_widen_the_other_rows() {
    let long = "n".repeat(100_000);
    let stdout = project_with(&["a", &long, "b"]).ok("list").stdout;
    let rows: Vec<_> = stdout.lines().collect();
    assert_eq!(rows[..2], ["server  claude", "a       drifted"]);
    assert!(rows[2].starts_with(&format!("{long}  ")));
    assert_eq!(rows[3], "b       drifted");
}

#[test]
fn columns_line_up_as_a_terminal_shows_them() {
    let stdout = project_with(&["日本語です", "cafe\u{301}"]).ok("list").stdout;
    assert_eq!(stdout, "server      claude\n日本語です  drifted\ncafe\u{301}        drifted\n");
}

/// One command for each way in which a result is printed.
const PRINTING_COMMANDS: [&str; 7] =
    ["schema", "list", "list --json", "sync", "env get KEY", "--help", "--version"];

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_written_is_a_failure() {
    let sandbox = project_with(&["a"]);
    sandbox.ok("env set KEY value");
    for line in PRINTING_COMMANDS {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let run = sandbox.finish(sandbox.program(BINARY).args(line.split(' ')).stdout(full), "");
        let run = run.exits(1);
        assert_eq!(run.stderr.matches("cannot write to stdout").count(), 1, "{line}: {run}");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let sandbox = project_with(&["a"]);
    sandbox.ok("env set KEY value");
    for line in PRINTING_COMMANDS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = sandbox.finish(sandbox.program(BINARY).args(line.split(' ')).stdout(writer), "");
        assert_eq!(run.exits(0).stderr, "", "{line}");
    }
}

#[test]
fn no_character_that_turns_the_text_reaches_the_terminal() {
    let server = json!({ "command": "a\u{202e}", "args": ["${V}"], "typo\u{2066}": 1 });
    let sandbox = Sandbox::with(&["codex"], json!({ "a\u{202e}b": server }));
    let mut runs = vec![sandbox.run("sync")];
    sandbox.edit("mcpsync.jsonc", "typo", "_typo");
    for line in ["sync -n", "sync", "list", "list --json", "explain a\u{202e}b", "env", "check"] {
        runs.push(sandbox.run(line));
    }
    for run in runs {
        assert!(!run.to_string().contains(['\u{202e}', '\u{2066}']), "{run}");
    }
    assert_eq!(sandbox.ok("list --json").json()["servers"][0]["name"], "a\u{202e}b");
}

#[test]
fn a_usage_error_repeats_no_direction_character() {
    Sandbox::new().run("z\u{202e}").exits(2).says("unrecognized").lacks("\u{202e}");
}
