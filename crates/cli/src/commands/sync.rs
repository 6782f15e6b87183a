//! `mcpsync sync`

use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use mcp_model::Code;
use mcpsync_engine::{Error, Project, Report, Source, SyncOptions};

use super::local_values::ThisMachine;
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
    if let Some(circumstances) = super::no_op::circumstances(project, args, output) {
        return super::no_op::sync(project, args, &circumstances, output);
    }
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

pub(super) fn sync(
    project: &Project<'_>,
    args: &SyncArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let (report, status) = carry_out_and_list_missing(project, args, output)?;
    write::show(project, &args.write, args.check, output, &report, status);
    Ok(status)
}

/// Syncs, and prints nothing but questions. `--check` gives the same verdict on every machine, so
/// it looks at no value.
pub(super) fn carry_out(
    project: &Project<'_>,
    args: &SyncArgs,
    machine: &ThisMachine,
    output: &mut Output,
) -> Result<(Report, Status), Failure> {
    write::carry_out(project, &args.write, args.check, output, |options| {
        if args.check {
            return project.read_and_check(|project| read(project, args), options);
        }
        let mut options: SyncOptions<'_> = options.clone();
        options.local_values = Some(machine);
        project.read_and_sync(|project| read(project, args), &options)
    })
}

/// As [`carry_out`], with a note on the variables that have no value here.
pub(super) fn carry_out_and_list_missing(
    project: &Project<'_>,
    args: &SyncArgs,
    output: &mut Output,
) -> Result<(Report, Status), Failure> {
    let machine = ThisMachine::new(project);
    let (mut report, status) = carry_out(project, args, &machine, output)?;
    report.diagnostics.extend(machine.missing(project, &report.variables));
    Ok((report, status))
}

fn watch(project: &Project<'_>, args: &SyncArgs, output: &mut Output) -> ! {
    output.stop_asking();
    loop {
        // The stamps are taken before the sync, so that a save during the sync is not missed.
        let (_, files) = project.with_inputs(|project| read(project, args));
        let seen = stamps(&files);
        if let Err(failure) = sync(project, args, output) {
            output.failure(&failure);
        }
        output.remark("watching for changes; press Ctrl-C to stop");
        output.flush();
        while stamps(&files) == seen {
            std::thread::sleep(WATCH_INTERVAL);
        }
    }
}

/// The time of each file's last change and its size; `None` for a file that is absent.
fn stamps(files: &[Utf8PathBuf]) -> Vec<Option<(SystemTime, u64)>> {
    let stamp = |path: &Utf8PathBuf| {
        let file = path.metadata().ok()?;
        Some((file.modified().ok()?, file.len()))
    };
    files.iter().map(stamp).collect()
}
