//! Translates a whole server for one client, without any variable's value.

#[cfg(feature = "json")]
pub(crate) mod json;
mod target;
mod translation;

pub use target::{Field, Target, VariableKey};
pub use translation::{Entry, Omission, Place, Translation};

use crate::{HeaderRoute, Template, Transport, route_header};

/// A server to translate. It borrows its parts, so that it can stand for any model of a server.
///
/// ```
/// use mcp_env_translate::{Server, Transport};
///
/// let headers = [("X-Org".to_owned(), "${ORG}".into())];
/// let server = Server::Http { url: &"https://example.com/mcp".into(), headers: &headers };
/// assert_eq!(server.transport(), Transport::Http);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Server<'a> {
    /// A program that the client starts.
    Stdio {
        /// The program.
        command: &'a Template,
        /// Its arguments.
        args: &'a [Template],
        /// The variables to set for it.
        env: &'a [(String, Template)],
    },
    /// A server that speaks streamable HTTP.
    Http {
        /// Its address.
        url: &'a Template,
        /// The headers to send, each name once.
        headers: &'a [(String, Template)],
    },
    /// A server that speaks the legacy SSE transport.
    Sse {
        /// Its address.
        url: &'a Template,
        /// The headers to send, each name once.
        headers: &'a [(String, Template)],
    },
}

impl<'a> Server<'a> {
    /// A remote server whose transport is not stated, and is told by [`Transport::from_url`].
    pub fn remote(url: &'a Template, headers: &'a [(String, Template)]) -> Self {
        match Transport::from_url(&url.to_string()) {
            Transport::Sse => Self::Sse { url, headers },
            _ => Self::Http { url, headers },
        }
    }

    /// How a client talks to the server.
    pub fn transport(self) -> Transport {
        match self {
            Self::Stdio { .. } => Transport::Stdio,
            Self::Http { .. } => Transport::Http,
            Self::Sse { .. } => Transport::Sse,
        }
    }
}

/// Translates `server` for any client. See [`Target`] for an example.
///
/// [`to_codex`](crate::to_codex) and [`Dialect::translate`](crate::Dialect::translate) are this
/// call with a target that the crate knows.
pub fn translate<T: Target>(server: Server<'_>, target: &T) -> Translation<Entry, T::Reason> {
    let transport = server.transport();
    let mut translator = Translator { target, entry: Entry::default(), warnings: Vec::new() };
    if let Err(reason) = target.check_transport(transport) {
        translator.omit(Place::Transport(transport), reason);
    }
    match server {
        Server::Stdio { command, args, env } => {
            translator.command_line(command, args);
            for (name, value) in env {
                translator.variable(name, value);
            }
        }
        Server::Http { url, headers } | Server::Sse { url, headers } => {
            translator.url(url);
            for (name, value) in headers {
                translator.header(name, value);
            }
        }
    }
    Translation::new(transport, translator.entry, translator.warnings)
}

/// Puts each value of a server either into the entry or into a warning.
struct Translator<'a, T: Target> {
    target: &'a T,
    entry: Entry,
    warnings: Vec<Omission<T::Reason>>,
}

impl<T: Target> Translator<'_, T> {
    fn omit(&mut self, place: Place, reason: T::Reason) {
        self.warnings.push(Omission { place, reason });
    }

    fn command_line(&mut self, command: &Template, args: &[Template]) {
        match self.target.write(Field::Command, command) {
            Ok(text) => self.entry.command = text,
            Err(reason) => self.omit(Place::Command, reason),
        }
        for (index, arg) in args.iter().enumerate() {
            match self.target.write(Field::Arg, arg) {
                Ok(text) => self.entry.args.push(text),
                Err(reason) => self.omit(Place::Arg(index), reason),
            }
        }
    }

    fn variable(&mut self, name: &str, value: &Template) {
        // `env_vars` cannot rename a variable, so only `NAME: ${NAME}` fits there.
        if value.as_variable() == Some(name) && self.target.has(VariableKey::EnvVars) {
            self.entry.env_vars.push(name.to_owned());
            return;
        }
        match self.target.write(Field::Env, value) {
            Ok(text) => self.entry.env.push((name.to_owned(), text)),
            Err(reason) => self.omit(Place::Env(name.to_owned()), reason),
        }
    }

    fn url(&mut self, url: &Template) {
        match self.target.write(Field::Url, url) {
            Ok(text) => self.entry.url = text,
            Err(reason) => self.omit(Place::Url, reason),
        }
    }

    fn header(&mut self, name: &str, value: &Template) {
        let has_bearer_key = self.target.has(VariableKey::BearerTokenEnvVar);
        let has_headers_key = self.target.has(VariableKey::EnvHttpHeaders);
        // Routing copies text, so it is skipped where no variable could go under either key.
        let may_route = (has_bearer_key || has_headers_key) && value.as_literal().is_none();
        let route = may_route.then(|| route_header(name, value));
        match route {
            Some(HeaderRoute::BearerToken(variable)) if has_bearer_key => {
                self.entry.bearer_token_env_var = Some(variable);
            }
            Some(HeaderRoute::Variable(variable)) if has_headers_key => {
                self.entry.env_http_headers.push((name.to_owned(), variable));
            }
            Some(HeaderRoute::VariableOr(variable, default)) if has_headers_key => {
                self.entry.env_http_headers.push((name.to_owned(), variable));
                self.entry.http_headers.push((name.to_owned(), default));
            }
            _ => match self.target.write(Field::Header, value) {
                Ok(text) => self.entry.http_headers.push((name.to_owned(), text)),
                Err(reason) => self.omit(Place::Header(name.to_owned()), reason),
            },
        }
    }
}
