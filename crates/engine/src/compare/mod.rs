//! Step 4: compares what is wanted with what each file has and what the records say.
//!
//! The result is a [`Plan`], and nothing is changed. Start at [`classify`] to see how a conflict is decided.

mod adopt;
mod classify;
pub(crate) mod displaced;
mod file;
pub(crate) mod fingerprint;
mod imported;
pub(crate) mod mask;
mod neighbours;
mod scopes;
mod section;
mod servers;
#[cfg(test)]
mod tests;

use camino::Utf8PathBuf;
use mcp_env_translate::Part;
use mcp_model::{Code, Diagnostic, Launcher};
use mcpsync_adapters_core::{Os, Rung, Scope};

pub(crate) use adopt::{Adoption, adopt};
use file::plan_file;

use crate::read::client_file::ClientFile;
use crate::render::targets::Target;
use crate::render::{Job, refuse_name_collisions};
use crate::write::Plan;
use crate::{Action, EntryReport, Error, FileReport, FileStatus, Report};

/// Plans a sync of the job's source.
pub(crate) fn plan(job: Job<'_>) -> Result<Plan, Error> {
    let mut plan = Plan::new(job.records);
    plan.report.diagnostics.clone_from(&job.source.diagnostics);
    let targets = job.targets(&mut plan.report.diagnostics)?;
    for target in targets.iter().filter(|target| target.is_wanted) {
        refuse_name_collisions(job.source, target)?;
    }
    for target in &targets {
        let (status, entries) = match add_target(job, target, &targets, &mut plan) {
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
    let mut warnings = neighbours::warnings(job, &targets, &plan);
    warnings.extend(warn_of_posix_entries(job, &plan.report));
    plan.report.diagnostics.extend(warnings);
    job.source.manifest.drop_allowed(&mut plan.report.diagnostics);
    Ok(plan)
}

/// Plans one file, adds that to `plan`, and returns what to report of it.
fn add_target(
    job: Job<'_>,
    target: &Target<'_>,
    all_targets: &[Target<'_>],
    plan: &mut Plan,
) -> Result<(FileStatus, Vec<EntryReport>), Diagnostic> {
    if job.project.root.join(&target.key) == job.source.path {
        let mut entries = Vec::new();
        for server in &job.source.manifest.servers {
            entries.push(EntryReport::new(&server.name, Action::Unchanged).with_rung(Rung::Native));
        }
        return Ok((FileStatus::Source, entries));
    }
    let file = ClientFile::open(job.project, &target.key, target.adapters[0])?;
    refuse_link_to_other_target(job, &file, all_targets, &plan.destinations)?;
    plan.destinations.push(file.path.clone());

    let file_plan = plan_file(job, target, file)?;
    let status = file_plan.change.as_ref().map_or(FileStatus::Unchanged, |change| change.status());
    plan.changes.extend(file_plan.change);
    plan.ledgers.machine.set(&target.key, file_plan.records.machine);
    plan.ledgers.lock.set(&target.key, file_plan.records.lock);
    plan.report.diagnostics.extend(file_plan.diagnostics);
    plan.displaced.extend(file_plan.displaced);
    plan.overwrites_edits |= file_plan.overwrites_edits;
    Ok((status, file_plan.entries))
}

/// One file cannot be written by two clients' rules. Of two links to it, the first is served.
fn refuse_link_to_other_target(
    job: Job<'_>,
    file: &ClientFile<'_>,
    all_targets: &[Target<'_>],
    planned: &[Utf8PathBuf],
) -> Result<(), Diagnostic> {
    let project = job.project;
    if file.path == project.root.join(&file.key) {
        return Ok(());
    }
    let other_targets = all_targets.iter().filter(|other| other.key != file.key);
    let mut others: Vec<_> = other_targets.map(|other| project.root.join(&other.key)).collect();
    others.push(job.source.path.clone());
    for other in others {
        let comes_first = other == job.source.path || planned.contains(&file.path);
        let is_same_file = || project.reader.real_path(&other).is_ok_and(|real| real == file.path);
        if other == file.path || (comes_first && is_same_file()) {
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

fn warn_of_posix_entries(job: Job<'_>, report: &Report) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if job.project.host.os() != Os::Windows {
        return warnings;
    }
    // Where `sh` is assumed, a project's entry may write the home folder as `HOME`.
    let may_use_home = job.project.scope == Scope::Project && job.launcher() == Launcher::Sh;
    let needs_home = |name: &str| {
        job.source.server(name).is_ok_and(|server| {
            server.any_template(|template| template.contains(|part| *part == Part::UserHome))
        })
    };
    for file in &report.files {
        for entry in &file.entries {
            let is_posix_only = match entry.rung {
                Some(Rung::Sh) => true,
                Some(Rung::Native) => may_use_home && needs_home(&entry.name),
                _ => false,
            };
            if is_posix_only {
                let message = "its entry may need `sh` or `HOME`, which Windows lacks";
                warnings.push(
                    Diagnostic::warning(Code::POSIX_ONLY, message)
                        .with_server(&entry.name)
                        .with_client(&file.clients[0])
                        .with_hint(r#"set `"launcher": "mcpsync"` in the manifest"#),
                );
            }
        }
    }
    warnings
}
