//! The short path of `mcpsync sync`: if no input has changed since a run that had nothing to do,
//! that run's output is printed again.

use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Action, Project, Report, UsedVariable};
use serde::{Deserialize, Serialize};

use super::local_values::ThisMachine;
use super::write;
use crate::args::{SecretsMode, SyncArgs};
use crate::failure::{Failure, Status};
use crate::output::{Output, Transcript};
use crate::registry;

#[derive(Serialize, Deserialize)]
struct Remembered {
    has_warnings: bool,
    printed: Transcript,
    /// What is said about these depends on their values, so it is worked out on every run.
    variables: Vec<UsedVariable>,
}

/// Describes every input that the engine does not read itself. `None` if this run has no short
/// path.
///
/// `--check` and `--strict` are left out, since they change nothing in a run that is remembered.
pub(super) fn circumstances(
    project: &Project<'_>,
    args: &SyncArgs,
    output: &Output,
) -> Option<String> {
    let SyncArgs { write, check: _, from, client: _, watch, recursive: _, local: _ } = args;
    // Values come from outside the project, and the clients rewrite their user files all the time.
    let reads_values = write::secrets_mode(&write.view).ok()? == SecretsMode::Resolve;
    if reads_values
        || project.scope() != Scope::Project
        || from.is_some()
        || *watch
        || write.dry_run
        || write.force
        || output.is_json()
    {
        return None;
    }
    let mut profiles = Vec::new();
    for path in registry::profile_files(project.host()) {
        if path.is_file() {
            profiles.push((std::fs::read(&path).ok()?, path));
        }
    }
    // The size tells apart two builds of the same sources with other libraries.
    let build = (env!("MCPSYNC_SOURCES"), std::env::current_exe().ok()?.metadata().ok()?.len());
    Some(format!("{:?}", (build, &write.view, output.widths(), profiles)))
}

pub(super) fn sync(
    project: &Project<'_>,
    args: &SyncArgs,
    circumstances: &str,
    output: &mut Output,
) -> Result<Status, Failure> {
    let machine = ThisMachine::new(project);
    let remembered = project
        .recall(circumstances)
        .and_then(|text| serde_json::from_str::<Remembered>(&text).ok())
        .filter(|run| !(args.write.strict && run.has_warnings))
        .filter(|run| args.check || machine.has_only_plain_values(&run.variables));
    if let Some(remembered) = remembered {
        output.replay(remembered.printed);
        if !args.check {
            output.diagnostics(machine.missing(project, &remembered.variables).as_slice());
        }
        return Ok(Status::Done);
    }
    // `--check` writes nothing at all, and a project with no lock has work to do.
    if args.check || !project.root().join("mcpsync.lock").exists() {
        return super::sync::sync(project, args, output);
    }
    project.remember(circumstances, |project| {
        let outcome = super::sync::carry_out(project, args, &machine, output);
        let (report, status) = match outcome {
            Ok(outcome) => outcome,
            Err(failure) => return (Err(failure), None),
        };
        let printed = output
            .transcribe(|output| write::show(project, &args.write, false, output, &report, status));
        output.diagnostics(machine.missing(project, &report.variables).as_slice());
        let is_no_op = status == Status::Done && has_nothing_to_do(&report);
        let has_warnings = report.has_warnings();
        let remembered = Remembered { has_warnings, printed, variables: report.variables };
        let text = if is_no_op { serde_json::to_string(&remembered).ok() } else { None };
        (Ok(status), text)
    })
}

fn has_nothing_to_do(report: &Report) -> bool {
    let mut entries = report.files.iter().flat_map(|file| &file.entries);
    // A write that failed may work the next time, with the same inputs.
    let has_failed_write =
        report.diagnostics.iter().any(|found| found.code() == mcp_model::Code::IO);
    report.applied
        && !report.has_drift()
        && !has_failed_write
        && entries.all(|entry| {
            [Action::Unchanged, Action::LeftOut, Action::Foreign].contains(&entry.action)
        })
}
