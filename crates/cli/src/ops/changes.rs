//! The report of every command that writes clients' files.

use std::collections::HashSet;

use mcp_model::{Endpoint, Grant, Hint, shell_word};
use mcpsync_adapters_core::{Rung, Scope, Trap};
use mcpsync_engine::{Action, EntryReport, FileReport, Project, Report, UsedVariable};
use serde::{Serialize, Serializer};
use similar::{ChangeTag, TextDiff};

use super::{Context, Outcome};

/// What happened to each file, or would.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// Whether the changes were carried out.
    pub applied: bool,
    /// Whether any file was out of step.
    pub changed: bool,
    /// The manifest, if it was edited, and then the clients' files.
    #[serde(serialize_with = "with_diffs")]
    pub files: Vec<FileReport>,
    /// What the user must do before the clients use the files that were written.
    pub steps: Vec<Hint>,
    #[serde(skip)]
    pub(super) variables: Vec<UsedVariable>,
}

impl Context<'_> {
    pub(super) fn changes(&self, report: Report) -> Outcome<Changes> {
        let steps = if report.applied { steps(&self.project, &report) } else { Vec::new() };
        let changes = Changes {
            applied: report.applied,
            changed: report.has_drift(),
            files: report.files,
            steps: steps.into_iter().map(|step| Hint::from(step).in_scope(&self.scope)).collect(),
            variables: report.variables,
        };
        Outcome::new(changes, report.diagnostics)
    }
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
            if client.has(Trap::OverwritesFileWhileRunning) {
                steps.push(format!("{id}: if it is running, quit it and run `mcpsync sync`, since it may put its old file back"));
            } else if !to_restart.contains(&client.id()) {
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
            steps
                .push(format!("unless you have, run `mcpsync login {}`", shell_word(&server.name)));
        }
    }
    steps
}

/// The entry's change as a unified diff with secrets masked, if the command was a dry run.
pub fn diff_of(entry: &EntryReport) -> Option<String> {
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

fn with_diffs<S: Serializer>(files: &[FileReport], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(files.iter().map(FileResult::new))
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
                diff: diff_of(entry),
                stays_for_other_clients: entry.stays_for_other_clients(),
            });
        }
        Self { path: &file.path, clients: &file.clients, status: file.status.as_str(), servers }
    }
}
