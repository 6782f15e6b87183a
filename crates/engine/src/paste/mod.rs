//! Servers that are about to be added, from a command line or from pasted text.

mod command;
mod json;
mod leftover;
mod link;
mod pasted;
mod server_json;
mod settings;
mod shell;
mod stand_in;

use std::collections::HashMap;

use camino::Utf8Path;
use mcp_env_translate::Part;
use mcp_model::secret::{self, Lifted};
use mcp_model::{Code, Diagnostic, Endpoint, Input, Manifest, Server, Transport, Variable};

use crate::base::layouts::looks_like_a_server;
use crate::base::secrets::drop_secret_extras;
use stand_in::Author;

/// What messages call the pasted text.
const NAME: &str = "the snippet";
/// The name of a server whose link or command line gives it none.
const UNNAMED: &str = "server";
const PRESETS: [(&str, &str); 2] = [
    ("typegraph", include_str!("presets/typegraph.jsonc")),
    ("lsmcp", include_str!("presets/lsmcp.jsonc")),
];

/// Servers for [`Project::add`](crate::Project::add), in which variables stand for any pasted
/// secrets.
#[derive(Debug, Clone)]
pub struct Snippet {
    pub(crate) servers: Vec<Server>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) variables: Vec<Variable>,
    /// By the server's name.
    pub(crate) descriptions: HashMap<String, String>,
    secrets: Vec<Lifted>,
}

/// The choices in reading pasted text.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct SnippetOptions<'a> {
    /// Names a lone server, or picks one of several.
    pub name: Option<&'a str>,
    /// Picks among the ways that a `server.json` offers.
    pub transport: Option<Transport>,
    /// Picks among them too: `npm`, `pypi`, `oci`, `nuget` or `remote`.
    pub via: Option<&'a str>,
    /// The file that the text was read from. If git ignores it, its doubtful values count as secrets.
    pub file: Option<&'a Utf8Path>,
    /// Says whether this machine has a program, so that a package which can run here is preferred.
    pub has_program: Option<&'a dyn Fn(&str) -> bool>,
}

impl std::fmt::Debug for SnippetOptions<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SnippetOptions").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Pasted text in the form of a manifest.
#[derive(Default)]
struct Draft {
    /// It is `null` if the text has that form already.
    manifest: serde_json::Value,
    variables: Vec<Variable>,
    notes: Vec<Diagnostic>,
}

impl Snippet {
    /// Takes the secrets out of `servers`, and the stand-ins that say "your", such as
    /// `YOUR_API_KEY`. A `command` that holds arguments is split, and the variables that a
    /// container takes are named in `env`.
    pub fn new(servers: Vec<Server>) -> Self {
        Self::written_by(Author::User, servers, false)
    }

    fn written_by(author: Author, mut servers: Vec<Server>, is_private: bool) -> Self {
        let mut diagnostics = Vec::new();
        let mut variables = Vec::new();
        let mut secrets = Vec::new();
        let mut lifter = secret::Lifter::new(&mut secrets);
        for server in &mut servers {
            complete_command(server);
            diagnostics.extend(stand_in::replace(server, author, &mut variables));
            let names = lifter.lift_with_doubts(server, &|_| is_private).join(", ");
            if !names.is_empty() {
                diagnostics.push(secret_became(&names).with_server(&server.name));
            }
            diagnostics.extend(secret::doubts(server));
            let dropped_keys = drop_secret_extras(server);
            diagnostics.extend(not_taken(&server.name, &dropped_keys));
        }
        Self {
            servers,
            inputs: Vec::new(),
            diagnostics,
            variables,
            descriptions: HashMap::new(),
            secrets,
        }
    }

    /// Whether the text is an install link, which looks like a remote server's URL but holds a
    /// server.
    pub fn is_install_link(text: &str) -> bool {
        link::find(text).is_some()
    }

    /// What the text says about the variables that its servers use.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The names of the [presets](Self::preset).
    pub fn presets() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|(name, _)| *name)
    }

    /// A ready-made server, if there is one of this name.
    pub fn preset(name: &str) -> Option<Self> {
        let (_, text) = PRESETS.iter().find(|(known, _)| *known == name)?;
        Some(Self::new(Manifest::parse(name.into(), text).ok()?.0.servers))
    }

    /// Says that the caller stores the [secrets](Self::secrets). Their servers then name `session`, if
    /// one is given. A secret whose variable `is_taken` gets another.
    pub fn store_secrets(&mut self, session: Option<&str>, is_taken: impl Fn(&Lifted) -> bool) {
        let mut names = HashMap::new();
        for secret in &mut self.secrets {
            let old = secret.variable().to_owned();
            let mut number = 1;
            while is_taken(secret) || names.values().any(|new| new == secret.variable()) {
                number += 1;
                secret.rename(format!("{old}_{number}"));
            }
            names.insert(old, secret.variable().to_owned());
        }
        for server in &mut self.servers {
            let mut own = Vec::new();
            server.for_each_template_mut(|_, _, template| {
                *template = template.replace(&mut |part| {
                    let Part::Variable(old) = part else { return None };
                    let new = names.get(old)?;
                    if !own.contains(new) {
                        own.push(new.clone());
                    }
                    Some(Part::Variable(new.clone()).into())
                });
            });
            if own.is_empty() {
                continue;
            }
            server.session = session.map(str::to_owned).or(server.session.take());
            let is_outdated = |it: &Diagnostic| {
                it.code() == Code::PASTED_SECRET && it.server() == Some(&server.name)
            };
            self.diagnostics.retain(|diagnostic| !is_outdated(diagnostic));
            let message = format!("its secret goes into your store as {}", own.join(", "));
            self.diagnostics
                .push(Diagnostic::note(Code::PASTED_SECRET, message).with_server(&server.name));
        }
    }

    /// The servers.
    pub fn servers_mut(&mut self) -> &mut [Server] {
        &mut self.servers
    }

    /// The secrets that were taken out.
    pub fn secrets(&self) -> &[Lifted] {
        &self.secrets
    }
}

fn complete_command(server: &mut Server) {
    if let Endpoint::Stdio(stdio) = &mut server.endpoint {
        stdio.split_command();
        stdio.forward_container_variables();
    }
}

fn secret_became(names: &str) -> Diagnostic {
    let message =
        format!("a secret became {names}; its value stands only in what you typed or pasted");
    Diagnostic::warning(Code::PASTED_SECRET, message).with_hint(format!("set {names} to it"))
}

/// Says what the pasted text has that the manifest will not, if there is anything.
fn not_taken(server: &str, parts: &[String]) -> Option<Diagnostic> {
    if parts.is_empty() {
        return None;
    }
    let message = format!("not taken from {NAME}: {}", parts.join(", "));
    let warning = Diagnostic::warning(Code::NOT_IMPORTED, message).with_server(server);
    Some(warning.with_hint("if you want it, set it in the manifest or in the client"))
}
