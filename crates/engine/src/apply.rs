//! Carries out a plan, in an order that a kill at any step cannot harm:
//!
//! 1. This machine's record, holding both the old entries and the new, and what `undo` needs.
//! 2. The manifest and the clients' files, each only if it is still as it was read.
//! 3. The lock.
//! 4. This machine's record, holding only the new entries.

use std::io;

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic, Severity};
use mcpsync_adapters_core::Scope;
use mcpsync_config_edit::Patch;

use crate::disk::{self, Content, Expect};
use crate::journal::{Journal, Owner, Replaced, Step};
use crate::ledger::{FileRecord, LOCK, Ledger, Ledgers, Stored};
use crate::plan::Plan;
use crate::{FileStatus, Project, fingerprint, staging};

/// A change to one file.
pub(crate) struct Write {
    pub(crate) owner: Owner,
    pub(crate) key: String,
    pub(crate) path: Utf8PathBuf,
    pub(crate) old: Option<Content>,
    /// `None` deletes the file.
    pub(crate) new: Option<Content>,
    /// How many of the path's last components go when the file is deleted.
    pub(crate) created: usize,
    pub(crate) private: bool,
    /// From the new text to the old. If there are none, one is worked out.
    pub(crate) patches: Vec<Patch>,
    pub(crate) entries: Vec<Replaced>,
}

impl Write {
    pub(crate) fn new(
        owner: Owner,
        key: &str,
        path: Utf8PathBuf,
        old: Option<Content>,
        new: Option<Content>,
    ) -> Self {
        Self {
            owner,
            key: key.to_owned(),
            path,
            old,
            new,
            created: 1,
            private: false,
            patches: Vec::new(),
            entries: Vec::new(),
        }
    }

    fn step(&mut self) -> Step {
        let texts = [&self.old, &self.new]
            .map(|content| content.as_ref().map(|content| content.text.as_str()));
        if self.old.is_some() && (self.patches.is_empty() || self.new.is_none()) {
            self.patches = vec![Patch::between(texts[1].unwrap_or(""), texts[0].unwrap_or(""))];
        }
        let [before, after] = texts.map(|text| text.map(fingerprint::of_text));
        Step {
            owner: self.owner.clone(),
            key: self.key.clone(),
            before,
            after,
            created: if self.old.is_none() { disk::missing_components(&self.path) } else { 0 },
            private: self.private || (self.new.is_none() && disk::is_private(&self.path)),
            // A file that was not there needs no patch to be deleted.
            patches: self
                .patches
                .iter()
                .filter(|_| self.old.is_some())
                .map(Patch::to_json)
                .collect(),
            entries: std::mem::take(&mut self.entries),
        }
    }

    /// `false` if the file is no longer as expected.
    pub(crate) fn perform(&self) -> io::Result<bool> {
        let expect = if matches!(self.owner, Owner::Record | Owner::Lock) {
            Expect::Anything
        } else {
            Expect::Exactly(self.old.as_ref())
        };
        match &self.new {
            Some(content) => disk::replace(&self.path, content, expect, self.private),
            None => disk::remove(&self.path, expect, self.created),
        }
    }
}

pub(crate) enum Outcome {
    Finished,
    /// A file changed since it was read.
    Raced,
}

