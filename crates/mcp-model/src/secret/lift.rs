//! Replaces the secrets that were pasted into a server with variables.

use std::collections::HashSet;
use std::fmt;

use mcp_env_translate::{ClientOnly, Part, Template, is_variable_name};

use super::naming::{Given, Names};
use super::places::{Pasted, Place, flatten, places};
use crate::{Endpoint, Field, Server};

/// A secret that a variable now stands for. `Debug` leaves the value out.
#[derive(Clone, PartialEq, Eq)]
pub struct Lifted {
    variable: String,
    server: String,
    value: String,
}

impl Lifted {
    /// A secret that is stored already.
    #[doc(hidden)]
    pub fn stored(variable: String, value: String) -> Self {
        Self { variable, server: String::new(), value }
    }

    /// The variable.
    pub fn variable(&self) -> &str {
        &self.variable
    }

    /// The same secret under another name.
    #[doc(hidden)]
    pub fn rename(&mut self, variable: String) {
        self.variable = variable;
    }

    /// Whether it is an example, such as `YOUR_API_KEY`, and so opens nothing.
    #[doc(hidden)]
    pub fn is_stand_in(&self) -> bool {
        super::judge::is_stand_in(&self.value)
    }

    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.value
    }
}

impl fmt::Debug for Lifted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lifted").field("variable", &self.variable).finish_non_exhaustive()
    }
}

/// Replaces each secret in `server` with a variable, and returns those variables' names.
///
/// `lifted` gains what is new. Pass the same list for every server, so that two secrets never share
/// a name. Two copies of one server do share names; if their secrets differ, the list has both.
/// Each call reads the whole list, so use a [`Lifter`] for many servers.
///
/// A doubtful value stays; [`doubts`](super::doubts) reports it. In the script of `sh -c`, the
/// secret becomes `"$NAME"` and `env` passes that variable on, so that no value is run as code.
///
/// ```
/// let entry = serde_json::json!({ "command": "db", "args": ["--password=hunter2"] });
/// let mut server = mcp_model::Server::from_json("db", &entry)?.0.unwrap();
/// assert_eq!(mcp_model::secret::lift(&mut server, &mut Vec::new()), ["DB_PASSWORD"]);
/// assert_eq!(server.to_json()["args"][0], "--password=${DB_PASSWORD}");
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
pub fn lift(server: &mut Server, lifted: &mut Vec<Lifted>) -> Vec<String> {
    Lifter::new(lifted).lift(server)
}

/// Does what [`lift`] does for one server after another, in linear time.
pub struct Lifter<'a> {
    lifted: &'a mut Vec<Lifted>,
    names: Names,
}

/// What lifting has done to one server so far.
struct Progress<'p> {
    /// Whether a doubtful value counts as a secret.
    is_secret: &'p dyn Fn(&str) -> bool,
    given: Given,
    /// The variables that its shell script refers to, with repeats.
    for_shell: Vec<String>,
}

impl fmt::Debug for Lifter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lifter").field("lifted", &self.lifted).finish_non_exhaustive()
    }
}

impl<'a> Lifter<'a> {
    /// A lifter that adds the secrets that it takes out to `lifted`.
    pub fn new(lifted: &'a mut Vec<Lifted>) -> Self {
        let mut names = Names::default();
        for secret in lifted.iter() {
            names.record(&secret.variable, &secret.server, &secret.value);
        }
        Self { lifted, names }
    }

