//! Fills one server's placeholders, and notes all that is wrong with its variables.

use std::collections::{HashMap, HashSet};

use camino::Utf8PathBuf;
use mcp_env_translate::{Decoder, Env, Part, Template};
use mcp_model::{Code, Diagnostic, Invocation, shell_word};

use super::Mask;
use crate::values::dotenv_files::Pipes;
use crate::values::machine::{Found, Sources};
use crate::{Machine, Session};

#[derive(Clone)]
enum Lookup {
    Set(String),
    Unset,
    /// It is invalid, or takes a command that may not be run or a pipe that may not be opened.
    Unknown,
}

pub(super) struct Filler<'a> {
    pub(super) machine: &'a Machine,
    pub(super) invocation: &'a Invocation,
    root: Option<Utf8PathBuf>,
    runs_commands: bool,
    sources: Sources<'a>,
    /// The declared types, by variable.
    types: HashMap<&'a str, Vec<Decoder>>,
    known: HashMap<String, Lookup>,
    mask: Mask,
    found: Vec<Diagnostic>,
    /// What was reported, so that each is given once.
    reported: HashSet<Diagnostic>,
}

impl<'a> Filler<'a> {
    pub(super) fn new(
        machine: &'a Machine,
        invocation: &'a Invocation,
        root: Option<Utf8PathBuf>,
        runs_commands: bool,
    ) -> Self {
        let server = &invocation.server;
        let session = if server.variables().is_empty() { None } else { server.session.as_deref() };
        let found = session.and_then(|session| machine.miss(session)).into_iter().collect();
        let mut types: HashMap<_, Vec<_>> = HashMap::new();
        for (name, kind) in &invocation.types {
            types.entry(name.as_str()).or_default().extend(Decoder::from_name(kind));
        }
        let mut sources = machine.sources(session, server.dotenv_in_use(), root.as_deref());
        sources.empty_is_unset = invocation.empty_is_unset;
        if runs_commands {
            sources.pipes = Pipes::Open;
        }
        Self {
            sources,
            machine,
            invocation,
            root,
            runs_commands,
            types,
            known: HashMap::new(),
            mask: Mask::default(),
            found,
            reported: HashSet::new(),
        }
    }

    pub(super) fn finish(mut self) -> (Mask, Vec<Diagnostic>) {
        for file in &self.sources.files {
            self.found.extend(self.machine.dotenv_files.take_warnings(file));
        }
        (self.mask, self.found)
    }

