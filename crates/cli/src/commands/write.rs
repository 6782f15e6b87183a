//! What every command that syncs has in common.

use camino::Utf8Path;
use clap::ValueEnum;
use mcp_model::{Code, Server};
use mcpsync_engine::{Action, Error, Project, Report, Secrets, SyncOptions, VersionControl};

use crate::args::{SecretsMode, ViewArgs, WriteArgs};
use crate::failure::{Failure, Status};
use crate::git::Git;
use crate::keeper::Keeper;
use crate::output::{Output, Tense};
use crate::settings::Settings;
use crate::system;

/// Calls `work` with the options that `args` stand for.
pub(super) fn with_options<T>(
    project: &Project<'_>,
    args: &ViewArgs,
    work: impl FnOnce(SyncOptions<'_>) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let machine = system::machine(project.host());
    let lookup = |server: &Server, name: &str| machine.value(server.session.as_deref(), name);
    let may_be_committed = |file: &Utf8Path| Git.tracking(file).may_be_committed();
    let keeper = Keeper { store: machine.store(), asked: None };
    let mut options = SyncOptions::default();
    options.keeper = Some(&keeper);
    options.targets = client_ids(args.target.as_deref())?;
    options.launcher = args.launcher;
    options.secrets = (secrets_mode(args)? == SecretsMode::Resolve)
        .then(|| Secrets::new(&lookup, &may_be_committed));
    work(options)
}

pub(super) fn client_ids(given: Option<&[String]>) -> Result<Option<Vec<String>>, Failure> {
    let ids = given.map(|ids| {
        ids.iter().map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()).collect::<Vec<_>>()
    });
    if ids.as_ref().is_some_and(Vec::is_empty) {
        return Err(Failure::usage(
            "`--target` names no client",
            "write it as `--target codex,claude`",
        ));
    }
    Ok(ids)
}

/// Runs `work`, asks what only the user can decide, and prints the report.
pub(super) fn run(
    project: &Project<'_>,
    args: &WriteArgs,
    check: bool,
    output: &mut Output,
    work: impl Fn(&SyncOptions<'_>) -> Result<Report, Error>,
) -> Result<Status, Failure> {
    let report = with_options(project, &args.view, |mut options| {
        (options.dry_run, options.details) = (args.dry_run || check, args.dry_run);
        (options.strict, options.force) = (args.strict, args.force);
        if output.is_interactive() && !options.dry_run {
            let mut trial = options.clone();
            trial.dry_run = true;
            match work(&trial).map_err(Failure::from) {
                Ok(planned) => options.replace_held = offer_to_replace(&planned, output),
                Err(failure) if failure.is(Code::NO_TARGETS) => {
                    options.targets = offer_installed(project, output)
                }
                Err(_) => {}
            }
        }
        Ok(work(&options)?)
    })?;
    let is_stopped = args.strict && report.has_warnings();
    let status =
        Status::incomplete_if(report.has_errors() || is_stopped || (check && report.has_drift()));
    output.report(
        project,
        &report,
        if report.applied { Tense::Done } else { Tense::Planned },
        status,
    );
    if check && report.has_drift() {
        output.advise("run `mcpsync sync` to bring the files in step");
    } else if is_stopped && !(args.dry_run || check) {
        output.advise("nothing was written, because of `--strict`; mend each warning, or list its code under `allow`");
    }
    Ok(status)
}

pub(super) fn offer_installed(project: &Project<'_>, output: &mut Output) -> Option<Vec<String>> {
    let installed: Vec<_> = project.installed().into_iter().map(str::to_owned).collect();
    let question = format!("No client is chosen. Write the files of {}?", installed.join(", "));
    (!installed.is_empty() && output.confirm(&question)).then_some(installed)
}

fn offer_to_replace(planned: &Report, output: &mut Output) -> bool {
    let held = planned.files.iter().flat_map(|file| {
        file.entries
            .iter()
            .filter(|entry| entry.action == Action::Held)
            .map(|entry| format!("`{}` in {}", entry.name, file.path))
    });
    let held = crate::output::printable(&held.collect::<Vec<_>>().join(", "));
    !held.is_empty()
        && output.confirm(&format!(
            "A pasted secret still stands in {held}. Have you kept it elsewhere, so that it can go?"
        ))
}

fn secrets_mode(args: &ViewArgs) -> Result<SecretsMode, Failure> {
    match (args.secrets, Settings::read().secrets.filter(|mode| !mode.trim().is_empty())) {
        (Some(mode), _) => Ok(mode),
        (None, None) => Ok(SecretsMode::Reference),
        (None, Some(mode)) => SecretsMode::from_str(mode.trim(), true).map_err(|_| {
            Failure::usage(
                "MCPSYNC_SECRETS is neither `reference` nor `resolve`",
                "set it to one of the two, or unset it",
            )
        }),
    }
}
