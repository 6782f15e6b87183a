//! The released program sets up a machine, and the current one must work with all that it finds there.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Programs;
use super::scratch::{Scratch, ask_server};

const STORED_VALUE: &str = "from the store";
const LOCK: &str = "mcpsync.lock";
const STATE: &str = "~/.local/state";

struct Scope {
    name: &'static str,
    flag: &'static str,
    manifest: &'static str,
    targets: &'static [&'static str],
    /// The targets' files. The first is Claude Code's.
    files: &'static [&'static str],
    /// Where ownership is written down. Each place is enough alone.
    records: &'static [&'static str],
}

const SCOPES: [Scope; 2] = [
    Scope {
        name: "project",
        flag: "",
        manifest: "mcpsync.jsonc",
        targets: &["claude", "codex", "vscode"],
        files: &[".mcp.json", ".codex/config.toml", ".vscode/mcp.json"],
        records: &[LOCK, STATE],
    },
    Scope {
        name: "user",
        flag: "--user",
        manifest: "~/.config/mcpsync/mcpsync.jsonc",
        targets: &["claude", "codex", "goose"],
        files: &["~/.claude.json", "~/.codex/config.toml", "~/.config/goose/config.yaml"],
        records: &[STATE],
    },
];

/// What the released program left behind, with the current program installed in its place.
struct Upgraded<'a> {
    scratch: Scratch,
    scope: &'a Scope,
    /// The files before the released program's last change.
    earlier_files: BTreeMap<PathBuf, Vec<u8>>,
    /// The `X-Key` header of each connection to the remote server.
    headers: mpsc::Receiver<String>,
}

pub(super) fn check(programs: &Programs) -> Result<Vec<String>> {
    let mut broken = Vec::new();
    let mut count = 0;
    for scope in &SCOPES {
        let mut attempt = |name: &str, case: &dyn Fn(&Upgraded<'_>) -> Result<()>| -> Result<()> {
            let machine = Upgraded::new(programs, scope).context("the released program")?;
            if let Err(error) = case(&machine) {
                broken.push(format!("{name}, in {} scope: {error:#}", scope.name));
            }
            count += 1;
            Ok(())
        };
        attempt("syncing", &sync_changes_nothing)?;
        attempt("undoing", &undo_restores_the_files)?;
        attempt("reading variables", &variables_are_read)?;
        attempt("starting entries", &entries_start_their_servers)?;
        attempt("owning entries", &entries_are_updated_and_removed)?;
        if scope.records.len() > 1 {
            for lost in scope.records {
                attempt(&format!("owning entries without {lost}"), &|machine| {
                    machine.delete(lost)?;
                    entries_are_updated_and_removed(machine)
                })?;
            }
        }
    }
    println!("tried {count} cases on files that the released program made");
    Ok(broken)
}

impl<'a> Upgraded<'a> {
    fn new(programs: &Programs, scope: &'a Scope) -> Result<Self> {
        let (sender, headers) = mpsc::channel();
        let origin = mcpsync_mock::listen_mcp(move |exchange| {
            // The server outlives its case, and then nobody listens.
            let _ = sender.send(exchange.header("x-key").to_owned());
        })?;
        let manifest = json!({
            "targets": scope.targets,
            "launcher": "mcpsync",
            "mcpServers": {
                "srv-local": {
                    "command": "recorder",
                    "args": ["${FETCHED}", "$5 100%", "old-word"],
                    "env": { "KEY": "${TOKEN}" },
                    "session": "work",
                },
                "srv-remote": {
                    "url": format!("{origin}/mcp"),
                    "headers": { "X-Key": "${TOKEN}" },
                    "session": "work",
                },
                "srv-pinned": { "command": "npx", "args": ["-y", "tool", "pinned"] },
                "srv-plain": { "command": "recorder" },
            },
        });
        let scratch = Scratch::new(&programs.released)?;
        scratch.write(scope.manifest, &format!("{manifest:#}\n"))?;
        scratch.write(scope.files[0], r#"{ "mcpServers": { "by-hand": { "command": "x" } } }"#)?;
        for words in [["TOKEN", STORED_VALUE, "--secret"], ["FETCHED", "--command", "echo fetched"]]
        {
            let mut command = scratch.command("mcpsync")?;
            crate::tools::output(command.args(["env", "set", "--session", "work"]).args(words))?;
        }
        scratch.succeed(&format!("{} pin", scope.flag))?;
        scratch.succeed(&format!("{} sync", scope.flag))?;
        let earlier_files = scratch.files()?;
        scratch.succeed(&format!("{} add srv-later -- recorder", scope.flag))?;
        scratch.install(&programs.current)?;
        Ok(Self { scratch, scope, earlier_files, headers })
    }

    fn succeed(&self, line: &str) -> Result<String> {
        self.scratch.succeed(&format!("{} {line}", self.scope.flag))
    }

    fn delete(&self, path: &str) -> Result<()> {
        let path = self.scratch.path(path);
        if path.is_dir() {
            fs::remove_dir_all(path)?;
        } else {
            fs::remove_file(path)?;
        }
        Ok(())
    }

    fn ensure_files_are(&self, expected: &BTreeMap<PathBuf, Vec<u8>>) -> Result<()> {
        let actual = self.scratch.files()?;
        for path in expected.keys().chain(actual.keys()) {
            ensure!(expected.get(path) == actual.get(path), "{} differs", path.display());
        }
        Ok(())
    }

    /// Starts a `run` entry as Claude Code would, and checks that its server lists `tool`.
    fn start(&self, name: &str, tool: &str) -> Result<()> {
        let file: Value = serde_json::from_str(&self.scratch.read(self.scope.files[0])?)?;
        let entry = &file["mcpServers"][name];
        ensure!(entry["command"] == "mcpsync", "{name} is no `run` entry: {entry}");
        let args: Vec<String> = serde_json::from_value(entry["args"].clone())?;
        let result =
            ask_server(self.scratch.command("mcpsync")?.args(args), "tools/list", &json!({}))
                .with_context(|| format!("{name} does not start"))?;
        ensure!(result["tools"][0]["name"] == tool, "{name} listed {result}");
        Ok(())
    }

    /// What the last local server was started with.
    fn received(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.scratch.read("~/received")?)?)
    }
}

