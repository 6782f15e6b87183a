//! `mcpsync call`

use std::io::IsTerminal;

use mcpsync::ops::{self, CallOptions, Context, Failure, Status};
use mcpsync_runtime::ToolCall;

use crate::cli::args::CallArgs;
use crate::cli::output::{Output, printable};

pub(super) fn run(
    context: &Context<'_>,
    args: &CallArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let options = CallOptions {
        server: args.name.clone(),
        call: read_call(args)?,
        output: args.output.clone(),
    };
    Ok(output.show(ops::call(context, &options)?, |report, output| {
        for text in &report.texts {
            print_text(text, output);
        }
    }))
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
