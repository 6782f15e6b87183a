//! What a translation needs to know about a client.

use crate::{Dialect, Inexpressible, Server, Template, Translation, Transport, translate};

/// A client that a server can be translated for.
///
/// Implement it for a client that mixes dialects, or has some of Codex's keys.
///
/// ```
/// use mcp_env_translate::{
///     Dialect, Field, Inexpressible, Server, Target, Template, VariableKey, translate,
/// };
///
/// /// It expands nothing, but takes the name of a bearer token's variable.
/// struct MyClient;
///
/// impl Target for MyClient {
///     type Reason = Inexpressible;
///
///     fn write(&self, _: Field, value: &Template) -> Result<String, Inexpressible> {
///         Dialect::LITERAL.write(value)
///     }
///
///     fn has(&self, key: VariableKey) -> bool {
///         key == VariableKey::BearerTokenEnvVar
///     }
/// }
///
/// let url = "https://example.com/mcp".into();
/// let headers = [("Authorization".to_owned(), "Bearer ${TOKEN}".into())];
/// let entry = translate(Server::remote(&url, &headers), &MyClient).entry?;
/// assert_eq!(entry.bearer_token_env_var.as_deref(), Some("TOKEN"));
/// # Ok::<(), mcp_env_translate::Omission>(())
/// ```
pub trait Target {
    /// Why the client cannot be given something.
    type Reason: Clone;

    /// Text that the client reads as exactly `value` when it stands in `field`.
    ///
    /// # Errors
    /// Says why there is no such text.
    fn write(&self, field: Field, value: &Template) -> Result<String, Self::Reason>;

    /// Whether the client has this key, under any name. By default it has none of them.
    fn has(&self, _key: VariableKey) -> bool {
        false
    }

    /// Checks that the client has this transport. By default it has all of them.
    ///
    /// # Errors
    /// Says that the client lacks it.
    fn check_transport(&self, _transport: Transport) -> Result<(), Self::Reason> {
        Ok(())
    }
}

/// A kind of value in a server. A client may treat each kind differently.
///
/// The list is closed, because a [`Target`] could not know how its client treats a new kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// The program.
    Command,
    /// One of its arguments.
    Arg,
    /// The value of one of its variables.
    Env,
    /// A remote server's address.
    Url,
    /// The value of a header.
    Header,
}

/// A key under which a client takes a variable's name in place of a placeholder.
/// Each is called what Codex calls it, and is described under [`Entry`](crate::Entry).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum VariableKey {
    /// `env_vars`
    EnvVars,
    /// `bearer_token_env_var`
    BearerTokenEnvVar,
    /// `env_http_headers`
    EnvHttpHeaders,
}

impl Dialect {
    /// Translates `server` for a client that expands placeholders itself.
    ///
    /// Where a client treats one field differently, that field gets its own rules:
    /// [`CLAUDE`](Self::CLAUDE) writes headers as [`CLAUDE_HEADER`](Self::CLAUDE_HEADER), and
    /// likewise for Copilot CLI and Gemini CLI. A dialect is only about text, so it accepts every
    /// transport.
    ///
    /// ```
    /// use mcp_env_translate::{Dialect, Server};
    ///
    /// let args = ["--db=${DB_URL}".into()];
    /// let server = Server::Stdio { command: &"db-server".into(), args: &args, env: &[] };
    /// assert_eq!(Dialect::OPENCODE.translate(server).entry?.args, ["--db={env:DB_URL}"]);
    /// # Ok::<(), mcp_env_translate::Omission>(())
    /// ```
    pub fn translate(self, server: Server<'_>) -> Translation {
        translate(server, &self)
    }

    /// The rules that this dialect's client applies to `field`.
    pub(crate) fn for_field(self, field: Field) -> Self {
        match (self, field) {
            (Self::CLAUDE, Field::Header) => Self::CLAUDE_HEADER,
            (Self::COPILOT, Field::Env) => Self::COPILOT_ENV,
            (Self::GEMINI, Field::Env | Field::Header) => Self::GEMINI_ENV,
            _ => self,
        }
    }
}

impl Target for Dialect {
    type Reason = Inexpressible;

    fn write(&self, field: Field, value: &Template) -> Result<String, Inexpressible> {
        self.for_field(field).write(value)
    }
}
