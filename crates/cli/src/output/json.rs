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

/// JSON may hold the control characters above ASCII's as they are, and a terminal obeys some of them.
pub(super) fn escape_controls(json: String) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{7f}'..='\u{9f}' => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    escaped
}
