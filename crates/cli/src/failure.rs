//! How a command ends.

use std::process::ExitCode;

use mcp_model::{Code, Diagnostic};

/// The exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Done,
    /// Drift, a conflict, a failed check, or a file that could not be read or written.
    Incomplete,
    /// Wrong usage or an invalid manifest. Nothing was written.
    Refused,
    Interrupted,
    /// The exit code of the server that was run.
    OfServer(i32),
}

impl Status {
    pub(crate) fn incomplete_if(failed: bool) -> Self {
        if failed { Self::Incomplete } else { Self::Done }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Done => 0,
            Status::Incomplete => 1,
            Status::Refused => 2,
            Status::Interrupted => 130,
            // Windows has exit codes above 255, which `ExitCode` cannot hold.
            Status::OfServer(code) => {
                u8::try_from(code).unwrap_or_else(|_| std::process::exit(code))
            }
        })
    }
}

/// A command could not start its work.
#[derive(Debug)]
pub(crate) struct Failure(pub(crate) Vec<Diagnostic>);

impl Failure {
    pub(crate) fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Diagnostic::error(Code::USAGE, message).with_hint(hint).into()
    }

    pub(crate) fn into_first_error(self) -> Diagnostic {
        self.0
            .into_iter()
            .find(Diagnostic::is_error)
            .unwrap_or_else(|| Diagnostic::error(Code::USAGE, "the command failed"))
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.code() == code)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<mcpsync_engine::Error> for Failure {
    fn from(error: mcpsync_engine::Error) -> Self {
        Self(error.diagnostics().to_vec())
    }
}
