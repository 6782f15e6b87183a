//! The `mcpsync` command: arguments in, one library call, output and an exit code out.

mod cli;

use std::process::ExitCode;

use clap::Parser;
use mcpsync::ops::{self, Failure, Outcome, Status};

use crate::cli::output::{Format, Output, printable};
use crate::cli::{args, commands};

/// With musl's own allocator, a large sync takes nearly twice as long.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> ExitCode {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // The arguments in a client's entry are a stored format, which has a reader of its own.
    if mcp_model::Invocation::is_spelled_by(&words) {
        #[cfg(target_os = "linux")]
        if let Some(mut command) = ops::restart_for_keychain() {
            // If that fails, an entry that needs the keychain says that it cannot reach it.
            let _ = std::os::unix::process::CommandExt::exec(&mut command);
        }
        return run(Format::Text, |output| {
            Ok(commands::run::start(ops::run_entry(&words)?, output))
        });
    }
    match args::Cli::try_parse() {
        Ok(cli) => run(cli.format(), |output| {
            output.set_scope(cli.command_scope());
            commands::run(&cli, output)
        }),
        Err(message) => exit_code(print_parser_message(&message)),
    }
}

fn run(format: Format, command: impl FnOnce(&mut Output) -> Result<Status, Failure>) -> ExitCode {
    let mut output = Output::new(format);
    let outcome = command(&mut output);
    let status =
        outcome.unwrap_or_else(|failure| output.show(Outcome::<()>::from(failure), |(), _| {}));
    exit_code(output.finish(status))
}

fn exit_code(status: Status) -> ExitCode {
    ExitCode::from(match status {
        Status::Done => 0,
        Status::Incomplete => 1,
        Status::Refused => 2,
        Status::Interrupted => 130,
        // Windows has exit codes above 255, which `ExitCode` cannot hold.
        Status::OfServer(code) => u8::try_from(code).unwrap_or_else(|_| std::process::exit(code)),
    })
}

/// Prints the help, the version or a usage error. Clap's own `exit` would ignore a failed write.
fn print_parser_message(message: &clap::Error) -> Status {
    let mut output = Output::new(Format::Text);
    if message.use_stderr() {
        let words: Vec<_> = std::env::args_os().collect();
        if words.windows(2).any(|pair| pair == ["env", "set"]) {
            // The parser would repeat a word that may be the value.
            output.remark("error: write `mcpsync env set KEY`, or `mcpsync env set KEY -- 'VALUE'`; `--help` has more");
            return output.finish(Status::Refused);
        }
        // The message repeats what was typed, which may hold control characters.
        for line in message.to_string().lines() {
            output.remark(printable(line));
        }
        return output.finish(Status::Refused);
    }
    output.check_stdout(message.print());
    output.finish(Status::Done)
}
