//! What every command that syncs has in common.

use std::cell::RefCell;
use std::fmt;

use clap::ValueEnum;
use mcp_model::{Server, Severity};
use mcpsync_engine::{Action, Error, Project, Questions, Report, Secrets, SyncOptions};

use crate::args::{SecretsMode, ViewArgs, WriteArgs};
use crate::failure::{Failure, Status};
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
    let lookup = |server: &Server, name: &str| machine.value_for(server, project.workspace(), name);
    let keeper = Keeper { store: machine.store(), asked: None };
    let mut options = SyncOptions::default();
    options.keeper = Some(&keeper);
    options.targets = client_ids(args.target.as_deref())?;
    options.launcher = args.launcher;
    options.is_program_temporary = system::is_temporary();
    options.secrets = (secrets_mode(args)? == SecretsMode::Resolve).then(|| Secrets::new(&lookup));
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
    let (report, status) = carry_out(project, args, check, output, work)?;
    show(project, args, check, output, &report, status);
    Ok(status)
}

/// The first half of [`run`], which prints nothing but questions.
pub(super) fn carry_out(
    project: &Project<'_>,
    args: &WriteArgs,
    check: bool,
    output: &mut Output,
    work: impl Fn(&SyncOptions<'_>) -> Result<Report, Error>,
) -> Result<(Report, Status), Failure> {
    let mut report = {
        let questions = Terminal { project, output: RefCell::new(output) };
        with_options(project, &args.view, |options| {
            let mut options: SyncOptions<'_> = options;
            options.dry_run = args.dry_run || check;
            options.details = args.dry_run;
            options.strict = args.strict;
            options.force = args.force;
            options.questions = Some(&questions);
            Ok(work(&options)?)
        })?
    };
    let is_stopped = args.strict && report.has_warnings();
    // A profile that cannot be read may be why a client has stopped being written.
    for (id, fault) in project.faulty_profiles() {
        if report.diagnostics.iter().all(|found| found.client() != Some(id)) {
            report.diagnostics.push(fault.clone().with_severity(Severity::Warning).with_client(id));
        }
    }
    let status =
        Status::incomplete_if(report.has_errors() || is_stopped || (check && report.has_drift()));
    Ok((report, status))
}

/// The second half of [`run`].
pub(super) fn show(
    project: &Project<'_>,
    args: &WriteArgs,
    check: bool,
    output: &mut Output,
    report: &Report,
    status: Status,
) {
    output.report(
        project,
        report,
        if report.applied { Tense::Done } else { Tense::Planned },
        status,
    );
    if check && report.has_drift() {
        output.advise("run `mcpsync sync` to bring the files in step");
    } else if args.strict && !report.applied && !(args.dry_run || check) {
        output.advise("nothing was written, because of `--strict`; mend each warning, or list its code under `allow`");
    }
}

/// Asks the user, if there is a terminal.
struct Terminal<'a> {
    project: &'a Project<'a>,
    output: RefCell<&'a mut Output>,
}

impl Questions for Terminal<'_> {
    fn choose_clients(&self) -> Option<Vec<String>> {
        offer_installed(self.project, &mut self.output.borrow_mut())
    }

    fn may_replace_held(&self, planned: &Report) -> bool {
        let mut held = Vec::new();
        for file in &planned.files {
            for entry in file.entries.iter().filter(|entry| entry.action == Action::Held) {
                held.push(format!("`{}` in {}", entry.name, file.path));
            }
        }
        let held = crate::output::printable(&held.join(", "));
        self.output.borrow_mut().confirm(&format!(
            "A pasted secret still stands in {held}. May it go? A copy is kept in your store."
        ))
    }
}

impl fmt::Debug for Terminal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Terminal")
    }
}

pub(super) fn offer_installed(project: &Project<'_>, output: &mut Output) -> Option<Vec<String>> {
    let installed: Vec<_> = project.installed().into_iter().map(str::to_owned).collect();
    let question = format!("No client is chosen. Write the files of {}?", installed.join(", "));
    (!installed.is_empty() && output.confirm(&question)).then_some(installed)
}

pub(super) fn secrets_mode(args: &ViewArgs) -> Result<SecretsMode, Failure> {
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
