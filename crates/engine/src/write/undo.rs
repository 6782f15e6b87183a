//! Takes back the last change.

use std::collections::HashMap;

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::{Document, Edit, Patch, Scaffold};

use super::disk::{self, Expect, Written};
use super::journal::{Journal, Step};
use super::{exclude, in_place, lock_user_files, undo_checks};
use crate::base::change::{Access, FileChange, Replaced, Role};
use crate::base::content::{Content, io_failure};
use crate::base::fingerprint;
use crate::base::keys::is_private_key;
use crate::base::records::{Kind, Records};
use crate::read::client_file::invalid;
use crate::{Action, EntryReport, Error, FileReport, FileStatus, Project, Report, Scope};

/// What there is to say of one file that is taken back.
#[derive(Default)]
struct Undone {
    entries: Vec<EntryReport>,
    conflicts: Vec<Diagnostic>,
}

/// What takes one step back.
pub(super) struct Reversal<'j> {
    pub(super) step: &'j Step,
    /// `None` if the file stays as it is.
    pub(super) change: Result<Option<FileChange>, Diagnostic>,
    undone: Undone,
}

/// By real path, what the changes that are planned so far leave there.
type Planned = HashMap<Utf8PathBuf, Option<Content>>;

impl Project<'_> {
    /// Takes back the last command that changed a file. A file that is as that command left it gets
    /// its old bytes; in any other, the entries that were changed are put back, unless they were
    /// edited since.
    ///
    /// Nothing is written if that would bring a secret nearer to a commit than it was, or bring
    /// back a server that a policy forbids. The report then has an error.
    ///
    /// # Errors
    /// If there is nothing to take back.
    pub fn undo(&self) -> Result<Report, Error> {
        let _lock = self.lock()?;
        let journal = Journal::load(self)?.ok_or_else(|| {
            Diagnostic::error(Code::NOTHING_TO_UNDO, "there is nothing to undo")
                .with_hint("only the last change on this machine is kept")
        })?;
        let has_user_file = self.scope != Scope::Project
            || journal.steps.iter().any(|step| is_private_key(&step.key));
        let _turn = has_user_file.then(|| lock_user_files(&self.all_state())).transpose()?;
        in_place::recover(self)?;
        let records = Records::load(self, &mut Vec::new())?;
        let (record_steps, file_steps): (Vec<_>, Vec<_>) =
            journal.steps.iter().rev().partition(|step| step.role.is_lock_or_record());
        let mut reversals = self.plan_reversals(&file_steps, &records);
        let refusals = undo_checks::refusals(self, &mut reversals);
        if !refusals.is_empty() {
            return Ok(Report { diagnostics: refusals, ..Report::default() });
        }

        let mut report = Report { applied: true, ..Report::default() };
        for Reversal { step, change, undone } in reversals {
            report.diagnostics.extend(undone.conflicts);
            let status = self.carry_out(change).unwrap_or_else(|error| {
                report.diagnostics.push(error);
                FileStatus::Failed
            });
            let clients = match &step.role {
                Role::Clients(ids) => ids.clone(),
                // The copy of a base goes with the manifest that names it.
                Role::Copy if status != FileStatus::Failed => continue,
                _ => Vec::new(),
            };
            let path = step.key.clone();
            report.files.insert(0, FileReport { path, clients, status, entries: undone.entries });
        }
        // After a failure the journal stays, so that the rest can be taken back once that is
        // mended.
        if report.files.iter().any(|file| file.status == FileStatus::Failed) {
            return Ok(report);
        }
        for reversal in self.plan_reversals(&record_steps, &records) {
            report.diagnostics.extend(self.carry_out(reversal.change).err());
        }
        let path = Journal::path(self);
        if let Err(error) = disk::remove(&path, Expect::Anything, 1) {
            report.diagnostics.push(io_failure("remove", path.as_str(), &error));
        }
        let own = crate::base::records::Stored::of_machine(self)?;
        report.diagnostics.extend(super::tell_main_checkout(self, &own.ledger).err());
        let ledgers = Records::load(self, &mut Vec::new())?.ledgers();
        report.diagnostics.extend(exclude::restore_lines(self, &ledgers));
        report.diagnostics.extend(exclude::drop_needless_lines(self, &ledgers));
        Ok(report)
    }

    fn plan_reversals<'j>(&self, steps: &[&'j Step], records: &Records) -> Vec<Reversal<'j>> {
        let mut planned = Planned::new();
        let mut reversals = Vec::new();
        for step in steps {
            let mut undone = Undone::default();
            let change = self.plan_reversal(step, records, &planned, &mut undone);
            if let Ok(Some(change)) = &change {
                planned.insert(change.path.clone(), change.new.clone());
            }
            reversals.push(Reversal { step, change, undone });
        }
        reversals
    }

    fn plan_reversal(
        &self,
        step: &Step,
        records: &Records,
        planned: &Planned,
        undone: &mut Undone,
    ) -> Result<Option<FileChange>, Diagnostic> {
        let path = match step.role {
            Role::Record => Records::machine_path(self),
            _ => self.destination(&step.key)?,
        };
        let now = match planned.get(&path) {
            Some(content) => content.clone(),
            None => {
                self.reader.read(&path).map_err(|error| io_failure("read", &step.key, &error))?
            }
        };
        let hash = now.as_ref().map(|content| fingerprint::of_text(&content.text));
        if hash == step.before {
            return Ok(None);
        }
        let text = now.as_ref().map_or("", |content| &content.text);
        let existed = step.before.is_some();
        let restored = if hash == step.after
            && let Some(old_text) = patch_back(step, text)
        {
            for entry in step.entries.iter().filter(|entry| entry.kind == Kind::Server) {
                undone.entries.push(EntryReport::new(&entry.name, opposite_action(entry)));
            }
            existed.then_some(old_text)
        } else {
            let restored = self.restore_entries(step, text, records, undone)?;
            if restored == text {
                return Ok(None);
            }
            (existed || !restored.trim().is_empty()).then_some(restored)
        };
        let mut change = FileChange::new(step.role.clone(), &step.key, path, now, restored);
        change.created = step.created;
        change.access = if step.private { Access::OwnerOnly } else { Access::AsBefore };
        change.refuse_read_only(self.reader.metadata(&change.path))?;
        Ok(Some(change))
    }

    fn carry_out(
        &self,
        change: Result<Option<FileChange>, Diagnostic>,
    ) -> Result<FileStatus, Diagnostic> {
        let Some(change) = change? else { return Ok(FileStatus::Unchanged) };
        match change.perform(self) {
            Ok(Written::Done) => Ok(change.status()),
            Ok(Written::FileHasChanged) => {
                Err(Diagnostic::error(Code::IO, format!("{} changed just now", change.key))
                    .with_hint("run `mcpsync undo` again"))
            }
            Err(error) => Err(io_failure("write", &change.key, &error)),
        }
    }

    /// For a file that has changed since: puts back each entry that is still as it was left.
    fn restore_entries(
        &self,
        step: &Step,
        text: &str,
        records: &Records,
        undone: &mut Undone,
    ) -> Result<String, Diagnostic> {
        let known = records.of_file(&step.key);
        let record = known.machine.or(known.lock).cloned().unwrap_or_default();
        let changed: foldhash::HashSet<_> = step.entries.iter().map(|entry| &*entry.name).collect();
        let mut text = text.to_owned();
        for (kind, layout) in self.layouts(&step.role, &step.key, &text)? {
            let refuse = |error| invalid(&step.key, &text, &error);
            let document = Document::parse(&text, layout).map_err(refuse)?;
            let mut edits = Vec::new();
            for entry in step.entries.iter().filter(|entry| entry.kind == kind) {
                let name = entry.name.to_string();
                let hash = document.get(&name).map(|value| fingerprint::of_value(&value));
                let action = if hash == entry.new_hash {
                    edits.push(match &entry.old_text {
                        Some(old_text) => Edit::Restore(name, old_text.to_string()),
                        None => Edit::Remove(name),
                    });
                    opposite_action(entry)
                } else if document.fragment(&name).as_deref() == entry.old_text.as_deref() {
                    continue;
                } else {
                    let message =
                        format!("it was edited in {} since, and stays as it is", step.key);
                    let error = Diagnostic::error(Code::CONFLICT, message).with_server(name);
                    undone.conflicts.push(error.with_hint("change it by hand"));
                    Action::Conflict
                };
                if kind == Kind::Server {
                    undone.entries.push(EntryReport::new(&entry.name, action));
                }
            }
            let mut scaffold: Scaffold = match kind {
                Kind::Server => record.facts.scaffold.parse().unwrap_or_default(),
                Kind::Input => record.facts.inputs_scaffold.parse().unwrap_or_default(),
            };
            let is_ours =
                |name: &str| !record.find(kind, name).is_empty() || changed.contains(name);
            if let Some(edited) = document.apply(&edits, &is_ours, &mut scaffold).map_err(refuse)? {
                text = edited.into_text();
            }
        }
        Ok(text)
    }
}

/// The text before the step; `None` if a patch does not fit.
fn patch_back(step: &Step, text: &str) -> Option<String> {
    let mut text = text.to_owned();
    for patch in &step.patches {
        text = Patch::from_json(patch)?.apply(&text)?;
    }
    Some(text)
}

fn opposite_action(entry: &Replaced) -> Action {
    match entry.action() {
        Action::Added => Action::Removed,
        Action::Removed => Action::Added,
        other => other,
    }
}
