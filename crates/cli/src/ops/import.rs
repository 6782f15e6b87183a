//! `mcpsync init` and `mcpsync import`

use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Import, ImportOptions, Project};

use mcpsync_runtime::Session;

use super::machine::keeper;
use super::{Changes, Context, Failure, Outcome};

/// Starts a manifest from the clients' files.
///
/// # Errors
/// If there is one already, and as [`import`].
pub fn init(context: &Context<'_>, options: &ImportOptions) -> Result<Outcome<Changes>, Failure> {
    let project = &context.project;
    if let Some(path) = project.manifest_path() {
        let hint = "`mcpsync import` brings in more servers";
        return Err(Failure::usage(format!("{path} exists already"), hint));
    }
    if is_home_folder(project) {
        return Err(Failure::usage(
            "this is your home folder, not a project; did you mean --user?",
            "run `mcpsync init --user` for your own servers, or change to a project's folder",
        ));
    }
    let mut options = options.clone();
    if options.targets.is_none()
        && !options.dry_run
        && project.clients()?.iter().all(|client| !client.in_use)
    {
        options.targets = context.offer_installed();
    }
    import(context, &options)
}

/// Brings servers and edits from clients' files into the manifest. Pasted secrets are stored, in the
/// `session` if one is named.
///
/// # Errors
/// If a file that is named cannot be read, or the manifest is invalid.
pub fn import(context: &Context<'_>, options: &ImportOptions) -> Result<Outcome<Changes>, Failure> {
    let mut options = options.clone();
    let session = options.session.get_or_insert_with(|| Session::DEFAULT.to_owned()).clone();
    let mut warnings = Vec::new();
    if !options.dry_run {
        if context.ui.is_interactive() {
            let answers = choose_versions(context, &options)?;
            options.choices.extend(answers);
        }
        // The secrets must be safe before their entries may be replaced.
        let values = keeper::values_of(&dry_run(&context.project, &options)?.secrets);
        warnings = keeper::store_values(&context.project, &session, &values)?;
    }
    let Import { mut report, .. } = context.project.import(&options)?;
    report.diagnostics.splice(..0, warnings);
    let is_new = report.applied && report.has_drift();
    let is_empty = report.files.iter().all(|file| file.entries.is_empty());
    let mut outcome = context.changes(report);
    if is_new && is_empty {
        outcome.add_step("add a server with `mcpsync add NAME -- COMMAND`");
    } else if is_new {
        outcome.add_step("look the manifest over, then run `mcpsync sync`");
    }
    Ok(outcome)
}

/// There, the files of a project would be the clients' user files.
fn is_home_folder(project: &Project<'_>) -> bool {
    let home = project.host().home().canonicalize().ok();
    project.scope() == Scope::Project
        && home.is_some()
        && home == project.root().canonicalize().ok()
}

fn dry_run(project: &Project<'_>, options: &ImportOptions) -> Result<Import, Failure> {
    let mut options = options.clone();
    options.dry_run = true;
    Ok(project.import(&options)?)
}

/// For each server on which the clients disagree, the file whose version the user wants.
fn choose_versions(
    context: &Context<'_>,
    options: &ImportOptions,
) -> Result<Vec<(String, String)>, Failure> {
    let mut choices = Vec::new();
    for disagreement in dry_run(&context.project, options)?.disagreements {
        if options.choices.iter().all(|(server, _)| *server != disagreement.server)
            && let Some(index) = context.ui.choose_version(&disagreement)
            && let Some(version) = disagreement.versions.get(index)
        {
            choices.push((disagreement.server.clone(), version.file.clone()));
        }
    }
    Ok(choices)
}
