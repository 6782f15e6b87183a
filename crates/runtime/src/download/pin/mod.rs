//! Resolves, records and installs exact runtimes.

mod discover;
mod folder;
mod install;
mod lock;
mod npm;
pub(crate) mod outdated;
mod projects;
mod python;
mod registry;
mod report;
pub(crate) mod tool;
mod trial;

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::pin::{Ecosystem, Record, Request, Runtime};
use mcp_model::{Code, Diagnostic, Manifest, Server};

use crate::{Machine, ProjectContext, Supervisor};
use folder::PinFolder;
use lock::Lock;
pub use outdated::NewerRelease;
pub use projects::ProjectProbe;
use registry::Registries;
pub use report::{PinAction, PinOptions, PinReport, ProjectPin, RuntimePin, ServerPin};

/// What [`Supervisor::pin`] did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pinned {
    /// The pin as it is now.
    pub record: Record,
    /// The runtime that was pinned before, if any.
    pub previous: Option<Runtime>,
    /// Whether the runtime had to be installed.
    pub installed: bool,
    /// What may keep the runtime from working.
    pub warnings: Vec<Diagnostic>,
}

/// Whether a server's pinned runtime is ready on this machine.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RuntimeStatus {
    /// The runtime that the project records.
    pub runtime: Runtime,
    /// Its folder.
    pub path: Utf8PathBuf,
    /// Why it is not ready; `None` if it is.
    pub problem: Option<String>,
}

/// How long a server may take to start, where the caller has no limit of its own.
const TRIAL_LIMIT: Duration = Duration::from_secs(60);
const RENEW: &str =
    "restore mcpsync.pins from version control, or resolve afresh with `mcpsync pin --update`";

fn failure(message: impl Into<String>, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::PIN_FAILED, message).with_hint(hint)
}

fn recorded(folder: &PinFolder) -> Result<Option<Record>, Diagnostic> {
    let path = folder.file(Record::FILE);
    folder.read(Record::FILE)?.map(|text| Record::parse(path.as_str(), &text)).transpose()
}

fn request_of(server: &Server) -> Result<Request, Diagnostic> {
    let reason = match Request::of(server) {
        Some(Ok((request, _))) => return Ok(request),
        Some(Err(reason)) => reason,
        None => "its command is neither `npx` nor `uvx`".into(),
    };
    let hint = "write it as `npx -y PACKAGE` or `uvx PACKAGE`";
    Err(failure(format!("it cannot be pinned, since {reason}"), hint))
}

/// Returns a fresh lock, and for a Python package the oldest Python that it is for.
async fn resolve(
    machine: &Machine,
    request: &Request,
    registries: &Registries,
) -> Result<(Lock, Option<String>), Diagnostic> {
    let scratch = install::Scratch::new(&machine.data_dir.join(Runtime::BASE))?;
    let mut python = None;
    if request.ecosystem == Ecosystem::Npm {
        npm::resolve(request, registries, scratch.path()).await?;
    } else {
        python = Some(python::resolve(request, registries, scratch.path()).await?);
    }
    Ok((Lock::resolved(scratch.path(), request.ecosystem)?, python))
}

/// Writes the lock and the record, each only if the folder has another.
fn write_changes(
    folder: &PinFolder,
    old: Option<&Record>,
    record: &Record,
    lock: Lock,
) -> Result<(), Diagnostic> {
    let mut changed = Vec::new();
    if !Lock::recorded(folder, record.request.ecosystem).is_ok_and(|kept| kept == lock) {
        changed = lock.files;
    }
    if old != Some(record) {
        changed.push((Record::FILE, record.print()));
    }
    folder.write(&changed)
}

