//! Maintenance tasks, run as `cargo xtask TASK`.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command-line program")]

mod bench;
mod conformance;
mod dist;
mod docs;
mod package;
mod tidy;
mod tools;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Regenerate the generated parts of the manual
    Docs {
        /// Write nothing, and fail if a page is stale
        #[arg(long)]
        check: bool,
    },
    /// Install real clients, and prove that their servers receive what the manifest means
    Conformance(conformance::Options),
    /// Measure mcpsync beside the peers that are on PATH
    Bench(bench::Options),
    /// Build the release archive, the Python wheel and the npm packages
    Dist,
    /// Run the examples against the packaged crates
    Package,
    /// Check which crate uses which, and which module
    Tidy,
    /// Run a command, and print its time and memory
    #[command(hide = true)]
    Measure {
        /// The exit code with which it is to end
        exit_code: i32,
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        words: Vec<String>,
    },
    /// Parse a file into a `serde_json::Value`, as a baseline
    #[command(hide = true)]
    Parse { file: std::path::PathBuf },
    /// Be the client and the user of one OAuth scenario
    #[command(hide = true)]
    PlayLogin { url: String },
    /// Be an MCP server that notes how it was started
    #[command(hide = true)]
    Record {
        log: std::path::PathBuf,
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        args: Vec<String>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Docs { check } => docs::generate(check),
        Task::Conformance(options) => conformance::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Dist => dist::build(),
        Task::Package => package::check(),
        Task::Tidy => tidy::check(),
        Task::Measure { exit_code, words } => bench::measure(exit_code, &words),
        Task::Parse { file } => {
            // Freeing the value is no part of parsing.
            std::mem::forget(serde_json::from_str::<serde_json::Value>(&std::fs::read_to_string(
                file,
            )?)?);
            Ok(())
        }
        Task::PlayLogin { url } => conformance::play(&url),
        Task::Record { log, args } => conformance::record(&log, &args),
    }
}
