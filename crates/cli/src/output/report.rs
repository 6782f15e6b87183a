//! A line for each client, then diffs, then diagnostics, then what the user must do.

use std::collections::HashSet;

use mcp_model::{Endpoint, Grant, shell_word};
use mcpsync_adapters_core::{Rung, Scope, Trap};
use mcpsync_engine::{Action, EntryReport, FileReport, FileStatus, Project, Report};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::table::Column;
use super::{BOLD, DIM, GREEN, Output, RED, YELLOW, printable, wrap};
use crate::failure::Status;

/// More servers than this are counted, not named.
const MOST_NAMED_SERVERS: usize = 4;

/// Whether a report tells what was done, what would be done, or what was taken back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tense {
    Done,
    Planned,
    Undone,
}

impl Output {
    pub(crate) fn report(
        &mut self,
        project: &Project<'_>,
        report: &Report,
        tense: Tense,
        status: Status,
    ) {
        let rows: Vec<_> = report
            .files
            .iter()
            .map(|file| (file, printable(&short_path(project, &file.path))))
            .collect();
        let mut ids = Column::default();
        let mut paths = Column::default();
        for (file, path) in &rows {
            paths.fit(path);
            for id in labels(file) {
                ids.fit(&printable(&id));
            }
        }
        for (file, path) in &rows {
            for id in labels(file) {
                let summary = summary(file, &id, tense);
                let id = printable(&id);
                let lead = format!(
                    "{BOLD}{id}{BOLD:#}{}{path}{}",
                    ids.padding_after(&id),
                    paths.padding_after(path)
                );
                self.line(wrap::last_cell(&lead, &summary, self.stdout_width));
            }
        }
        for (file, path) in &rows {
            self.diff(path, file);
        }
        let steps = if tense == Tense::Done { steps(project, report) } else { Vec::new() };
        let steps: Vec<_> = steps.iter().map(|step| self.in_scope(step)).collect();
        self.conclude(status, &report.diagnostics, || WriteResult {
            applied: report.applied,
            changed: report.has_drift(),
            files: report.files.iter().map(FileResult::new).collect(),
            steps: &steps,
        });
        for step in steps {
            self.step(step);
        }
    }

    fn diff(&mut self, path: &str, file: &FileReport) {
        let diffs: Vec<_> = file.entries.iter().filter_map(diff).collect();
        if !diffs.is_empty() {
            self.line(format_args!("\n{BOLD}--- {path}\n+++ {path}{BOLD:#}"));
        }
        for line in diffs.iter().flat_map(|diff| diff.lines()) {
            let style = match line.as_bytes().first() {
                Some(b'+') => GREEN,
                Some(b'-') => RED,
                _ => DIM,
            };
            self.line(format_args!("{style}{}{style:#}", printable(line)));
        }
    }
}

/// The clients that read the file. The only file that no client reads is the manifest.
fn labels(file: &FileReport) -> Vec<String> {
    if file.clients.is_empty() { vec!["manifest".to_owned()] } else { file.clients.clone() }
}

/// The path, with `~` for the home folder and `/` between its parts.
pub(crate) fn short_path(project: &Project<'_>, path: &str) -> String {
    let shown = match camino::Utf8Path::new(path).strip_prefix(project.host().home()) {
        Ok(rest) => format!("~/{rest}"),
        Err(_) => path.to_owned(),
    };
    // A path on Windows is put together from pieces with either separator.
    if cfg!(windows) { shown.replace('\\', "/") } else { shown }
}

fn summary(file: &FileReport, client: &str, tense: Tense) -> String {
    let verbs = [
        (Action::Added, "added", "would add", GREEN),
        (Action::Updated, "updated", "would update", GREEN),
        (Action::Removed, "removed", "would remove", GREEN),
        (Action::Adopted, "adopted", "would adopt", GREEN),
        (Action::Conflict, "conflict in", "conflict in", RED),
        (Action::Held, "kept", "would keep", YELLOW),
    ];
    let mut parts = Vec::new();
    for (action, done, planned, style) in verbs {
        let entries: Vec<_> = file.entries.iter().filter(|entry| entry.action == action).collect();
        let verb = if tense == Tense::Planned { planned } else { done };
        match entries.len() {
            0 => {}
            1..=MOST_NAMED_SERVERS => {
                let names: Vec<_> = entries.into_iter().map(name_with_note).collect();
                parts.push(format!("{style}{verb}{style:#} {}", printable(&names.join(", "))))
            }
            count => parts.push(format!("{style}{verb}{style:#} {count} servers")),
        }
    }
    let is_the_teams = |entry: &&EntryReport| entry.clients_with_teams_version().contains(&client);
    let count = file.entries.iter().filter(is_the_teams).count();
    if count > 0 {
        let noun = if count == 1 { "server" } else { "servers" };
        parts.push(format!("{RED}has the team's version{RED:#} of {count} {noun}"));
    }
    match file.status {
        FileStatus::Failed => format!("{RED}failed{RED:#}"),
        FileStatus::Source => format!("{DIM}the source{DIM:#}"),
        _ if !parts.is_empty() => parts.join("; "),
        FileStatus::Unchanged if tense == Tense::Undone => format!("{DIM}unchanged{DIM:#}"),
        FileStatus::Unchanged => format!("{DIM}up to date{DIM:#}"),
        status if tense == Tense::Planned => {
            format!("{GREEN}would be {}{GREEN:#}", status.as_str())
        }
        status => format!("{GREEN}{}{GREEN:#}", status.as_str()),
    }
}

