//! Launcher entries stand in users' files, and must start their servers with no sync in between.

use std::process::Command;
use std::sync::mpsc;

use serde_json::Value;

use super::{sample_lines, with_folders};
use crate::support::sandbox::Sandbox;
use crate::support::servers::{Client, script};

const RUNTIME: &str = "~/.local/share/mcpsync/runtimes/npm/tool/1.0.0_a192397f40eb";
const SHOW: &str = "#!/bin/sh\nprintf '%s|' \"$(pwd -P)\" \"${SHOWN-}\" \"$@\"";

/// A project with all that the entries refer to.
fn project() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.git("init -q");
    sandbox.write("mcpsync.jsonc", "{}");
    sandbox.write("web/index.html", "");
    sandbox.write("values.env", "FROM_DOTENV=loaded\n");
    sandbox.write("server.env", "SHOWN=listed\n");
    sandbox.executable("~/bin/show", SHOW);
    sandbox.executable("~/bin/server", &script("", ""));
    sandbox.executable(&format!("{RUNTIME}/node_modules/.bin/tool"), SHOW);
    sandbox.ok("env set PORT 8080 --session work");

    let command = sandbox.program("sh");
    let (_, path) = command.get_envs().find(|(name, _)| *name == "PATH").unwrap();
    sandbox.set("PATH", format!("{}:{}", sandbox.path("~/bin").display(), path.unwrap().display()));
    sandbox.set("WORD", "w $x");
    sandbox.set("FOLDER", "web");
    sandbox
}

/// The entry's command, with the client's own placeholders filled as that client fills them.
fn command(sandbox: &Sandbox, entry: &Value) -> Command {
    let mut command = sandbox.program(entry["command"].as_str().unwrap());
    for arg in entry["args"].as_array().unwrap() {
        let arg = arg.as_str().unwrap().replace("${workspaceFolder}", "@ROOT@");
        command.arg(with_folders(sandbox, &arg));
    }
    for (key, reference) in entry["env"].as_object().into_iter().flatten() {
        let reference = reference.as_str().unwrap();
        let name = reference.trim_matches(['$', '{', '}']).trim_start_matches("env:");
        let value = match sandbox.variables.iter().find(|(known, _)| known == name) {
            Some((_, value)) => value,
            // Cursor leaves the reference to an unset variable as it is, and Gemini empties it.
            None if reference.contains("env:") => reference,
            None => "",
        };
        command.env_remove(name).env(key, value);
    }
    command
}

#[test]
fn each_entry_gives_its_server_the_same_values_and_tools() {
    needs!("git");
    let (sender, headers) = mpsc::channel();
    let origin = mcpsync_mock::listen_mcp(move |exchange| {
        sender.send(exchange.header("x-key").to_owned()).unwrap();
    });
    let mut sandbox = project();
    sandbox.set("MOCK_PORT", origin.unwrap().rsplit(':').next().unwrap());

    for sample in sample_lines("v1-launchers.jsonl") {
        let mut command = command(&sandbox, &sample["entry"]);
        let expected = match sample["server"].as_str().unwrap() {
            "values" => "[TMP]/projét|<w $x>|a-w $x-b|w $x|${HOME} it's 100%41|",
            "folders" => "[TMP]/projét/web||[TMP]/projét/data|[TMP]/home|w $x|",
            "variable-folder" => "[TMP]/projét/web||",
            "shell-owned" => "[TMP]/projét|w $x|w $x|",
            "files" => "[TMP]/projét|listed|loaded|",
            "typed" => "[TMP]/projét||8080|",
            "pinned" => "[TMP]/projét||w $x|",
            "no-tools" => {
                assert_eq!(tools(&mut command), [""; 0], "{sample}");
                continue;
            }
            "filter" => {
                assert_eq!(tools(&mut command), ["read"], "{sample}");
                continue;
            }
            _ => {
                assert_eq!(tools(&mut command), ["read"], "{sample}");
                assert_eq!(headers.try_recv().unwrap(), "a-w $x", "{sample}");
                continue;
            }
        };
        let run = sandbox.finish(&mut command, "");
        assert_eq!(run.stdout, expected, "{sample}\n{run}");
    }
}

fn tools(command: &mut Command) -> Vec<String> {
    let mut client = Client::of(command);
    client.initialize();
    let reply = client.ask("tools/list", Value::Null);
    client.close();
    let tools = reply["result"]["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_flags_for_starting_on_demand_and_for_unusual_issuers_keep_their_meaning() {
    for line in include_str!("v2-launchers.jsonl").lines() {
        let sample: Value = serde_json::from_str(line).unwrap();
        let args: Vec<String> = serde_json::from_value(sample["args"].clone()).unwrap();
        let meant = mcp_model::Server::from_json("a", &sample["means"]).unwrap().0.unwrap();
        assert_eq!(mcp_model::Invocation::from_args(&args).unwrap().server, meant);
    }
}
