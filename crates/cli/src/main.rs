//! The `mcpsync` command: arguments in, one library call, output and an exit code out.

mod args;
mod clients;
mod commands;
mod failure;
mod git;
mod keeper;
mod output;
mod settings;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::Status;
use crate::output::Output;

fn main() -> ExitCode {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // An entry's arguments are a stored format with a reader of its own.
    let cli = if mcp_model::Invocation::is_spelled_by(&words) {
        None
    } else {
        match args::Cli::try_parse() {
            Ok(cli) => Some(cli),
            Err(message) => return print_parser_message(&message).into(),
        }
    };
    let mut output = Output::new(cli.as_ref().is_some_and(args::Cli::prints_json));
    let outcome = match &cli {
        Some(cli) => commands::run(cli, &mut output),
        None => commands::run::entry(&words, &mut output),
    };
    let status = outcome.unwrap_or_else(|failure| output.failure(&failure));
    output.finish(status).into()
}

/// Prints the help, the version or a usage error. Clap's own `exit` would ignore a failed write.
fn print_parser_message(message: &clap::Error) -> Status {
    let written = message.print();
    if message.use_stderr() {
        return Status::Refused;
    }
    let mut output = Output::new(false);
    output.check_stdout(written);
    output.finish(Status::Done)
}
