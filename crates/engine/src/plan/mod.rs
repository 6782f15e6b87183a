//! Works out every change, and makes none.

mod adopt;
mod file;
pub(crate) mod mask;
mod neighbours;
mod ownership;
mod verdict;
mod wanted;

use camino::Utf8PathBuf;
use mcp_env_translate::Part;
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Os, Rung};

pub(crate) use self::adopt::{Adoption, adopt, entry_for};
use crate::apply::Write;
use crate::client_file::ClientFile;
use crate::ledger::{Ledger, Ledgers};
use crate::targets::Target;
use crate::{
    Action, DisplacedSecret, EntryReport, Error, FileReport, FileStatus, Project, Report, Source,
    SyncOptions, disk,
};

#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) report: Report,
    pub(crate) writes: Vec<Write>,
    pub(crate) lock: Ledger,
    pub(crate) state: Ledger,
    /// It replaces text that nothing but `undo` can bring back.
    pub(crate) overwrites_edits: bool,
    pub(crate) displaced: Vec<DisplacedSecret>,
    /// Where each client's file really is, whether or not it changes.
    pub(crate) destinations: Vec<Utf8PathBuf>,
}

impl Plan {
    /// A plan to change nothing.
    pub(crate) fn new(ledgers: &Ledgers) -> Self {
        let (lock, state) = (ledgers.lock.ledger.clone(), ledgers.state.ledger.clone());
        Self { lock, state, ..Self::default() }
    }
}

/// What planning any file needs.
#[derive(Clone, Copy)]
struct Job<'a> {
    project: &'a Project<'a>,
    source: &'a Source,
    options: &'a SyncOptions<'a>,
    ledgers: &'a Ledgers,
}

pub(crate) fn plan(
    project: &Project<'_>,
    source: &Source,
    options: &SyncOptions<'_>,
    ledgers: &Ledgers,
) -> Result<Plan, Error> {
    let job = Job { project, source, options, ledgers };
    let mut plan = Plan::new(ledgers);
    plan.report.diagnostics.clone_from(&source.diagnostics);
    let targets = project.targets(
        source,
        options.targets.as_deref(),
        ledgers,
        &mut plan.report.diagnostics,
    )?;
    for target in targets.iter().filter(|target| target.is_wanted) {
        wanted::refuse_collisions(source, target)?;
    }
    for target in &targets {
        let mut report = FileReport {
            path: target.key.clone(),
            clients: target.ids(),
            status: FileStatus::Failed,
            entries: Vec::new(),
        };
        if let Err(error) = job.plan_target(target, &targets, &mut report, &mut plan) {
            report.entries.clear();
            plan.report.diagnostics.push(error.with_client(&report.clients[0]));
        }
        if target.is_wanted || report.status != FileStatus::Unchanged {
            plan.report.files.push(report);
        }
    }
    let mut found = neighbours::warnings(job, &targets, &plan);
    found.extend(posix_only(job, &plan.report));
    plan.report.diagnostics.extend(found);
    source.manifest.drop_allowed(&mut plan.report.diagnostics);
    Ok(plan)
}

impl Job<'_> {
    fn plan_target(
        self,
        target: &Target<'_>,
        all: &[Target<'_>],
        report: &mut FileReport,
        plan: &mut Plan,
    ) -> Result<(), Diagnostic> {
        let project = self.project;
        if project.root.join(&target.key) == self.source.path {
            report.status = FileStatus::Source;
            let as_it_stands = |server: &mcp_model::Server| {
                EntryReport::new(&server.name, Action::Unchanged, Some(Rung::Native), None)
            };
            report.entries = self.source.manifest.servers.iter().map(as_it_stands).collect();
            return Ok(());
        }
        let file = ClientFile::open(project, &target.key, target.adapters[0])?;
        if file.path != project.root.join(&target.key) {
            let others = all
                .iter()
                .filter(|other| other.key != target.key)
                .map(|other| project.root.join(&other.key));
            // Of two links to one file, the first is served.
            let is_taken = plan.destinations.contains(&file.path);
            let is_same = |other: &Utf8PathBuf| {
                let is_source = *other == self.source.path;
                *other == file.path
                    || ((is_taken || is_source)
                        && disk::real_path(other).is_ok_and(|real| real == file.path))
            };
            if let Some(other) = others.chain([self.source.path.clone()]).find(is_same) {
                let message = format!(
                    "{} is a link to {}, which is written by other rules or is the source",
                    target.key,
                    project.key_of(&other)
                );
                return Err(Diagnostic::error(Code::SHARED_FILE, message)
                    .with_hint("delete the link, so that each client gets a file of its own"));
            }
        }
        plan.destinations.push(file.path.clone());
        self.plan_file(target, file, report, plan)
    }
}

fn posix_only(job: Job<'_>, report: &Report) -> Vec<Diagnostic> {
    if job.project.host.os() != Os::Windows {
        return Vec::new();
    }
    let needs_home = |name: &str| {
        job.project.scope == mcpsync_adapters_core::Scope::Project
            && job.source.manifest.server(name).is_some_and(|server| {
                server.any_template(|text| text.contains(|part| *part == Part::UserHome))
            })
    };
    let mut found = Vec::new();
    for file in &report.files {
        for entry in file.entries.iter().filter(|entry| {
            entry.rung == Some(Rung::Sh)
                || (entry.rung == Some(Rung::Native)
                    && job.launcher() == mcp_model::Launcher::Sh
                    && needs_home(&entry.name))
        }) {
            let warning = Diagnostic::warning(
                Code::POSIX_ONLY,
                "its entry may need `sh` or `HOME`, which Windows lacks",
            );
            found.push(
                warning
                    .with_server(&entry.name)
                    .with_client(&file.clients[0])
                    .with_hint(r#"set `"launcher": "mcpsync"` in the manifest"#),
            );
        }
    }
    found
}
