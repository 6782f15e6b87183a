//! Fills in a whole server for a client that cannot.

use std::collections::HashSet;

use crate::{Dialect, Template, Values, Warning};

/// How a server is started or reached. It is the input of [`resolve`], which has an example.
/// To translate a server without its secrets, use [`Server`](crate::Server).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// The program of a stdio server.
    pub command: Option<Template>,
    /// Its arguments.
    pub args: Vec<Template>,
    /// Its environment, in order.
    pub env: Vec<(String, Template)>,
    /// The address of a remote server.
    pub url: Option<Template>,
}

/// Returns a copy of `launch` in which every value that `dialect` cannot express is filled in.
///
/// A value that the client expands itself passes through unchanged, with no warning. Each variable
/// that was filled in and is set is also added to a stdio server's `env`, where existing entries
/// win. A remote server gets no `env`, which Codex rejects beside `url`.
///
/// The result holds the variables' values: treat it as a secret.
///
/// ```
/// use mcp_env_translate::{Dialect, Launch, Template, Values, resolve};
///
/// let mut launch = Launch::default();
/// launch.command = Some("server".into());
/// launch.args = vec!["--port=${PORT}".into()];
/// let values = Values::new(&|_| Some("8080".to_owned()));
///
/// let (for_codex, _) = resolve(&launch, Dialect::LITERAL, &values);
/// assert_eq!(for_codex.args, [Template::literal("--port=8080")]);
/// assert_eq!(for_codex.env, [("PORT".to_owned(), Template::literal("8080"))]);
///
/// assert_eq!(resolve(&launch, Dialect::GEMINI, &values), (launch, vec![]));
/// ```
pub fn resolve(launch: &Launch, dialect: Dialect, values: &Values<'_>) -> (Launch, Vec<Warning>) {
    let mut warnings = Vec::new();
    let mut filled_names = Vec::new();
    let mut fill = |template: &Template| {
        if dialect.write(&template.without_client_only()).is_ok() {
            return template.clone();
        }
        let (filled, noticed) = template.fill(values);
        for warning in noticed {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        filled_names.extend(template.variables().into_iter().map(str::to_owned));
        filled
    };
    let mut resolved = Launch {
        command: launch.command.as_ref().map(&mut fill),
        url: launch.url.as_ref().map(&mut fill),
        args: launch.args.iter().map(&mut fill).collect(),
        env: launch.env.iter().map(|(key, value)| (key.clone(), fill(value))).collect(),
    };
    if resolved.command.is_some() {
        let mut present: HashSet<&str> = launch.env.iter().map(|(key, _)| key.as_str()).collect();
        for name in filled_names.iter().filter(|name| present.insert(name)) {
            resolved.env.extend(
                (values.lookup)(name).map(|value| (name.clone(), Template::literal(value))),
            );
        }
    }
    (resolved, warnings)
}
