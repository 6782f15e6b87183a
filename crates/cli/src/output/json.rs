//! The object that `--json` prints, and that the tools of `serve` return.

use mcp_model::Diagnostic;
use serde::Serialize;

use crate::failure::Status;

/// Keys may be added without a new version.
const VERSION: u64 = 1;

/// A command's result, between the keys that every command has.
#[derive(Serialize)]
pub(crate) struct Envelope<'a, T> {
    version: u64,
    ok: bool,
    #[serde(flatten)]
    result: T,
    diagnostics: &'a [Diagnostic],
}

impl<'a, T> Envelope<'a, T> {
    pub(crate) fn new(status: Status, diagnostics: &'a [Diagnostic], result: T) -> Self {
        Self { version: VERSION, ok: status == Status::Done, result, diagnostics }
    }
}

/// The result of a command that has only diagnostics to give.
#[derive(Serialize)]
pub(crate) struct NoResult {}