pub(crate) fn apply(
    project: &Project<'_>,
    plan: &mut Plan,
    ledgers: &Ledgers,
    journal: &mut Journal,
    is_last_attempt: bool,
) -> Outcome {
    plan.report.applied = true;
    for path in &plan.destinations {
        // What a killed run left is ignored by git, so failing to clear it harms nothing.
        let _ = staging::clear(path);
    }
    let [mut lock, mut record] = record_writes(project, plan, ledgers);
    if !plan.writes.is_empty() {
        let first_step = journal.steps.len();
        let writes = plan.writes.iter_mut().chain(&mut lock).chain(&mut record);
        journal.steps.extend(writes.map(Write::step));
        let mut has_journal = true;
        match prepare(project, plan, ledgers, journal, record.as_ref()) {
            Ok(true) => record = None,
            Ok(false) => {}
            Err(error) => {
                let failure = disk::failure("write", project.state_dir().as_str(), &error);
                if project.scope == Scope::User
                    || error.kind() == io::ErrorKind::StorageFull
                    || plan.overwrites_edits
                {
                    plan.report.diagnostics.push(failure);
                    plan.report.applied = false;
                    return Outcome::Finished;
                }
                plan.report.diagnostics.push(
                    failure
                        .with_severity(Severity::Warning)
                        .with_hint("`undo` is not available; set XDG_STATE_HOME"),
                );
                record = None;
                has_journal = false;
            }
        }
        let mut failed = Vec::new();
        for (index, write) in std::mem::take(&mut plan.writes).into_iter().enumerate() {
            let failure = match write.perform() {
                Ok(true) => continue,
                Ok(false) if !is_last_attempt => {
                    journal.steps.truncate(first_step + index);
                    return Outcome::Raced;
                }
                Ok(false) => Diagnostic::error(Code::IO, format!("{} keeps changing", write.key))
                    .with_hint("quit its client, and try again"),
                Err(error) => disk::failure("write", &write.key, &error),
            };
            plan.report.diagnostics.push(failure);
            failed.push(write.key);
            if write.owner == Owner::Manifest {
                plan.report.applied = false;
                break;
            }
        }
        if !failed.is_empty() {
            forget_failed_writes(plan, ledgers, &failed);
            lock = record_writes(project, plan, ledgers).into_iter().next().flatten();
            if has_journal {
                // The record on disk already claims the failed writes, so it is written in any case.
                record = Some(ledger_write(Owner::Record, &ledgers.state, &plan.state));
                // `undo` knows a record by its text, so it must be told what is really written.
                journal.steps.retain(|step| !matches!(step.owner, Owner::Lock | Owner::Record));
                journal.steps.extend(lock.iter_mut().chain(&mut record).map(Write::step));
                if let Err(error) = journal.save(project) {
                    let path = Journal::path(project);
                    plan.report.diagnostics.push(disk::failure("write", path.as_str(), &error));
                    return Outcome::Finished;
                }
            }
        }
    }
    for write in lock.iter().chain(&record) {
        if let Err(error) = write.perform() {
            let severity = if write.owner == Owner::Record && project.scope == Scope::Project {
                Severity::Note
            } else {
                Severity::Error
            };
            plan.report
                .diagnostics
                .push(disk::failure("write", &write.key, &error).with_severity(severity));
        }
    }
    Outcome::Finished
}

/// Makes the plan's report and records say that the files in `failed` are as they were.
fn forget_failed_writes(plan: &mut Plan, ledgers: &Ledgers, failed: &[String]) {
    if !plan.report.applied {
        plan.lock.clone_from(&ledgers.lock.ledger);
        plan.state.clone_from(&ledgers.state.ledger);
        return;
    }
    for file in plan.report.files.iter_mut().filter(|file| failed.contains(&file.path)) {
        file.status = FileStatus::Failed;
        let [state, lock] =
            ledgers.records_of(&file.path).map(|record| record.cloned().unwrap_or_default());
        plan.lock.set(&file.path, lock);
        plan.state.set(&file.path, state);
    }
}

fn ledger_write(owner: Owner, stored: &Stored, ledger: &Ledger) -> Write {
    let private = owner == Owner::Record;
    let key = if private { stored.path.as_str() } else { LOCK };
    let (old, new) = (stored.content.clone(), stored.content_for(ledger));
    Write { private, ..Write::new(owner, key, stored.path.clone(), old, new) }
}

/// The changes to the lock and to this machine's record.
fn record_writes(project: &Project<'_>, plan: &Plan, ledgers: &Ledgers) -> [Option<Write>; 2] {
    let write = |owner, stored: &Stored, ledger: &Ledger| {
        stored.differs_from(ledger).then(|| ledger_write(owner, stored, ledger))
    };
    let lock = if project.scope == Scope::Project {
        write(Owner::Lock, &ledgers.lock, &plan.lock)
    } else {
        None
    };
    [lock, write(Owner::Record, &ledgers.state, &plan.state)]
}

/// Returns whether this machine's record already is what it will be at the end.
fn prepare(
    project: &Project<'_>,
    plan: &Plan,
    ledgers: &Ledgers,
    journal: &mut Journal,
    last: Option<&Write>,
) -> io::Result<bool> {
    journal.save(project)?;
    let Some(last) = last else { return Ok(true) };
    let is_kept = |key: &String, record: &FileRecord| {
        plan.state.files.get(key).is_some_and(|new| {
            record.entries.iter().all(|entry| new.entries.binary_search(entry).is_ok())
        })
    };
    if ledgers.state.ledger.files.iter().all(|(key, record)| is_kept(key, record)) {
        return last.perform();
    }
    let mut both = ledgers.state.ledger.clone();
    for (key, new) in &plan.state.files {
        let record = both.files.entry(key.clone()).or_default();
        record.facts = new.facts.clone();
        record.entries.extend(new.entries.iter().cloned());
        record.tidy();
    }
    let content = ledgers.state.content_for(&both);
    content.map_or(Ok(false), |content| {
        disk::replace(&last.path, &content, Expect::Anything, true).map(|_| false)
    })
}
