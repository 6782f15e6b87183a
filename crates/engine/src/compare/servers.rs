//! Compares each server with its entry in one file, and says what comes of it.

use std::borrow::Cow;

use foldhash::{HashSet, HashSetExt};
use mcp_model::{Code, Diagnostic, Server, shell_word};
use mcpsync_adapters_core::{Rung, TargetAdapter};
use mcpsync_config_edit::Document;
use serde_json::{Value, json};

use super::classify::{Conflict, Verdict};
use super::fingerprint::KeyRules;
use super::mask;
use super::scopes::{fatal_mix, is_fatal_mix};
use super::section::{Section, WantedEntry};
use crate::render::{Job, Wanted};
use crate::report::Shown;
use crate::{Action, EntryReport};

/// What comparing the servers of a file gives, besides the section's changes.
#[derive(Default)]
pub(super) struct ComparedServers {
    pub(super) entries: Vec<EntryReport>,
    /// The prompts that the entries refer to, by id.
    pub(super) inputs: Vec<(String, Value)>,
    /// Whether any entry holds a variable's value.
    pub(super) has_values: bool,
    pub(super) diagnostics: Vec<Diagnostic>,
}

pub(super) struct ServerComparison<'c, 's> {
    pub(super) job: Job<'c>,
    pub(super) key: &'c str,
    /// The clients that read the file, the one to serve first in front. Never empty.
    pub(super) readers: &'c [&'c dyn TargetAdapter],
    /// The file with which the client merges this one, and its name.
    pub(super) other_scope: Option<(&'c Document<'c>, &'c str)>,
    pub(super) section: &'c mut Section<'s>,
    pub(super) result: ComparedServers,
}

