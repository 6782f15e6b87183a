//! Codex expands no placeholders. It has keys that take a variable's name instead.

use crate::{
    Dialect, Field, Inexpressible, Part, Server, Target, Template, Translation, Transport,
    VariableKey, translate,
};

/// Translates `server` into the fields of a Codex entry. No variable's value is read or written.
///
/// | In the server | In Codex's entry |
/// |---|---|
/// | Text with no placeholder | The same text |
/// | The variable `NAME: ${NAME}` | `env_vars` |
/// | The header `Authorization: Bearer ${TOKEN}` | `bearer_token_env_var` |
/// | A header that is `${NAME}` | `env_http_headers` |
/// | A header that is `${NAME:-text}` | `env_http_headers`, and `text` in `http_headers` |
/// | Any other placeholder, or the SSE transport | An [`Omission`](crate::Omission) |
///
/// ```
/// use mcp_env_translate::{Server, to_codex};
///
/// let env = [("TOKEN".to_owned(), "${TOKEN}".into()), ("LOG".to_owned(), "info".into())];
/// let entry = to_codex(Server::Stdio { command: &"server".into(), args: &[], env: &env }).entry?;
/// assert_eq!(entry.env_vars, ["TOKEN"]);
/// assert_eq!(entry.env, [("LOG".to_owned(), "info".to_owned())]);
/// # Ok::<(), mcp_env_translate::Omission>(())
/// ```
pub fn to_codex(server: Server<'_>) -> Translation {
    translate(server, &Codex)
}

pub(crate) struct Codex;

impl Target for Codex {
    type Reason = Inexpressible;

    fn write(&self, _: Field, value: &Template) -> Result<String, Inexpressible> {
        Dialect::LITERAL.write(value)
    }

    fn has(&self, key: VariableKey) -> bool {
        match key {
            VariableKey::EnvVars | VariableKey::BearerTokenEnvVar | VariableKey::EnvHttpHeaders => {
                true
            }
        }
    }

    fn check_transport(&self, transport: Transport) -> Result<(), Inexpressible> {
        match transport {
            Transport::Stdio | Transport::Http => Ok(()),
            Transport::Sse => Err(Inexpressible::Transport),
        }
    }
}

/// Where a header goes in a Codex server table.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeaderRoute {
    /// This variable's name goes in `bearer_token_env_var`.
    BearerToken(String),
    /// This variable's name goes in `env_http_headers`.
    Variable(String),
    /// The variable's name goes in `env_http_headers`, and the text in `http_headers`, which Codex
    /// sends when the variable is unset or empty.
    VariableOr(String, String),
    /// This text goes in `http_headers`.
    Literal(String),
    /// This text goes in `http_headers`, but it holds an `${input:…}` that Codex will not prompt
    /// for, so the user should be warned.
    UnfilledInput(String),
    /// Codex cannot send the header.
    Skipped,
}

/// Decides how Codex can send the header `name`.
///
/// ```
/// use mcp_env_translate::{HeaderRoute, route_header};
///
/// assert_eq!(route_header("X-Org", &"${ORG}".into()), HeaderRoute::Variable("ORG".into()));
/// assert_eq!(route_header("X-Org", &"a-${ORG}-b".into()), HeaderRoute::Skipped);
/// ```
pub fn route_header(name: &str, value: &Template) -> HeaderRoute {
    if let Some(text) = value.as_literal() {
        return HeaderRoute::Literal(text.to_owned());
    }
    match value.parts().collect::<Vec<_>>()[..] {
        [Part::Literal(scheme), Part::Variable(token)]
            if name.eq_ignore_ascii_case("authorization")
                && scheme.eq_ignore_ascii_case("bearer ") =>
        {
            HeaderRoute::BearerToken(token.clone())
        }
        [Part::Variable(variable)] => HeaderRoute::Variable(variable.clone()),
        [Part::VariableOr(variable, default)] => match default.as_literal() {
            Some(text) if !text.is_empty() => {
                HeaderRoute::VariableOr(variable.clone(), text.to_owned())
            }
            _ => HeaderRoute::Skipped,
        },
        ref parts if parts.iter().all(|part| matches!(part, Part::Literal(_) | Part::Input(_))) => {
            HeaderRoute::UnfilledInput(value.expand(&crate::Values::new(&|_| None)).0)
        }
        _ => HeaderRoute::Skipped,
    }
}
