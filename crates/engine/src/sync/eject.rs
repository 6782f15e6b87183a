//! Leaves entries that work without mcpsync, and forgets them.

use std::collections::HashSet;

use mcp_model::{Code, Launcher};

use crate::render::Job;
use crate::{Error, FileStatus, Project, Report, Rung, Secrets, SyncOptions};

impl Project<'_> {
    /// Rewrites each entry that starts mcpsync so that it works without, and removes the markers, the
    /// lock and this machine's record. The manifest stays, and [`undo`](Self::undo) takes it back.
    ///
    /// `stored` gives a variable's value if that comes from the user's store. Only a private file gets it.
    ///
    /// # Errors
    /// As [`sync`](Self::sync).
    #[doc(hidden)]
    pub fn eject(&self, stored: Secrets<'_>, dry_run: bool) -> Result<Report, Error> {
        let _lock = self.lock_for(dry_run)?;
        let source = self.source()?;
        let asks_for_run = source.manifest.launcher == Some(Launcher::Mcpsync);
        let launcher = asks_for_run.then_some(Launcher::Any);
        let options =
            SyncOptions { dry_run, launcher, ejects_with: Some(stored), ..SyncOptions::default() };
        self.plan_and_apply(&options, |options, records| {
            let mut plan = super::plan(Job { project: self, source: &source, options, records })?;
            // A file that could not be rewritten stays ours, so that a second run can finish the job.
            let failed = plan.report.files.iter().filter(|file| file.status == FileStatus::Failed);
            let failed: Vec<_> = failed.map(|file| &file.path).collect();
            for ledger in [&mut plan.ledgers.machine, &mut plan.ledgers.lock] {
                ledger.files.retain(|key, _| failed.contains(&key));
            }
            plan.is_ejection = plan.ledgers != records.ledgers();
            // An entry that stands as it was imported needs no launcher, whatever a new one would.
            let mut launched = HashSet::new();
            for file in &plan.report.files {
                for entry in file.entries.iter().filter(|entry| entry.rung == Some(Rung::Mcpsync)) {
                    launched
                        .extend(file.clients.iter().map(|id| (id.as_str(), entry.name.as_str())));
                }
            }
            plan.report.diagnostics.retain(|found| {
                let is_launched = || {
                    found.client().zip(found.server()).is_some_and(|pair| launched.contains(&pair))
                };
                found.is_error()
                    || found.code() == Code::UNSET_VARIABLE
                    || (found.code() == Code::NEEDS_MCPSYNC && is_launched())
            });
            Ok(plan)
        })
    }
}
