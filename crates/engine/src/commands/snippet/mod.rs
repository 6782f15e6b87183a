//! Servers that are about to be added, from a command line or from pasted text.

mod registry;

use mcp_model::secret::{self, Lifted};
use mcp_model::{AutoApprove, Code, Diagnostic, Endpoint, Input, Manifest, Server, Transport};
use mcpsync_adapters_core::unwrap_mcp_remote;
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::Value;

use crate::import::drop_secret_extras;
use crate::read::Content;
use crate::read::client_file::looks_like_a_server;
use crate::{Error, Project};

const NAME: &str = "the snippet";
const PRESETS: [(&str, &str); 2] = [
    ("typegraph", include_str!("presets/typegraph.jsonc")),
    ("lsmcp", include_str!("presets/lsmcp.jsonc")),
];

/// Servers for [`Project::add`], in which variables stand for any pasted secrets.
#[derive(Debug, Clone)]
pub struct Snippet {
    pub(crate) servers: Vec<Server>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    secrets: Vec<Lifted>,
}

impl Snippet {
    /// Takes the secrets out of `servers`. A `command` that holds arguments is split, and the
    /// variables that a container takes are named in `env`.
    pub fn new(mut servers: Vec<Server>) -> Self {
        let (mut diagnostics, mut secrets) = (Vec::new(), Vec::new());
        let mut lifter = secret::Lifter::new(&mut secrets);
        for server in &mut servers {
            complete_command(server);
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
        Self { servers, inputs: Vec::new(), diagnostics, secrets }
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

impl Project<'_> {
    /// Reads what a server's README offers for any client, whole or in part and with or without a
    /// Markdown fence, or a registry's `server.json`. Approvals in it are left out.
    ///
    /// `name` names a lone server, or picks one of several. `transport` picks among the ways that a
    /// `server.json` offers.
    ///
    /// # Errors
    /// If the text is not understood or holds no server.
    pub fn snippet(
        &self,
        text: &str,
        name: Option<&str>,
        transport: Option<Transport>,
    ) -> Result<Snippet, Error> {
        let text = unfence(text.trim_start_matches('\u{feff}')).trim();
        let text = if text.starts_with('"') { format!("{{{text}\n}}") } else { text.to_owned() };
        let top = Document::parse(&text, Layout::map(Syntax::Json, &[])).ok();
        let root: Value = top
            .iter()
            .flat_map(|top| top.names().filter_map(|key| Some((key, top.get(key)?))))
            .collect();
        let text = if registry::describes_a_server(&root) {
            registry::to_manifest(&root, transport)?.to_string()
        } else if looks_like_a_server(&root) {
            let name = name.or(root["name"].as_str()).ok_or_else(|| {
                Diagnostic::error(Code::USAGE, format!("{NAME} does not name its server"))
                    .with_hint("give a name, as in `mcpsync add NAME -`")
            })?;
            serde_json::json!({ "mcpServers": { name: root } }).to_string()
        } else if root["mcp"]["servers"].is_object() {
            root["mcp"].to_string()
        } else {
            text
        };

        let Snippet { mut servers, inputs, diagnostics: mut found, .. } =
            self.read_snippet(text)?;
        match (name, &mut servers[..]) {
            (_, []) => {
                return Err(Diagnostic::error(Code::USAGE, format!("{NAME} holds no server"))
                    .with_hint("a server has a `command` or a `url`")
                    .into());
            }
            (Some(name), [only]) => name.clone_into(&mut only.name),
            (Some(name), all) if all.iter().all(|server| server.name != name) => {
                let error = Diagnostic::error(
                    Code::UNKNOWN_SERVER,
                    format!("{NAME} has several servers, and none is `{}`", name.escape_debug()),
                );
                return Err(error
                    .with_hint("name one of them, or give no name to add them all")
                    .into());
            }
            _ => servers.retain(|server| name.is_none_or(|name| server.name == name)),
        }
        // These are mended below, or else the manifest warns of them once it has the server.
        found.retain(|found| ![Code::COMMAND_LINE, Code::NOT_FORWARDED].contains(&found.code()));
        for server in &mut servers {
            complete_command(server);
            let note = unwrap_mcp_remote(server);
            // A client's rules may have given the same note.
            found.extend(note.filter(|note| {
                found.iter().all(|old| old.message() != note.message() || old.client().is_none())
            }));
            if std::mem::take(&mut server.auto_approve) != AutoApprove::None {
                found.extend(not_taken(&server.name, &["its approvals".into()]));
            }
        }
        let mut snippet = Snippet { inputs, ..Snippet::new(servers) };
        snippet.diagnostics.splice(..0, found);
        Ok(snippet)
    }

    /// By the manifest's rules if it fits them, and otherwise by those of the client that it fits best.
    fn read_snippet(&self, text: String) -> Result<Snippet, Error> {
        let as_manifest = Manifest::parse(NAME.into(), &text);
        let fits = |found: &Diagnostic| {
            ![Code::TRANSPORT_UNKNOWN, Code::UNKNOWN_KEY].contains(&found.code())
        };
        let is_theirs = as_manifest.as_ref().map_or(true, |(manifest, found)| {
            manifest.servers.is_empty() || !found.iter().all(fits)
        });
        let reading = is_theirs.then(|| self.read_by_content(NAME, &Content::utf8(&*text)));
        let count = as_manifest.as_ref().map_or(0, |(manifest, _)| manifest.servers.len());
        match reading {
            Some(Ok(reading))
                if reading
                    .servers
                    .iter()
                    .filter(|entry| {
                        entry.imported.server.is_some()
                            && entry.imported.diagnostics.iter().all(is_about_command)
                    })
                    .count()
                    >= count.max(1) =>
            {
                let (mut servers, mut found) = (Vec::new(), Vec::new());
                for mut entry in reading.servers {
                    let extra = entry
                        .imported
                        .server
                        .iter_mut()
                        .flat_map(|server| std::mem::take(&mut server.extra));
                    entry.imported.unread_keys.extend(
                        extra.flat_map(|(_, keys)| {
                            keys.as_map().keys().cloned().collect::<Vec<_>>()
                        }),
                    );
                    found.extend(
                        entry
                            .imported
                            .diagnostics
                            .into_iter()
                            .chain(not_taken(&entry.name, &entry.imported.unread_keys)),
                    );
                    servers.extend(entry.imported.server);
                }
                Ok(Snippet {
                    servers,
                    inputs: reading.inputs,
                    diagnostics: found,
                    secrets: Vec::new(),
                })
            }
            Some(Err(error)) if !text.starts_with('{') => Err(error.into()),
            _ => {
                let (manifest, mut found) = as_manifest?;
                // The manifest warns of these itself, once it has the server.
                found.retain(|found| found.code() != Code::LITERAL_PLACEHOLDER);
                Ok(Snippet {
                    servers: manifest.servers,
                    inputs: manifest.inputs,
                    diagnostics: found,
                    secrets: Vec::new(),
                })
            }
        }
    }
}

/// The first fenced block of Markdown, or all of the text.
fn unfence(text: &str) -> &str {
    let is_markdown = text.lines().any(|line| line.trim_start().starts_with("```"));
    let block = text.split("```").nth(1).filter(|_| is_markdown);
    block.and_then(|block| block.split_once('\n')).map_or(text, |(_, code)| code)
}
