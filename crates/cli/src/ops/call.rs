//! `mcpsync call`

use base64::Engine;
use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic};
use mcpsync_runtime::{Supervisor, ToolCall};
use serde::Serialize;
use serde_json::Value;

use super::{Context, Failure, Outcome, Settings, Status};

/// Which tool to call.
#[derive(Debug, Clone, Default)]
pub struct CallOptions {
    /// The server's name.
    pub server: String,
    /// The tool and its arguments. The time limit is the server's.
    pub call: ToolCall,
    /// The file for binary content. A second one gets the ending `.2`.
    pub output: Option<Utf8PathBuf>,
}

/// What a tool answered.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CallReport {
    /// The protocol's `result`, less its binary content.
    pub result: Value,
    /// Its texts, or else its structured content as text.
    #[serde(skip)]
    pub texts: Vec<String>,
}

/// Starts a server, and calls one of its tools.
///
/// # Errors
/// If the server, the tool or an argument is wrong.
pub fn call(context: &Context<'_>, asked: &CallOptions) -> Result<Outcome<CallReport>, Failure> {
    let source = context.project.source()?;
    let server = source.server(&asked.server)?;
    let mut call = asked.call.clone();
    call.time_limit = server.tool_timeout;
    let root = context.project.workspace();
    let launch = match context.machine().prepare(source.manifest(), server, root) {
        Ok(launch) => launch,
        Err(problems) => return fail(problems),
    };
    let answer = Supervisor::new()?.call(&launch, &call, Settings::read().timeout())?;
    if let Some(result) = answer.result {
        return Ok(take_apart(result, asked));
    }
    let mut outcome = fail(answer.diagnostics)?;
    outcome.add_log(&server.name, &answer.stderr);
    Ok(outcome)
}

/// A wrong name or argument is wrong usage, and anything else is a failed call.
fn fail(problems: Vec<Diagnostic>) -> Result<Outcome<CallReport>, Failure> {
    if problems.iter().any(|problem| problem.code() == Code::USAGE) {
        return Err(Failure(problems));
    }
    Ok(Outcome::without_report(Status::Incomplete, problems))
}

fn take_apart(mut result: Value, asked: &CallOptions) -> Outcome<CallReport> {
    let (mut diagnostics, mut texts) = (Vec::new(), Vec::new());
    let mut binary_count = 0;
    for block in result["content"].as_array_mut().into_iter().flatten() {
        if let Some(data) = take_binary(block) {
            binary_count += 1;
            diagnostics.push(save(&data, binary_count, asked));
        } else {
            texts.extend(text_of(block).map(str::to_owned));
        }
    }
    if texts.is_empty() {
        texts.extend(result.get("structuredContent").map(|content| format!("{content:#}")));
    }
    if result["isError"] == true {
        let message = format!("the tool `{}` reported an error", asked.call.tool.escape_debug());
        diagnostics.push(Diagnostic::error(Code::TOOL_FAILED, message).with_server(&asked.server));
    }
    Outcome::new(CallReport { result, texts }, diagnostics)
}

/// The text of a text or of an embedded resource, or the address of a link.
fn text_of(block: &Value) -> Option<&str> {
    block["text"].as_str().or(block["resource"]["text"].as_str()).or(block["uri"].as_str())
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
fn save(data: &Value, number: usize, args: &CallOptions) -> Diagnostic {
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
