//! Finds the secrets in a server's fields.

use mcp_env_translate::{Part, Template};

use super::find::{Found, find_in_plain, name_of_default};
use super::name::is_secret_name;
use super::shape::{HOLE, is_token_char};
use super::shell::{self, Quotes};
use crate::command::is_script_after;
use crate::{Code, Diagnostic, Endpoint, Field, Server};

/// What is known about a value from where it stands.
pub(super) struct Place {
    /// Its key, or the flag before it.
    pub(super) name: String,
    /// Whether the server's own shell runs it as a script.
    pub(super) is_script: bool,
}

/// A secret in the [text](flatten) of a template.
pub(super) struct Pasted {
    pub(super) found: Found,
    /// The secret as the server receives it.
    pub(super) value: String,
    /// Set if a shell reads it.
    pub(super) quotes: Option<Quotes>,
}

/// One place for each template of `server`, in the order in which it visits them.
pub(super) fn places(server: &Server) -> Vec<Place> {
    let mut places = Vec::new();
    let mut args_seen = 0;
    server.for_each_template(|field, key, _| {
        let mut place = Place { name: key.to_owned(), is_script: false };
        if let (Field::Arg, Endpoint::Stdio(stdio)) = (field, &server.endpoint) {
            let before = &stdio.args[..args_seen];
            place.name = name_after(before).to_owned();
            place.is_script = is_script_after(&stdio.command, before);
            args_seen += 1;
        } else if field == Field::OAuth && key.is_empty() {
            place.name = "clientId".into();
        }
        places.push(place);
    });
    places
}

/// The name of the argument that follows `args`: its flag, or the header in `--headers NAME VALUE`.
fn name_after(args: &[Template]) -> &str {
    let mut backwards = args.iter().rev().map(|arg| arg.as_literal().unwrap_or(""));
    let previous = backwards.next().unwrap_or("");
    if backwards.next() == Some("--headers") && previous.chars().all(is_token_char) {
        return previous;
    }
    as_flag(previous)
}

fn as_flag(word: &str) -> &str {
    if word.starts_with('-') && word.chars().all(is_token_char) { word } else { "" }
}

/// The template's text, with one [`HOLE`] for each placeholder.
pub(super) fn flatten(template: &Template) -> String {
    let mut text = String::new();
    for part in template.parts() {
        match part {
            Part::Literal(literal) => text.push_str(literal),
            _ => text.push(HOLE),
        }
    }
    text
}

impl Place {
    /// The secrets in the flattened `text`, in order. None spans a placeholder.
    pub(super) fn search(&self, text: &str) -> Vec<Pasted> {
        let mut secrets = Vec::new();
        let words = if self.is_script { shell::split(text) } else { None };
        if let Some(words) = words {
            let mut flag = "";
            for word in &words {
                // The shell has told where this word ends, so an assignment's value is all the
                // rest.
                let name =
                    if flag.is_empty() && is_assignment(&word.text) { "--env" } else { flag };
                for mut found in find_in_plain(name, &word.text) {
                    let value = word.text[found.range.clone()].to_owned();
                    let (range, quotes) = word.locate(text, &found.range);
                    found.range = range;
                    found.label.get_or_insert_with(|| flag.to_owned());
                    secrets.push(Pasted { found, value, quotes: Some(quotes) });
                }
                flag = as_flag(&word.text);
            }
        } else {
            for found in find_in_plain(&self.name, text) {
                secrets.push(Pasted {
                    value: text[found.range.clone()].into(),
                    found,
                    quotes: None,
                });
            }
        }
        secrets.retain(|secret| !secret.value.contains(HOLE));
        secrets
    }

    /// The place of the default of `variable`, a placeholder in `template`.
    pub(super) fn of_default(&self, variable: &str, template: &Template) -> Self {
        let is_whole_value = template.segments().len() == 1;
        let name = match name_of_default(&self.name, is_whole_value) {
            name if is_secret_name(name) || !is_secret_name(variable) => name,
            _ => variable,
        };
        Self { name: name.to_owned(), is_script: false }
    }

    /// The place of a client's own expression. Such text says where a value comes from, so the
    /// name of its field does not make it a secret.
    pub(super) fn of_expression() -> Self {
        Self { name: String::new(), is_script: false }
    }

    /// The secrets in `template`, and in its defaults.
    fn secrets_in(&self, template: &Template) -> Vec<Pasted> {
        let mut secrets = self.search(&flatten(template));
        for part in template.parts() {
            match part {
                Part::VariableOr(variable, default) => {
                    secrets.extend(self.of_default(variable, template).secrets_in(default));
                }
                Part::ClientOnly(expression) => {
                    let text = Template::literal(expression.text());
                    secrets.extend(Self::of_expression().secrets_in(&text));
                }
                _ => {}
            }
        }
        secrets
    }

