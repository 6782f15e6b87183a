//! Pins or unpins several servers, and reports on each.

use camino::Utf8Path;
use mcp_model::pin::{Request, Standing};
use mcp_model::{Code, Diagnostic, Server};
use serde::Serialize;

use crate::system::supervisor::stop_if_interrupted;
use crate::{Machine, Pinned, ProjectContext, Supervisor};

/// The choices of [`Supervisor::pin_servers`].
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct PinOptions {
    /// Resolve afresh, to the newest versions that the commands allow.
    pub update: bool,
    /// The user asked for these servers by name, so it is an error if one has nothing to pin.
    /// Otherwise such a server is passed over.
    pub chosen_by_name: bool,
}

/// What pinning or unpinning did. It serializes as the result of `mcpsync pin --json`.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct PinReport {
    /// Whether the project's pins changed, so that the clients' files need a sync.
    pub changed: bool,
    /// The servers that had something to pin or unpin.
    pub servers: Vec<ServerPin>,
    /// Why a server failed or was passed over. This is not serialized.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// What became of one server.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ServerPin {
    /// Its name in the manifest.
    pub name: String,
    /// `None` if it has no runtime to pin, and only its projects were probed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<PinAction>,
    /// The runtime that is pinned. It stays pinned if the server's projects then fail.
    #[serde(flatten)]
    pub runtime: Option<RuntimePin>,
    /// Its projects, if it has a `forEach` and they could be probed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projects: Option<Vec<ProjectPin>>,
}

/// What was done for a server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PinAction {
    /// It got its first pin.
    Pinned,
    /// Its pin is the same, and the runtime had to be installed.
    Installed,
    /// Its pin is the same, and the runtime was ready.
    UpToDate,
    /// Its pin has another version, or other dependencies.
    Updated,
    /// Its pin was deleted.
    Unpinned,
    /// The report's diagnostics say what went wrong.
    Failed,
}

impl PinAction {
    /// The action in words, such as `up to date`.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Pinned => "pinned",
            Self::Installed => "installed",
            Self::UpToDate => "up to date",
            Self::Updated => "updated",
            Self::Unpinned => "unpinned",
            Self::Failed => "failed",
        }
    }
}

/// The runtime that a server is pinned to.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RuntimePin {
    /// What was done for the runtime itself. This is not serialized.
    #[serde(skip)]
    pub action: PinAction,
    /// The package's name.
    pub package: String,
    /// The package's version.
    pub version: String,
    /// The version that was pinned before.
    pub previous: Option<String>,
}

/// One project of a `forEach` server.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProjectPin {
    /// The file that marks the project, from the root.
    pub file: String,
    /// How its probe went.
    pub probe: Standing,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// The name of the entry that clients get if it passed. This is not serialized.
    #[serde(skip)]
    pub entry_name: String,
}

impl ServerPin {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), action: None, runtime: None, projects: None }
    }
}

impl RuntimePin {
    fn new(pinned: &Pinned) -> Self {
        let runtime = &pinned.record.runtime;
        let action = match &pinned.previous {
            None => PinAction::Pinned,
            Some(previous) if previous != runtime => PinAction::Updated,
            Some(_) if pinned.installed => PinAction::Installed,
            Some(_) => PinAction::UpToDate,
        };
        Self {
            action,
            package: runtime.package().to_owned(),
            version: runtime.version().to_owned(),
            previous: pinned.previous.as_ref().map(|previous| previous.version().to_owned()),
        }
    }
}

