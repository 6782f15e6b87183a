//! All printing. Results go to stdout and diagnostics to stderr.

mod diagnostic;
mod progress;
mod report;
mod table;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use mcp_model::{Code, Diagnostic};
use serde_json::{Value, json};

pub(crate) use progress::Progress;
pub(crate) use report::{Tense, short_path};

use crate::failure::{Failure, Status};

/// The version of every `--json` object. Keys may be added without a new version.
const JSON_VERSION: u64 = 1;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// Collects text for one stream at a time, so that a large report is a few writes and the two
/// streams keep their order.
pub(crate) struct Output {
    json: bool,
    may_ask: bool,
    is_captured: bool,
    pending: String,
    pending_is_stderr: bool,
    /// A write to stdout failed, so the reader lacks some of the result.
    is_result_lost: bool,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        Self {
            json,
            may_ask: !json,
            is_captured: false,
            pending: String::new(),
            pending_is_stderr: false,
            is_result_lost: false,
        }
    }

    /// Runs a command, and returns its JSON object in place of printing anything.
    pub(crate) fn capture(
        command: impl FnOnce(&mut Self) -> Result<Status, Failure>,
    ) -> Result<Value, Failure> {
        let mut output = Self { is_captured: true, ..Self::new(true) };
        command(&mut output)?;
        Ok(serde_json::from_str(&output.pending).unwrap_or_default())
    }

    /// A line of the result that no colour filter may touch, unless the result is JSON.
    pub(crate) fn verbatim(&mut self, line: &str) {
        self.flush();
        if !self.json {
            self.check_stdout(writeln!(io::stdout(), "{line}"));
        }
    }

    /// No question is asked from now on.
    pub(crate) fn stop_asking(&mut self) {
        self.may_ask = false;
    }

    /// Text that is the whole result, with or without `--json`.
    pub(crate) fn document(&mut self, text: &str) -> Status {
        self.push(false, text.strip_suffix('\n').unwrap_or(text));
        Status::Done
    }

    /// What the user should do next.
    pub(crate) fn step(&mut self, step: impl Display) {
        self.line(format_args!("{CYAN}next{CYAN:#}: {step}"));
    }

    /// A line of the result, unless that is JSON.
    pub(crate) fn line(&mut self, line: impl Display) {
        if !self.json {
            self.push(false, line);
        }
    }

    /// A line for the person at the terminal.
    pub(crate) fn remark(&mut self, line: impl Display) {
        if !self.is_captured {
            self.push(true, line);
        }
    }

    pub(crate) fn advise(&mut self, hint: impl Display) {
        self.remark(format_args!("{CYAN}hint{CYAN:#}: {hint}"));
    }

    /// Ends a command's output: with `--json` the one object, and in any case the diagnostics.
    pub(crate) fn conclude(
        &mut self,
        status: Status,
        diagnostics: &[Diagnostic],
        result: impl FnOnce() -> Value,
    ) {
        self.diagnostics(diagnostics);
        if self.json {
            let mut object = json!({ "version": JSON_VERSION, "ok": status == Status::Done });
            if let (Some(object), Value::Object(result)) = (object.as_object_mut(), result()) {
                object.extend(result);
            }
            object["diagnostics"] = json!(diagnostics);
            self.push(false, format_args!("{object:#}"));
        }
    }

    pub(crate) fn failure(&mut self, failure: &Failure) -> Status {
        let status =
            if failure.is(Code::INTERRUPTED) { Status::Interrupted } else { Status::Refused };
        self.conclude(status, &failure.0, || Value::Null);
        status
    }

    pub(crate) fn is_interactive(&self) -> bool {
        self.may_ask && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// `false` with no terminal.
    pub(crate) fn confirm(&mut self, question: &str) -> bool {
        if !self.is_interactive() {
            return false;
        }
        self.remark(format_args!("{BOLD}{question}{BOLD:#} [y/N] "));
        self.pending.pop();
        self.flush();
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).is_ok()
            && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }

    fn push(&mut self, to_stderr: bool, line: impl Display) {
        if to_stderr != self.pending_is_stderr {
            self.flush();
            self.pending_is_stderr = to_stderr;
        }
        self.pending.push_str(&line.to_string());
        self.pending.push('\n');
    }

    pub(crate) fn flush(&mut self) {
        fn write<S: anstream::stream::RawStream + anstream::stream::AsLockedWrite>(
            stream: S,
            text: &str,
        ) -> io::Result<()> {
            // The stream would strip colours piece by piece, with a write for each.
            match anstream::AutoStream::choice(&stream) {
                anstream::ColorChoice::Never => {
                    { stream }.write_all(anstream::adapter::strip_str(text).to_string().as_bytes())
                }
                _ => anstream::AutoStream::auto(stream).write_all(text.as_bytes()),
            }
        }
        let text = std::mem::take(&mut self.pending);
        if text.is_empty() {
            return;
        }
        if self.pending_is_stderr {
            // There is nowhere to report that stderr cannot be written.
            let _ = write(io::stderr(), &text);
        } else {
            self.check_stdout(write(io::stdout(), &text));
        }
    }

    /// Takes the outcome of a write to stdout, and reports the first one that fails.
    pub(crate) fn check_stdout(&mut self, written: io::Result<()>) {
        let Err(error) = written.and_then(|()| io::stdout().flush()) else { return };
        // A reader that has gone away, as `head` does, has all that it wanted.
        if error.kind() == io::ErrorKind::BrokenPipe || self.is_result_lost {
            return;
        }
        self.is_result_lost = true;
        let failure = Diagnostic::error(Code::IO, format!("cannot write to stdout: {error}"))
            .with_hint(
                "send the output elsewhere; any change to a file has been made all the same",
            );
        self.diagnostics(&[failure]);
        self.flush();
    }

    /// Writes what is pending. A command whose result was lost has not succeeded.
    pub(crate) fn finish(mut self, status: Status) -> Status {
        self.flush();
        if self.is_result_lost && status == Status::Done { Status::Incomplete } else { status }
    }
}

/// Text from a file, made safe for a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}
