//! `mcpsync sync`

use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use mcp_model::Code;
use mcpsync_engine::{Error, Project, Source};

use super::machine::local_values::ThisMachine;
use super::{Changes, Context, Failure, Outcome, Status, WriteOptions};

/// How one sync differs from the default.
#[derive(Debug, Clone, Default)]
pub struct SyncOptions {
    /// How to write.
    pub write: WriteOptions,
    /// Write nothing, and fail if a file is out of step.
    pub check: bool,
    /// Take the servers from this file, in place of the manifest.
    pub from: Option<Utf8PathBuf>,
    /// The client by whose rules that file is read.
    pub client: Option<String>,
}

impl SyncOptions {
    fn read(&self, project: &Project<'_>) -> Result<Source, Error> {
        match &self.from {
            Some(path) => project.source_from(path, self.client.as_deref()),
            None => project.source(),
        }
    }
}

/// Writes the clients' files from the manifest.
///
/// # Errors
/// If the manifest is missing or invalid, or no client is chosen.
pub fn sync(context: &Context<'_>, options: &SyncOptions) -> Result<Outcome<Changes>, Failure> {
    let machine = ThisMachine::new(&context.project);
    let mut outcome = sync_files(context, options, &machine)?;
    if let Some(changes) = &outcome.report {
        outcome.diagnostics.extend(machine.missing(&context.project, &changes.variables));
    }
    Ok(outcome)
}

/// A sync, without the note on the variables that have no value here.
pub(super) fn sync_files(
    context: &Context<'_>,
    asked: &SyncOptions,
    machine: &ThisMachine,
) -> Result<Outcome<Changes>, Failure> {
    let project = &context.project;
    let mut outcome = context.write(&asked.write, |options| {
        // `--check` gives the same verdict on every machine, so it looks at no value.
        if asked.check {
            return project.read_and_check(|project| asked.read(project), options);
        }
        let mut options: mcpsync_engine::SyncOptions<'_> = options.clone();
        options.local_values = Some(machine);
        project.read_and_sync(|project| asked.read(project), &options)
    })?;
    if asked.check {
        outcome.advice = None;
        if outcome.report.as_ref().is_some_and(|changes| changes.changed) {
            outcome.status = Status::Incomplete;
            outcome.advice = Some("run `mcpsync sync` to bring the files in step".into());
        }
    }
    Ok(outcome)
}

/// The files that a sync's source is read from, as they are now.
#[derive(Debug)]
pub struct SyncInputs {
    files: Vec<Utf8PathBuf>,
    stamps: Vec<Option<(SystemTime, u64)>>,
    /// Why the source cannot be read, unless that is a base which may yet be created.
    pub failure: Option<Failure>,
}

impl SyncInputs {
    /// Call this before the sync, so that a save during the sync is not missed.
    pub fn of(context: &Context<'_>, options: &SyncOptions) -> Self {
        let (source, files) = context.project.with_inputs(|project| options.read(project));
        let failure = source.err().map(Failure::from).filter(|it| !it.is(Code::EXTENDS));
        Self { stamps: stamps(&files), files, failure }
    }

    /// Returns when one of them has changed.
    pub fn wait_for_change(&self) {
        while stamps(&self.files) == self.stamps {
            std::thread::sleep(WATCH_INTERVAL);
        }
    }
}

/// Polling a few files costs nothing, and survives editors that replace a file to save it.
const WATCH_INTERVAL: Duration = Duration::from_millis(150);

/// The time of each file's last change and its size; `None` for a file that is absent.
fn stamps(files: &[Utf8PathBuf]) -> Vec<Option<(SystemTime, u64)>> {
    let stamp = |path: &Utf8PathBuf| {
        let file = path.metadata().ok()?;
        Some((file.modified().ok()?, file.len()))
    };
    files.iter().map(stamp).collect()
}
