//! Compares each server with its entry in one file, and says what comes of it.

use std::borrow::Cow;

use foldhash::{HashSet, HashSetExt};
use mcp_model::{Code, Diagnostic, Server, shell_word};
use mcpsync_adapters_core::{Rung, TargetAdapter};
use serde_json::{Value, json};

use super::classify::{Conflict, Verdict};
use super::imported::{server_hash, with_clients_own_lists};
use super::section::{Present, Section, WantedEntry};
use crate::base::fingerprint::KeyRules;
use crate::base::mask;
use crate::base::report::Shown;
use crate::render::{FileJob, Job, Wanted};
use crate::{Action, EntryReport};

/// What comparing the servers of a file gives, besides the section's changes.
#[derive(Default)]
pub(super) struct ComparedServers {
    pub(super) entries: Vec<EntryReport>,
    /// The prompts that the entries refer to, by id.
    pub(super) inputs: Vec<(String, Value)>,
    /// Whether any entry holds a variable's value.
    pub(super) has_values: bool,
    /// Whether any entry depends on this machine's store.
    pub(super) reads_store: bool,
    pub(super) diagnostics: Vec<Diagnostic>,
}

/// The two entries of one server.
struct Entries {
    wanted: Value,
    present: Present,
    /// The server's hash, if its entry was imported.
    imported_hash: Option<u64>,
}

pub(super) struct ServerComparison<'c, 's> {
    pub(super) job: Job<'c>,
    pub(super) key: &'c str,
    /// The clients that read the file, the one to serve first in front. Never empty.
    pub(super) readers: &'c [&'c dyn TargetAdapter],
    pub(super) section: &'c mut Section<'s>,
    pub(super) result: ComparedServers,
}

