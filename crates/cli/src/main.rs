//! The `mcpsync` command: arguments in, one library call, output and an exit code out.

mod args;
mod commands;
mod failure;
mod git;
mod keeper;
mod output;
mod registry;
mod settings;
mod system;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::{Failure, Status};
use crate::output::{Format, Output};

fn main() -> ExitCode {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // The arguments in a client's entry are a stored format, which has a reader of its own.
    if mcp_model::Invocation::is_spelled_by(&words) {
        return run(Format::Text, |output| commands::run::entry(&words, output));
    }
    match args::Cli::try_parse() {
        Ok(cli) => run(cli.format(), |output| {
            output.set_scope(cli.command_scope());
            commands::run(&cli, output)
        }),
        Err(message) => print_parser_message(&message).into(),
    }
}

fn run(format: Format, command: impl FnOnce(&mut Output) -> Result<Status, Failure>) -> ExitCode {
    let mut output = Output::new(format);
    let outcome = command(&mut output);
    let status = outcome.unwrap_or_else(|failure| output.failure(&failure));
    output.finish(status).into()
}

/// Prints the help, the version or a usage error. Clap's own `exit` would ignore a failed write.
fn print_parser_message(message: &clap::Error) -> Status {
    let written = message.print();
    if message.use_stderr() {
        return Status::Refused;
    }
    let mut output = Output::new(Format::Text);
    output.check_stdout(written);
    output.finish(Status::Done)
}
