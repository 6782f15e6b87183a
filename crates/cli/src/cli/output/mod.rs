//! All printing. Results go to stdout and diagnostics to stderr.

mod diagnostic;
mod disagreement;
mod group;
mod outcome;
mod progress;
mod question;
mod report;
mod table;
mod terminal;
mod text;
mod transcript;
mod wrap;

use std::fmt::Display;
use std::io::{self, Write};
use std::rc::Rc;

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use console::Term;
use mcp_model::{Code, CommandScope, Diagnostic, Hint};
use mcpsync::ops::Status;
use serde::Serialize;

pub(crate) use table::{Row, header};
use terminal::Terminal;
pub(crate) use text::{printable, printable_json, short_path};
use transcript::Transcript;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// How a command's result is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, serde::Deserialize)]
enum Stream {
    Stdout,
    Stderr,
}

/// Collects text for one stream at a time, so that a large report is a few writes and the two
/// streams keep their order.
pub(crate) struct Output {
    format: Format,
    scope: CommandScope,
    may_ask: bool,
    /// The number of columns, if stdout is a terminal.
    stdout_width: Option<usize>,
    /// The number of columns, if stderr is a terminal.
    stderr_width: Option<usize>,
    /// The steps that a report has, which are printed after the diagnostics.
    steps: Vec<Hint>,
    pending: String,
    pending_stream: Stream,
    /// A write to stdout failed, so the reader lacks some of the result.
    is_result_lost: bool,
    /// While this is set, it gets each line in place of the streams.
    transcript: Option<Transcript>,
    /// It may show a spinner, which must end before anything else is printed.
    terminal: Option<Rc<Terminal>>,
}

impl Output {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            scope: CommandScope::default(),
            may_ask: format == Format::Text,
            stdout_width: wrap::width_of(&Term::stdout()),
            stderr_width: wrap::width_of(&Term::stderr()),
            steps: Vec::new(),
            pending: String::new(),
            pending_stream: Stream::Stdout,
            is_result_lost: false,
            transcript: None,
            terminal: None,
        }
    }

    /// Another output to the same streams, with nothing pending.
    fn like_this(&self) -> Self {
        let Self { format, may_ask, stdout_width, stderr_width, .. } = *self;
        let (scope, pending_stream) = (self.scope.clone(), Stream::Stdout);
        Self {
            format,
            scope,
            may_ask,
            stdout_width,
            stderr_width,
            steps: Vec::new(),
            pending: String::new(),
            pending_stream,
            is_result_lost: false,
            transcript: None,
            terminal: None,
        }
    }

    /// Every command in a later hint or step is made to work in `scope`.
    pub(crate) fn set_scope(&mut self, scope: CommandScope) {
        self.scope = scope;
    }

    /// A line of the result that no colour filter may touch, unless the result is JSON.
    pub(crate) fn verbatim(&mut self, line: &str) {
        self.flush();
        if self.format == Format::Text {
            self.check_stdout(writeln!(io::stdout(), "{line}"));
        }
    }

    /// Shows the address of a login at once, whole and on a line of its own.
    pub(crate) fn address_to_open(&mut self, url: &str) {
        self.tell("To log in, open this address:");
        // With `--json`, stdout holds only the one object.
        self.push(if self.format == Format::Text { Stream::Stdout } else { Stream::Stderr }, url);
        self.tell("If the browser is on another machine, it ends at a page that does not load. Paste that page's address here.");
        self.flush();
    }

    pub(crate) fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    /// Text that is the whole result, with or without `--json`.
    pub(crate) fn document(&mut self, text: &str) -> Status {
        self.push(Stream::Stdout, text.strip_suffix('\n').unwrap_or(text));
        Status::Done
    }

    /// A line of the result that is wrapped in a terminal.
    pub(crate) fn sentence(&mut self, text: impl Display) {
        self.line(wrap::sentence(&text.to_string(), self.stdout_width));
    }

    /// A remark that is wrapped in a terminal.
    fn tell(&mut self, text: impl Display) {
        self.remark(wrap::sentence(&text.to_string(), self.stderr_width));
    }

    /// A line of the result, unless that is JSON.
    pub(crate) fn line(&mut self, line: impl Display) {
        if self.format == Format::Text {
            self.push(Stream::Stdout, line);
        }
    }

    /// A line for the person at the terminal.
    pub(crate) fn remark(&mut self, line: impl Display) {
        self.push(Stream::Stderr, line);
    }

    fn push(&mut self, stream: Stream, line: impl Display) {
        if let Some(transcript) = &mut self.transcript {
            return transcript.0.push((stream, line.to_string()));
        }
        if stream != self.pending_stream {
            self.flush();
            self.pending_stream = stream;
        }
        self.pending.push_str(&line.to_string());
        self.pending.push('\n');
    }

    pub(crate) fn flush(&mut self) {
        if let Some(terminal) = &self.terminal {
            terminal.end_progress();
        }
        let text = std::mem::take(&mut self.pending);
        if text.is_empty() {
            return;
        }
        if self.pending_stream == Stream::Stderr {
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

/// Writes the text, with its colours only if the stream takes them.
fn write<S: RawStream + AsLockedWrite>(mut stream: S, text: &str) -> io::Result<()> {
    if !text.contains(|c: char| c.is_control() && c != '\n') {
        // There is nothing to strip from JSON, which may be large.
        stream.write_all(text.as_bytes())
    } else if AutoStream::choice(&stream) == ColorChoice::Never {
        // An `AutoStream` would strip the colours piece by piece, with a write for each.
        stream.write_all(anstream::adapter::strip_str(text).to_string().as_bytes())
    } else {
        AutoStream::auto(stream).write_all(text.as_bytes())
    }
}
