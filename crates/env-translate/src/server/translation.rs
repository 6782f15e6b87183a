//! The result of translating a server.

use std::fmt;

use crate::{Inexpressible, Transport};

/// A server as one client can take it, and what that client cannot express.
///
/// `E` is the form of the entry: an [`Entry`], or JSON. `R` is the [`Target`](crate::Target)'s
/// type of reason.
///
/// ```
/// use mcp_env_translate::{Place, Server, Transport, to_codex};
///
/// let translation = to_codex(Server::remote(&"https://example.com/sse".into(), &[]));
/// assert_eq!(translation.transport, Transport::Sse);
/// assert_eq!(translation.warnings[0].place, Place::Transport(Transport::Sse));
/// assert!(translation.entry.is_err());
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Translation<E = Entry, R = Inexpressible> {
    /// How a client talks to the server.
    pub transport: Transport,
    /// The entry, without the variables, headers and keys that `warnings` names.
    ///
    /// Without its transport, command, URL or an argument, it would be another server. There is
    /// then no entry, and the error repeats the first such warning.
    pub entry: Result<E, Omission<R>>,
    /// Everything that the client cannot express. If there is nothing, the entry is exact.
    pub warnings: Vec<Omission<R>>,
}

impl<E, R: Clone> Translation<E, R> {
    pub(super) fn new(transport: Transport, entry: E, warnings: Vec<Omission<R>>) -> Self {
        let entry = match warnings.iter().find(|warning| warning.place.is_essential()) {
            Some(warning) => Err(warning.clone()),
            None => Ok(entry),
        };
        Self { transport, entry, warnings }
    }
}

/// The fields of a client's entry, under Codex's names. Those of another transport are empty.
///
/// ```
/// use mcp_env_translate::{Server, to_codex};
///
/// let headers = [("X-Region".to_owned(), "${REGION:-eu}".into())];
/// let entry = to_codex(Server::remote(&"https://example.com/mcp".into(), &headers)).entry?;
/// assert_eq!(entry.env_http_headers, [("X-Region".to_owned(), "REGION".to_owned())]);
/// assert_eq!(entry.http_headers, [("X-Region".to_owned(), "eu".to_owned())]);
/// # Ok::<(), mcp_env_translate::Omission>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The program of a stdio server.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// The variables that the entry sets, each with its text.
    pub env: Vec<(String, String)>,
    /// The variables that the client passes on from its own environment.
    pub env_vars: Vec<String>,
    /// The address of a remote server.
    pub url: String,
    /// The variable whose value the client sends as `Authorization: Bearer …`.
    pub bearer_token_env_var: Option<String>,
    /// Headers, each with the variable that holds its value.
    pub env_http_headers: Vec<(String, String)>,
    /// Headers, each with its text. If a header is also in `env_http_headers`, this text is sent
    /// when the variable is unset or empty.
    pub http_headers: Vec<(String, String)>,
}

/// A part of a server that a client cannot be given. It names the place, and never the value.
///
/// ```
/// use mcp_env_translate::{Inexpressible, Place, Server, to_codex};
///
/// // Codex can pass a variable on, but not under another name.
/// let env = [("TOKEN".to_owned(), "${GH_TOKEN}".into())];
/// let translation = to_codex(Server::Stdio { command: &"server".into(), args: &[], env: &env });
/// let warning = &translation.warnings[0];
/// assert_eq!(warning.place, Place::Env("TOKEN".into()));
/// assert_eq!(warning.reason, Inexpressible::Variable);
/// assert_eq!(warning.to_string(), "`env.TOKEN`: the client cannot express a variable here");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Omission<R = Inexpressible> {
    /// What is left out.
    pub place: Place,
    /// Why it is left out.
    pub reason: R,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, reason } = self;
        match place {
            Place::Transport(transport) => write!(f, "the client has no {transport} transport"),
            Place::Key(_) => write!(f, "{place}: this key is not translated"),
            _ => write!(f, "{place}: the client cannot express {reason} here"),
        }
    }
}

impl std::error::Error for Omission {}

/// One part of a server.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// Its transport.
    Transport(Transport),
    /// The program.
    Command,
    /// The argument at this index, counted from 0.
    Arg(usize),
    /// The variable of this name in `env`.
    Env(String),
    /// The address.
    Url,
    /// The header of this name.
    Header(String),
    /// Another key of a JSON entry, such as `timeout`.
    Key(String),
}

impl Place {
    /// Whether an entry that lacks this part would start or reach another server.
    fn is_essential(&self) -> bool {
        matches!(self, Self::Transport(_) | Self::Command | Self::Arg(_) | Self::Url)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Names come from a user's file, so control characters are escaped.
        match self {
            Self::Transport(_) => f.write_str("`type`"),
            Self::Command => f.write_str("`command`"),
            Self::Arg(index) => write!(f, "`args[{index}]`"),
            Self::Env(name) => write!(f, "`env.{}`", name.escape_debug()),
            Self::Url => f.write_str("`url`"),
            Self::Header(name) => write!(f, "`headers.{}`", name.escape_debug()),
            Self::Key(key) => write!(f, "`{}`", key.escape_debug()),
        }
    }
}
