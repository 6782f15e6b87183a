//! `mcpsync run`. Stdout carries only the protocol.

use mcp_model::Code;
use mcpsync::ops::{Outcome, Status};
use mcpsync_runtime::Launch;

use crate::cli::output::Output;

pub(crate) fn start(prepared: Outcome<Launch>, output: &mut Output) -> Status {
    output.diagnostics(&prepared.diagnostics);
    output.flush();
    let Some(launch) = prepared.report else { return prepared.status };
    match launch.serve(std::io::stdin(), std::io::stdout()) {
        Ok(code) => Status::OfServer(code),
        // A client ends its servers with a signal, so an interruption is not reported.
        Err(error) if error.code() == Code::INTERRUPTED => Status::Interrupted,
        Err(error) => {
            output.diagnostics(&[error]);
            Status::Incomplete
        }
    }
}
