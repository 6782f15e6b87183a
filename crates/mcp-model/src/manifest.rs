//! The manifest as a whole.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fmt;

use mcp_env_translate::Template;
use serde_json::{Map, Value};

use crate::index::{Allowed, replace_prompts};
use crate::{Diagnostic, Server};

/// A manifest, with the files that it extends merged in.
///
/// Its methods go through its lists. To ask about every server, make an [`index`](Self::index)
/// first.
///
/// ```
/// let text = r#"{ "targets": ["codex"], "mcpServers": { "db": { "command": "db" } } }"#;
/// let (manifest, warnings) = mcp_model::Manifest::parse("mcpsync.jsonc".into(), text)?;
/// assert!(warnings.is_empty());
/// assert!(manifest.server("db").is_some_and(|server| server.enabled));
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Manifest {
    /// The clients to write; `None` for those that have a file.
    pub targets: Option<Vec<String>>,
    /// Codes of the warnings that are accepted.
    pub allow: Vec<String>,
    /// What starts a server that a client cannot start exactly.
    pub launcher: Option<Launcher>,
    /// The systems on which every entry must work: `linux`, `macos` or `windows`.
    pub systems: Vec<String>,
    /// The groups whose servers are on; `None` for all. The other servers are switched off already.
    pub groups_in_use: Option<Vec<String>>,
    /// The policy of each layer that has one.
    pub policies: Vec<crate::Policy>,
    /// Values that VS Code prompts for.
    pub inputs: Vec<Input>,
    /// What is declared about variables.
    pub variables: Vec<Variable>,
    /// The session of each server that names none. The servers have it already.
    pub session: Option<String>,
    /// The `.env` files of each server that names none. The servers have them already.
    pub dotenv: Option<Vec<Template>>,
    /// The `lazy` of each program that has none of its own.
    pub lazy: Option<bool>,
    /// The servers, in the order written.
    pub servers: Vec<Server>,
}

impl Manifest {
    /// The newest `version` that this release reads.
    pub const VERSION: u64 = 1;

    /// The server with exactly this name.
    pub fn server(&self, name: &str) -> Option<&Server> {
        self.servers.iter().find(|server| server.name == name)
    }

    /// Whether `use` names this group, or there is no `use`.
    #[doc(hidden)]
    pub fn uses_group(&self, group: &str) -> bool {
        self.groups_in_use
            .as_ref()
            .is_none_or(|used| used.iter().any(|pattern| crate::matches_pattern(pattern, group)))
    }

    /// Whether the server has groups, and none of them is in use.
    #[doc(hidden)]
    pub fn leaves_out(&self, server: &Server) -> bool {
        !server.groups.is_empty() && !server.groups.iter().any(|group| self.uses_group(group))
    }

    /// What is declared about the variable of this name.
    #[doc(hidden)]
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    /// The variables that are declared secret, and those that stand for a prompt for a password.
    #[doc(hidden)]
    pub fn secret_variables(&self) -> impl Iterator<Item = String> {
        let passwords = self
            .inputs
            .iter()
            .filter(|input| input.prompt.get("password").is_some_and(|hidden| hidden == true));
        let declared = self.variables.iter().filter(|variable| variable.secret);
        declared.map(|variable| variable.name.clone()).chain(passwords.map(Input::variable))
    }

    /// `server`, with each input's [variable](Input::variable) in place of its prompt.
    #[doc(hidden)]
    pub fn without_prompts(&self, server: &Server) -> Server {
        // Most servers have no prompt, so the map is built on first use. It is filled from the
        // end, so that the first of two inputs with one id counts.
        let inputs = LazyCell::new(|| -> HashMap<_, _> {
            self.inputs.iter().rev().map(|input| (input.id.as_str(), input)).collect()
        });
        replace_prompts(server, |id| inputs.get(id).copied())
    }

