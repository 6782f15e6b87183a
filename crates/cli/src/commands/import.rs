//! `mcpsync init` and `mcpsync import`

use mcp_model::Severity;
use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Import, ImportOptions, Project};

use super::write;
use crate::args::{ImportArgs, InitArgs};
use crate::failure::{Failure, Status};
use crate::output::{Output, Tense, printable};
use crate::{keeper, system};

/// The session that `--store` uses if it names none.
const DEFAULT_SESSION: &str = "default";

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
    if is_home_folder(project) {
        return Err(Failure::usage(
            "this is your home folder, not a project; did you mean --user?",
            "run `mcpsync init --user` for your own servers, or change to a project's folder",
        ));
    }
    let mut options = options(args)?;
    if options.targets.is_none()
        && !args.dry_run
        && project.clients()?.iter().all(|client| !client.in_use)
    {
        options.targets = write::offer_installed(project, output);
    }
    import(project, options, output)
}

/// There, the files of a project would be the clients' user files.
fn is_home_folder(project: &Project<'_>) -> bool {
    let home = project.host().home().canonicalize().ok();
    project.scope() == Scope::Project
        && home.is_some()
        && home == project.root().canonicalize().ok()
}

pub(super) fn run(
    project: &Project<'_>,
    args: &ImportArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let mut options = options(&args.init)?;
    options.files = args.files.clone();
    options.client = args.client.clone();
    import(project, options, output)
}

fn options(args: &InitArgs) -> Result<ImportOptions, Failure> {
    let mut options = ImportOptions::default();
    options.targets = write::client_ids(args.target.as_deref())?;
    options.dry_run = args.dry_run;
    options.force = args.force;
    options.session = args.store.clone();
    options.choices = args.choose.clone();
    Ok(options)
}

fn import(
    project: &Project<'_>,
    mut options: ImportOptions,
    output: &mut Output,
) -> Result<Status, Failure> {
    if !options.dry_run {
        if output.is_interactive() {
            let answers = choose_versions(project, &options, output)?;
            options.choices.extend(answers);
        }
        // The secrets must be safe before their entries may be replaced.
        if let Some(session) = &options.session {
            let store = system::machine(project.host()).store();
            keeper::store_pasted(&store, session, &dry_run(project, &options)?.secrets)?;
        } else if output.is_interactive() && !options.force {
            options.session = offer_to_store(project, &options, output)?;
        }
    }
    let Import { report, .. } = project.import(&options)?;
    let status = Status::incomplete_if(report.has_errors());
    output.report(
        project,
        &report,
        if report.applied { Tense::Done } else { Tense::Planned },
        status,
    );
    if report.applied && report.has_drift() {
        let is_empty = report.files.iter().all(|file| file.entries.is_empty());
        output.step(if is_empty {
            "add a server with `mcpsync add NAME -- COMMAND`"
        } else {
            "look the manifest over, then run `mcpsync sync`"
        });
    }
    Ok(status)
}

fn dry_run(project: &Project<'_>, options: &ImportOptions) -> Result<Import, Failure> {
    let mut options = options.clone();
    options.dry_run = true;
    Ok(project.import(&options)?)
}

/// For each server on which the clients disagree, the file whose version the user wants.
fn choose_versions(
    project: &Project<'_>,
    options: &ImportOptions,
    output: &mut Output,
) -> Result<Vec<(String, String)>, Failure> {
    let mut choices = Vec::new();
    for disagreement in dry_run(project, options)?.disagreements {
        if options.choices.iter().any(|(server, _)| *server == disagreement.server) {
            continue;
        }
        output.disagreement(project, &disagreement);
        let question = "Which version should they all get?";
        let index = output.choose(question, disagreement.versions.len(), "each keeps its own");
        output.remark("");
        if let Some(version) = index.and_then(|index| disagreement.versions.get(index)) {
            choices.push((disagreement.server.clone(), version.file.clone()));
        }
    }
    Ok(choices)
}

/// Stores the pasted secrets if the user agrees, and returns the session that then holds them.
fn offer_to_store(
    project: &Project<'_>,
    options: &ImportOptions,
    output: &mut Output,
) -> Result<Option<String>, Failure> {
    let secrets = dry_run(project, options)?.secrets;
    let mut names: Vec<_> = secrets.iter().map(|secret| secret.variable()).collect();
    names.sort_unstable();
    names.dedup();
    let question = format!(
        "Secrets are pasted into the clients' files: {}. Keep them in your store, and start their \
         servers through `mcpsync run`?",
        printable(&names.join(", "))
    );
    if names.is_empty() || !output.confirm(&question) {
        return Ok(None);
    }
    let store = system::machine(project.host()).store();
    if let Err(refusal) = keeper::store_pasted(&store, DEFAULT_SESSION, &secrets) {
        // The user's other answers are still good, so the import goes on without the store.
        let hint = "nothing was stored, and the secrets stay where they are";
        output.diagnostics(&[refusal.with_severity(Severity::Warning).with_hint(hint)]);
        return Ok(None);
    }
    Ok(Some(DEFAULT_SESSION.to_owned()))
}