fn sync_changes_nothing(machine: &Upgraded<'_>) -> Result<()> {
    let before = machine.scratch.files()?;
    for line in ["sync --check", "sync", "pin"] {
        machine.succeed(line)?;
        machine.ensure_files_are(&before).with_context(|| format!("after `{line}`"))?;
    }
    Ok(())
}

fn undo_restores_the_files(machine: &Upgraded<'_>) -> Result<()> {
    machine.succeed("undo")?;
    machine.ensure_files_are(&machine.earlier_files)
}

fn variables_are_read(machine: &Upgraded<'_>) -> Result<()> {
    // Writing the store must not lose what it held.
    machine.succeed("env set OTHER value --session work")?;
    for (name, expected) in [("TOKEN", STORED_VALUE), ("FETCHED", "fetched")] {
        let value = machine.succeed(&format!("env get {name} --session work"))?;
        ensure!(value.trim_end() == expected, "{name} is {value:?}");
    }
    ensure!(!machine.succeed("env list")?.contains(STORED_VALUE), "a secret is listed");
    Ok(())
}

fn entries_start_their_servers(machine: &Upgraded<'_>) -> Result<()> {
    machine.start("srv-local", "seereceived")?;
    let received = machine.received()?;
    let (args, key) = (&received["args"], &received["env"]["KEY"]);
    ensure!(*args == json!(["fetched", "$5 100%", "old-word"]), "the arguments are {args}");
    ensure!(key == STORED_VALUE, "the variable is {key}");

    machine.start("srv-pinned", "seereceived")?;
    let args = &machine.received()?["args"];
    ensure!(*args == json!(["pinned"]), "the pinned server's arguments are {args}");

    machine.start("srv-remote", "read")?;
    let header = machine.headers.try_recv().context("the remote server was not reached")?;
    ensure!(header == STORED_VALUE, "the header is {header:?}");
    Ok(())
}

/// The update and the removal share one sync, so that both rest on the released program's records.
fn entries_are_updated_and_removed(machine: &Upgraded<'_>) -> Result<()> {
    let Upgraded { scratch, scope, .. } = machine;
    let text = scratch.read(scope.manifest)?.replace("old-word", "new-word");
    let mut manifest: Value = serde_json::from_str(&text)?;
    manifest["mcpServers"] = json!({ "srv-local": manifest["mcpServers"]["srv-local"] });
    scratch.write(scope.manifest, &manifest.to_string())?;
    machine.succeed("sync")?;
    for path in scope.files {
        let text = scratch.read(path)?;
        ensure!(text.contains("new-word"), "{path} was not updated");
        for gone in ["old-word", "srv-remote", "srv-pinned", "srv-plain", "srv-later"] {
            ensure!(!text.contains(gone), "{path} still has {gone}");
        }
    }
    ensure!(scratch.read(scope.files[0])?.contains("by-hand"), "the user's own entry is gone");
    Ok(())
}
