//! Puts the steps together. It plans, then writes; and plans again if a client wrote in between.

pub(crate) mod diagnose;
pub(crate) mod drift;
mod eject;
#[cfg(test)]
mod tests;

use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::Scope;

use crate::base::keys::LOCK;
use crate::base::options::SyncOptions;
use crate::base::plan::Plan;
use crate::base::records::Records;
use crate::render::Job;
use crate::write::journal::Journal;
use crate::write::{OnRace, Outcome, apply, in_place, lock_user_files};
use crate::{Action, Error, FileReport, Project, Report, Source, compare, gate, lint};

/// How often a command plans, at most, while clients keep changing their files.
const ATTEMPTS: usize = 8;

impl Project<'_> {
    /// Brings the clients' files in step with the source that `read` gives, such as
    /// [`Project::source`].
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
        let _lock = self.lock_for(options.dry_run)?;
        let source = read(self)?;
        self.sync_while_locked(&source, options)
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
        let _lock = self.lock_for(options.dry_run)?;
        self.sync_while_locked(source, options)
    }

    fn sync_while_locked(
        &self,
        source: &Source,
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        self.plan_and_apply(options, |options, records| {
            plan(Job { project: self, source, options, records })
        })
    }

    /// Whether a file that `plan` changes has another text than the one that it was planned from.
    fn has_changed_since(&self, plan: &Plan) -> bool {
        let mut seen = std::collections::HashSet::new();
        plan.changes.iter().filter(|change| seen.insert(&change.path)).any(|change| {
            let now = self.reader.read(&change.path).ok().flatten();
            now.as_ref().map(|now| &now.text) != change.old.as_ref().map(|old| &old.text)
        })
    }

    /// Makes a plan and carries it out, and starts again if a client wrote one of the files in
    /// between. The caller holds the [`lock`](Self::lock).
    pub(crate) fn plan_and_apply(
        &self,
        options: &SyncOptions<'_>,
        mut make_plan: impl FnMut(&SyncOptions<'_>, &Records) -> Result<Plan, Error>,
    ) -> Result<Report, Error> {
        let mut options = options.clone();
        let mut journal = Journal::default();
        let mut written_earlier = Vec::new();
        let mut attempt = 0;
        let mut turn_on_user_files = None;
        if !options.dry_run {
            in_place::recover(self)?;
        }
        loop {
            attempt += 1;
            let mut warnings = Vec::new();
            let records = Records::load(self, &mut warnings)?;
            let mut planned = make_plan(&options, &records);
            if ask_user(&mut options, &planned) {
                planned = make_plan(&options, &records);
            }
            let mut plan = planned?;
            // Other projects write a user's file too, and this project's lock does not stop them.
            let has_user_file = plan.destinations.iter().any(|path| !path.starts_with(&self.root));
            if has_user_file && !options.dry_run && turn_on_user_files.is_none() {
                turn_on_user_files = Some(lock_user_files(&self.all_state())?);
                if self.has_changed_since(&plan) {
                    continue;
                }
            }
            gate::pass_plan(self, &mut plan, &records);
            plan.ledgers.lock.forget_private_places();
            plan.report.diagnostics.splice(..0, warnings);
            if options.dry_run || (options.strict && plan.report.has_warnings()) {
                let writes_lock =
                    self.scope == Scope::Project && records.lock.differs_from(&plan.ledgers.lock);
                if writes_lock && !plan.report.has_drift() && !plan.is_ejection {
                    plan.report.diagnostics.push(stale_lock(&records));
                }
                return Ok(plan.report);
            }
            if let Some(keeper) = options.keeper {
                plan.report.diagnostics.extend(keeper.keep(&plan.displaced)?);
            }
            let on_race =
                if attempt < ATTEMPTS { OnRace::PlanAgain } else { OnRace::ReportFailure };
            if apply(self, &mut plan, &records, &mut journal, on_race) == Outcome::Finished {
                restore_earlier_changes(&mut plan.report, written_earlier);
                return Ok(plan.report);
            }
            for file in plan.report.files {
                if file.status.is_change() && journal.has_written(&file.path) {
                    written_earlier.push(file);
                }
            }
        }
    }
}

/// Plans a sync of the job's source. Nothing is changed.
pub(crate) fn plan(job: Job<'_>) -> Result<Plan, Error> {
    // All of a user's files are private, so each gets what every layer says.
    if job.project.scope == Scope::User {
        return Ok(lint::lint(job, compare::compare(job, job)?));
    }
    let options = &compare::team_options(job);
    let team = Job { source: job.source.without_personal_layer(), options, ..job };
    Ok(lint::lint(job, compare::compare(job, team)?))
}

/// Asks at most once for a whole command. Returns whether an answer changed `options`.
fn ask_user(options: &mut SyncOptions<'_>, planned: &Result<Plan, Error>) -> bool {
    let Some(questions) = options.questions.take() else { return false };
    match planned {
        _ if options.dry_run => false,
        Ok(plan) => {
            let mut entries = plan.report.files.iter().flat_map(|file| &file.entries);
            let may_replace = entries.any(|entry| entry.action == Action::Held)
                && questions.may_replace_held(&plan.report);
            options.replace_held |= may_replace;
            may_replace
        }
        Err(error) if error.is(Code::NO_TARGETS) => {
            options.targets = questions.choose_clients();
            options.targets.is_some()
        }
        Err(_) => false,
    }
}

/// The last attempt finds a file that an earlier one wrote to be unchanged, but the user must hear
/// of the change.
fn restore_earlier_changes(report: &mut Report, written_earlier: Vec<FileReport>) {
    for earlier in written_earlier {
        if let Some(file) = report.files.iter_mut().find(|file| file.path == earlier.path)
            && !file.status.is_change()
        {
            *file = earlier;
        }
    }
}

fn stale_lock(records: &Records) -> Diagnostic {
    let state = if records.lock.content.is_none() { "missing" } else { "out of step" };
    Diagnostic::note(Code::DRIFT, format!("{LOCK} is {state}, and a sync would write it"))
        .with_file(LOCK)
        .with_hint("run `mcpsync sync`, and commit the lock")
}
