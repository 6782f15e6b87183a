//! The servers of the user's own files, which a client also starts in a project.

use std::collections::{BTreeMap, HashSet};

use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Action, EntryReport, Project, Report, SyncOptions};
use serde::Serialize;

/// A server of the user's own files that also starts in a project.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UserServer {
    /// Its name.
    pub name: String,
    /// The ids of the clients that start it.
    pub clients: Vec<String>,
}

/// Those that are switched on in a client of the project, which has no entry of the same name.
pub(super) fn that_apply(project: &Project<'_>, of_project: &Report) -> Vec<UserServer> {
    if project.scope() == Scope::User {
        return Vec::new();
    }
    let mut clients = Vec::new();
    let mut hidden = HashSet::new();
    for file in &of_project.files {
        for client in &file.clients {
            if !clients.contains(client) {
                clients.push(client.clone());
            }
            for entry in file.entries.iter().filter(|entry| is_in_file(entry)) {
                hidden.insert((client, &entry.name));
            }
        }
    }
    let mut options = SyncOptions::default();
    if !clients.is_empty() {
        options.targets = Some(clients);
    }
    // A fault in the user's files is for `list --user` to report, and must not fail a project's list.
    let Ok(of_user) = project.clone().into_user_scope().survey(&options) else { return Vec::new() };

    let mut clients_by_server: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for file in &of_user.files {
        for entry in file.entries.iter().filter(|entry| is_in_file(entry) && !entry.is_off()) {
            for client in &file.clients {
                let is_chosen = options.targets.as_ref().is_none_or(|ids| ids.contains(client));
                if is_chosen && !hidden.contains(&(client, &entry.name)) {
                    clients_by_server.entry(&entry.name).or_default().push(client.clone());
                }
            }
        }
    }
    let servers = clients_by_server.into_iter();
    servers.map(|(name, clients)| UserServer { name: name.to_owned(), clients }).collect()
}

fn is_in_file(entry: &EntryReport) -> bool {
    !matches!(entry.action, Action::Added | Action::LeftOut)
}
