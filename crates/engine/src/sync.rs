//! Plans, then writes; and plans again if a client wrote in between.

use std::fmt;
use std::fs::File;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, Launcher};
use mcpsync_adapters_core::Scope;

use crate::apply::{Outcome, apply};
use crate::journal::Journal;
use crate::ledger::{LOCK, Ledgers};
use crate::plan::{Plan, plan};
use crate::{Error, Project, Report, SecretKeeper, Source, disk};

const ATTEMPTS: usize = 8;

/// How one sync differs from the default.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SyncOptions<'a> {
    /// Only these clients, whatever the manifest names.
    pub targets: Option<Vec<String>>,
    /// Write nothing.
    pub dry_run: bool,
    /// Write nothing if there is a warning.
    pub strict: bool,
    /// Replace entries that are in conflict.
    pub force: bool,
    /// Replace imported entries that still hold a pasted secret. `force` does that too.
    pub replace_held: bool,
    /// Report each entry's text and the reason for its rung.
    pub details: bool,
    /// Overrides the manifest's launcher.
    pub launcher: Option<Launcher>,
    /// Write variables' values, for the clients that cannot take a reference.
    pub secrets: Option<Secrets<'a>>,
    /// Gets each pasted secret before it is overwritten. Without it, only `undo` brings one back.
    pub keeper: Option<&'a dyn SecretKeeper>,
}

type Lookup<'a> = dyn Fn(&mcp_model::Server, &str) -> Result<Option<String>, Diagnostic> + 'a;

/// What it takes to write variables' values.
#[derive(Clone, Copy)]
pub struct Secrets<'a> {
    pub(crate) lookup: &'a Lookup<'a>,
    pub(crate) is_shared: &'a dyn Fn(&Utf8Path) -> bool,
}

impl<'a> Secrets<'a> {
    /// `lookup` gives a variable's value for a server; if it fails, the file is not written.
    /// `is_shared` says whether version control
    /// tracks a file or would track it; such a file gets no value, and is not written.
    pub fn new(lookup: &'a Lookup<'a>, is_shared: &'a dyn Fn(&Utf8Path) -> bool) -> Self {
        Self { lookup, is_shared }
    }
}

impl fmt::Debug for Secrets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Project<'_> {
    /// Brings the clients' files in step with the source that `read` gives, such as [`Project::source`].
    ///
    /// Other runs are kept out before `read` is called, so a change that one of them makes to the
    /// manifest is never taken back.
    ///
    /// # Errors
    /// Those of `read`, and those of [`sync`](Self::sync).
    pub fn read_and_sync(
        &self,
        read: impl FnOnce(&Self) -> Result<Source, Error>,
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        let _turn = self.take_turn();
        let source = read(self)?;
        self.carry_out(options, |ledgers| plan(self, &source, options, ledgers))
    }

    /// Brings the clients' files in step with `source`. Where another mcpsync may be changing the
    /// manifest, use [`read_and_sync`](Self::read_and_sync).
    ///
    /// A conflict, or a client's file that cannot be read or written, is an error in the report;
    /// the other files are synced all the same.
    ///
    /// # Errors
    /// If no client is chosen, an id is unknown, two names collide, or a record is too new.
    pub fn sync(&self, source: &Source, options: &SyncOptions<'_>) -> Result<Report, Error> {
        let _turn = self.take_turn();
        self.carry_out(options, |ledgers| plan(self, source, options, ledgers))
    }

    pub(crate) fn take_turn(&self) -> Option<File> {
        disk::take_turn(&self.root, &self.state_dir().join("turn"))
    }

    /// The caller holds the turn.
    pub(crate) fn carry_out(
        &self,
        options: &SyncOptions<'_>,
        mut make_plan: impl FnMut(&Ledgers) -> Result<Plan, Error>,
    ) -> Result<Report, Error> {
        let mut journal = Journal::default();
        let mut done = Vec::new();
        for attempt in 1.. {
            let mut found = Vec::new();
            let ledgers = Ledgers::load(self, &mut found)?;
            let mut plan = make_plan(&ledgers)?;
            plan.report.diagnostics.splice(..0, found);
            if options.dry_run || (options.strict && plan.report.has_warnings()) {
                let writes_lock =
                    self.scope == Scope::Project && ledgers.lock.differs_from(&plan.lock);
                if writes_lock && !plan.report.has_drift() {
                    plan.report.diagnostics.push(stale_lock(&ledgers));
                }
                return Ok(plan.report);
            }
            if let Some(keeper) = options.keeper {
                plan.report.diagnostics.extend(keeper.keep(&plan.displaced)?);
            }
            let outcome = apply(self, &mut plan, &ledgers, &mut journal, attempt == ATTEMPTS);
            let written = plan.report.files.iter().filter(|file| journal.has_written(&file.path));
            match outcome {
                Outcome::Raced => {
                    done.extend(written.filter(|file| file.status.is_change()).cloned())
                }
                Outcome::Finished => {
                    for earlier in done {
                        let same = plan
                            .report
                            .files
                            .iter_mut()
                            .find(|file| file.path == earlier.path && !file.status.is_change());
                        same.into_iter().for_each(|file| *file = earlier.clone());
                    }
                    return Ok(plan.report);
                }
            }
        }
        Err(Diagnostic::error(Code::IO, "the files keep changing").into())
    }
}

fn stale_lock(ledgers: &Ledgers) -> Diagnostic {
    let state = if ledgers.lock.content.is_none() { "missing" } else { "out of step" };
    Diagnostic::note(Code::DRIFT, format!("{LOCK} is {state}, and a sync would write it"))
        .with_file(LOCK)
        .with_hint("run `mcpsync sync`, and commit the lock")
}
