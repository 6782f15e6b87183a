//! A line for each client, then diffs, then diagnostics, then what the user must do.

use mcpsync_adapters_core::{Rung, Scope};
use mcpsync_engine::{Action, EntryReport, FileReport, FileStatus, Project, Report};
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use super::table::Column;
use super::{BOLD, DIM, GREEN, Output, RED, YELLOW, printable};
use crate::failure::Status;

/// More servers than this are counted, not named.
const NAMED: usize = 4;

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
        let manifest = ["manifest".to_owned()];
        let labels = |file: &'_ FileReport| {
            if file.clients.is_empty() { manifest.to_vec() } else { file.clients.clone() }
        };
        let (mut ids, mut paths) = (Column::default(), Column::default());
        for (file, path) in &rows {
            paths.fit(path);
            for id in labels(file) {
                ids.fit(&printable(&id));
            }
        }
        for (file, path) in &rows {
            let summary = summary(file, tense);
            for id in labels(file) {
                let id = printable(&id);
                self.line(format_args!(
                    "{BOLD}{id}{BOLD:#}{}{path}{}{summary}",
                    ids.padding_after(&id),
                    paths.padding_after(path)
                ));
            }
        }
        for (file, path) in &rows {
            self.diff(path, file);
        }
        let steps = if tense == Tense::Done { steps(project, report) } else { Vec::new() };
        self.conclude(status, &report.diagnostics, || {
            let files: Vec<_> = report.files.iter().map(file_json).collect();
            json!({ "applied": report.applied, "changed": report.has_drift(), "files": files, "steps": steps })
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

pub(crate) fn short_path(project: &Project<'_>, path: &str) -> String {
    let in_home = camino::Utf8Path::new(path).strip_prefix(project.host().home());
    in_home.map_or_else(|_| path.to_owned(), |rest| format!("~/{rest}"))
}

fn summary(file: &FileReport, tense: Tense) -> String {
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
        let names: Vec<_> = file
            .entries
            .iter()
            .filter(|entry| entry.action == action)
            .map(|entry| entry.name.as_str())
            .collect();
        let verb = if tense == Tense::Planned { planned } else { done };
        match names.len() {
            0 => {}
            1..=NAMED => {
                parts.push(format!("{style}{verb}{style:#} {}", printable(&names.join(", "))))
            }
            count => parts.push(format!("{style}{verb}{style:#} {count} servers")),
        }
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

fn steps(project: &Project<'_>, report: &Report) -> Vec<String> {
    let mut steps = Vec::new();
    let mut running = Vec::new();
    for file in report.files.iter().filter(|file| file.status.is_change()) {
        let has = |action| file.entries.iter().any(|entry| entry.action == action);
        let is_first_time = has(Action::Added) && !has(Action::Unchanged) && !has(Action::Updated);
        for client in file
            .clients
            .iter()
            .filter_map(|id| project.adapter(id).ok())
            .map(|adapter| adapter.profile())
        {
            let approves_each_change = client.has(mcpsync_adapters_core::Trap::ApprovesEachChange)
                && (has(Action::Added) || has(Action::Updated));
            let step = client.step_to_trust().filter(|_| {
                project.scope() == Scope::Project && (is_first_time || approves_each_change)
            });
            steps.extend(step.map(|step| format!("{}: {step}", client.id())));
            running.push(client.id());
        }
    }
    steps.extend(
        (!running.is_empty()).then(|| format!("restart {} if running", running.join(", "))),
    );
    steps
}

fn diff(entry: &EntryReport) -> Option<String> {
    let (before, after) = (entry.before().unwrap_or(""), entry.after().unwrap_or(""));
    if (before.is_empty() && after.is_empty())
        || !(entry.action.is_change() || entry.action == Action::Conflict)
    {
        return None;
    }
    let mut text = format!(
        "@@ {}{} @@\n",
        entry.name,
        if entry.action == Action::Conflict { " (only with --force)" } else { "" }
    );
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

fn file_json(file: &FileReport) -> Value {
    let entry = |entry: &EntryReport| json!({ "name": entry.name, "action": entry.action.as_str(), "delivery": entry.rung.map(Rung::as_str), "diff": diff(entry) });
    json!({ "path": file.path, "clients": file.clients, "status": file.status.as_str(), "servers": file.entries.iter().map(entry).collect::<Value>() })
}
