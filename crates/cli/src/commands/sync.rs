//! `mcpsync sync`

use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use mcp_model::Code;
use mcpsync_engine::{Error, Project, Source};

use super::write;
use crate::args::SyncArgs;
use crate::failure::{Failure, Status};
use crate::output::Output;

/// Polling a few files costs nothing, and survives editors that replace a file to save it.
const WATCH_INTERVAL: Duration = Duration::from_millis(150);

pub(super) fn run(
    project: &Project<'_>,
    args: &SyncArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    if !args.watch {
        return sync(project, args, output);
    }
    match read(project, args).map_err(Failure::from) {
        // A base that is missing now may be created later.
        Err(failure) if !failure.is(Code::EXTENDS) => Err(failure),
        _ => watch(project, args, output),
    }
}

fn read(project: &Project<'_>, args: &SyncArgs) -> Result<Source, Error> {
    match &args.from {
        Some(path) => project.source_from(path, args.client.as_deref()),
        None => project.source(),
    }
}

fn sync(project: &Project<'_>, args: &SyncArgs, output: &mut Output) -> Result<Status, Failure> {
    write::run(project, &args.write, args.check, output, |options| {
        project.read_and_sync(|project| read(project, args), options)
    })
}

fn watch(project: &Project<'_>, args: &SyncArgs, output: &mut Output) -> ! {
    output.stop_asking();
    loop {
        // This is taken before the sync, so that a save during the sync is not missed.
        let source = read(project, args);
        let files: Vec<_> = source.iter().flat_map(Source::files).map(Into::into).collect();
        let seen = stamps(project, &files);
        let problem = source.err();
        if let Err(failure) = sync(project, args, output) {
            output.failure(&failure);
        }
        output.remark("watching for changes; press Ctrl-C to stop");
        output.flush();
        // A source that cannot be read does not say which files it needs, so it is read again.
        while stamps(project, &files) == seen
            && (problem.is_none() || read(project, args).err() == problem)
        {
            std::thread::sleep(WATCH_INTERVAL);
        }
    }
}

fn stamps(project: &Project<'_>, files: &[Utf8PathBuf]) -> Vec<Option<(SystemTime, u64)>> {
    let stamp = |path: &Utf8PathBuf| {
        path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
    };
    let pins = project.root().join(mcp_model::pin::FOLDER);
    files.iter().chain(&project.manifest_path()).chain([&pins]).map(stamp).collect()
}
