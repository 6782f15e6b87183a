//! `mcpsync sync`

use mcpsync::ops::{self, Context, Failure, Outcome, Projects, Status, SyncInputs, SyncOptions};

use crate::cli::args::SyncArgs;
use crate::cli::output::{BOLD, Output, printable};

pub(super) fn run(
    context: &Context<'_>,
    args: &SyncArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let options = &args.options()?;
    if args.recursive {
        let is_plan = options.check || options.write.dry_run;
        let outcome = ops::sync_recursive(context, options)?;
        if output.is_json() {
            for project in outcome.report.iter().flat_map(|all| &all.projects) {
                output.diagnostics(&project.outcome.diagnostics);
            }
        }
        return Ok(output.show(outcome, |all, output| show_projects(all, is_plan, output)));
    }
    if args.watch {
        return watch(context, options, output);
    }
    if !output.is_json() {
        let show = |outcome| output.transcribe(|output| _ = output.show_changes(outcome));
        if let Some(run) = ops::quick_sync(context, options, &output.style(), show)? {
            output.replay(run.shown);
            output.diagnostics(run.note.as_slice());
            return Ok(run.status);
        }
    }
    Ok(output.show_changes(ops::sync(context, options)?))
}

fn watch(
    context: &Context<'_>,
    options: &SyncOptions,
    output: &mut Output,
) -> Result<Status, Failure> {
    if let Some(failure) = SyncInputs::of(context, options).failure {
        return Err(failure);
    }
    loop {
        let inputs = SyncInputs::of(context, options);
        output.show_changes(ops::sync(context, options).unwrap_or_else(Outcome::from));
        output.remark("watching for changes; press Ctrl-C to stop");
        output.flush();
        inputs.wait_for_change();
    }
}

fn show_projects(all: &Projects, is_plan: bool, output: &mut Output) {
    for project in &all.projects {
        if project.has_changed() || !project.outcome.diagnostics.is_empty() {
            output.line(format_args!("{BOLD}{}{BOLD:#}", printable(&project.path)));
            output.show_part(&project.outcome);
            output.line("");
        }
    }
    let count = all.projects.len();
    let changed = all.projects.iter().filter(|project| project.has_changed()).count();
    let failed = all.projects.iter().filter(|it| it.outcome.status != Status::Done).count();
    let verb = if is_plan { "out of step" } else { "changed" };
    let noun = if count == 1 { "project" } else { "projects" };
    output.line(format_args!("{count} {noun}: {changed} {verb}, {failed} failed"));
}
