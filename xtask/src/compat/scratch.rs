//! A project and a home folder of their own, in which one build of `mcpsync` is installed.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::tools;

/// How long a server may take to answer before it counts as hung.
const REPLY_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Scratch {
    _folder: TempDir,
    base: PathBuf,
}

impl Scratch {
    /// Its `PATH` also has stand-ins for npm and node, and `recorder`, an MCP server that writes
    /// its arguments and environment to `~/received`.
    pub(super) fn new(program: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let scratch = Self { base: folder.path().canonicalize()?, _folder: folder };
        for name in ["bin", "home", "project"] {
            fs::create_dir(scratch.base.join(name))?;
        }
        tools::output(scratch.command("git")?.args(["init", "--quiet"]))?;
        scratch.install(program)?;
        scratch.link("xtask", &std::env::current_exe()?)?;
        scratch.link("npm", &tools::root().join("xtask/src/compat/npm.sh"))?;
        scratch.script("node", "echo v22.1.0")?;
        scratch.script("recorder", r#"exec xtask record "$HOME/received" "$@""#)?;
        Ok(scratch)
    }

    /// Makes `program` the `mcpsync` that commands and entries start.
    pub(super) fn install(&self, program: &Path) -> Result<()> {
        self.link("mcpsync", program)
    }

    fn link(&self, name: &str, program: &Path) -> Result<()> {
        let link = self.base.join("bin").join(name);
        tools::output(Command::new("ln").arg("-sf").arg(program).arg(link))?;
        Ok(())
    }

    fn script(&self, name: &str, line: &str) -> Result<()> {
        let path = self.base.join("bin").join(name);
        tools::write(&path, format!("#!/bin/sh\n{line}\n"))?;
        tools::output(Command::new("chmod").arg("+x").arg(path))?;
        Ok(())
    }

    /// A path in the project, or after `~/` in the home folder.
    pub(super) fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/") {
            Some(rest) => self.base.join("home").join(rest),
            None => self.base.join("project").join(path),
        }
    }

    pub(super) fn read(&self, path: &str) -> Result<String> {
        fs::read_to_string(self.path(path)).with_context(|| format!("cannot read {path}"))
    }

    pub(super) fn write(&self, path: &str, text: &str) -> Result<()> {
        tools::write(&self.path(path), text)
    }

    /// Every file but git's own and this machine's state, whose format may move on.
    pub(super) fn files(&self) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let skipped = [self.path(".git"), self.path("~/.local/state")];
        let mut files = BTreeMap::new();
        let mut pending = vec![self.path(""), self.path("~/")];
        while let Some(path) = pending.pop() {
            if path.is_file() {
                files.insert(path.strip_prefix(&self.base)?.to_owned(), fs::read(&path)?);
            } else if !skipped.contains(&path) {
                for entry in fs::read_dir(path)? {
                    pending.push(entry?.path());
                }
            }
        }
        Ok(files)
    }

    /// A command that runs in the project, with none of this process's variables but `PATH`.
    pub(super) fn command(&self, program: &str) -> Result<Command> {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.path("~/"))
            .env("PATH", tools::path_with(&[&self.base.join("bin")])?)
            .current_dir(self.path(""));
        Ok(command)
    }

    /// Runs `mcpsync` with the words of `line`.
    pub(super) fn run(&self, line: &str) -> Result<Output> {
        Ok(self.command("mcpsync")?.args(line.split_whitespace()).output()?)
    }

    /// What `mcpsync` prints on stdout. It is an error if it fails.
    pub(super) fn succeed(&self, line: &str) -> Result<String> {
        let output = self.run(line)?;
        let printed = String::from_utf8(output.stdout)?;
        ensure!(
            output.status.success(),
            "`mcpsync {line}` ended with {}:\n{printed}{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(printed)
    }
}

/// Starts an MCP server, opens a session, and returns the result of one request.
pub(super) fn ask_server(command: &mut Command, method: &str, params: &Value) -> Result<Value> {
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let input = server.stdin.take().context("the server has no stdin")?;
    let output = server.stdout.take().context("the server has no stdout")?;
    let (sender, replies) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let result = converse(input, &replies, method, params);
    server.kill()?;
    server.wait()?;
    result
}

fn converse(
    mut input: impl Write,
    replies: &mpsc::Receiver<String>,
    method: &str,
    params: &Value,
) -> Result<Value> {
    let client = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": { "name": "compat", "version": "1" },
    });
    let opening = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client });
    writeln!(input, "{opening}")?;
    next_result(replies).context("initialize")?;
    let opened = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let request = json!({ "jsonrpc": "2.0", "id": 2, "method": method, "params": params });
    writeln!(input, "{opened}\n{request}")?;
    next_result(replies).with_context(|| request.to_string())
}

fn next_result(replies: &mpsc::Receiver<String>) -> Result<Value> {
    let line = replies.recv_timeout(REPLY_LIMIT).context("the server did not reply")?;
    let reply: Value = serde_json::from_str(&line)?;
    reply.get("result").cloned().with_context(|| format!("the server replied {reply}"))
}