    pub(super) fn report<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        if self.reported.insert(diagnostic.clone()) {
            self.found.push(diagnostic);
        }
        None
    }

    pub(super) fn refuse<T>(&mut self, code: Code, message: &str, hint: &str) -> Option<T> {
        self.report(Diagnostic::error(code, message).with_hint(hint))
    }

    pub(super) fn hide_if_secret(&mut self, name: &str, text: &str) {
        self.mask.add_secrets(name, text);
    }

    fn root(&mut self) -> Option<Utf8PathBuf> {
        let message = || {
            format!(
                "the project is not found: no folder from here upwards has {}",
                self.invocation.root_marker.as_deref().unwrap_or("a usable name")
            )
        };
        match self.root.clone() {
            None => self.refuse(Code::NOT_FOUND, &message(), "start the client inside the project"),
            root => root,
        }
    }

    /// A relative path starts from the project root.
    pub(super) fn path(&mut self, template: &Template) -> Option<Utf8PathBuf> {
        let path = Utf8PathBuf::from(self.text(template)?);
        Some(if path.is_absolute() { path } else { self.root()?.join(path) })
    }

    /// `None` if a part has no value. Every part is looked at all the same, so that each problem is named.
    pub(super) fn text(&mut self, template: &Template) -> Option<String> {
        template.parts().map(|part| self.part(part)).collect::<Vec<_>>().into_iter().collect()
    }

    fn part(&mut self, part: &Part) -> Option<String> {
        match part {
            Part::Literal(text) => Some(text.clone()),
            Part::Variable(name) => match self.variable(name) {
                Lookup::Set(value) => Some(value),
                Lookup::Unknown => None,
                Lookup::Unset => {
                    let hint = self.how_to_set(name);
                    self.refuse(Code::UNSET_VARIABLE, &format!("{name} is not set"), &hint)
                }
            },
            Part::VariableOr(name, default) => match self.variable(name) {
                Lookup::Set(value) if !value.is_empty() => Some(value),
                Lookup::Set(_) => self.text(default),
                Lookup::Unset => self.refuse_if_withheld(name).and_then(|()| self.text(default)),
                Lookup::Unknown => None,
            },
            Part::WorkspaceFolder => self.root().map(Utf8PathBuf::into_string),
            Part::UserHome => Some(self.machine.home.to_string()),
            Part::ClientOnly(expression) => match expression.portable() {
                Some(meaning) => self.text(&meaning),
                None => self.refuse(
                    Code::CLIENT_ONLY,
                    &format!("only {} can fill `{}`", expression.client(), expression.form()),
                    expression.alternative(),
                ),
            },
            Part::Input(id) => self.refuse(
                Code::INPUT_UNFILLED,
                &format!("nothing can prompt for `${{input:{id}}}` here"),
                "give that item of `inputs` an `env` variable",
            ),
            _ => self.refuse(
                Code::USAGE,
                "`${project:…}` has a value only in a project's own server",
                "give the server a `forEach`, run `mcpsync pin`, and name that server",
            ),
        }
    }

    fn how_to_set(&self, name: &str) -> String {
        let server = &self.invocation.server;
        let session = server.session.as_deref();
        if let Some(withholding) = self.machine.withholding_session(session, name) {
            let allow = format!("mcpsync env allow {}", shell_word(withholding));
            return format!(
                "this project may not read the session that has it; to let it, run `{allow}`"
            );
        }
        let flag = match session {
            Some(named) if named != Session::DEFAULT => format!(" --session {}", shell_word(named)),
            _ if self.invocation.is_users => " --user".to_owned(),
            _ => String::new(),
        };
        let other_way = match server.dotenv_in_use().last() {
            Some(file) => format!("put it in {file}"),
            None => "export it".to_owned(),
        };
        format!("store it with `mcpsync env set {name}{flag}`, or {other_way}")
    }

    /// A server that names a session must not quietly get a default in place of that session's value.
    fn refuse_if_withheld(&mut self, name: &str) -> Option<()> {
        let session = self.invocation.server.session.as_deref();
        if session.is_none() || self.machine.withholding_session(session, name).is_none() {
            return Some(());
        }
        let hint = self.how_to_set(name);
        self.refuse(Code::UNSET_VARIABLE, &format!("{name} is not set"), &hint)
    }

    fn variable(&mut self, name: &str) -> Lookup {
        if !self.known.contains_key(name) {
            let outcome = self
                .look_up(name)
                .unwrap_or_else(|error| self.report(error).unwrap_or(Lookup::Unknown));
            self.known.insert(name.to_owned(), outcome);
        }
        self.known.get(name).cloned().unwrap_or(Lookup::Unknown)
    }

    fn look_up(&mut self, name: &str) -> Result<Lookup, Diagnostic> {
        let value = match self.machine.find_in(&self.sources, name)? {
            None => return Ok(Lookup::Unset),
            Some(Found { origin, stored: Some(stored) }) => {
                let stored = self.machine.store().open(stored)?;
                if !self.runs_commands && stored.expose().is_none() {
                    return Ok(Lookup::Unknown);
                }
                self.machine.fetch(origin, name, &stored)?
            }
            Some(_) => return Ok(Lookup::Unknown),
        };
        if !["HOME", "PATH", "PWD", "USER"].contains(&name) {
            self.mask.add(&value);
        }
        let lookup = |_: &str| Some(value.clone());
        let mut env = Env::new(&lookup);
        // A variable is looked up once, so its types are not needed again.
        for decoder in self.types.remove(name).unwrap_or_default() {
            env.json(name, decoder);
        }
        match env.warnings() {
            [malformed, ..] => {
                Err(Diagnostic::error(Code::INVALID_VARIABLE, malformed.to_string())
                    .with_hint("correct its value, or its `type` under `variables`"))
            }
            [] => Ok(Lookup::Set(value.clone())),
        }
    }
}