fn name_with_note(entry: &EntryReport) -> String {
    let note = if entry.stays_for_other_clients() { " (kept for others)" } else { "" };
    format!("{}{note}", entry.name)
}

/// What the user must do before the clients use the files that were written.
fn steps(project: &Project<'_>, report: &Report) -> Vec<String> {
    let mut steps = Vec::new();
    let mut to_restart = Vec::new();
    for file in report.files.iter().filter(|file| file.status.is_change()) {
        let has = |action| file.entries.iter().any(|entry| entry.action == action);
        let is_first_time = has(Action::Added) && !has(Action::Unchanged) && !has(Action::Updated);
        let has_new_content = has(Action::Added) || has(Action::Updated);
        for id in &file.clients {
            let Ok(adapter) = project.adapter(id) else { continue };
            let client = adapter.profile();
            let asks_again = has_new_content && client.has(Trap::ApprovesEachChange);
            if project.scope() == Scope::Project
                && !file.is_private_place()
                && (is_first_time || asks_again)
                && let Some(step) = client.step_to_trust()
            {
                steps.push(format!("{}: {step}", client.id()));
            }
            if !to_restart.contains(&client.id()) {
                to_restart.push(client.id());
            }
        }
    }
    steps.extend(logins(project, report));
    if !to_restart.is_empty() {
        steps.push(format!("restart {} if running", to_restart.join(", ")));
    }
    steps
}

/// A server with `oauth` that has just been put behind the bridge needs our login.
fn logins(project: &Project<'_>, report: &Report) -> Vec<String> {
    let entries = report.files.iter().flat_map(|file| &file.entries);
    let is_new =
        |entry: &&EntryReport| entry.rung == Some(Rung::Mcpsync) && entry.action.is_change();
    let bridged: HashSet<_> = entries.filter(is_new).map(|entry| entry.name.as_str()).collect();
    let Some(source) = (!bridged.is_empty()).then(|| project.source().ok()).flatten() else {
        return Vec::new();
    };
    let mut steps = Vec::new();
    for server in source
        .manifest()
        .servers
        .iter()
        .filter(|server| server.enabled && bridged.contains(&*server.name))
    {
        if let Endpoint::Remote(remote) = &server.endpoint
            && remote.oauth.as_ref().is_some_and(|oauth| oauth.grant == Grant::AuthorizationCode)
        {
            steps.push(format!(
                "unless you have, run `mcpsync login {}`",
                printable(&shell_word(&server.name))
            ));
        }
    }
    steps
}

fn diff(entry: &EntryReport) -> Option<String> {
    let before = entry.before().unwrap_or_default();
    let after = entry.after().unwrap_or_default();
    let is_conflict = entry.action == Action::Conflict;
    let differs = entry.action.is_change() || is_conflict;
    if !differs || (before.is_empty() && after.is_empty()) {
        return None;
    }
    let condition = if is_conflict { " (only with --force)" } else { "" };
    let mut text = format!("@@ {}{condition} @@\n", entry.name);
    for change in TextDiff::from_lines(before, after).iter_all_changes() {
        let sign = match change.tag() {
            ChangeTag::Insert => "+",
            ChangeTag::Delete => "-",
            ChangeTag::Equal => " ",
        };
        text.extend([sign, change.value()]);
    }
    Some(text)
}

/// The `--json` result of every command that writes files.
#[derive(Serialize)]
struct WriteResult<'a> {
    applied: bool,
    changed: bool,
    files: Vec<FileResult<'a>>,
    steps: &'a [String],
}

#[derive(Serialize)]
struct FileResult<'a> {
    path: &'a str,
    clients: &'a [String],
    status: &'a str,
    servers: Vec<EntryResult<'a>>,
}

#[derive(Serialize)]
struct EntryResult<'a> {
    name: &'a str,
    action: &'a str,
    delivery: Option<&'a str>,
    diff: Option<String>,
    #[serde(rename = "staysForOtherClients", skip_serializing_if = "std::ops::Not::not")]
    stays_for_other_clients: bool,
}

impl<'a> FileResult<'a> {
    fn new(file: &'a FileReport) -> Self {
        let mut servers = Vec::new();
        for entry in &file.entries {
            servers.push(EntryResult {
                name: &entry.name,
                action: entry.action.as_str(),
                delivery: entry.rung.map(Rung::as_str),
                diff: diff(entry),
                stays_for_other_clients: entry.stays_for_other_clients(),
            });
        }
        Self { path: &file.path, clients: &file.clients, status: file.status.as_str(), servers }
    }
}