    /// Drops the warnings and notes that `allow` accepts, here or on their server.
    #[doc(hidden)]
    pub fn drop_allowed(&self, diagnostics: &mut Vec<Diagnostic>) {
        let allowed = Allowed::by(self);
        diagnostics.retain(|diagnostic| !allowed.accepts(diagnostic));
    }
}

/// What may start a server that a client cannot start whole by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Launcher {
    /// A short `sh -c` script where that is enough, and else `mcpsync run`. This is what a manifest
    /// with no `launcher` gets.
    #[default]
    Any,
    /// Only the script, so that teammates need no mcpsync.
    Sh,
    /// Only `mcpsync run`, which then also starts every server that has a variable.
    Mcpsync,
    /// Nothing. An entry may then lack a part of its server, with a warning.
    None,
}

impl Launcher {
    /// Reads the manifest's spelling.
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Sh, Self::Mcpsync, Self::None].into_iter().find(|launcher| launcher.as_str() == name)
    }

    /// The manifest's spelling: `sh`, `mcpsync` or `none`. The default has none, and gives `any`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::Sh => "sh",
            Self::Mcpsync => "mcpsync",
            Self::None => "none",
        }
    }
}

/// A value that VS Code prompts for, and that other clients take from a variable.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// What `${input:id}` calls it.
    pub id: String,
    /// The variable that stands for it where nothing can prompt.
    pub env: Option<String>,
    /// Its other keys, such as `type` and `password`, which go to VS Code as they are.
    pub prompt: Map<String, Value>,
}

impl Input {
    /// The variable that stands for it where nothing can prompt: its `env`, or else the one that
    /// [its id gives](Self::variable_for).
    pub fn variable(&self) -> String {
        self.env.clone().unwrap_or_else(|| Self::variable_for(&self.id))
    }

    /// The variable for an input that names none.
    ///
    /// ```
    /// assert_eq!(mcp_model::Input::variable_for("apiKey"), "API_KEY");
    /// assert_eq!(mcp_model::Input::variable_for("path"), "INPUT_PATH");
    /// ```
    pub fn variable_for(id: &str) -> String {
        let mut name = String::new();
        let mut previous = ' ';
        for c in id.chars() {
            let starts_word = !previous.is_ascii_alphanumeric()
                || (previous.is_ascii_lowercase() && c.is_ascii_uppercase());
            if c.is_ascii_alphanumeric() {
                if starts_word && !name.is_empty() {
                    name.push('_');
                }
                name.push(c.to_ascii_uppercase());
            }
            previous = c;
        }
        // These are set everywhere, and would answer the prompt with something else.
        let is_taken =
            ["HOME", "PATH", "PWD", "SHELL", "USER", "USERNAME"].contains(&name.as_str());
        if mcp_env_translate::is_variable_name(&name) && !is_taken {
            name
        } else {
            format!("INPUT_{name}")
        }
    }
}

/// What the manifest declares about a variable.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// `string`, `number`, `bool`, `port` or `url`.
    pub kind: Option<String>,
    /// What it is for, and where to get it.
    pub description: Option<String>,
    /// Whether its value must not be shown.
    pub secret: bool,
}

/// A manifest that cannot be used.
///
/// ```
/// let error = mcp_model::Manifest::parse("m.jsonc".into(), r#"{ "launcher": 1 }"#).unwrap_err();
/// assert_eq!(error.to_string(), "m.jsonc:1:15: `launcher` must be a string");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct InvalidManifest(pub(crate) Vec<Diagnostic>);

impl InvalidManifest {
    /// At least one error, and any warnings that were found beside it.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.0
    }
}

impl fmt::Display for InvalidManifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(first) = self.0.iter().find(|diagnostic| diagnostic.is_error()) else {
            return Ok(());
        };
        if let (Some(file), Some(at)) = (first.file(), first.position()) {
            write!(f, "{file}:{}:{}: ", at.line(), at.column())?;
        }
        first.fmt(f)
    }
}
