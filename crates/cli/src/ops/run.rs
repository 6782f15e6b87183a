//! `mcpsync run`

use mcp_model::{Diagnostic, Invocation};
use mcpsync_runtime::Launch;

use super::machine::system;
use super::{Context, Failure, Outcome, Status};

/// Prepares the manifest's server of this name. [`Launch::serve`] then runs it.
///
/// # Errors
/// If there is no such server.
pub fn run(context: &Context<'_>, name: &str) -> Result<Outcome<Launch>, Failure> {
    let source = context.project.source()?;
    let (server, root) = (source.server(name)?, context.project.workspace());
    Ok(outcome_of(context.machine().prepare(source.manifest(), server, root)))
}

/// Prepares the server that the arguments in a client's entry describe. It reads no manifest.
///
/// # Errors
/// If the arguments are not understood.
pub fn run_entry(args: &[String]) -> Result<Outcome<Launch>, Failure> {
    let machine = system::machine(&system::host()?);
    Ok(outcome_of(machine.prepare_entry(&Invocation::from_args(args)?)))
}

fn outcome_of(prepared: Result<Launch, Vec<Diagnostic>>) -> Outcome<Launch> {
    match prepared {
        Ok(launch) => {
            let warnings = launch.warnings().to_vec();
            Outcome::new(launch, warnings)
        }
        Err(problems) => Outcome::without_report(Status::Incomplete, problems),
    }
}
