//! `mcpsync serve`

use mcp_model::{Code, Diagnostic};
use mcpsync_engine::Project;
use mcpsync_runtime::{ServeOptions, Views};
use serde::Serialize;
use serde_json::Value;

use super::{explain, list};
use crate::args::{SecretsMode, ServeArgs, ViewArgs};
use crate::failure::{Failure, Status};
use crate::output::Envelope;
use crate::system;

pub(super) fn run(project: Project<'static>, args: &ServeArgs) -> Result<Status, Failure> {
    let mut options = ServeOptions::default();
    options.allow_write = args.allow_write;
    options.reveal = args.reveal;
    let store = system::machine(project.host()).store();
    mcpsync_runtime::serve(store, ProjectViews { project }, options)?;
    Ok(Status::Done)
}

/// Answers the tools' calls with the objects of `list --json` and `explain --json`.
struct ProjectViews {
    project: Project<'static>,
}

impl Views for ProjectViews {
    fn list(&self) -> Result<Value, Diagnostic> {
        let listing =
            list::listing(&self.project, &without_values()).map_err(Failure::into_first_error)?;
        to_json(&Envelope::new(listing.status, &listing.diagnostics, &listing))
    }

    fn explain(&self, server: &str) -> Result<Value, Diagnostic> {
        let explanation = explain::explanation(&self.project, server, &without_values())
            .map_err(Failure::into_first_error)?;
        to_json(&Envelope::new(Status::Done, &explanation.diagnostics, &explanation))
    }

    fn secrets(&self) -> Result<Vec<String>, Diagnostic> {
        declared_secrets(&self.project).map_err(Failure::into_first_error)
    }
}

/// Overrides `MCPSYNC_SECRETS`, since resolving secrets would run the stored commands.
fn without_values() -> ViewArgs {
    ViewArgs { secrets: Some(SecretsMode::Reference), ..ViewArgs::default() }
}

fn to_json(result: &impl Serialize) -> Result<Value, Diagnostic> {
    serde_json::to_value(result)
        .map_err(|error| Diagnostic::error(Code::IO, format!("cannot write the result: {error}")))
}

/// The variables that the project's manifest or the user's own declares secret. Both count, since
/// both draw on one store.
pub(super) fn declared_secrets(project: &Project<'_>) -> Result<Vec<String>, Failure> {
    let mut names = Vec::new();
    for project in [project, &project.clone().into_user_scope()] {
        match project.source().map_err(Failure::from) {
            Ok(source) => names.extend(source.manifest().secret_variables()),
            Err(failure) if failure.is(Code::NO_MANIFEST) => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(names)
}
