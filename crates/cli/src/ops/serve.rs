//! `mcpsync serve`

use mcp_model::{Code, Diagnostic};
use mcpsync_engine::Project;
use mcpsync_runtime::{ServeOptions, Views};
use serde::Serialize;
use serde_json::Value;

use super::{Context, Failure, View};

/// Is an MCP server on this process's stdin and stdout, until stdin closes. Its tools show the
/// stored variables, and what [`list`](super::list()) and [`explain`](super::explain()) report.
///
/// # Errors
/// If the client breaks the protocol, or a signal comes.
pub fn serve(context: Context<'static>, options: ServeOptions) -> Result<(), Failure> {
    let store = super::env::here(&context)?.machine().store();
    Ok(mcpsync_runtime::serve(store, ProjectViews(context.project), options)?)
}

struct ProjectViews(Project<'static>);

impl Views for ProjectViews {
    fn list(&self) -> Result<Value, Diagnostic> {
        let outcome = super::list(&Context::of(self.0.clone()), &View::default().without_values());
        to_json(&outcome.map_err(Failure::into_first_error)?)
    }

    fn explain(&self, server: &str) -> Result<Value, Diagnostic> {
        let view = View::default().without_values();
        let outcome = super::explain(&Context::of(self.0.clone()), server, &view);
        to_json(&outcome.map_err(Failure::into_first_error)?)
    }

    fn secrets(&self) -> Result<Vec<String>, Diagnostic> {
        declared_secrets(&self.0).map_err(Failure::into_first_error)
    }

    fn encrypt(&self) -> Result<(), Diagnostic> {
        super::machine::store::for_writing(&self.0).map(drop)
    }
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
