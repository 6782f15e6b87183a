//! Probes a `forEach` server in each project, and records which ones get an entry.

use std::time::Duration;

use camino::Utf8Path;
use mcp_env_translate::{Template, Values};
use mcp_model::pin::{ProbeCall, ProjectRecord, Projects, Standing};
use mcp_model::{Diagnostic, Manifest, Server};
use serde_json::Value;

use super::{PinFolder, discover, recorded};
use crate::{Machine, Supervisor};

/// One project of a `forEach` server.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ProjectProbe {
    /// Its file and its standing.
    pub project: ProjectRecord,
    /// Why it did not pass.
    pub reason: Option<String>,
}

impl ProjectProbe {
    pub(super) fn settle(&mut self, standing: Standing, reason: String) {
        self.project.probe = standing;
        self.reason = Some(reason);
    }

    /// `last_line` is the end of the server's stderr, which usually names the cause.
    fn fail_on_error(&mut self, problems: &[Diagnostic], last_line: Option<&String>) {
        let Some(error) = problems.iter().find(|problem| problem.is_error()) else { return };
        let reason = match last_line {
            Some(line) => format!("{}: {line}", error.message()),
            None => error.message().to_owned(),
        };
        self.settle(Standing::Fail, reason);
    }
}

impl Supervisor {
    /// The projects of a `forEach` server under `root`. No server is started, so those that could be probed stand as passed.
    ///
    /// # Errors
    /// If git cannot list the files, or a signal came.
    pub(crate) fn find_projects(
        &self,
        root: &Utf8Path,
        server: &Server,
    ) -> Result<Vec<ProjectProbe>, Diagnostic> {
        let Some(for_each) = &server.for_each else { return Ok(Vec::new()) };
        self.executor
            .block_on(discover::candidates(root, for_each))?
            .map_err(|error| error.with_server(&server.name))
    }

    /// Finds the projects, and starts the server for each, from its pinned runtime if it has one:
    /// four at a time, for up to `limit` each.
    ///
    /// # Errors
    /// As [`find_projects`](Self::find_projects), or if no project could start, as when a variable is not set.
    pub(crate) fn probe_projects(
        &self,
        machine: &Machine,
        manifest: &Manifest,
        root: &Utf8Path,
        server: &Server,
        limit: Duration,
        progress: &dyn Fn(&str),
    ) -> Result<Vec<ProjectProbe>, Vec<Diagnostic>> {
        let mut projects = self.find_projects(root, server).map_err(|error| vec![error])?;
        let pin = PinFolder::in_effect(root, server).and_then(|folder| recorded(&folder));
        let pinned = pin.map_err(|error| vec![error])?.and_then(|record| record.apply(server));
        let call = server.for_each.as_ref().and_then(|for_each| for_each.probe.as_ref());

        let mut ready = Vec::new();
        let mut unready = Vec::new();
        for found in &mut projects {
            if found.project.probe != Standing::Pass {
                continue;
            }
            let instance = found.project.instance_of(pinned.as_ref().unwrap_or(server));
            match machine.prepare(manifest, &instance, root) {
                Ok(launch) => ready.push((found, launch)),
                Err(problems) => unready.push((found, problems)),
            }
        }
        // If none can start, the fault is this machine's, and must not take the projects' entries
        // from the whole team.
        if ready.is_empty()
            && let Some((_, problems)) = unready.first()
        {
            let problems = problems.iter().cloned();
            return Err(problems.map(|problem| problem.with_server(&server.name)).collect());
        }
        for (found, problems) in unready {
            found.fail_on_error(&problems, None);
        }

        let mut jobs = Vec::new();
        for (found, launch) in &ready {
            let limit = launch.startup_timeout.unwrap_or_default().max(limit);
            jobs.push((launch, limit, call.map(|call| fill(call, &found.project, root))));
        }
        let probes = self.probe_each(jobs, progress).map_err(|error| vec![error])?;
        for ((found, _), probe) in ready.into_iter().zip(probes) {
            found.fail_on_error(&probe.diagnostics, probe.stderr.last());
        }
        Ok(projects)
    }
}

impl Machine {
    /// Records in the project at `root` which of the server's projects get an entry. Returns whether that is news.
    ///
    /// # Errors
    /// If the record cannot be written.
    #[doc(hidden)]
    pub fn record_projects(
        &self,
        root: &Utf8Path,
        server: &Server,
        projects: &[ProjectProbe],
    ) -> Result<bool, Diagnostic> {
        let folder = PinFolder::of(root, &server.name)?;
        let path = folder.file(Projects::FILE);
        let record = Projects::new(
            server.for_each.as_deref().cloned().unwrap_or_default(),
            projects.iter().map(|found| found.project.clone()).collect(),
        );
        match folder.read(Projects::FILE)?.map(|text| Projects::parse(path.as_str(), &text)) {
            Some(Ok(old)) if old == record => Ok(false),
            Some(Err(error)) if error.code() == mcp_model::Code::NEWER_VERSION => Err(error),
            _ => folder.write(&[(Projects::FILE, record.print())]).map(|()| true),
        }
    }
}

fn fill(call: &ProbeCall, project: &ProjectRecord, root: &Utf8Path) -> ProbeCall {
    fn each_text(value: &mut Value, change: &dyn Fn(&str) -> String) {
        match value {
            Value::String(text) => *text = change(text),
            Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
            Value::Object(members) => {
                members.values_mut().for_each(|member| each_text(member, change))
            }
            _ => {}
        }
    }
    let mut call = call.clone();
    let expand = |text: &str| {
        project
            .fill(&Template::parse(text))
            .expand(&Values::new(&|_| None).workspace_folder(root.as_str()))
            .0
    };
    call.arguments.values_mut().for_each(|argument| each_text(argument, &expand));
    call
}
