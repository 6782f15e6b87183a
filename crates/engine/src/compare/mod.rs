//! Step 4: compares what is wanted with what each file has and what the records say.
//!
//! The result is a [`Plan`], and nothing is changed. Start at [`classify`] to see how a conflict is
//! decided.

mod adapt;
mod adopt;
mod after_merge;
mod classify;
pub(crate) mod difference;
mod file;
mod imported;
mod merges;
mod placement;
mod private;
mod restrictions;
mod section;
mod servers;

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Rung, Scope};

use crate::base::keys::PERSONAL;
use crate::base::plan::Plan;
use crate::read::client_file::ClientFile;
use crate::render::targets::Target;
use crate::render::{Job, refuse_name_collisions};
use crate::{Action, EntryReport, Error, FileReport, FileStatus};
pub(crate) use adopt::{Adoption, adopt, adopt_personal};
use after_merge::plan as plan_file;
use placement::PlacedFile;
pub(crate) use placement::team_options;

/// A plan that has not been linted yet.
pub(crate) struct Compared<'a> {
    pub(crate) plan: Plan,
    /// Each client's file, with the job that it was planned from.
    pub(crate) files: Vec<(Job<'a>, Target<'a>)>,
}

/// `team` is the same job without the personal layer.
pub(crate) fn compare<'a>(job: Job<'a>, team: Job<'a>) -> Result<Compared<'a>, Error> {
    let mut plan = Plan::new(job.records);
    plan.report.diagnostics.clone_from(&job.source.diagnostics);
    let placement = placement::place(job, team, &mut plan.report.diagnostics)?;
    let targets: Vec<_> = placement.files.iter().filter_map(PlacedFile::target).collect();
    for target in targets.iter().filter(|target| target.is_wanted) {
        refuse_name_collisions(job.source, target)?;
    }
    for file in &placement.files {
        let Some(target) = file.target() else { continue };
        let (status, entries) = match add_file(job, team, file, target, &targets, &mut plan) {
            Ok(outcome) => outcome,
            Err(error) => {
                let client = target.adapters[0].profile().id();
                plan.report.diagnostics.push(error.with_client(client));
                (FileStatus::Failed, Vec::new())
            }
        };
        if target.is_wanted || status != FileStatus::Unchanged {
            let (path, clients) = (target.key.clone(), target.ids());
            plan.report.files.push(FileReport { path, clients, status, entries });
        }
    }
    let mut files = Vec::new();
    for file in &placement.files {
        let job = if file.personal.is_some() { job } else { team };
        files.extend(file.target().map(|target| (job, target.clone())));
    }
    for personal in placement.files.iter().filter_map(|file| file.personal.as_ref()) {
        let target = &personal.target;
        for client in target.adapters.iter().copied() {
            difference::Difference::report_borrowed(job, client, &target.key, &mut plan.report);
        }
    }
    private::add_private_places(job, placement.left_over, &mut plan);
    if job.source.team.is_some() && job.project.lender_of_personal_layer().is_none() {
        plan.exclusions.push((PERSONAL.to_owned(), job.project.destination(PERSONAL)?));
    }
    Ok(Compared { plan, files })
}

/// Plans one file, adds that to `plan`, and returns what to report of it.
fn add_file(
    job: Job<'_>,
    team: Job<'_>,
    placed: &PlacedFile<'_>,
    target: &Target<'_>,
    all_targets: &[&Target<'_>],
    plan: &mut Plan,
) -> Result<(FileStatus, Vec<EntryReport>), Diagnostic> {
    if job.project.root.join(&target.key) == job.source.path {
        let mut entries = Vec::new();
        for server in &team.source.manifest.servers {
            entries.push(EntryReport::new(&server.name, Action::Unchanged).with_rung(Rung::Native));
        }
        return Ok((FileStatus::Source, entries));
    }
    let file = ClientFile::open(job.project, &target.key, target.adapters[0])?;
    refuse_link_to_other_target(job, &file, all_targets, &plan.destinations)?;
    plan.destinations.push(file.path.clone());

    let team_servers = &team.source.manifest.servers;
    let mut lock_options = team.options.clone();
    lock_options.is_for_lock = true;
    let for_lock = Job { options: &lock_options, ..team };
    let Some(personal) = &placed.personal else {
        let mut file_plan = plan_file(team, target, team_servers, file)?;
        let is_for_this_machine =
            file_plan.reads_store || team.is_for_this_windows_machine(&target.key);
        if job.project.scope == Scope::Project && is_for_this_machine {
            let file = ClientFile::open(job.project, &target.key, target.adapters[0])?;
            file_plan.records.lock = plan_file(for_lock, target, team_servers, file)?.records.lock;
        }
        return Ok(file_plan.add_to(plan, &target.key));
    };
    let mut file_plan = plan_file(job, target, &personal.servers, file)?;
    // The lock says what a sync without the personal layer would have written here.
    file_plan.records.lock = match &placed.team {
        Some(target) => {
            let file = ClientFile::open(job.project, &target.key, target.adapters[0])?;
            plan_file(for_lock, target, team_servers, file)?.records.lock
        }
        None => job.records.of_file(&target.key).lock.cloned().unwrap_or_default(),
    };
    file_plan.records.machine.facts.personal =
        !placed.team.as_ref().is_some_and(|target| target.is_wanted);
    if let Some(path) = &personal.to_exclude
        && !file_plan.records.machine.entries.is_empty()
    {
        plan.exclusions.push((target.key.clone(), path.clone()));
    }
    Ok(file_plan.add_to(plan, &target.key))
}

/// One file cannot be written by two clients' rules. Of two links to it, the first is served.
fn refuse_link_to_other_target(
    job: Job<'_>,
    file: &ClientFile<'_>,
    all_targets: &[&Target<'_>],
    planned: &[Utf8PathBuf],
) -> Result<(), Diagnostic> {
    let project = job.project;
    let hard_link = file.metadata.and_then(|metadata| metadata.hard_link);
    if file.path == project.root.join(&file.key) && hard_link.is_none() {
        return Ok(());
    }
    let other_targets = all_targets.iter().filter(|other| other.key != file.key);
    let mut others: Vec<_> = other_targets.map(|other| project.root.join(&other.key)).collect();
    others.push(job.source.path.clone());
    for other in others {
        let real = project.reader.real_path(&other).unwrap_or_else(|_| other.clone());
        let comes_first = other == job.source.path || planned.contains(&real);
        let is_same_file = real == file.path
            || (hard_link.is_some()
                && project.reader.metadata(&real).and_then(|it| it.hard_link) == hard_link);
        if other == file.path || (comes_first && is_same_file) {
            let message = format!(
                "{} is a link to {}, which is written by other rules or is the source",
                file.key,
                project.key_of(&other)
            );
            return Err(Diagnostic::error(Code::SHARED_FILE, message)
                .with_hint("delete the link, so that each client gets a file of its own"));
        }
    }
    Ok(())
}
