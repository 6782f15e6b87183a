//! `mcpsync list`

use std::collections::{HashMap, HashSet};

use mcp_model::{Code, Diagnostic, Severity};
use mcpsync_adapters_core::Rung;
use mcpsync_engine::{Project, Report, Source};
use serde::{Serialize, Serializer};

use super::entry_state::EntryState;
use super::inherited::Inherited;
use super::user_servers::{self, UserServer};
use super::write;
use crate::args::ViewArgs;
use crate::failure::{Failure, Status};
use crate::output::{BOLD, DIM, Output, PLAIN, Row, header};

/// Each server in each client.
#[derive(Serialize)]
pub(super) struct Listing {
    clients: Vec<ClientFile>,
    servers: Vec<ListedServer>,
    #[serde(rename = "userServers", skip_serializing_if = "Vec::is_empty")]
    user_servers: Vec<UserServer>,
    #[serde(skip)]
    pub(super) status: Status,
    #[serde(skip)]
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct ClientFile {
    id: String,
    file: String,
}

#[derive(Serialize)]
struct ListedServer {
    name: String,
    #[serde(rename = "clients", serialize_with = "by_client")]
    entries: Vec<ListedEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inherited: Option<Inherited>,
}

#[derive(Serialize)]
struct ListedEntry {
    #[serde(skip)]
    client: String,
    state: EntryState,
    delivery: Option<&'static str>,
    /// The manifest or the client's own file switches the server off.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    off: bool,
}

impl ListedServer {
    fn entry_in(&self, client: &ClientFile) -> Option<&ListedEntry> {
        self.entries.iter().find(|entry| entry.client == client.id)
    }
}

/// An object whose keys are the clients' ids, in the order of the table's columns.
fn by_client<S: Serializer>(entries: &[ListedEntry], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(entries.iter().map(|entry| (&entry.client, entry)))
}

pub(super) fn run(
    project: &Project<'_>,
    args: &ViewArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let listing = listing(project, args)?;
    if listing.servers.is_empty() {
        output.line("no servers");
    } else {
        output.wide_table(rows(&listing));
    }
    if !listing.user_servers.is_empty() {
        output.line("");
        output.table(user_rows(&listing.user_servers));
    }
    output.conclude(listing.status, &listing.diagnostics, || &listing);
    if project.manifest_path().is_none() {
        output.step("`mcpsync init` starts a manifest from the clients' files");
    }
    Ok(listing.status)
}

pub(super) fn listing(project: &Project<'_>, args: &ViewArgs) -> Result<Listing, Failure> {
    let mut report = write::with_options(project, args, |options| Ok(project.survey(&options)?))?;
    // The clients' files are listed even where there is no manifest.
    let source = project.source().ok();

    let mut clients: Vec<ClientFile> = Vec::new();
    let mut entries = HashMap::new();
    for file in &report.files {
        for id in &file.clients {
            // A client's private place comes after its file, and overrules it in the same column.
            if !file.is_private_place() || clients.iter().all(|client| client.id != *id) {
                clients.push(ClientFile { id: id.clone(), file: file.path.clone() });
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
        is_general_error || [Code::DISAGREEMENT, Code::NOT_PLACED].contains(&diagnostic.code())
    });
    // As with a conflict, the list itself is complete, so only a sync fails for these.
    for diagnostic in &mut report.diagnostics {
        if diagnostic.code() == Code::NOT_PLACED {
            *diagnostic = diagnostic.clone().with_severity(Severity::Warning);
        }
    }
    let status = Status::incomplete_if(report.has_errors());
    let user_servers = user_servers::that_apply(project, &report);
    Ok(Listing { clients, servers, user_servers, status, diagnostics: report.diagnostics })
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

fn rows(listing: &Listing) -> Vec<Row> {
    let mut titles = header(["server"]);
    for client in &listing.clients {
        titles.push((BOLD, client.id.clone()));
    }
    if listing.servers.iter().any(|server| server.inherited.is_some()) {
        titles.push((BOLD, "inherited from".to_owned()));
    }
    let mut rows = vec![titles];
    for server in &listing.servers {
        let mut row = vec![(PLAIN, server.name.clone())];
        for client in &listing.clients {
            row.push(match server.entry_in(client) {
                Some(entry) if entry.off && !needs_attention(entry.state) => {
                    (DIM, "off".to_owned())
                }
                Some(entry) => (entry.state.style(), entry.state.in_words().to_owned()),
                None => (DIM, "-".to_owned()),
            });
        }
        if let Some(inherited) = &server.inherited {
            row.push((DIM, inherited.in_words()));
        }
        rows.push(row);
    }
    rows
}

/// Whether the state matters even for a server that is off.
fn needs_attention(state: EntryState) -> bool {
    matches!(
        state,
        EntryState::Conflict
            | EntryState::Drifted
            | EntryState::HoldsSecret
            | EntryState::TeamsVersion
    )
}

fn user_rows(servers: &[UserServer]) -> Vec<Row> {
    let mut rows = vec![header(["user server", "also applies here in"])];
    for server in servers {
        rows.push(vec![(PLAIN, server.name.clone()), (PLAIN, server.clients.join(", "))]);
    }
    rows
}
