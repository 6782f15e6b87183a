//! `mcpsync check`

mod show;

use std::collections::HashSet;

use mcp_model::pin::Standing;
use mcp_model::{Code, Diagnostic, Endpoint, ManifestIndex, Server, Severity};
use mcpsync_engine::{Project, Source};
use mcpsync_runtime::{Machine, Probe, ProjectProbe, RuntimeStatus, Supervisor};

use super::write;
use crate::args::{CheckArgs, SecretsMode};
use crate::clients;
use crate::failure::{Failure, Status};
use crate::output::{Output, Progress};
use crate::settings::Settings;

/// One server that the manifest declares.
struct Checked<'a> {
    declared: &'a Server,
    /// The servers that clients get for it: itself, or one for each project.
    registered: Vec<&'a Server>,
    registered_names: HashSet<&'a str>,
    runtime: Option<RuntimeStatus>,
    probe: Option<Probe>,
    projects: Vec<ProjectProbe>,
    diagnostics: Vec<Diagnostic>,
}

impl Checked<'_> {
    fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    fn is_registered(&self, found: &ProjectProbe) -> bool {
        let name = found.project.instance_of(self.declared).name;
        self.registered_names.contains(name.as_str())
    }

    fn note(&mut self, found: impl IntoIterator<Item = Diagnostic>) {
        let expects_login =
            matches!(&self.declared.endpoint, Endpoint::Remote(remote) if remote.oauth.is_some());
        let mut said: HashSet<_> = self.diagnostics.iter().map(ToString::to_string).collect();
        for found in found {
            // Only its clients hold the login of such a server, so a 401 here is no fault.
            let found = if expects_login && found.code() == Code::NEEDS_LOGIN {
                found.with_severity(Severity::Warning)
            } else {
                found
            };
            if said.insert(found.to_string()) {
                self.diagnostics.push(found);
            }
        }
    }
}

pub(super) fn run(
    project: &Project<'_>,
    args: &CheckArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let (source, settings) = (project.source()?, Settings::read());
    let machine = clients::machine(project.host());
    let index = source.manifest().index();
    let mut checks = source
        .choose(&args.names)?
        .into_iter()
        .map(|declared| inspect(project, &source, &index, &machine, declared))
        .collect::<Result<Vec<_>, _>>()?;

    let mut view = args.view.clone();
    // Resolving would run the stored commands.
    view.secrets =
        view.secrets.filter(|_| !args.offline).or(args.offline.then_some(SecretsMode::Reference));
    let servers: Vec<_> =
        checks.iter().flat_map(|check| check.registered.iter().copied()).collect();
    let environment = |name: &str| machine.environment_variable(name).map(str::to_owned);
    let is_stored = |name: &str| machine.find(None, name).is_ok_and(|found| found.is_some());
    let warnings = write::with_options(project, &view, |options| {
        Ok(project.diagnose(&source, &options, &servers, &environment, &is_stored)?)
    })?;

    let supervisor = Supervisor::new()?;
    let progress = Progress::new(settings.progress, false);
    let show = |step: &str| progress.show(step);
    let (mut launches, mut launched) = (Vec::new(), Vec::new());
    for check in &mut checks {
        let may_start = !args.offline && !check.has_failed();
        if check.declared.for_each.is_some() {
            let found = match may_start {
                true => supervisor.probe_projects(
                    &machine,
                    source.manifest(),
                    project.root(),
                    check.declared,
                    settings.timeout(),
                    &show,
                ),
                false => supervisor
                    .find_projects(project.root(), check.declared)
                    .map_err(|error| vec![error]),
            };
            judge_projects(check, found, may_start)?;
        } else if let Some(server) = check.registered.first().filter(|_| may_start) {
            match machine.prepare(&index.declarations_for(server), server, project.workspace()) {
                Ok(launch) => {
                    launches.push(launch);
                    launched.push(check);
                }
                Err(problems) => check.note(problems),
            }
        }
    }
    for (check, probe) in
        launched.into_iter().zip(supervisor.probe(&launches, settings.timeout(), &show)?)
    {
        check.note(probe.diagnostics.clone());
        check.probe = Some(probe);
    }
    drop((progress, supervisor));
    for check in &mut checks {
        index.drop_allowed(&mut check.diagnostics);
    }
    Ok(show::report(project, &checks, [settings.warnings, warnings].concat(), args.offline, output))
}

fn inspect<'a>(
    project: &Project<'_>,
    source: &'a Source,
    index: &ManifestIndex,
    machine: &Machine,
    declared: &'a Server,
) -> Result<Checked<'a>, Failure> {
    let runtime = machine.runtime_status(project.root(), &declared.name)?;
    let registered = source.servers_of(declared);
    let mut check = Checked {
        declared,
        registered_names: registered.iter().map(|server| server.name.as_str()).collect(),
        registered,
        runtime,
        probe: None,
        projects: Vec::new(),
        diagnostics: Vec::new(),
    };
    let problems: Vec<_> = check
        .registered
        .iter()
        .flat_map(|server| {
            machine.inspect(&index.declarations_for(server), server, project.workspace())
        })
        .collect();
    let unready = check
        .runtime
        .as_ref()
        .and_then(|status| status.problem.as_ref())
        .filter(|_| problems.iter().all(|problem| problem.code() != Code::NOT_PINNED));
    let unready = unready.map(|problem| {
        Diagnostic::warning(Code::NOT_PINNED, format!("its runtime is not ready: {problem}"))
            .with_hint("run `mcpsync pin`")
    });
    check.note(
        problems.into_iter().chain(unready).map(|problem| problem.with_server(&declared.name)),
    );
    Ok(check)
}

/// A project fails the check only if clients have an entry for it.
fn judge_projects(
    check: &mut Checked<'_>,
    found: Result<Vec<ProjectProbe>, Vec<Diagnostic>>,
    were_probed: bool,
) -> Result<(), Failure> {
    match found {
        Ok(projects) => check.projects = projects,
        Err(problems) if problems.iter().any(|problem| problem.code() == Code::INTERRUPTED) => {
            return Err(Failure(problems));
        }
        Err(problems) => check.note(problems),
    }
    let mut found = Vec::new();
    for project in &check.projects {
        let file = &project.project.file;
        found.extend(match (project.project.probe, check.is_registered(project)) {
            (Standing::Fail, true) => {
                Some(Diagnostic::error(Code::SERVER_FAILED, format!("its probe of {file} failed")))
            }
            (Standing::Ambiguous, true) => Some(Diagnostic::warning(
                Code::NOT_PINNED,
                format!("{file} has an entry, but is ambiguous now"),
            )),
            (Standing::Pass, false) if were_probed => Some(Diagnostic::warning(
                Code::NOT_PINNED,
                format!("{file} passes, but has no entry"),
            )),
            _ => None,
        });
    }
    let present: HashSet<_> =
        check.projects.iter().map(|found| found.project.instance_of(check.declared).name).collect();
    let is_gone = |server: &&&Server| !present.contains(&server.name);
    found.extend(check.registered.iter().filter(is_gone).map(|server| {
        Diagnostic::warning(Code::NOT_PINNED, format!("the project of `{}` is gone", server.name))
    }));
    let name = &check.declared.name;
    check.note(found.into_iter().map(|found| {
        found
            .with_server(name)
            .with_hint("mend the project if need be, then run `mcpsync pin` and `mcpsync sync`")
    }));
    Ok(())
}