impl<'c> ServerComparison<'c, '_> {
    /// `servers` are those that the file should have.
    pub(super) fn run(mut self, servers: &'c [Server]) -> ComparedServers {
        let mut reported: HashSet<Cow<'_, str>> = HashSet::with_capacity(servers.len());
        let mut left_out = Vec::new();
        let imported_names = self.section.imported_names();
        let file = self.job.for_file(self.key, self.readers);
        for server in servers {
            let mut warnings = Vec::new();
            let document = self.section.document;
            let is_in_file = |name: &str, entry: &Value| document.holds(name, entry);
            let Some(mut wanted) =
                file.render_keeping_plain_name(server, &mut warnings, is_in_file)
            else {
                left_out.push((server, Some("it is not among the server's `targets`".to_owned())));
                continue;
            };
            self.result.reads_store |= wanted.reads_store;
            let mut imported_hash = None;
            if self.job.source.label.is_none() && imported_names.contains(&*wanted.name) {
                imported_hash = Some(self.hash_of_imported(server, &wanted.name));
            }
            let present = match &wanted.rendered.entry {
                Some(entry) if imported_hash.is_none() && document.holds(&wanted.name, entry) => {
                    Present::AsWanted
                }
                _ => Present::of(document.get(&wanted.name)),
            };
            if let (Some(hash), Present::Entry(present)) = (imported_hash, &present)
                && self.leave_imported_entry(&file, server, hash, present, &wanted)
            {
                reported.insert(wanted.name);
                continue;
            }
            self.result.diagnostics.append(&mut warnings);
            match wanted.rendered.entry.take() {
                Some(entry) => {
                    reported.insert(wanted.name.clone());
                    self.compare(server, Entries { wanted: entry, present, imported_hash }, wanted);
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
                let mut report = EntryReport::new(&server.name, Action::LeftOut);
                report.is_off = !server.enabled;
                self.result.entries.push(report.with_rung(Rung::LeftOut).with_shown(shown));
            }
        }
        for name in self.section.document.names() {
            if !reported.contains(name) {
                let mut report = EntryReport::new(name, Action::Foreign);
                // A sync has no other reason to parse these entries, and there may be many.
                if self.job.options.dry_run {
                    report.is_off = self
                        .section
                        .document
                        .get(name)
                        .is_some_and(|entry| self.is_switched_off(&entry));
                }
                self.result.entries.push(report);
            }
        }
        self.result
    }

    /// The hash of a server whose entry was imported here or on a teammate's machine.
    fn hash_of_imported(&mut self, server: &Server, name: &str) -> u64 {
        let hash = server_hash(server, self.readers[0].profile().id());
        self.section.keep_locked_import(name, hash);
        hash
    }

    /// Leaves an imported entry as it is if its server has not changed, and also if the change
    /// cannot be written. Returns whether it did, in which case the entry is reported.
    fn leave_imported_entry(
        &mut self,
        file: &FileJob<'_>,
        server: &Server,
        hash: u64,
        present: &Value,
        wanted: &Wanted<'_>,
    ) -> bool {
        let records = self.section.import_records(&wanted.name, present);
        let unchanged = records.iter().find(|record| record.imported_hash() == Some(hash));
        let mut reason = None;
        let action = if let Some(record) = unchanged
            && !wanted.reads_store
            && file.suits_every_reader(server)
        {
            let generated = wanted.without_values.as_ref().or(wanted.rendered.entry.as_ref());
            self.section
                .record_import((*record).clone(), generated.filter(|entry| !entry.is_null()));
            self.warn_of_refusals(server);
            reason = Some("it stays as it was imported until the server changes".to_owned());
            Action::Unchanged
        } else if !records.is_empty()
            && wanted.rendered.entry.is_none()
            && server.enabled
            && !self.job.options.force
        {
            self.section.keep_records(&wanted.name);
            let cause = wanted.rendered.reason.as_deref().unwrap_or_default();
            let message = format!(
                "the server changed, but its imported entry in {} cannot be rewritten: {cause}",
                self.key
            );
            let hint = format!(
                "edit that entry and run `mcpsync import {}`, or remove it with `mcpsync sync --force`",
                shell_word(self.key)
            );
            let error = Diagnostic::error(Code::CONFLICT, message).with_hint(hint);
            let client = self.readers[0].profile().id();
            self.result.diagnostics.push(error.with_server(&server.name).with_client(client));
            Action::Conflict
        } else {
            return false;
        };
        let shown = self.job.options.details.then(|| {
            let before = self.show(&wanted.name, None).before;
            let after = if action == Action::Unchanged { before.clone() } else { None };
            Shown { before, after, reason }
        });
        let mut report = EntryReport::new(&server.name, action).with_rung(Rung::Native);
        report.is_off = !server.enabled || self.is_switched_off(present);
        self.result.entries.push(report.with_shown(shown));
        true
    }

    /// A client refuses a variable however the entry is spelled.
    fn warn_of_refusals(&mut self, server: &Server) {
        for client in self.readers.iter().map(|reader| reader.profile()) {
            for refusal in client.refusals(server) {
                let warning = Diagnostic::warning(Code::WITHHELD, refusal.to_string());
                let warning = warning.with_server(&server.name).with_client(client.id());
                self.result.diagnostics.push(warning.with_hint(refusal.hint()));
            }
        }
    }

    fn is_switched_off(&self, entry: &Value) -> bool {
        // An entry has so few keys that looking at each is quicker than hashing two.
        let mut members = entry.as_object().into_iter().flatten();
        members.any(|(key, value)| {
            (key == "enabled" && *value == false) || (key == "disabled" && *value == true)
        }) && self.readers[0].profile().options().contains(&"enabled")
    }

    fn compare(&mut self, server: &Server, entries: Entries, wanted: Wanted<'_>) {
        let Entries { wanted: mut entry, present, imported_hash } = entries;
        let Wanted { name, rendered, without_values, .. } = wanted;
        let adapter = self.readers[0];
        let was_off = present.entry(&entry).is_some_and(|present| self.is_switched_off(present));
        // The entry that teammates get, if this one differs from it.
        let mut generated = None;
        if let Present::Entry(present) = &present
            && imported_hash.is_some()
            && without_values.is_none()
            && let Some(with_lists) = with_clients_own_lists(adapter, present, &entry)
        {
            generated = Some(std::mem::replace(&mut entry, with_lists));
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
            present,
            without_values: without_values.as_ref(),
            means_the_same: &|present, wanted| mean_the_same(adapter, server, present, wanted),
        });
        if let (Some(generated), Some(hash)) = (generated, imported_hash)
            && !matches!(verdict, Verdict::Conflict(_))
            && let Some(record) = self.section.take_last_record()
        {
            self.section.record_import(record.imported_as(hash), Some(&generated));
        }
        let is_rewritten = self.section.changes.edits.len() > edits_before;
        let action = match action_of(verdict) {
            Action::Adopted if is_rewritten => Action::Updated,
            action => action,
        };
        self.explain(verdict, &server.name, Some(server));
        let mut report = EntryReport::new(&server.name, action);
        report.is_off = !server.enabled || (was_off && !is_rewritten);
        report.off_for = rendered.off_for;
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
                let message = format!("`forEach` generates it, so an edit in {key} is taken back");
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
