//! `mcpsync init` and `mcpsync import`

use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Import, ImportOptions, Project};

use super::write;
use crate::args::{ImportArgs, InitArgs};
use crate::failure::{Failure, Status};
use crate::output::{Output, Tense};
use crate::{keeper, system};

pub(super) fn init(
    project: &Project<'_>,
    args: &InitArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    if let Some(path) = project.manifest_path() {
        return Err(Failure::usage(
            format!("{path} exists already"),
            "`mcpsync import` brings in more servers",
        ));
    }
    let mut options = options(args)?;
    if options.targets.is_none()
        && !args.dry_run
        && project.clients()?.iter().all(|client| !client.in_use)
    {
        options.targets = write::offer_installed(project, output);
    }
    import(project, &options, output)
}

pub(super) fn run(
    project: &Project<'_>,
    args: &ImportArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let mut options = options(&args.init)?;
    options.files = args.files.clone();
    options.client = args.client.clone();
    import(project, &options, output)
}

fn options(args: &InitArgs) -> Result<ImportOptions, Failure> {
    let mut options = ImportOptions::default();
    options.targets = write::client_ids(args.target.as_deref())?;
    options.dry_run = args.dry_run;
    options.force = args.force;
    options.session = args.store.clone();
    Ok(options)
}

fn import(
    project: &Project<'_>,
    options: &ImportOptions,
    output: &mut Output,
) -> Result<Status, Failure> {
    // The secrets must be safe before their entries may be replaced.
    if let Some(session) = &options.session
        && !options.dry_run
    {
        let mut trial = options.clone();
        trial.dry_run = true;
        let store = system::machine(project.host()).store();
        keeper::store_pasted(&store, session, &project.import(&trial)?.secrets)?;
    }
    let Import { report, .. } = project.import(options)?;
    let status = Status::incomplete_if(report.has_errors());
    output.report(
        project,
        &report,
        if report.applied { Tense::Done } else { Tense::Planned },
        status,
    );
    if report.applied && report.has_drift() {
        let user = if project.scope() == Scope::User { " --user" } else { "" };
        let is_empty = report.files.iter().all(|file| file.entries.is_empty());
        output.step(if is_empty {
            format!("add a server with `mcpsync add{user} NAME -- COMMAND`")
        } else {
            format!("look the manifest over, then run `mcpsync sync{user}`")
        });
    }
    Ok(status)
}
