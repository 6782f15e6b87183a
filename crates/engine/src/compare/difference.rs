//! What one client would lack if its project file held only what the team's source says.

use foldhash::HashSet;
use mcp_model::{Code, Diagnostic, Server, Severity, shell_word};
use mcpsync_adapters_core::{Rung, TargetAdapter};
use serde_json::Value;

use super::placement::is_in_private_place;
use crate::base::keys::PERSONAL;
use crate::base::report::Shown;
use crate::render::Job;
use crate::render::targets::Target;
use crate::{Action, EntryReport, FileReport, FileStatus, Report, SyncOptions};

pub(super) struct Difference<'a> {
    pub(super) client: &'a dyn TargetAdapter,
    /// The key of the client's project file.
    file: String,
    /// The servers that the file lacks, or has in another form.
    pub(super) servers: Vec<Server>,
    /// The names of the servers that the client has an entry for, but must not start.
    pub(super) off: Vec<String>,
    /// Whether the team's source writes that file for the client.
    is_the_teams: bool,
}

impl<'a> Difference<'a> {
    pub(super) fn none(client: &'a dyn TargetAdapter) -> Self {
        Self {
            client,
            file: String::new(),
            servers: Vec::new(),
            off: Vec::new(),
            is_the_teams: false,
        }
    }

    /// `team_readers` are the clients that the team writes `target` for, if it does.
    pub(super) fn of(
        job: Job<'_>,
        team: Job<'_>,
        target: &Target<'_>,
        team_readers: Option<&[&dyn TargetAdapter]>,
        client: &'a dyn TargetAdapter,
    ) -> Self {
        let (id, key) = (client.profile().id(), &target.key);
        let teams_entry = |name| entry(team, team.source.server(name).ok()?, key, team_readers?);
        let mut difference =
            Self { file: key.clone(), is_the_teams: team_readers.is_some(), ..Self::none(client) };
        for server in &job.source.manifest.servers {
            let present = teams_entry(&server.name);
            let teams = team.source.server(&server.name);
            if team_readers.is_some()
                && teams.is_ok_and(|teams| teams.is_for(id) == server.is_for(id))
                && (!server.is_for(id) || present == entry(job, server, key, &target.adapters))
            {
                continue;
            }
            if server.enabled && server.is_for(id) {
                difference.servers.push(server.clone());
                // The team's version must not run in place of one that the client cannot take.
                if present.is_some() && entry(job, server, key, &[client]).is_none() {
                    difference.off.push(server.name.clone());
                }
            } else if present.is_some() {
                difference.off.push(server.name.clone());
            } else if server.is_for(id) && is_in_private_place(job, client, &server.name) {
                // The client keeps the entry of a server that is switched off, and so do we.
                let mut kept = server.clone();
                kept.enabled = true;
                difference.servers.push(kept);
                difference.off.push(server.name.clone());
            }
        }
        for server in &team.source.manifest.servers {
            if job.source.server(&server.name).is_err() && teams_entry(&server.name).is_some() {
                difference.off.push(server.name.clone());
            }
        }
        difference
    }

    pub(super) fn is_empty(&self) -> bool {
        self.servers.is_empty() && self.off.is_empty()
    }

    pub(super) fn retain(&mut self, keeps: impl Fn(&str) -> bool) {
        self.servers.retain(|server| keeps(&server.name));
        self.off.retain(|name| keeps(name));
    }

    /// Reports that the client has no place for this difference.
    pub(super) fn report_no_room(&self, job: Job<'_>, report: &mut Report) {
        let (project, file) = (job.project, &self.file);
        let path = project.root.join(file);
        if path == job.source.path {
            let reason = format!("the client reads {file}, which is the team's source");
            let hint = "run `mcpsync init`, so that this file can be written too";
            return self.report_unplaced(job, report, &reason, hint);
        }
        let reason = format!("git tracks {file} or would, and the client has no private place");
        self.report_unplaced(job, report, &reason, &how_to_ignore(job, file));
    }

