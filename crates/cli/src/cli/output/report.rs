//! A line for each client's file, and then the diffs.

use mcpsync::ops::{Changes, diff_of};
use mcpsync_engine::{Action, EntryReport, FileReport, FileStatus};

use super::table::Column;
use super::{BOLD, DIM, GREEN, Output, RED, YELLOW, printable, short_path, wrap};

/// More servers than this are counted, not named.
const MOST_NAMED_SERVERS: usize = 4;

/// Whether a report tells what was done, what would be done, or what was taken back.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tense {
    Done,
    Planned,
    Undone,
}

impl Output {
    pub(crate) fn changes(&mut self, changes: &Changes) {
        self.files(changes, if changes.applied { Tense::Done } else { Tense::Planned });
    }

    pub(crate) fn undone(&mut self, changes: &Changes) {
        self.files(changes, Tense::Undone);
    }

    fn files(&mut self, report: &Changes, tense: Tense) {
        let rows: Vec<_> = report.files.iter().map(|file| (file, short_path(&file.path))).collect();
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
        self.steps.clone_from(&report.steps);
    }

    fn diff(&mut self, path: &str, file: &FileReport) {
        let diffs: Vec<_> = file.entries.iter().filter_map(diff_of).collect();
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
