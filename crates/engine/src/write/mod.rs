//! Step 5: carries out a plan, in an order that a kill at any point cannot harm.
//!
//! 1. The lines that keep personal files out of git.
//! 2. What `undo` needs, and this machine's record with both the old entries and the new.
//! 3. The manifest and the clients' files, each only if it is still as it was read.
//! 4. The lock.
//! 5. This machine's record, with only the new entries.
//! 6. The removal of those lines of step 1 that have lost their reason.
//!
//! Before any of that, each change passes the [`gate`](crate::gate).

pub(crate) mod change;
mod copies;
mod disk;
pub(crate) mod exclude;
#[cfg(test)]
mod fault_tests;
pub(crate) mod in_place;
pub(crate) mod journal;
mod staging;
mod stamp;
mod undo;
mod undo_checks;

use std::fs::File;
use std::io;

use mcp_model::{Code, Diagnostic, Severity};
use mcpsync_adapters_core::Scope;

use crate::base::change::Access;
use crate::base::change::{FileChange, Role};
use crate::base::content::io_failure;
use crate::base::keys::{LOCK, MANIFEST_NAMES, PERSONAL, is_private_key};
use crate::base::plan::Plan;
use crate::base::records::{Both, Ledger, Records, Stored};
use crate::read::exclude_list::has_line_for;
use crate::{FileStatus, Project};
use disk::Written;
pub(crate) use disk::lock_user_files;
use journal::{Journal, ReplacedSecret, Step};

impl Project<'_> {
    /// As [`lock`](Self::lock), but a run that writes nothing also works where no lock can be taken.
    pub(crate) fn lock_for(&self, is_dry_run: bool) -> Result<Option<File>, Diagnostic> {
        if is_dry_run { Ok(self.lock().ok()) } else { self.lock().map(Some) }
    }

    /// Keeps every other mcpsync out of this project until the result is dropped.
    pub(crate) fn lock(&self) -> Result<File, Diagnostic> {
        disk::lock_folder(&self.root, &self.state_dir().join("turn"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Finished,
    /// A file changed since it was read, so the command must plan again.
    Raced,
}

/// What to do about a file that changed since it was read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnRace {
    PlanAgain,
    ReportFailure,
}

/// `records` are those that the plan was made from. `journal` gains the steps that were taken.
pub(crate) fn apply(
    project: &Project<'_>,
    plan: &mut Plan,
    records: &Records,
    journal: &mut Journal,
    on_race: OnRace,
) -> Outcome {
    if !exclude_personal_files(project, plan, records) {
        return Outcome::Finished;
    }
    plan.report.applied = true;
    let own_files = [MANIFEST_NAMES[0], PERSONAL, LOCK].map(|name| project.root.join(name));
    for path in plan.destinations.iter().chain(&own_files) {
        // What a killed run left is ignored by git, so failing to clear it harms nothing.
        // Asking the reader makes a leftover count as an input, so that no shortcut passes it by.
        project.reader.exists(&staging::place_beside(path));
        let _ = staging::clear(path);
    }
    let lock = lock_change(project, records, plan);
    let machine = records.machine.differs_from(&plan.ledgers.machine);
    let machine = machine.then(|| record_change(records, &plan.ledgers.machine));
    let mut writer = Writer { project, plan, records, journal, pending: Both { machine, lock } };
    let has_steps = !writer.plan.changes.is_empty() || writer.plan.is_ejection;
    if has_steps && writer.write_files(on_race) == Outcome::Raced {
        return Outcome::Raced;
    }
    writer.write_records();
    if plan.report.applied {
        plan.report.diagnostics.extend(exclude::drop_needless_lines(project, &plan.ledgers));
        plan.report.diagnostics.extend(tell_main_checkout(project, &plan.ledgers.machine).err());
    }
    Outcome::Finished
}

/// Copies what a linked worktree's `record` says of the private places into the main checkout's, so
/// that those entries are still ours once the worktree is gone.
fn tell_main_checkout(project: &Project<'_>, record: &Ledger) -> Result<(), Diagnostic> {
    let Some(main) = project.in_main_checkout() else { return Ok(()) };
    let Ok(stored) = Stored::of_machine(&main) else { return Ok(()) };
    let mut ledger = stored.ledger.clone();
    ledger.forget_private_places();
    let places = record.files.iter().filter(|(key, _)| is_private_key(key));
    ledger.files.extend(places.map(|(key, file)| (key.clone(), file.clone())));
    if ledger == stored.ledger {
        return Ok(());
    }
    let change = ledger_change(Role::Record, stored.path.as_str(), &stored, &ledger);
    let written = FileChange { access: Access::OwnerOnly, ..change }.perform(&main);
    written.map(drop).map_err(|error| io_failure("write", stored.path.as_str(), &error))
}

/// Takes out of the plan each client's file that git would see. Returns whether the rest may be
/// written, which it may not if git would see the personal file that it follows from.
fn exclude_personal_files(project: &Project<'_>, plan: &mut Plan, records: &Records) -> bool {
    let mut files = std::mem::take(&mut plan.exclusions);
    if let Some(change) = plan.changes.iter().find(|change| change.key == PERSONAL) {
        files.push((change.key.clone(), change.path.clone()));
    }
    files.dedup();
    for (key, path) in files {
        let Err(error) = exclude::keep_out_of_git(project, &path) else { continue };
        plan.report.diagnostics.push(error);
        for file in plan.report.files.iter_mut().filter(|file| file.path == key) {
            file.status = FileStatus::Failed;
        }
        if key == PERSONAL {
            return false;
        }
        plan.changes.retain(|change| change.key != key);
        plan.ledgers.machine.set(&key, records.of_file(&key).machine.cloned().unwrap_or_default());
    }
    true
}

struct Writer<'w> {
    project: &'w Project<'w>,
    plan: &'w mut Plan,
    records: &'w Records,
    journal: &'w mut Journal,
    /// The changes to the two records that are still to be made.
    pending: Both<Option<FileChange>>,
}

