//! The short path of a sync: if no input has changed since a run that had nothing to do, what was
//! shown of that run is shown again.

use mcp_model::{Code, Diagnostic, Severity};
use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Action, UsedVariable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::machine::local_values::ThisMachine;
use super::machine::registry;
use super::sync::sync_files;
use super::{Changes, Context, Failure, Outcome, SecretsMode, Status, SyncOptions};

/// A sync as the caller shows it.
#[derive(Debug)]
#[non_exhaustive]
pub struct QuickSync<T> {
    /// Whether it did its work.
    pub status: Status,
    /// What the caller made of its outcome, now or in an earlier run.
    pub shown: T,
    /// A note on this machine's variables, which no earlier run can know.
    pub note: Option<Diagnostic>,
}

#[derive(Serialize, Deserialize)]
struct Remembered<T> {
    has_warnings: bool,
    shown: T,
    /// What is said about these depends on their values, so it is worked out on every run.
    variables: Vec<UsedVariable>,
}

/// As [`sync`](super::sync()), but it plans nothing if it can prove that an earlier run's outcome
/// still holds. `show` turns an outcome into what is kept of it, and `style` must differ whenever
/// `show` would give something else for the same outcome.
///
/// It is `None` if this run has no short path, and has then done nothing.
///
/// # Errors
/// As [`sync`](super::sync()).
pub fn quick_sync<T: Serialize + DeserializeOwned>(
    context: &Context<'_>,
    options: &SyncOptions,
    style: &str,
    show: impl FnOnce(Outcome<Changes>) -> T,
) -> Result<Option<QuickSync<T>>, Failure> {
    let Some(circumstances) = circumstances(context, options, style) else { return Ok(None) };
    let project = &context.project;
    let machine = ThisMachine::new(project);
    let remembered = project
        .recall(&circumstances)
        .and_then(|text| serde_json::from_str::<Remembered<T>>(&text).ok())
        .filter(|run| !(options.write.strict && run.has_warnings))
        .filter(|run| options.check || machine.has_only_plain_values(&run.variables));
    if let Some(Remembered { shown, variables, .. }) = remembered {
        let note = if options.check { None } else { machine.missing(project, &variables) };
        return Ok(Some(QuickSync { status: Status::Done, shown, note }));
    }
    // `--check` writes nothing at all, and a project with no lock has work to do.
    if options.check || !project.root().join("mcpsync.lock").exists() {
        return Ok(None);
    }
    project.remember(&circumstances, |project| {
        let context = Context { project: project.clone(), ..context.clone() };
        let outcome = match sync_files(&context, options, &machine) {
            Ok(outcome) => outcome,
            Err(failure) => return (Err(failure), None),
        };
        let (status, is_no_op) = (outcome.status, has_nothing_to_do(&outcome));
        let has_warnings = outcome.diagnostics.iter().any(|it| it.severity() == Severity::Warning);
        let variables = outcome.report.iter().flat_map(|it| it.variables.clone()).collect();
        let run = Remembered { has_warnings, variables, shown: show(outcome) };
        let text = if is_no_op { serde_json::to_string(&run).ok() } else { None };
        let note = machine.missing(project, &run.variables);
        (Ok(Some(QuickSync { status, shown: run.shown, note })), text)
    })
}

/// Describes every input that the engine does not read itself. `None` if there is no short path.
///
/// `check` and `strict` are left out, since they change nothing in a run that is remembered.
fn circumstances(context: &Context<'_>, options: &SyncOptions, style: &str) -> Option<String> {
    let SyncOptions { write, check: _, from, client: _ } = options;
    // Values come from outside the project, and the clients rewrite their user files all the time.
    let reads_values = write.view.secrets_mode().ok()? == SecretsMode::Resolve;
    let is_project = context.project.scope() == Scope::Project;
    if reads_values || !is_project || from.is_some() || write.dry_run || write.force {
        return None;
    }
    let mut profiles = Vec::new();
    for path in registry::profile_files(context.project.host()) {
        // A broken link has no text, but it has a warning.
        let text = if path.is_file() { Some(std::fs::read(&path).ok()?) } else { None };
        profiles.push((text, path));
    }
    // The size tells apart two builds of the same sources with other libraries.
    let build = (env!("MCPSYNC_SOURCES"), std::env::current_exe().ok()?.metadata().ok()?.len());
    let stored = context.machine().stored_names().ok()?;
    Some(format!("{:?}", (build, &write.view, style, &context.scope, profiles, stored)))
}

fn has_nothing_to_do(outcome: &Outcome<Changes>) -> bool {
    let Some(changes) = &outcome.report else { return false };
    let mut entries = changes.files.iter().flat_map(|file| &file.entries);
    // A write that failed may work the next time, with the same inputs.
    let has_failed_write = outcome.diagnostics.iter().any(|found| found.code() == Code::IO);
    outcome.status == Status::Done
        && changes.applied
        && !changes.changed
        && !has_failed_write
        && entries.all(|entry| {
            [Action::Unchanged, Action::LeftOut, Action::Foreign].contains(&entry.action)
        })
}
