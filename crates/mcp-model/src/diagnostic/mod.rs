//! What mcpsync has to tell the user, as data.

pub(crate) mod code;
pub(crate) mod hint;
pub(crate) mod position;
pub(crate) mod suggest;
pub(crate) mod unquote;

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::{Code, CommandScope, Hint, HintedCommand, Position};

/// How much a [`Diagnostic`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is wrong.
    Note,
    /// The work was done, but not all of it as meant.
    Warning,
    /// The work, or a part of it, was not done.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// An error, warning or note: what happened, where, and what to do. It never holds a secret.
///
/// `Display` gives one line: the server and client that it is about, if any, and the message.
///
/// ```
/// use mcp_model::{Code, Diagnostic};
///
/// let warning = Diagnostic::warning(Code::UNSET_VARIABLE, "TOKEN is not set")
///     .with_server("docs")
///     .with_hint("export it");
/// assert_eq!(warning.to_string(), "`docs`: TOKEN is not set");
/// assert_eq!(warning.code().as_str(), "unset-variable");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Diagnostic(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Details {
    severity: Severity,
    code: Code,
    message: String,
    hint: Option<Hint>,
    /// All that the message repeats of a file or of the user's words, if its writer has said so.
    quotes: Option<Vec<String>>,
    key: Option<&'static str>,
    server: Option<String>,
    client: Option<String>,
    file: Option<Utf8PathBuf>,
    position: Option<Position>,
}

impl Diagnostic {
    fn new(severity: Severity, code: Code, message: String) -> Self {
        Self(Box::new(Details {
            severity,
            code,
            message,
            hint: None,
            quotes: None,
            key: None,
            server: None,
            client: None,
            file: None,
            position: None,
        }))
    }

    /// A new error.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message.into())
    }

    /// A new warning.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message.into())
    }

    /// A new note.
    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message.into())
    }

    /// Changes how much it matters.
    #[must_use]
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// Says what to do.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<Hint>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Makes the commands in its hint work in `scope`.
    #[must_use]
    pub fn in_scope(mut self, scope: &CommandScope) -> Self {
        self.0.hint = self.0.hint.map(|hint| hint.in_scope(scope));
        self
    }

    /// Says that the message repeats these values, and is otherwise in our own words.
    #[must_use]
    pub fn quoting(mut self, values: &[&str]) -> Self {
        self.0.quotes = Some(values.iter().map(|value| (*value).to_owned()).collect());
        self
    }

    /// Names the manifest's key that it is about.
    #[must_use]
    pub fn with_key(mut self, key: &'static str) -> Self {
        self.0.key = Some(key);
        self
    }

    /// Names the server that it is about.
    #[must_use]
    pub fn with_server(mut self, name: impl Into<String>) -> Self {
        self.0.server = Some(name.into());
        self
    }

    /// Names the client that it is about.
    #[must_use]
    pub fn with_client(mut self, id: impl Into<String>) -> Self {
        self.0.client = Some(id.into());
        self
    }

    /// Names the file that it is about.
    #[must_use]
    pub fn with_file(mut self, file: impl Into<Utf8PathBuf>) -> Self {
        self.0.file = Some(file.into());
        self
    }

    /// Points into the file.
    #[must_use]
    pub fn with_position(mut self, position: Position) -> Self {
        self.0.position = Some(position);
        self
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// Whether it is an error.
    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    /// Its stable name.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// What happened. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_ref().map(Hint::as_str)
    }

    /// Our commands that the hint names.
    pub fn commands(&self) -> impl Iterator<Item = &HintedCommand> {
        self.0.hint.iter().flat_map(Hint::commands)
    }

    /// The values that the message repeats; `None` if any of it may be someone else's text.
    pub fn quotes(&self) -> Option<&[String]> {
        self.0.quotes.as_deref()
    }

    /// The manifest's key that it is about.
    pub fn key(&self) -> Option<&'static str> {
        self.0.key
    }

    /// The server that it is about.
    pub fn server(&self) -> Option<&str> {
        self.0.server.as_deref()
    }

    /// The client that it is about.
    pub fn client(&self) -> Option<&str> {
        self.0.client.as_deref()
    }

    /// The file that it is about.
    pub fn file(&self) -> Option<&Utf8Path> {
        self.0.file.as_deref()
    }

    /// The place in that file.
    pub fn position(&self) -> Option<&Position> {
        self.0.position.as_ref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.server(), self.client()) {
            (Some(server), Some(client)) => write!(f, "`{server}` in {client}: ")?,
            (Some(server), None) => write!(f, "`{server}`: ")?,
            (None, Some(client)) => write!(f, "{client}: ")?,
            (None, None) => {}
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Diagnostic {}

/// The form in which `--json` prints it. Every key is always present, with `null` for none.
impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("severity", &self.severity().to_string())?;
        map.serialize_entry("code", self.code().as_str())?;
        map.serialize_entry("message", self.message())?;
        map.serialize_entry("hint", &self.hint())?;
        map.serialize_entry("server", &self.server())?;
        map.serialize_entry("client", &self.client())?;
        map.serialize_entry("file", &self.file())?;
        map.serialize_entry("line", &self.position().map(Position::line))?;
        map.serialize_entry("column", &self.position().map(Position::column))?;
        map.end()
    }
}
