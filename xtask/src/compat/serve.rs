//! `mcpsync serve` keeps its tools, their arguments, and the keys of their results.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::scratch::{Scratch, ask_server};
use super::{Programs, shape};

pub(super) fn check(programs: &Programs) -> Result<Vec<String>> {
    let released = prepare(&programs.released)?;
    let current = prepare(&programs.current)?;
    let (old_tools, new_tools) = (list(&released)?, list(&current)?);
    ensure!(!old_tools.is_empty(), "the released `serve` lists no tool");
    let mut broken = Vec::new();
    for old in &old_tools {
        let name = &old["name"];
        let Some(new) = new_tools.iter().find(|new| new["name"] == *name) else {
            broken.push(format!("the MCP tool {name} is gone"));
            continue;
        };
        let old_result = call(&released, old)?;
        ensure!(old_result["isError"] != true, "the released tool {name} failed: {old_result}");
        let mut losses = argument_losses(&old["inputSchema"], &new["inputSchema"]);
        losses.extend(shape::losses(&old_result, &call(&current, old)?));
        for loss in losses {
            broken.push(format!("the MCP tool {name}: {loss}"));
        }
    }
    println!("compared {} MCP tools", old_tools.len());
    Ok(broken)
}

/// The session, the variable and the server are all called `sample`, which fits every argument.
fn prepare(program: &Path) -> Result<Scratch> {
    let scratch = Scratch::new(program)?;
    scratch.write("mcpsync.jsonc", r#"{ "targets": ["claude", "codex"] }"#)?;
    scratch.succeed("add sample -- recorder")?;
    scratch.succeed("env set sample sample --session sample")?;
    Ok(scratch)
}

fn ask(scratch: &Scratch, method: &str, params: Value) -> Result<Value> {
    let mut command = scratch.command("mcpsync")?;
    ask_server(command.args(["serve", "--allow-write"]), method, &params)
}

fn list(scratch: &Scratch) -> Result<Vec<Value>> {
    let result = ask(scratch, "tools/list", json!({}))?;
    result["tools"].as_array().cloned().context("`serve` gave no list of tools")
}

/// Calls a tool with every argument that `tool` describes.
fn call(scratch: &Scratch, tool: &Value) -> Result<Value> {
    let properties = tool["inputSchema"]["properties"].as_object().into_iter().flatten();
    let arguments: Value = properties.map(|(name, _)| (name, "sample")).collect();
    ask(scratch, "tools/call", json!({ "name": tool["name"], "arguments": arguments }))
}

/// Why a call that fits the `old` schema might not fit the `new` one.
fn argument_losses(old: &Value, new: &Value) -> Vec<String> {
    let mut losses = Vec::new();
    for (name, old_argument) in old["properties"].as_object().into_iter().flatten() {
        let Some(new_argument) = new["properties"].get(name) else {
            losses.push(format!("the argument `{name}` is gone"));
            continue;
        };
        for old_type in as_list(&old_argument["type"]) {
            if !as_list(&new_argument["type"]).contains(old_type) {
                losses.push(format!("the argument `{name}` takes no {old_type}"));
            }
        }
    }
    for name in as_list(&new["required"]) {
        if !as_list(&old["required"]).contains(name) {
            losses.push(format!("the argument {name} has become required"));
        }
    }
    losses
}

/// A schema may give a list, one value, or nothing.
fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::argument_losses;

    #[test]
    fn arguments_may_only_become_more_lenient() {
        let strict = json!({ "properties": { "a": { "type": "string" } }, "required": ["a"] });
        let lenient = json!({ "properties": { "a": { "type": ["string", "null"] }, "b": {} } });
        assert_eq!(argument_losses(&strict, &lenient), [""; 0]);
        assert_eq!(
            argument_losses(&lenient, &strict),
            [
                r#"the argument `a` takes no "null""#,
                "the argument `b` is gone",
                r#"the argument "a" has become required"#,
            ]
        );
    }
}
