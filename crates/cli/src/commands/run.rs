//! `mcpsync run`. Stdout carries only the protocol.

use mcp_model::{Code, Diagnostic, Invocation};
use mcpsync_engine::Project;
use mcpsync_runtime::Launch;

use crate::failure::{Failure, Status};
use crate::output::Output;
use crate::system;

pub(super) fn named(
    project: &Project<'_>,
    name: &str,
    output: &mut Output,
) -> Result<Status, Failure> {
    let source = project.source()?;
    let server = source.server(name)?;
    let machine = system::machine(project.host());
    Ok(start(machine.prepare(source.manifest(), server, project.workspace()), output))
}

/// Runs the server that the arguments in a client's entry describe.
pub(crate) fn entry(args: &[String], output: &mut Output) -> Result<Status, Failure> {
    let machine = system::machine(&system::host()?);
    let invocation = Invocation::from_args(args)?;
    Ok(start(machine.prepare_entry(&invocation), output))
}

fn start(prepared: Result<Launch, Vec<Diagnostic>>, output: &mut Output) -> Status {
    let launch = match prepared {
        Ok(launch) => launch,
        Err(problems) => return report_failure(&problems, output),
    };
    output.diagnostics(launch.warnings());
    output.flush();
    match launch.serve(std::io::stdin(), std::io::stdout()) {
        Ok(code) => Status::OfServer(code),
        Err(error) => report_failure(&[error], output),
    }
}

/// A client ends its servers with a signal, so an interruption is not reported.
fn report_failure(problems: &[Diagnostic], output: &mut Output) -> Status {
    if problems.iter().any(|problem| problem.code() == Code::INTERRUPTED) {
        return Status::Interrupted;
    }
    output.diagnostics(problems);
    Status::Incomplete
}
