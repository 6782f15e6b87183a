//! How a command ends.

use std::fmt;

use mcp_model::{Code, CommandScope, Diagnostic, Hint};
use serde::{Serialize, Serializer};

/// Keys may be added to the serialized form without a new version.
const VERSION: u64 = 1;

/// Whether a command did its work. It decides the program's exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// It did, perhaps with warnings.
    Done,
    /// Drift, a conflict, a failed check, or a file that could not be read or written.
    Incomplete,
    /// Wrong usage or an invalid manifest. Nothing was written.
    Refused,
    /// A signal stopped it.
    Interrupted,
    /// It ran a server, which ended with this exit code.
    OfServer(i32),
}

impl Status {
    pub(super) fn incomplete_if(failed: bool) -> Self {
        if failed { Self::Incomplete } else { Self::Done }
    }
}

/// What came of a command. It serializes as the object that `--json` prints.
#[derive(Debug, Clone, Serialize)]
pub struct Outcome<T> {
    version: u64,
    /// Whether it did its work.
    #[serde(rename = "ok", serialize_with = "is_done")]
    pub status: Status,
    /// `None` if it failed before it had anything to report.
    #[serde(flatten)]
    pub report: Option<T>,
    /// Its errors, warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// What each server that failed printed last.
    #[serde(skip)]
    pub logs: Vec<ServerLog>,
    /// What to do about an outcome that is not as asked, where no diagnostic says it.
    #[serde(skip)]
    pub advice: Option<Hint>,
    /// What the user should do next.
    #[serde(skip)]
    pub next: Vec<Hint>,
}

/// The end of a server's stderr, with values and secrets masked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ServerLog {
    /// The server's name.
    pub server: String,
    /// The lines.
    pub lines: Vec<String>,
}

fn is_done<S: Serializer>(status: &Status, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bool(*status == Status::Done)
}

impl<T> Outcome<T> {
    /// It is incomplete if any of the `diagnostics` is an error.
    pub(super) fn new(report: T, diagnostics: Vec<Diagnostic>) -> Self {
        let status = Status::incomplete_if(diagnostics.iter().any(Diagnostic::is_error));
        Self { report: Some(report), ..Self::without_report(status, diagnostics) }
    }

    pub(super) fn done(report: T) -> Self {
        Self::new(report, Vec::new())
    }

    pub(super) fn without_report(status: Status, diagnostics: Vec<Diagnostic>) -> Self {
        let (logs, next) = (Vec::new(), Vec::new());
        Self { version: VERSION, status, report: None, diagnostics, logs, advice: None, next }
    }

    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        let Self { version, status, report, diagnostics, logs, advice, next } = self;
        Outcome { version, status, report: report.map(convert), diagnostics, logs, advice, next }
    }

    pub(super) fn add_step(&mut self, step: impl Into<Hint>) {
        self.next.push(step.into());
    }

    pub(super) fn add_log(&mut self, server: &str, lines: &[String]) {
        if !lines.is_empty() {
            self.logs.push(ServerLog { server: server.to_owned(), lines: lines.to_vec() });
        }
    }

    /// Makes the commands in its hints and steps work in `scope`.
    #[must_use]
    pub fn in_scope(mut self, scope: &CommandScope) -> Self {
        if *scope != CommandScope::Here {
            self.diagnostics = self.diagnostics.into_iter().map(|it| it.in_scope(scope)).collect();
            for hint in self.next.iter_mut().chain(&mut self.advice) {
                *hint = hint.in_scope(scope);
            }
        }
        self
    }
}

impl<T> From<Failure> for Outcome<T> {
    fn from(failure: Failure) -> Self {
        let status =
            if failure.is(Code::INTERRUPTED) { Status::Interrupted } else { Status::Refused };
        Self::without_report(status, failure.0)
    }
}

/// A command could not start its work.
#[derive(Debug, Clone)]
pub struct Failure(pub(super) Vec<Diagnostic>);

impl Failure {
    /// The command was given wrongly.
    pub fn usage(message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        Diagnostic::error(Code::USAGE, message).with_hint(hint).into()
    }

    /// At least one error, and any warnings that were found beside it.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    pub(super) fn into_first_error(self) -> Diagnostic {
        self.0
            .into_iter()
            .find(Diagnostic::is_error)
            .unwrap_or_else(|| Diagnostic::error(Code::USAGE, "the command failed"))
    }

    pub(super) fn is(&self, code: Code) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.code() == code)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.clone().into_first_error().fmt(f)
    }
}

impl std::error::Error for Failure {}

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
