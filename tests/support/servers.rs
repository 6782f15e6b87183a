//! Stdio servers as shell scripts, and a client that talks to `mcpsync` line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command};

use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Sandbox};

/// A server with the tools `read` and `write`, on two pages. `setup` runs first, and `cases` are
/// arms of a `case` over each line, which may `reply`.
pub(crate) fn script(setup: &str, cases: &str) -> String {
    let tool = |name| json!([{ "name": name, "inputSchema": { "type": "object" } }]);
    let (read, write) = (tool("read"), tool("write"));
    format!(
        r#"#!/bin/sh
{setup}
reply() {{ printf '{{"jsonrpc":"2.0","id":%s,%s}}\n' "$id" "$1"; }}
while IFS= read -r line; do
  id=$(printf '%s\n' "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
  [ -n "$id" ] || continue
  case $line in
    {cases}
    *'"initialize"'*) reply '"result":{{"protocolVersion":"2025-06-18","capabilities":{{"tools":{{}}}},"serverInfo":{{"name":"sh","version":"1"}}}}';;
    *'"cursor"'*) reply '"result":{{"tools":{write}}}';;
    *tools/list*) reply '"result":{{"tools":{read},"nextCursor":"2"}}';;
    *tools/call*) reply '"result":{{"content":[]}}';;
    *) reply '"error":{{"code":-32601,"message":"no such method"}}';;
  esac
done
"#
    )
}

impl Sandbox {
    pub(crate) fn executable(&self, path: &str, text: &str) {
        if cfg!(windows) {
            return self.write(path, text);
        }
        // A file that this process had open for writing while another test forked could not be run.
        self.write(&format!("{path}.text"), text);
        let install = r#"cp "$0.text" "$0" && chmod +x "$0" && rm "$0.text""#;
        assert!(
            Command::new("sh")
                .args(["-c", install])
                .arg(self.path(path))
                .status()
                .unwrap()
                .success()
        );
    }

    /// Waits for a line in the file, and returns it.
    pub(crate) fn await_line(&self, path: &str) -> String {
        let line =
            || std::fs::read_to_string(self.path(path)).ok().filter(|text| text.ends_with('\n'));
        eventually(|| line().is_some());
        line().unwrap().trim().to_owned()
    }

    /// Starts the entry that `.mcp.json` has for a server, as Claude Code would from `folder`.
    pub(crate) fn entry(&self, name: &str, folder: &str) -> Command {
        let entry = &self.json(".mcp.json")["mcpServers"][name];
        let mut command = self.program(entry["command"].as_str().unwrap());
        command
            .args(entry["args"].as_array().unwrap().iter().filter_map(Value::as_str))
            .current_dir(self.path(folder));
        command.envs(
            entry["env"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| (key, value.as_str().unwrap())),
        );
        command
    }
}

#[track_caller]
pub(crate) fn eventually(holds: impl Fn() -> bool) {
    assert!(holds_within(6000, holds), "it never came about");
}

/// Whether `holds` is true at one of this many tries, which are 10 ms apart.
pub(crate) fn holds_within(tries: u32, holds: impl Fn() -> bool) -> bool {
    for _ in 0..tries {
        if holds() {
            return true;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    false
}

/// A zombie has ended, though its id is still taken.
pub(crate) fn is_running(id: &str) -> bool {
    let state = || std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
    Command::new("sh").args(["-c", "kill -0 $0 2>/dev/null", id]).status().unwrap().success()
        && !state().contains(") Z")
}

pub(crate) fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

pub(crate) struct Client {
    pub(crate) child: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    pub(crate) fn start(sandbox: &Sandbox, line: &str) -> Self {
        Self::of(sandbox.program(BINARY).args(line.split(' ')))
    }

    pub(crate) fn of(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        Self { replies: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub(crate) fn send_text(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{text}\n").as_bytes()).unwrap();
    }

    /// With `null` as the id, it is a notification.
    pub(crate) fn send(&mut self, id: impl Into<Value>, method: &str, params: Value) {
        let mut message =
            json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params });
        message.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self.send_text(&message.to_string());
    }

    pub(crate) fn receive_text(&mut self) -> String {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    pub(crate) fn receive(&mut self) -> Value {
        serde_json::from_str(&self.receive_text()).unwrap()
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(1, method, params);
        self.receive()
    }

    pub(crate) fn initialize(&mut self) -> Value {
        let reply = self.ask("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } }));
        self.send((), "notifications/initialized", Value::Null);
        reply
    }

    /// Closes stdin, and returns the exit code.
    pub(crate) fn close(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}
