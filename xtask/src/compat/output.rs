//! Both programs take the same steps, and must agree on exit codes and on the released `--json` keys.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::scratch::Scratch;
use super::{Programs, flags, shape};

enum Step {
    /// Runs a command line with `--json`. The released program exits with the given code.
    Run(&'static str, i32),
    Write(&'static str, &'static str),
}

use Step::{Run, Write};

const CLIENT_FILE: &str = r#"{ "mcpServers": {
    "first": { "command": "recorder", "env": { "API_TOKEN": "${API_TOKEN}" } }
} }"#;

const OTHER_CLIENT_FILE: &str = r#"{ "mcpServers": {
    "second": { "command": "recorder", "env": { "DB_PASSWORD": "q7Zr2mXw9Lk4Tb8Vn3Hs" } }
} }"#;

const MANIFEST: &str = r#"{
    "targets": ["claude", "codex", "vscode"],
    "variables": { "PORT": { "type": "port", "description": "Where it listens" } },
    "mcpServers": {
        "first": { "command": "recorder", "args": ["${PORT:-80}", "${REGION}"], "session": "work" },
        "tool": { "command": "npx", "args": ["-y", "tool"] },
        "missing": { "command": "no-such-program", "env": { "A": "${UNSET}" } }
    }
}"#;

const STEPS: &[Step] = &[
    Run("sync", 2),
    Write(".mcp.json", CLIENT_FILE),
    Run("init --dry-run", 0),
    Run("init", 0),
    Write("other.json", OTHER_CLIENT_FILE),
    Run("import other.json --client cursor", 0),
    Run("targets", 0),
    Write("mcpsync.jsonc", MANIFEST),
    Run("env set REGION eu --session work", 0),
    Run("env get REGION --session work", 0),
    Run("env get OTHER --session work", 1),
    Write("values.env", "COLOUR=red\n"),
    Run("env import values.env", 0),
    Run("env list", 0),
    Run("env unset COLOUR", 0),
    Run("env delete default", 0),
    Run("env", 0),
    Run("pin", 0),
    Run("sync --check", 1),
    Run("sync --dry-run --force", 0),
    Run("sync --force", 0),
    Run("sync --check", 0),
    Run("list", 0),
    Run("explain first", 0),
    Run("explain unknown", 2),
    Run("check --offline", 1),
    Run("check first tool", 0),
    Run("check missing", 1),
    Run("add later -- recorder", 0),
    Run("remove later", 0),
    Run("undo", 0),
    Run("pin --remove tool", 0),
    Write(".mcp.json", CLIENT_FILE),
    Run("list", 0),
    Write(".mcp.json", "{ not JSON"),
    Run("sync", 1),
    Write("mcpsync.jsonc", r#"{ "mcpServers": { "first": { "command": 1 } } }"#),
    Run("sync", 2),
    Write("~/.config/mcpsync/mcpsync.jsonc", r#"{ "targets": ["codex"] }"#),
    Run("add own --user -- recorder", 0),
    Run("list --user", 0),
    Run("schema", 0),
    Run("completions bash", 0),
    Run("man", 0),
    Run("sync --no-such-flag", 2),
];

/// Their stdout carries the protocol, so other checks cover them.
const PROTOCOL_COMMANDS: [&str; 2] = ["run", "serve"];

pub(super) fn check(programs: &Programs) -> Result<Vec<String>> {
    let released = Scratch::new(&programs.released)?;
    let current = Scratch::new(&programs.current)?;
    ensure_every_command_has_a_step(&released)?;
    let mut broken = Vec::new();
    let mut count = 0;
    for step in STEPS {
        match step {
            Write(path, text) => {
                released.write(path, text)?;
                current.write(path, text)?;
            }
            Run(line, code) => {
                let old = run(&released, line).context("the released program")?;
                // A step that goes wrong in both programs would compare nothing but an error.
                ensure!(old["exit"] == *code, "the released `{line}` should exit {code}: {old}");
                let mut new = run(&current, line)?;
                if *line == "schema" {
                    shape::ignore_widened_types(&mut new);
                }
                if new["exit"] != *code {
                    broken.push(format!("`{line}` should exit {code}: {new}"));
                    continue;
                }
                for loss in shape::losses(&old["stdout"], &new["stdout"]) {
                    broken.push(format!("`--json {line}`: {loss}"));
                }
                count += 1;
            }
        }
    }
    println!("compared the JSON of {count} command lines");
    Ok(broken)
}

/// The exit code, and stdout as JSON, or as a string if it is none.
fn run(scratch: &Scratch, line: &str) -> Result<Value> {
    let output = scratch.run(&format!("--json {line}"))?;
    let text = String::from_utf8(output.stdout)?;
    let stdout = serde_json::from_str(&text).unwrap_or(Value::String(text));
    Ok(json!({ "exit": output.status.code(), "stdout": stdout }))
}

fn ensure_every_command_has_a_step(released: &Scratch) -> Result<()> {
    for command in flags::help_pages(released)?.keys() {
        let has_step =
            STEPS.iter().any(|step| matches!(step, Run(line, _) if line.starts_with(command)));
        ensure!(
            has_step || PROTOCOL_COMMANDS.contains(&command.as_str()),
            "no step in {} runs the released command `{command}`",
            file!()
        );
    }
    Ok(())
}
