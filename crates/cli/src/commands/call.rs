//! `mcpsync call`

use std::io::IsTerminal;

use base64::Engine;
use mcp_model::{Code, Diagnostic};
use mcpsync_engine::Project;
use mcpsync_runtime::{Supervisor, ToolCall};
use serde_json::{Value, json};

use super::check;
use crate::args::CallArgs;
use crate::failure::{Failure, Status};
use crate::output::{NoResult, Output, printable};
use crate::settings::Settings;
use crate::system;

pub(super) fn run(
    project: &Project<'_>,
    args: &CallArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let source = project.source()?;
    let server = source.server(&args.name)?;
    let mut call = read_call(args)?;
    call.time_limit = server.tool_timeout;
    let machine = system::machine(project.host());
    let launch = match machine.prepare(source.manifest(), server, project.workspace()) {
        Ok(launch) => launch,
        Err(problems) => return fail(problems, output),
    };
    let outcome = Supervisor::new()?.call(&launch, &call, Settings::read().timeout())?;
    match outcome.result {
        Some(result) => Ok(show(result, args, output)),
        None => {
            let status = fail(outcome.diagnostics, output)?;
            check::print_stderr(&server.name, &outcome.stderr, output);
            Ok(status)
        }
    }
}

/// A wrong name or argument is wrong usage, and anything else is a failed call.
fn fail(problems: Vec<Diagnostic>, output: &mut Output) -> Result<Status, Failure> {
    if problems.iter().any(|problem| problem.code() == Code::USAGE) {
        return Err(Failure(problems));
    }
    output.conclude(Status::Incomplete, &problems, || NoResult {});
    Ok(Status::Incomplete)
}

fn show(mut result: Value, args: &CallArgs, output: &mut Output) -> Status {
    let mut diagnostics = Vec::new();
    let mut binary_count = 0;
    let mut has_text = false;
    for block in result["content"].as_array_mut().into_iter().flatten() {
        if let Some(data) = take_binary(block) {
            binary_count += 1;
            diagnostics.push(save(&data, binary_count, args));
        } else if let Some(text) = text_of(block) {
            has_text = true;
            print_text(text, output);
        }
    }
    if !has_text && let Some(structured) = result.get("structuredContent") {
        print_text(&format!("{structured:#}"), output);
    }
    if result["isError"] == true {
        let message = format!("the tool `{}` reported an error", args.tool.escape_debug());
        diagnostics.push(Diagnostic::error(Code::TOOL_FAILED, message).with_server(&args.name));
    }
    let status = Status::incomplete_if(diagnostics.iter().any(Diagnostic::is_error));
    output.conclude(status, &diagnostics, || json!({ "result": result }));
    status
}

/// The text of a text or of an embedded resource, or the address of a link.
fn text_of(block: &Value) -> Option<&str> {
    block["text"].as_str().or(block["resource"]["text"].as_str()).or(block["uri"].as_str())
}

fn read_call(args: &CallArgs) -> Result<ToolCall, Failure> {
    let mut call = ToolCall::default();
    call.tool.clone_from(&args.tool);
    if let Some(input) = &args.json_input {
        let object = if input == "-" {
            serde_json::from_reader(std::io::stdin().lock())
        } else {
            serde_json::from_str(input)
        };
        // The parser's own message may quote a secret.
        call.arguments = object.map_err(|error| {
            let place = format!("line {}, column {}", error.line(), error.column());
            let message = format!("`--json-input` is no JSON object, at {place}");
            Failure::usage(message, r#"write it as '{"key": "value"}'"#)
        })?;
    }
    for word in &args.words {
        let (key, text) = word
            .split_once('=')
            .ok_or_else(|| Failure::usage("an argument has no `=`", "write each as KEY=VALUE"))?;
        call.words.push((key.to_owned(), text.to_owned()));
    }
    Ok(call)
}

/// A pipe or a file gets the text exactly. A terminal would obey its control characters.
fn print_text(text: &str, output: &mut Output) {
    let text = text.strip_suffix('\n').unwrap_or(text);
    if std::io::stdout().is_terminal() {
        text.lines().for_each(|line| output.line(printable(line)));
    } else {
        output.verbatim(text);
    }
}

/// Takes the Base64 text out of an image, a sound or a binary resource.
fn take_binary(block: &mut Value) -> Option<Value> {
    let (holder, key) = if block["type"] == "resource" {
        (&mut block["resource"], "blob")
    } else {
        (block, "data")
    };
    holder.as_object_mut()?.shift_remove(key)
}

/// Returns what to tell the user. `number` counts from 1.
fn save(data: &Value, number: usize, args: &CallArgs) -> Diagnostic {
    let Some(file) = &args.output else {
        return Diagnostic::warning(
            Code::USAGE,
            "the result has binary content, which is not printed",
        )
        .with_hint("name a file for it with `--output FILE`");
    };
    let file = if number == 1 { file.to_string() } else { format!("{file}.{number}") };
    let bytes = base64::engine::general_purpose::STANDARD.decode(data.as_str().unwrap_or_default());
    match bytes.map_err(std::io::Error::other).and_then(|bytes| std::fs::write(&file, bytes)) {
        Ok(()) => Diagnostic::note(Code::IO, format!("binary content was written to {file}")),
        Err(error) => Diagnostic::error(Code::IO, format!("cannot write {file}: {error}"))
            .with_hint("check the path"),
    }
}