impl Supervisor {
    /// Installs the runtime that the project at `root` records for `server`. If it records none,
    /// the server now asks for another, or `update` is set, the packages are resolved first.
    /// The project changes only once the runtime is installed. If a package has an install script,
    /// which is never run, the server must also give a handshake.
    ///
    /// A pin in one of the server's [`base_folders`](Server::base_folders) is installed as it is.
    /// A base is never written: what is resolved afresh becomes the project's own pin.
    ///
    /// # Errors
    /// If the server is no `npx` or `uvx` server, a tool is missing or fails, a hash is missing or
    /// wrong, or that handshake fails.
    #[doc(hidden)]
    pub fn pin(
        &self,
        machine: &Machine,
        root: &Utf8Path,
        server: &Server,
        update: bool,
        progress: &dyn Fn(&str),
    ) -> Result<Pinned, Diagnostic> {
        let manifest = Manifest::default();
        let context = ProjectContext::new(machine, &manifest, root, TRIAL_LIMIT);
        self.pin_runtime(&ProjectContext { progress, ..context }, server, update)
    }

    fn pin_runtime(
        &self,
        context: &ProjectContext<'_>,
        server: &Server,
        update: bool,
    ) -> Result<Pinned, Diagnostic> {
        let ProjectContext { machine, root, progress, .. } = *context;
        let pin = || {
            let request = request_of(server)?;
            let registries = Registries::of(machine, root, server, request.ecosystem)?;
            let folder = PinFolder::in_effect(root, server)?;
            let old = match recorded(&folder) {
                Err(error) if update && error.code() == Code::DAMAGED_RECORD => None,
                outcome => outcome?,
            };
            let kept = old.as_ref().filter(|old| !update && old.request == request);
            let (record, lock, installed) = self.executor.block_on(async {
                let (lock, python) = match kept {
                    Some(old) => (Lock::recorded(&folder, request.ecosystem)?, old.python.clone()),
                    None => {
                        progress(&format!("resolving {}", request.spec));
                        resolve(machine, &request, &registries).await?
                    }
                };
                let record = lock.verify(&request, python)?;
                let installed =
                    install::ensure(machine, &record, &lock, &registries, progress).await?;
                Ok::<_, Diagnostic>((record, lock, installed))
            })??;

            let mut warnings = Vec::new();
            let is_new = old.as_ref() != Some(&record);
            if (is_new || installed)
                && let Some(scripts) = npm::install_scripts(lock.text())
            {
                let trial = self.try_runtime(context, server, &record)?;
                let finding = if is_new {
                    Some(trial.judge_new_pin(&scripts)?)
                } else {
                    trial.judge_recorded_pin(&scripts, &server.name)
                };
                warnings.extend(finding.map(|finding| finding.with_server(&server.name)));
            }
            if folder.is_in(root) {
                write_changes(&folder, old.as_ref(), &record, lock)?;
            } else if kept.is_none() {
                write_changes(&PinFolder::of(root, &server.name)?, None, &record, lock)?;
            }
            Ok(Pinned { record, previous: old.map(|old| old.runtime), installed, warnings })
        };
        pin().map_err(|error: Diagnostic| error.with_server(&server.name))
    }
}

impl Machine {
    /// The state of the runtime that the project at `root`, or else a base, records for the server.
    /// It is `None` if neither records one, and an error if the record is damaged.
    pub(crate) fn runtime_status(
        &self,
        root: &Utf8Path,
        server: &Server,
    ) -> Result<Option<RuntimeStatus>, Diagnostic> {
        let folder = &PinFolder::in_effect(root, server)?;
        let Some(record) = recorded(folder)? else { return Ok(None) };
        let problem = match Lock::recorded(folder, record.request.ecosystem) {
            Ok(lock) => install::problem(self, &record, &lock).map(str::to_owned),
            Err(error) => Some(error.message().to_owned()),
        };
        Ok(Some(RuntimeStatus {
            path: self.folder_of(&record.runtime),
            runtime: record.runtime,
            problem,
        }))
    }

    /// Deletes the server's pin from the project at `root`, and returns whether it had one. The
    /// runtime stays.
    ///
    /// # Errors
    /// If a file cannot be deleted.
    #[doc(hidden)]
    pub fn unpin(&self, root: &Utf8Path, server: &str) -> Result<bool, Diagnostic> {
        let folder = PinFolder::of(root, server)?;
        let had_one = folder.has(Record::FILE);
        folder.remove(&[Record::FILE, npm::LOCK, npm::MANIFEST, python::LOCK])?;
        Ok(had_one)
    }
}
