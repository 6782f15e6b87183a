//! `mcpsync list`

use std::collections::{HashMap, HashSet};

use mcp_model::{Code, Severity};
use mcpsync_adapters_core::Rung;
use mcpsync_engine::{Report, Source};
use serde::{Serialize, Serializer};

use super::{Context, EntryState, Failure, Inherited, Outcome, UserServer, View, user_servers};

/// Each server in each client.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// The clients, in the order in which they are served.
    pub clients: Vec<ListedClient>,
    /// The manifest's servers, and then those that only a client has.
    pub servers: Vec<ListedServer>,
    /// The user's own servers that apply here too.
    #[serde(rename = "userServers", skip_serializing_if = "Vec::is_empty")]
    pub user_servers: Vec<UserServer>,
}

/// A client and its file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListedClient {
    /// The client's id.
    pub id: String,
    /// The file's path.
    pub file: String,
}

/// One server in each client.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListedServer {
    /// Its name.
    pub name: String,
    /// Its entry in each client that has one.
    #[serde(rename = "clients", serialize_with = "by_client")]
    pub entries: Vec<ListedEntry>,
    /// Where it comes from, if that is a base.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited: Option<Inherited>,
}

/// One server in one client.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListedEntry {
    /// The client's id.
    #[serde(skip)]
    pub client: String,
    /// How the entry stands.
    pub state: EntryState,
    /// `native`, `sh`, `mcpsync` or `left-out`, if the manifest has the server.
    pub delivery: Option<&'static str>,
    /// The manifest or the client's own file switches the server off.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub off: bool,
}

impl ListedServer {
    /// Its entry in that client, if there is one.
    pub fn entry_in(&self, client: &ListedClient) -> Option<&ListedEntry> {
        self.entries.iter().find(|entry| entry.client == client.id)
    }
}

/// An object whose keys are the clients' ids, in the order of the table's columns.
fn by_client<S: Serializer>(entries: &[ListedEntry], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(entries.iter().map(|entry| (&entry.client, entry)))
}

/// Lists each server in each client, with or without a manifest.
///
/// # Errors
/// If the manifest is invalid.
pub fn list(context: &Context<'_>, view: &View) -> Result<Outcome<Listing>, Failure> {
    let project = &context.project;
    let mut report = context.with_options(view, |options| project.survey(&options))?;
    // The clients' files are listed even where there is no manifest.
    let source = project.source().ok();

    let mut clients: Vec<ListedClient> = Vec::new();
    let mut entries = HashMap::new();
    for file in &report.files {
        for id in &file.clients {
            // A client's private place comes after its file, and overrules it in the same column.
            if !file.is_private_place() || clients.iter().all(|client| client.id != *id) {
                clients.push(ListedClient { id: id.clone(), file: file.path.clone() });
            }
            for entry in &file.entries {
                entries.insert((id.as_str(), entry.name.as_str()), entry);
            }
        }
    }
    let mut servers = Vec::new();
    for name in server_names(source.as_ref(), &report) {
        let inherited = source.as_ref().and_then(|source| Inherited::of(project, source, name));
        let mut server = ListedServer { name: name.to_owned(), entries: Vec::new(), inherited };
        for client in &clients {
            // A client that has two files is one key of the JSON object.
            if let Some(entry) = entries.get(&(client.id.as_str(), name))
                && server.entry_in(client).is_none()
            {
                server.entries.push(ListedEntry {
                    client: client.id.clone(),
                    state: EntryState::in_client(entry, &client.id),
                    delivery: entry.rung.map(Rung::as_str),
                    off: entry.is_off(),
                });
            }
        }
        servers.push(server);
    }

    // The table shows what a sync would warn of, so only what it cannot show is kept.
    report.diagnostics.retain(|diagnostic| {
        let is_general_error = diagnostic.is_error() && diagnostic.server().is_none();
        is_general_error
            || [Code::DISAGREEMENT, Code::NOT_PLACED, Code::POLICY].contains(&diagnostic.code())
    });
    // As with a conflict, the list itself is complete, so only a sync fails for these.
    for diagnostic in &mut report.diagnostics {
        if diagnostic.code() == Code::NOT_PLACED
            || (diagnostic.code() == Code::POLICY && diagnostic.server().is_some())
        {
            *diagnostic = diagnostic.clone().with_severity(Severity::Warning);
        }
    }
    let user_servers = user_servers::that_apply(project, &report);
    let mut outcome = Outcome::new(Listing { clients, servers, user_servers }, report.diagnostics);
    if super::import::is_home_folder(project) {
        outcome.add_step("this is your home folder; `mcpsync list --user` shows your own servers");
    } else if project.manifest_path().is_none() {
        outcome.add_step("`mcpsync init` starts a manifest from the clients' files");
    }
    Ok(outcome)
}

/// The manifest's servers, then those that only a client's file has.
fn server_names<'a>(source: Option<&'a Source>, report: &'a Report) -> Vec<&'a str> {
    let mut names = Vec::new();
    if let Some(source) = source {
        names.extend(source.manifest().servers.iter().map(|server| server.name.as_str()));
    }
    for file in &report.files {
        names.extend(file.entries.iter().map(|entry| entry.name.as_str()));
    }
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(*name));
    names
}