    /// Reports the servers that are off in the client's own file `key`, but that it still loads
    /// from a file which is written for the team.
    pub(super) fn report_borrowed(
        job: Job<'_>,
        client: &'a dyn TargetAdapter,
        key: &str,
        report: &mut Report,
    ) {
        let entries_of = |path: &'static str| {
            report.files.iter().filter(move |file| file.path == path).flat_map(|file| &file.entries)
        };
        let mut found = Vec::new();
        for borrowed in client.profile().borrowed_files() {
            let mut off = Vec::new();
            for loaded in entries_of(borrowed.path).filter(|entry| entry.rung.is_some()) {
                let Ok(server) = job.source.server(&loaded.name) else { continue };
                let is_loaded = !loaded.is_off && !loaded.is_left_out_of(client.profile().id());
                let is_hidden =
                    || borrowed.own_entry_wins && entry(job, server, key, &[client]).is_some();
                if is_loaded && !server.enabled && !is_hidden() {
                    off.push(loaded.name.clone());
                }
            }
            found.push((borrowed.path, off));
        }
        for (path, off) in found {
            let file = key.to_owned();
            let difference = Self { file, off, is_the_teams: true, ..Self::none(client) };
            let reason = format!("the client also loads {path}, which git tracks or would");
            difference.report_unplaced(job, report, &reason, &how_to_ignore(job, path));
        }
    }

    /// A server that the client goes on having as the team wrote it is an error. One that it merely
    /// lacks is left out, with a warning.
    pub(super) fn report_unplaced(
        &self,
        job: Job<'_>,
        report: &mut Report,
        reason: &str,
        hint: &str,
    ) {
        let id = self.client.profile().id();
        let mut names: Vec<_> = self.servers.iter().map(|server| &server.name).collect();
        names.extend(&self.off);
        names.sort();
        names.dedup();
        let mut as_the_teams = HashSet::default();
        let mut warnings = Vec::new();
        for name in names {
            let teams = job.source.without_personal_layer().server(name).ok();
            let teams = teams.filter(|_| self.is_the_teams);
            let is_on = job.source.server(name).is_ok_and(|server| server.enabled);
            if !is_on && teams.is_some_and(|teams| !teams.enabled) {
                continue;
            }
            let message = if teams.is_some() {
                as_the_teams.insert(name.as_str());
                format!("it keeps the team's version, and not that of {PERSONAL}, since {reason}")
            } else {
                format!("what {PERSONAL} says does not reach it, since {reason}")
            };
            let warning = Diagnostic::warning(Code::NOT_PLACED, message).with_hint(hint);
            warnings.push(warning.with_server(name).with_client(id));
        }
        // `allow` accepts only warnings, so it is asked before any of these becomes an error.
        job.source.manifest.drop_allowed(&mut warnings);
        for warning in warnings {
            let is_error = warning.server().is_some_and(|name| as_the_teams.contains(name));
            let severity = if is_error { Severity::Error } else { Severity::Warning };
            report.diagnostics.push(warning.with_severity(severity));
        }
        if !self.servers.is_empty() && report.files.iter().all(|file| file.path != self.file) {
            let (path, clients) = (self.file.clone(), vec![id.to_owned()]);
            let status = FileStatus::Unchanged;
            report.files.push(FileReport { path, clients, status, entries: Vec::new() });
        }
        for file in report.files.iter_mut().filter(|file| file.path == self.file) {
            let mut listed = HashSet::default();
            for entry in &mut file.entries {
                if as_the_teams.contains(entry.name.as_str()) {
                    entry.clients_with_teams_version.push(id);
                }
                listed.insert(entry.name.clone());
            }
            for server in &self.servers {
                if !listed.contains(&server.name) {
                    file.entries.push(left_out(&server.name, reason));
                }
            }
        }
    }
}

/// Only a rule that is committed tells a clone that the file `key` is not missing.
fn how_to_ignore(job: Job<'_>, key: &str) -> String {
    let path = job.project.root.join(key);
    let inside = path.strip_prefix(job.project.repository()).unwrap_or(&path);
    let inside = inside.iter().collect::<Vec<_>>().join("/");
    // The user may stand in any folder of the project, and `:/` starts at the repository's root.
    format!(
        "add the line /{inside} to the repository's .gitignore, then run `git rm --cached -f --ignore-unmatch {}` and `mcpsync sync`",
        shell_word(&format!(":/{inside}"))
    )
}

pub(crate) fn left_out(name: &str, reason: &str) -> EntryReport {
    let shown = Shown { reason: Some(reason.to_owned()), ..Shown::default() };
    EntryReport::new(name, Action::LeftOut).with_rung(Rung::LeftOut).with_shown(Some(shown))
}

/// The server's entry in the file `key` and the prompts that it uses. No variable's value is
/// fetched.
fn entry(
    job: Job<'_>,
    server: &Server,
    key: &str,
    readers: &[&dyn TargetAdapter],
) -> Option<(Value, Vec<(String, Value)>)> {
    let options = &SyncOptions { launcher: job.options.launcher, ..SyncOptions::default() };
    let rendered = Job { options, ..job }.render(server, key, readers, &mut Vec::new())?.rendered;
    Some((rendered.entry?, rendered.inputs))
}
