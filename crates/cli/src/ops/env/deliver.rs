//! Brings private files in step after a change to the store.

use std::collections::HashSet;

use mcp_model::Diagnostic;
use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Action, FileReport};
use mcpsync_runtime::Session;

use crate::ops::{Context, Failure, Outcome, View, WriteOptions};

/// Syncs the private files in which a server that uses one of `keys` is out of step, for the project
/// and the user as far as `session` is theirs. The report has the files' paths.
pub(super) fn to_readers(
    owner: &Context<'_>,
    session: &str,
    keys: &[String],
) -> Result<Outcome<Vec<String>>, Failure> {
    let mut readers = vec![owner.clone()];
    if session == Session::DEFAULT && owner.project.scope() == Scope::Project {
        readers.push(owner.of_user()?);
    }
    let mut synced = Vec::new();
    let mut errors = Vec::new();
    for context in &readers {
        let targets = clients_to_sync(context, keys);
        if targets.is_empty() {
            continue;
        }
        let view = View { targets: Some(targets), ..View::default() }.without_values();
        let outcome = context
            .write(&WriteOptions { view, ..WriteOptions::default() }, |options| {
                context.project.read_and_sync(|project| project.source(), options)
            })?;
        let files = outcome.report.into_iter().flat_map(|changes| changes.files);
        synced.extend(files.filter(|file| file.status.is_change()).map(|file| file.path));
        let found = outcome.diagnostics.into_iter().filter(Diagnostic::is_error);
        errors.extend(found.map(|error| error.in_scope(&context.scope)));
    }
    Ok(Outcome::new(synced, errors))
}

/// A missing or broken manifest is for `sync` to report, and so has no clients here.
fn clients_to_sync(context: &Context<'_>, keys: &[String]) -> Vec<String> {
    let project = &context.project;
    let Ok(source) = project.source() else { return Vec::new() };
    let Ok(report) = project.survey(&mcpsync_engine::SyncOptions::default()) else {
        return Vec::new();
    };
    let index = source.manifest().index();
    let mut users = HashSet::new();
    for server in &source.manifest().servers {
        let mut server = index.without_prompts(server);
        if let mcp_model::Endpoint::Stdio(stdio) = &mut server.endpoint {
            stdio.forward_container_variables();
        }
        if server.variables().iter().any(|name| keys.iter().any(|key| key == name)) {
            users.insert(server.name);
        }
    }
    let is_affected = |file: &FileReport| {
        let changed =
            file.entries.iter().filter(|it| it.action.is_change() && it.action != Action::Adopted);
        changed.into_iter().any(|entry| users.contains(&entry.name))
    };
    let changed = report.files.iter().filter(|file| file.status.is_change());
    let (private, shared): (Vec<_>, Vec<_>) =
        changed.partition(|file| project.is_private_file(&file.path));
    let affected = private.into_iter().filter(|file| is_affected(file));
    let mut clients: Vec<_> = affected.flat_map(|file| file.clients.clone()).collect();
    clients.retain(|id| shared.iter().all(|file| !file.clients.contains(id)));
    clients
}