impl Writer<'_> {
    fn write_files(&mut self, on_race: OnRace) -> Outcome {
        let first_step = self.journal.steps.len();
        let mut has_journal = true;
        if let Err(error) = self.prepare() {
            has_journal = false;
            if !self.may_go_on_without_journal(&error) {
                self.plan.report.applied = false;
                self.pending = Both::default();
                return Outcome::Finished;
            }
            self.pending.machine = None;
        }
        let mut failed = Vec::new();
        for (index, change) in std::mem::take(&mut self.plan.changes).into_iter().enumerate() {
            let failure = match change.perform(self.project) {
                Ok(Written::Done) => continue,
                Ok(Written::FileHasChanged) if on_race == OnRace::PlanAgain => {
                    self.journal.steps.truncate(first_step + index);
                    return Outcome::Raced;
                }
                Ok(Written::FileHasChanged) => {
                    Diagnostic::error(Code::IO, format!("{} keeps changing", change.key))
                        .with_hint("quit its client, and try again")
                }
                Err(error) => io_failure("write", &change.key, &error),
            };
            self.plan.report.diagnostics.push(failure);
            failed.push(change.key);
            // The clients' files must not get ahead of the manifest.
            if change.role == Role::Manifest {
                self.plan.report.applied = false;
                break;
            }
        }
        if !failed.is_empty() {
            self.forget_failed_files(&failed);
            if has_journal {
                self.correct_journal();
            }
        }
        Outcome::Finished
    }

    /// Saves the journal, and makes this machine's record know both the old entries and the new.
    fn prepare(&mut self) -> io::Result<()> {
        for change in &mut self.plan.changes {
            let secrets = Some(ReplacedSecret::all_of(self.project, change, self.records));
            let excluded = has_line_for(self.project, &change.path)
                && exclude::has_personal_entries(self.records.of_file(&change.key));
            let step = change.undo_step(&self.project.reader);
            self.journal.steps.push(Step { secrets, excluded, ..step });
        }
        self.add_records_to_journal();
        self.journal.save(self.project)?;

        let Some(last) = &self.pending.machine else { return Ok(()) };
        let (old, new) = (&self.records.machine.ledger, &self.plan.ledgers.machine);
        if new.has_every_entry_of(old) {
            // The final record serves as the one with both, which saves a write.
            last.perform(self.project)?;
            self.pending.machine = None;
        } else {
            record_change(self.records, &old.joined_with(new)).perform(self.project)?;
        }
        Ok(())
    }

    fn add_records_to_journal(&mut self) {
        for change in self.pending.lock.iter_mut().chain(&mut self.pending.machine) {
            self.journal.steps.push(change.undo_step(&self.project.reader));
        }
    }

    /// Reports that the state folder cannot be written. A project can do with its lock alone, as it
    /// must in a sandbox, unless `undo` would be the only way back.
    fn may_go_on_without_journal(&mut self, error: &io::Error) -> bool {
        let failure = io_failure("write", self.project.state_dir().as_str(), error);
        let may_go_on = self.project.scope == Scope::Project
            && error.kind() != io::ErrorKind::StorageFull
            && !self.plan.overwrites_edits;
        self.plan.report.diagnostics.push(if may_go_on {
            let hint = "`undo` is not available; set XDG_STATE_HOME";
            failure.with_severity(Severity::Warning).with_hint(hint)
        } else {
            failure
        });
        may_go_on
    }

    /// Makes the report and the records say that the files in `failed` are as they were.
    fn forget_failed_files(&mut self, failed: &[String]) {
        let plan = &mut *self.plan;
        if plan.report.applied {
            for file in plan.report.files.iter_mut().filter(|file| failed.contains(&file.path)) {
                file.status = FileStatus::Failed;
                let old = self.records.of_file(&file.path);
                plan.ledgers.machine.set(&file.path, old.machine.cloned().unwrap_or_default());
                plan.ledgers.lock.set(&file.path, old.lock.cloned().unwrap_or_default());
            }
        } else {
            plan.ledgers = self.records.ledgers();
        }
        self.pending.lock = lock_change(self.project, self.records, plan);
    }

    /// `undo` knows a record by its text, so it must be told what is really written.
    fn correct_journal(&mut self) {
        // The record on disk already claims the failed writes, so it is written in any case.
        self.pending.machine = Some(record_change(self.records, &self.plan.ledgers.machine));
        self.journal.steps.retain(|step| !step.role.is_lock_or_record());
        self.add_records_to_journal();
        if let Err(error) = self.journal.save(self.project) {
            let path = Journal::path(self.project);
            self.plan.report.diagnostics.push(io_failure("write", path.as_str(), &error));
            self.pending = Both::default();
        }
    }

    fn write_records(&mut self) {
        for change in self.pending.lock.iter().chain(&self.pending.machine) {
            let Err(error) = change.perform(self.project) else { continue };
            let mut failure = io_failure("write", &change.key, &error);
            if change.role == Role::Record && self.project.scope == Scope::Project {
                failure = failure.with_severity(Severity::Note);
            }
            self.plan.report.diagnostics.push(failure);
        }
    }
}

fn lock_change(project: &Project<'_>, records: &Records, plan: &Plan) -> Option<FileChange> {
    if project.scope != Scope::Project || !records.lock.differs_from(&plan.ledgers.lock) {
        return None;
    }
    Some(ledger_change(Role::Lock, LOCK, &records.lock, &plan.ledgers.lock))
}

fn record_change(records: &Records, ledger: &Ledger) -> FileChange {
    let stored = &records.machine;
    let change = ledger_change(Role::Record, stored.path.as_str(), stored, ledger);
    FileChange { access: Access::OwnerOnly, ..change }
}

fn ledger_change(role: Role, key: &str, stored: &Stored, ledger: &Ledger) -> FileChange {
    FileChange::new(role, key, stored.path.clone(), stored.content.clone(), stored.text_for(ledger))
}
