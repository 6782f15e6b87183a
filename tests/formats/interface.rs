//! What scripts and agents rely on: flags, exit codes, the keys of `--json`, and `serve`'s tools.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::sample_lines;
use crate::support::sandbox::Sandbox;
use crate::support::servers::{Client, script};

/// Adds each path in `value`, alone and with its type. The items of a list share one path, and a
/// `null` promises only its key.
fn collect_shape(value: &Value, path: &str, shape: &mut BTreeSet<String>) {
    shape.insert(path.to_owned());
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            for item in items {
                collect_shape(item, &format!("{path}[]"), shape);
            }
            "array"
        }
        Value::Object(members) => {
            for (key, member) in members {
                collect_shape(member, &format!("{path}.{key}"), shape);
            }
            "object"
        }
    };
    shape.insert(format!("{path}: {kind}"));
}

#[track_caller]
fn assert_keeps_keys_and_types(old: &Value, new: &Value, what: &str) {
    let (mut old_shape, mut new_shape) = (BTreeSet::new(), BTreeSet::new());
    collect_shape(old, "", &mut old_shape);
    collect_shape(new, "", &mut new_shape);
    // A warning may go away, but a failure is always explained.
    if old["ok"] == true && new["diagnostics"] == json!([]) {
        old_shape.retain(|path| !path.starts_with(".diagnostics[]"));
    }
    let lost: Vec<_> = old_shape.difference(&new_shape).collect();
    assert!(lost.is_empty(), "`{what}` has lost {lost:?}: {new}");
}

#[test]
fn commands_keep_their_exit_codes_and_json_keys() {
    needs!("sh");
    let sandbox = Sandbox::new();
    sandbox.write("server.sh", script("", ""));
    for step in sample_lines("v1-commands.jsonl") {
        if let Some(path) = step["write"].as_str() {
            sandbox.write(path, step["text"].as_str().unwrap());
            continue;
        }
        let line = step["run"].as_str().unwrap();
        let run = sandbox.run(&format!("--json {line}"));
        assert_eq!(step["exit"], run.code, "`{line}`: {run}");
        assert_keeps_keys_and_types(&step["prints"], &run.json(), line);
    }
}

#[test]
fn every_flag_is_still_accepted() {
    let sandbox = Sandbox::new();
    for sample in sample_lines("v1-flags.jsonl") {
        let command = sample[0].as_str().unwrap();
        for flag in sample[1].as_array().unwrap() {
            // The words before `--help` are parsed, and nothing is run.
            sandbox.ok(&format!("{command} {} --help", flag.as_str().unwrap()));
        }
    }
}

/// The session, the variable and the server are all called `sample`, which fits every argument.
#[test]
fn serve_keeps_its_tools_their_arguments_and_their_results() {
    let sandbox = Sandbox::with(&["claude", "codex"], json!({ "sample": { "command": "srv" } }));
    sandbox.sync();
    sandbox.ok("env set sample sample --session sample");
    let mut client = Client::start(&sandbox, "serve --allow-write");
    client.initialize();
    for tool in sample_lines("v1-serve.jsonl") {
        let name = tool["name"].as_str().unwrap();
        let schema = &tool["inputSchema"];
        let all = schema["properties"].as_object().into_iter().flatten();
        let all: Value = all.map(|(key, _)| (key, "sample")).collect();
        let required = schema["required"].as_array().into_iter().flatten();
        let required: Value = required.map(|key| (key.as_str().unwrap(), "sample")).collect();

        let reply = client.ask("tools/call", json!({ "name": name, "arguments": required }));
        assert_eq!(reply["result"]["isError"], false, "{name}: {reply}");
        let reply = client.ask("tools/call", json!({ "name": name, "arguments": all }));
        assert_keeps_keys_and_types(&tool["result"], &reply["result"]["structuredContent"], name);
    }
    assert_eq!(client.close(), Some(0));
}