impl<'c> ServerComparison<'c, '_> {
    /// `servers` are those that the file should have.
    pub(super) fn run(mut self, servers: &'c [Server]) -> ComparedServers {
        let mut reported: HashSet<Cow<'_, str>> = HashSet::with_capacity(servers.len());
        let mut left_out = Vec::new();
        for server in servers {
            let diagnostics = &mut self.result.diagnostics;
            let Some(mut wanted) = self.job.render(server, self.key, self.readers, diagnostics)
            else {
                left_out.push((server, Some("it is not among the server's `targets`".to_owned())));
                continue;
            };
            match wanted.rendered.entry.take() {
                Some(entry) => {
                    reported.insert(wanted.name.clone());
                    self.compare(server, entry, wanted);
                }
                None => left_out.push((server, wanted.rendered.reason)),
            }
        }
        for name in self.section.recorded_names() {
            if !reported.contains(name) && self.remove(name) {
                reported.insert(name.into());
            }
        }
        for (server, reason) in left_out {
            if !reported.contains(server.name.as_str()) {
                let shown = self.job.options.details.then(|| Shown { reason, ..Shown::default() });
                let report = EntryReport::new(&server.name, Action::LeftOut);
                self.result.entries.push(report.with_rung(Rung::LeftOut).with_shown(shown));
            }
        }
        for name in self.section.document.names() {
            if !reported.contains(name) {
                self.result.entries.push(EntryReport::new(name, Action::Foreign));
            }
        }
        self.result
    }

    fn compare(&mut self, server: &Server, entry: Value, wanted: Wanted<'_>) {
        let Wanted { name, rendered, without_values } = wanted;
        let adapter = self.readers[0];
        if let Some((other_file, other_key)) = self.other_scope
            && other_file.get(&name).is_some_and(|other| is_fatal_mix(&entry, &other))
        {
            self.section.keep_records(&name);
            self.result.diagnostics.push(fatal_mix(
                &server.name,
                adapter.profile().id(),
                other_key,
            ));
            let mut report = EntryReport::new(&server.name, Action::Conflict);
            report.stops_client = true;
            self.result.entries.push(report.with_rung(rendered.rung));
            return;
        }
        let shown = self.job.options.details.then(|| {
            let masked = without_values.as_ref().map(|public| mask::values(&entry, public));
            let shown = self.show(&name, Some(masked.as_ref().unwrap_or(&entry)));
            Shown { reason: rendered.reason, ..shown }
        });
        let edits_before = self.section.changes.edits.len();
        let verdict = self.section.put(WantedEntry {
            name: &name,
            value: entry,
            without_values: without_values.as_ref(),
            means_the_same: &|present, wanted| mean_the_same(adapter, server, present, wanted),
        });
        let is_rewritten = self.section.changes.edits.len() > edits_before;
        let action = match action_of(verdict) {
            Action::Adopted if is_rewritten => Action::Updated,
            action => action,
        };
        self.explain(verdict, &server.name, Some(server));
        let report = EntryReport::new(&server.name, action);
        self.result.entries.push(report.with_rung(rendered.rung).with_shown(shown));
        self.result.has_values |= without_values.is_some();
        self.result.inputs.extend(rendered.inputs);
    }

    /// Removes a recorded entry that the source has dropped. Returns whether it was reported.
    fn remove(&mut self, name: &str) -> bool {
        let verdict = self.section.remove(name);
        if verdict == Verdict::NotOurs {
            return false;
        }
        self.explain(verdict, name, None);
        let shown = self.job.options.details.then(|| self.show(name, None));
        self.result.entries.push(EntryReport::new(name, action_of(verdict)).with_shown(shown));
        true
    }

    /// The entry as it is and as it would be, with secrets masked.
    fn show(&self, name: &str, after: Option<&Value>) -> Shown {
        let layout = self.readers[0].profile().layout();
        let print = |entry: &Value, from_manifest: &Value| {
            mcpsync_config_edit::print(layout, name, &mask::entry(entry, from_manifest))
        };
        let before = self.section.document.get(name).map(|present| {
            let mut from_manifest = json!({ "after": after });
            if self.section.is_from_manifest(name, &present) {
                from_manifest["before"] = self.section.rules.launch_part(&present);
            }
            print(&present, &from_manifest)
        });
        Shown { before, after: after.map(|after| print(after, after)), reason: None }
    }

    /// Tells the user of a verdict that needs it. `server` is `None` if the source has dropped it.
    fn explain(&mut self, verdict: Verdict, name: &str, server: Option<&Server>) {
        let key = self.key;
        let replace_or_remove = if server.is_some() { "replace" } else { "remove" };
        let conflict = |message: String| {
            let file = shell_word(key);
            Diagnostic::error(Code::CONFLICT, message).with_hint(format!(
                "keep it with `mcpsync import {file}`, or {replace_or_remove} it with `mcpsync sync --force`"
            ))
        };
        let diagnostic = match verdict {
            Verdict::Adopt => {
                let message = format!("adopted, since {key} already had it as it should be");
                Diagnostic::note(Code::ADOPTED, message)
            }
            Verdict::Restore => {
                let message = format!("an edit inside mcpsync's block of {key} is restored");
                Diagnostic::warning(Code::RESTORED, message).with_hint(
                    "make the change in the manifest; `mcpsync undo` brings the edit back",
                )
            }
            Verdict::Conflict(Conflict::NeverWritten) => {
                conflict(format!("{key} has an entry of this name that mcpsync did not write"))
            }
            Verdict::Conflict(Conflict::Edited) => {
                conflict(format!("the entry in {key} was edited by hand"))
            }
            Verdict::Conflict(Conflict::HoldsSecret) => {
                let variables = server.map(Server::variables).unwrap_or_default();
                let first_step = if variables.is_empty() {
                    "keep the value elsewhere".to_owned()
                } else {
                    format!("set {}", variables.join(", "))
                };
                let message =
                    format!("{key} still holds a pasted secret, so the entry is left as it is");
                Diagnostic::warning(Code::PASTED_SECRET, message).with_hint(format!(
                    "{first_step}, then {replace_or_remove} the entry with `mcpsync sync --force`"
                ))
            }
            _ => return,
        };
        let client = self.readers[0].profile().id();
        self.result.diagnostics.push(diagnostic.with_server(name).with_client(client));
    }
}

fn action_of(verdict: Verdict) -> Action {
    match verdict {
        Verdict::Unchanged | Verdict::NotOurs => Action::Unchanged,
        Verdict::Add => Action::Added,
        Verdict::Update | Verdict::Replace | Verdict::Restore => Action::Updated,
        Verdict::Remove => Action::Removed,
        Verdict::Adopt => Action::Adopted,
        Verdict::Conflict(Conflict::HoldsSecret) => Action::Held,
        Verdict::Conflict(_) => Action::Conflict,
    }
}

/// Whether the two entries start or reach the same, and `present` has the options of `wanted`.
fn mean_the_same(
    adapter: &dyn TargetAdapter,
    server: &Server,
    present: &Value,
    wanted: &Value,
) -> bool {
    let endpoint = |entry| adapter.import(&server.name, entry).server.map(|server| server.endpoint);
    let present_endpoint = endpoint(present);
    if present_endpoint.is_none() || present_endpoint != endpoint(wanted) {
        return false;
    }
    let rules = KeyRules::of(adapter.profile());
    let mut members = wanted.as_object().into_iter().flatten();
    members.all(|(key, value)| rules.is_launch_key(key) || present.get(key) == Some(value))
}
