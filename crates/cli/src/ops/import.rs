//! `mcpsync init` and `mcpsync import`

use mcp_model::{Code, Diagnostic, Severity};
use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Import, ImportOptions, Project, SyncOptions};

use mcpsync_runtime::Session;

use super::machine::keeper::{self, Keeper};
use super::machine::system;
use super::{Changes, Context, Failure, Outcome, Question, Status};

/// Starts a manifest from the clients' files. For the user, it takes every installed client, and if
/// someone is there to agree, it syncs too.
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
    if project.scope() == Scope::User {
        if options.targets.is_none() {
            options.targets = Some(project.adoptable_clients()?).filter(|ids| !ids.is_empty());
        }
        if context.ui.is_interactive() && !options.dry_run && options.targets.is_some() {
            return adopt_machine(context, options);
        }
    }
    if options.targets.is_none()
        && !options.dry_run
        && project.clients()?.iter().all(|client| !client.in_use)
    {
        options.targets = context.offer_installed();
    }
    import(context, &options)
}

/// Shows the plan, asks once, and then writes the manifest and the clients' files as one change.
fn adopt_machine(
    context: &Context<'_>,
    mut options: ImportOptions,
) -> Result<Outcome<Changes>, Failure> {
    let project = &context.project;
    let session = prepare_store(project, &mut options)?;
    let answers = choose_versions(context, &options)?;
    options.choices.extend(answers);
    let values = keeper::values_of(&dry_run(project, &options)?.secrets);
    let names: Vec<_> = values.iter().map(|(name, _)| name.clone()).collect();
    options.about_to_be_stored.clone_from(&names);
    let keeper = Keeper { project, asked: Some((&session, &values)) };
    let run = |is_dry_run| {
        let mut sync = SyncOptions::default();
        sync.dry_run = is_dry_run;
        sync.keeper = Some(&keeper);
        sync.about_to_be_stored = &names;
        sync.is_program_temporary = system::is_temporary();
        let mut report = project.import_and_sync(&options, &sync)?;
        report.diagnostics = report.diagnostics.into_iter().map(skip_unreadable).collect();
        report.diagnostics.retain(|found| found.severity() > Severity::Note);
        Ok::<_, Failure>(context.changes(report))
    };
    let plan = run(true)?;
    if !context.ui.confirm(Question::Adopt { plan: &plan, secrets: &names }) {
        let mut outcome = Outcome::without_report(Status::Done, Vec::new());
        outcome.add_step(
            "nothing was changed; to choose the clients, run `mcpsync init --target codex,claude`",
        );
        return Ok(outcome);
    }
    let mut outcome = run(false)?;
    outcome.diagnostics.retain(|found| found.is_error() || !plan.diagnostics.contains(found));
    Ok(outcome)
}

/// A client whose file cannot be read is no target, so the others are adopted all the same.
fn skip_unreadable(found: Diagnostic) -> Diagnostic {
    let is_of_reading =
        [Code::INVALID_FILE, Code::MERGE_CONFLICT, Code::LIMIT].contains(&found.code());
    if is_of_reading && found.client().is_none() {
        found.with_severity(Severity::Warning)
    } else {
        found
    }
}

/// Brings servers and edits from clients' files into the manifest. Pasted secrets are stored, in the
/// `session` if one is named.
///
/// # Errors
/// If a file that is named cannot be read, or the manifest is invalid.
pub fn import(context: &Context<'_>, options: &ImportOptions) -> Result<Outcome<Changes>, Failure> {
    let mut options = options.clone();
    let session = prepare_store(&context.project, &mut options)?;
    if !options.dry_run {
        if context.ui.is_interactive() {
            let answers = choose_versions(context, &options)?;
            options.choices.extend(answers);
        }
        // The secrets must be safe before their entries may be replaced.
        let values = keeper::values_of(&dry_run(&context.project, &options)?.secrets);
        keeper::store_values(&context.project, &session, &values)?;
    }
    let Import { mut report, .. } = context.project.import(&options)?;
    if context.project.scope() == Scope::User {
        report.diagnostics = report.diagnostics.into_iter().map(skip_unreadable).collect();
    }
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
pub(super) fn is_home_folder(project: &Project<'_>) -> bool {
    let home = project.host().home().canonicalize().ok();
    project.scope() == Scope::Project
        && home.is_some()
        && home == project.root().canonicalize().ok()
}

/// Returns the session that gets the pasted secrets. The keychain is opened only if there are any.
fn prepare_store(project: &Project<'_>, options: &mut ImportOptions) -> Result<String, Failure> {
    let session = options.session.get_or_insert_with(|| Session::DEFAULT.to_owned()).clone();
    let is_empty = super::machine::store::machine_of(project)
        .store()
        .listing()
        .is_ok_and(|all| all.is_empty());
    if !is_empty && !dry_run(project, options)?.secrets.is_empty() {
        options.stored = keeper::stored_in(project, &session)?;
    }
    Ok(session)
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
