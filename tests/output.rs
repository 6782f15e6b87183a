//! Tables, and a stdout that cannot be written.

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Sandbox};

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