    /// Says that the secrets will be stored. Each then gets a name of its own, and none that another
    /// of the `servers` uses, since a stored value would reach that server too. Nor does any take the
    /// place of one that is `stored` already.
    #[doc(hidden)]
    pub fn prepare_for_store<'s>(
        &mut self,
        stored: &[Lifted],
        servers: impl Iterator<Item = &'s Server>,
    ) {
        self.names.has_one_value_each = true;
        for secret in stored {
            self.names.record(&secret.variable, "", &secret.value);
        }
        for server in servers {
            for variable in server.variables() {
                self.names.reserve(variable, &server.name);
            }
        }
    }

    /// Replaces each secret in `server` with a variable, and returns those variables' names.
    pub fn lift(&mut self, server: &mut Server) -> Vec<String> {
        self.lift_with_doubts(server, &|_| false)
    }

    /// Like [`lift`](Self::lift), but also replaces each doubtful value that `is_secret` accepts.
    pub fn lift_with_doubts(
        &mut self,
        server: &mut Server,
        is_secret: &dyn Fn(&str) -> bool,
    ) -> Vec<String> {
        let places = places(server);
        let mut reserved = HashSet::new();
        if let Endpoint::Stdio(stdio) = &server.endpoint
            && places.iter().any(|place| place.is_script)
        {
            // The script's variables join `env`, where they must not replace anything.
            reserved.extend(stdio.env.iter().map(|(key, _)| key.clone()));
        }
        let mut progress = Progress {
            is_secret,
            given: Given::new(&server.name, reserved),
            for_shell: Vec::new(),
        };
        let mut places = places.iter();
        server.for_each_template_mut(|field, key, template| {
            let key = Some(key).filter(|key| field == Field::Env && is_variable_name(key));
            if let Some(place) = places.next() {
                self.lift_from(template, place, key, &mut progress);
            }
        });
        if let Endpoint::Stdio(stdio) = &mut server.endpoint {
            let mut passed = HashSet::new();
            for variable in progress.for_shell {
                if passed.insert(variable.clone()) {
                    stdio.env.push((variable.clone(), Part::Variable(variable).into()));
                }
            }
        }
        progress.given.in_order
    }

    /// The secrets that have been taken out so far.
    pub fn lifted(&self) -> &[Lifted] {
        self.lifted
    }

    /// Whether copies of one server had different secrets where `variable` stands.
    pub fn has_several_values(&self, variable: &str) -> bool {
        self.names.has_several_values(variable)
    }

    /// `key` is the template's key in `env`, which names a secret that is the whole value.
    fn lift_from(
        &mut self,
        template: &mut Template,
        place: &Place,
        key: Option<&str>,
        progress: &mut Progress<'_>,
    ) {
        let text = flatten(template);
        let mut secrets = place.search(&text);
        secrets.retain(|secret| !secret.found.is_doubtful || (progress.is_secret)(&secret.value));
        if secrets.is_empty() && template.as_literal().is_some() {
            return;
        }
        let mut secrets = secrets.into_iter().peekable();
        let mut parts = Vec::new();
        let mut at = 0;
        for part in template.parts() {
            if let Part::ClientOnly(expression) = part {
                // The expression is cut around a secret, and the client fills the variable between.
                let mut inner = Template::literal(expression.text());
                self.lift_from(&mut inner, &Place::of_expression(), None, progress);
                parts.extend(inner.parts().map(|piece| match piece {
                    Part::Literal(text) => ClientOnly::new(expression.client(), text).into(),
                    variable => variable.clone(),
                }));
                at += 1;
                continue;
            }
            let Part::Literal(literal) = part else {
                let mut part = part.clone();
                if let Part::VariableOr(variable, default) = &mut part {
                    self.lift_from(default, &place.of_default(variable, template), None, progress);
                }
                parts.push(part);
                at += 1;
                continue;
            };
            let end = at + literal.len();
            while let Some(secret) = secrets.next_if(|secret| secret.found.range.end <= end) {
                let range = secret.found.range.clone();
                parts.push(Part::Literal(text[at..range.start].to_owned()));
                let key = if range.len() == text.len() { key } else { None };
                parts.push(self.replacement(secret, place, key, progress));
                at = range.end;
            }
            parts.push(Part::Literal(text[at..end].to_owned()));
            at = end;
        }
        *template = parts.into_iter().collect();
    }

    fn replacement(
        &mut self,
        secret: Pasted,
        place: &Place,
        key: Option<&str>,
        progress: &mut Progress<'_>,
    ) -> Part {
        let given = &mut progress.given;
        let label = key.or(secret.found.label.as_deref()).unwrap_or(&place.name);
        let variable = self.names.choose(given, key, label, &secret.value);
        given.add(&variable);
        if self.names.record(&variable, &given.server, &secret.value) {
            let server = given.server.clone();
            self.lifted.push(Lifted { variable: variable.clone(), server, value: secret.value });
        }
        let Some(quotes) = secret.quotes else { return Part::Variable(variable) };
        let reference = quotes.around(&variable);
        progress.for_shell.push(variable);
        Part::Literal(reference)
    }
}
