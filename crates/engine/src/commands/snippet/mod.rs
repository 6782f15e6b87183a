//! Servers that are about to be added, from a command line or from pasted text.

mod command;
mod link;
mod pasted;
mod server_json;
mod shell;
mod stand_in;

use std::collections::HashMap;

use mcp_model::secret::{self, Lifted};
use mcp_model::{Code, Diagnostic, Endpoint, Input, Manifest, Server, Transport, Variable};

use crate::import::drop_secret_extras;
use crate::read::client_file::looks_like_a_server;

const NAME: &str = "the snippet";
const PRESETS: [(&str, &str); 2] = [
    ("typegraph", include_str!("presets/typegraph.jsonc")),
    ("lsmcp", include_str!("presets/lsmcp.jsonc")),
];

/// Servers for [`Project::add`](crate::Project::add), in which variables stand for any pasted secrets.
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
    manifest: serde_json::Value,
    variables: Vec<Variable>,
    notes: Vec<Diagnostic>,
}

impl Snippet {
    /// Takes the secrets and the stand-ins, such as `YOUR_API_KEY`, out of `servers`. A `command` that holds arguments is split, and the
    /// variables that a container takes are named in `env`.
    pub fn new(mut servers: Vec<Server>) -> Self {
        let (mut diagnostics, mut secrets, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        let mut lifter = secret::Lifter::new(&mut secrets);
        for server in &mut servers {
            complete_command(server);
            stand_in::replace(server, &mut variables, &mut diagnostics);
            let names = lifter.lift(server).join(", ");
            if !names.is_empty() {
                let warning = Diagnostic::warning(
                    Code::PASTED_SECRET,
                    format!(
                        "a secret became {names}; its value stands only in what you typed or pasted"
                    ),
                );
                diagnostics.push(warning.with_server(&server.name).with_hint(format!(
                    "set {names} to it; with `--store`, mcpsync would have kept it for you"
                )));
            }
            diagnostics.extend(secret::doubts(server));
            diagnostics.extend(not_taken(&server.name.clone(), &drop_secret_extras(server)));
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

    /// Whether the text is an install link, which looks like a remote server's URL but holds a server.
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

    /// Says that the caller has stored the [secrets](Self::secrets) in `session`, so that their servers use it.
    pub fn use_session(&mut self, session: &str) {
        for found in self.diagnostics.iter_mut().filter(|found| found.code() == Code::PASTED_SECRET)
        {
            let Some(server) =
                self.servers.iter_mut().find(|server| found.server() == Some(&server.name))
            else {
                continue;
            };
            server.session = Some(session.to_owned());
            *found = Diagnostic::note(
                Code::PASTED_SECRET,
                format!("its secret is now in the session `{session}`"),
            )
            .with_server(&server.name);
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

/// Whether this is about a command line, and so says nothing of whose rules the text follows.
fn is_about_command(found: &Diagnostic) -> bool {
    [Code::COMMAND_LINE, Code::NOT_FORWARDED, Code::WRAPPED_REMOTE].contains(&found.code())
}

fn not_taken(server: &str, keys: &[String]) -> Option<Diagnostic> {
    let warning = Diagnostic::warning(
        Code::NOT_IMPORTED,
        format!("not taken from {NAME}: {}", keys.join(", ")),
    );
    (!keys.is_empty()).then(|| {
        warning
            .with_server(server)
            .with_hint("if you want it, set it in the manifest or in the client")
    })
}
