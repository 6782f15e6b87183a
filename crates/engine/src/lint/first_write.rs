//! Notes that are worth saying when an entry or a file is written, but not on every sync.

use std::collections::{BTreeSet, HashSet};

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Diagnostic, shell_word};
use mcpsync_adapters_core::{Evidence, Profile, Rung, Scope};

use crate::render::Job;
use crate::{Action, FileReport, Report, Tracking};

pub(super) fn notes(job: Job<'_>, report: &Report) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for file in report.files.iter().filter(|file| file.status.is_change()) {
        let known = job.records.clients_of(&file.path).unwrap_or_default();
        let has_new_entry = file.entries.iter().any(|entry| entry.action == Action::Added);
        for adapter in file.clients.iter().filter_map(|id| job.project.adapter(id).ok()) {
            let client = adapter.profile();
            if has_new_entry && known.iter().all(|id| id != client.id()) {
                notes.extend(untested(client));
            }
            notes.extend(empty_is_unset(job, file, client));
        }
    }
    notes.extend(teammates_need_mcpsync(job, report));
    notes
}

/// Said when the first entry that starts `mcpsync run` is written into a file that git shares.
fn teammates_need_mcpsync(job: Job<'_>, report: &Report) -> Option<Diagnostic> {
    if job.project.scope != Scope::Project {
        return None;
    }
    let mut servers = BTreeSet::new();
    for file in report.files.iter().filter(|file| !file.is_private_place()) {
        let launched = file.entries.iter().filter(|entry| entry.rung == Some(Rung::Mcpsync));
        if launched.clone().next().is_none() || !is_shared(job, file) {
            continue;
        }
        if launched.clone().any(|entry| entry.action == Action::Unchanged) {
            return None;
        }
        let written = launched.filter(|entry| entry.action.is_change());
        servers.extend(written.map(|entry| entry.name.as_str()));
    }
    let first = servers.first()?;
    let subject = match servers.len() {
        1 => format!("`{first}` is"),
        count => format!("`{first}` and {} more are", count - 1),
    };
    let message = format!("{subject} started through `mcpsync run`, so teammates need mcpsync too");
    let hint = format!("`mcpsync explain {}` says why", shell_word(first));
    Some(Diagnostic::note(Code::NEEDS_MCPSYNC, message).with_hint(hint))
}

fn is_shared(job: Job<'_>, file: &FileReport) -> bool {
    let tracking = job.project.reader.tracking(&job.project.root.join(&file.path));
    !matches!(tracking, Some(Tracking::Ignored | Tracking::NoRepository))
}

fn untested(client: &Profile) -> Option<Diagnostic> {
    if matches!(client.evidence(), Evidence::Run | Evidence::User) {
        return None;
    }
    let message =
        "mcpsync follows what is written about this client, and has not been tried with it";
    let note = Diagnostic::note(Code::UNTESTED_CLIENT, message).with_client(client.id());
    Some(note.with_hint("see once that its servers start and get their values"))
}

fn empty_is_unset(job: Job<'_>, file: &FileReport, client: &Profile) -> Vec<Diagnostic> {
    let mut affected = HashSet::new();
    for entry in &file.entries {
        let is_written = matches!(entry.action, Action::Added | Action::Updated);
        if is_written && entry.rung.is_some_and(|rung| client.takes_empty_for_unset(rung)) {
            affected.insert(entry.name.as_str());
        }
    }
    let requires_variable =
        |template: &Template| template.parts().any(|part| matches!(part, Part::Variable(_)));
    let mut notes = Vec::new();
    for server in &job.source.manifest.servers {
        if server.enabled
            && affected.contains(server.name.as_str())
            && server.any_template(requires_variable)
        {
            let message = "it cannot deliver an empty variable, which it takes for an unset one";
            let note = Diagnostic::note(Code::EMPTY_IS_UNSET, message)
                .with_hint("if a variable may be empty, write it as `${NAME:-}`");
            notes.push(note.with_server(&server.name).with_client(client.id()));
        }
    }
    notes
}
