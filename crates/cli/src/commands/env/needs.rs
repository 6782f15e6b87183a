//! `mcpsync env` alone: what the project needs, and what is missing.

use mcp_model::shell_word;
use mcpsync_engine::Project;
use mcpsync_runtime::{Machine, VariableNeed};
use serde::Serialize;

use super::unread;
use crate::failure::{Failure, Status};
use crate::output::{DIM, GREEN, Output, PLAIN, RED, Row, header, printable};

#[derive(Serialize)]
struct NeedsResult<'a> {
    variables: &'a [VariableNeed],
}

pub(super) fn run(
    project: &Project<'_>,
    machine: &Machine,
    session: Option<&str>,
    output: &mut Output,
) -> Result<Status, Failure> {
    let source = project.source()?;
    let needs = machine.variable_needs(source.manifest(), source.declared(), session)?;
    let unread = unread::warnings(project, &source, &needs);
    if needs.is_empty() {
        output.line("this project needs no variables");
    } else {
        let mut rows = vec![header(["variable", "value", "used by", "description"])];
        rows.extend(needs.iter().map(row));
        output.table(rows);
    }
    output.conclude(Status::Done, &unread, || NeedsResult { variables: &needs });
    for need in &needs {
        if need.required && !need.set {
            output.step(printable(&how_to_set(need)));
        }
    }
    Ok(Status::Done)
}

fn row(need: &VariableNeed) -> Row {
    let value = match &need.from {
        Some(origin) => (GREEN, origin.to_string()),
        None if need.required => (RED, "missing".into()),
        None => (DIM, "optional".into()),
    };
    vec![
        (PLAIN, need.name.clone()),
        value,
        (PLAIN, need.servers.join(", ")),
        (DIM, need.description.clone().unwrap_or_default()),
    ]
}

fn how_to_set(need: &VariableNeed) -> String {
    let name = shell_word(&need.name);
    match (&need.session, &need.dotenv) {
        (Some(session), _) => {
            format!("run `mcpsync env set {name} --session {}`", shell_word(session))
        }
        (None, Some(file)) => format!("put {name} in {file}"),
        (None, None) => format!("export {name} where your clients start"),
    }
}