impl Supervisor {
    /// [Pins](Self::pin) each `npx` and `uvx` server, and probes and records the projects of each
    /// `forEach` server. A server that fails does not stop the others.
    ///
    /// # Errors
    /// If a signal came.
    pub fn pin_servers(
        &self,
        context: &ProjectContext<'_>,
        servers: &[&Server],
        options: PinOptions,
    ) -> Result<PinReport, Diagnostic> {
        let mut report = PinReport::default();
        for server in servers {
            let pins_runtime = should_pin_runtime(server, options, &mut report.diagnostics);
            if !pins_runtime && server.for_each.is_none() {
                continue;
            }
            let progress = |step: &str| (context.progress)(&format!("{}: {step}", server.name));
            let context = ProjectContext { progress: &progress, ..*context };

            let mut result = ServerPin::new(&server.name);
            let mut problems = Vec::new();
            if pins_runtime {
                match self.pin_runtime(&context, server, options.update) {
                    Ok(pinned) => {
                        let runtime = RuntimePin::new(&pinned);
                        report.diagnostics.extend(pinned.warnings);
                        report.changed |=
                            matches!(runtime.action, PinAction::Pinned | PinAction::Updated);
                        result.action = Some(runtime.action);
                        result.runtime = Some(runtime);
                    }
                    Err(error) => problems.push(error),
                }
            }
            if problems.is_empty() && server.for_each.is_some() {
                match self.pin_projects(&context, server) {
                    Ok(recorded) => {
                        report.changed |= recorded.changed;
                        result.projects = Some(recorded.projects);
                    }
                    Err(errors) => problems = errors,
                }
            }
            if !problems.is_empty() {
                stop_if_interrupted(&problems)?;
                result.action = Some(PinAction::Failed);
                report.diagnostics.extend(problems);
            }
            report.servers.push(result);
        }
        Ok(report)
    }

    fn pin_projects(
        &self,
        context: &ProjectContext<'_>,
        server: &Server,
    ) -> Result<RecordedProjects, Vec<Diagnostic>> {
        let ProjectContext { machine, manifest, root, timeout, progress, .. } = *context;
        let probes = self.probe_projects(machine, manifest, root, server, timeout, progress)?;
        let changed =
            machine.record_projects(root, server, &probes).map_err(|error| vec![error])?;
        let mut projects = Vec::new();
        for probe in probes {
            projects.push(ProjectPin {
                entry_name: probe.project.instance_of(server).name,
                file: probe.project.file,
                probe: probe.project.probe,
                reason: probe.reason,
            });
        }
        Ok(RecordedProjects { projects, changed })
    }
}

struct RecordedProjects {
    projects: Vec<ProjectPin>,
    changed: bool,
}

/// Warns of an `npx` or `uvx` server that has to be passed over.
fn should_pin_runtime(
    server: &Server,
    options: PinOptions,
    warnings: &mut Vec<Diagnostic>,
) -> bool {
    // The user wants this very runtime, so the attempt is made, and its error says what is wrong.
    // A `forEach` server may have been named for its projects alone.
    if options.chosen_by_name && server.for_each.is_none() {
        return true;
    }
    match Request::of(server) {
        Some(Ok(_)) => true,
        Some(Err(reason)) => {
            let message = format!("not pinned, since {reason}");
            warnings.push(Diagnostic::warning(Code::PIN_FAILED, message).with_server(&server.name));
            false
        }
        None => false,
    }
}

impl Machine {
    /// [Unpins](Self::unpin) each of the servers. A pin is deleted even if its server has left the
    /// manifest. A name that has no pin is given to `require_known`, which can refuse a
    /// misspelling.
    ///
    /// # Errors
    /// If a file cannot be deleted, or `require_known` refuses a name. Later names keep their pins.
    #[doc(hidden)]
    pub fn unpin_servers(
        &self,
        root: &Utf8Path,
        names: &[String],
        require_known: &dyn Fn(&str) -> Result<(), Diagnostic>,
    ) -> Result<PinReport, Diagnostic> {
        let mut report = PinReport::default();
        for name in names {
            if self.unpin(root, name)? {
                report.changed = true;
                let action = Some(PinAction::Unpinned);
                report.servers.push(ServerPin { action, ..ServerPin::new(name) });
            } else {
                require_known(name)?;
            }
        }
        Ok(report)
    }
}