    /// Whether `template`, or a default in it, holds a secret that passes `test`.
    fn holds(&self, template: &Template, test: fn(&Found) -> bool) -> bool {
        self.secrets_in(template).iter().any(|secret| test(&secret.found))
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        mcp_env_translate::is_variable_name(name)
            && !name.contains(|c: char| c.is_ascii_lowercase())
    })
}

/// The first field of `server` that holds a secret, with its key in `env` or `headers`. A doubtful
/// value does not count; [`doubts`] reports those.
pub fn first_in(server: &Server) -> Option<(Field, &str)> {
    let mut places = places(server).into_iter();
    let mut first = None;
    server.for_each_template(|field, key, template| {
        if first.is_none()
            && places.next().is_some_and(|place| place.holds(template, |found| !found.is_doubtful))
        {
            first = Some((field, key));
        }
    });
    first
}

/// A value that is a secret, or may be one. `Debug` leaves the value out.
#[derive(Clone, PartialEq, Eq)]
pub struct Suspect {
    place: String,
    value: String,
    is_doubtful: bool,
}

impl Suspect {
    /// What [`find`](super::find) sees in a `text` that stands under `key`.
    pub fn all_under(key: &str, text: &str) -> Vec<Self> {
        let suspect = |found: Found| Self {
            place: key.escape_debug().to_string(),
            value: text[found.range].to_owned(),
            is_doubtful: found.is_doubtful,
        };
        super::find(key, text).into_iter().map(suspect).collect()
    }

    /// Where it stands, such as `env.TOKEN` or `args`.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// The value itself.
    pub fn expose(&self) -> &str {
        &self.value
    }

    /// Whether it may well be an ordinary value.
    pub fn is_doubtful(&self) -> bool {
        self.is_doubtful
    }
}

impl std::fmt::Debug for Suspect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Suspect").field("place", &self.place).finish_non_exhaustive()
    }
}

/// Every secret and every doubtful value in `server`. Its `extra` is not searched.
///
/// ```
/// let entry = serde_json::json!({ "command": "db", "env": { "PASSWORD": "postgres" } });
/// let server = mcp_model::Server::from_json("db", &entry)?.0.unwrap();
/// let suspects = mcp_model::secret::suspects(&server);
/// assert_eq!((suspects[0].place(), suspects[0].is_doubtful()), ("env.PASSWORD", true));
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
pub fn suspects(server: &Server) -> Vec<Suspect> {
    let mut places = places(server).into_iter();
    let mut suspects = Vec::new();
    server.for_each_template(|field, key, template| {
        let Some(place) = places.next() else { return };
        for Pasted { found, value, .. } in place.secrets_in(template) {
            let place = match field {
                Field::Env | Field::Header => format!("{field}.{}", key.escape_debug()),
                _ => field.to_string(),
            };
            suspects.push(Suspect { place, value, is_doubtful: found.is_doubtful });
        }
    });
    suspects
}

/// A warning about the doubtful values in `server`, which [`lift`](super::lift) leaves as they are.
/// It names their places, and never the values.
///
/// ```
/// let entry = serde_json::json!({ "command": "db", "env": { "PASSWORD": "postgres" } });
/// let server = mcp_model::Server::from_json("db", &entry)?.0.unwrap();
/// let warning = mcp_model::secret::doubts(&server).unwrap();
/// assert_eq!(warning.message(), "kept as text, but may be a secret: `env.PASSWORD`");
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
pub fn doubts(server: &Server) -> Option<Diagnostic> {
    let mut places = places(server).into_iter();
    let mut doubtful = Vec::new();
    let mut args_seen = 0;
    server.for_each_template(|field, key, template| {
        if places.next().is_some_and(|place| place.holds(template, |found| found.is_doubtful)) {
            doubtful.push(match field {
                Field::Arg => format!("`args[{args_seen}]`"),
                Field::Env | Field::Header => format!("`{field}.{}`", key.escape_debug()),
                _ => format!("`{field}`"),
            });
        }
        if field == Field::Arg {
            args_seen += 1;
        }
    });
    if doubtful.is_empty() {
        return None;
    }
    let message = format!("kept as text, but may be a secret: {}", doubtful.join(", "));
    let hint = "if it is one, write `${NAME}` in its place in the manifest before you commit, set \
                that variable, and sync";
    Some(
        Diagnostic::warning(Code::DOUBTFUL_SECRET, message)
            .with_server(&server.name)
            .with_hint(hint),
    )
}
