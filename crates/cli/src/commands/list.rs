//! `mcpsync list`

use std::collections::HashMap;

use anstyle::Style;
use mcpsync_adapters_core::Rung;
use mcpsync_engine::{Action, EntryReport, Project};
use serde_json::{Value, json};

use super::write;
use crate::args::ViewArgs;
use crate::failure::{Failure, Status};
use crate::output::{BOLD, CYAN, DIM, GREEN, Output, RED, YELLOW};

pub(super) fn run(
    project: &Project<'_>,
    args: &ViewArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let mut report = write::with_options(project, args, |options| Ok(project.survey(&options)?))?;
    let source = project.source().ok();
    let columns: Vec<_> = report
        .files
        .iter()
        .flat_map(|file| file.clients.iter().map(move |id| (id.as_str(), file)))
        .collect();
    let cells: HashMap<_, _> = columns
        .iter()
        .flat_map(|(id, file)| {
            file.entries.iter().map(move |entry| ((*id, entry.name.as_str()), entry))
        })
        .collect();
    let ours = source
        .iter()
        .flat_map(|source| &source.manifest().servers)
        .map(|server| server.name.as_str());
    let mut seen = std::collections::HashSet::new();
    let names: Vec<_> = ours
        .chain(report.files.iter().flat_map(|file| &file.entries).map(|entry| entry.name.as_str()))
        .filter(|name| seen.insert(*name))
        .collect();

    let header = std::iter::once("server")
        .chain(columns.iter().map(|(id, _)| *id))
        .map(|title| (BOLD, title.to_owned()))
        .collect();
    let row = |name: &&str| {
        let cell =
            |(id, _): &(&str, _)| cells.get(&(*id, *name)).map_or((DIM, "-"), |entry| state(entry));
        std::iter::once((Style::new(), *name))
            .chain(columns.iter().map(cell))
            .map(|(style, text)| (style, text.to_owned()))
            .collect()
    };
    if names.is_empty() {
        output.line("no servers");
    } else {
        output.table(std::iter::once(header).chain(names.iter().map(row)).collect());
    }
    let server = |name: &&str| {
        let cell = |(id, _): &(&str, _)| {
            let entry = cells.get(&(*id, *name))?;
            Some((
                (*id).to_owned(),
                json!({ "state": state(entry).1.replace(' ', "-"), "delivery": entry.rung.map(Rung::as_str) }),
            ))
        };
        json!({ "name": name, "clients": columns.iter().filter_map(cell).collect::<Value>() })
    };
    let result = || {
        json!({
            "clients": columns.iter().map(|(id, file)| json!({ "id": id, "file": file.path })).collect::<Value>(),
            "servers": names.iter().map(server).collect::<Value>(),
        })
    };
    // The table shows what a sync would warn of; only what it cannot show is said.
    report.diagnostics.retain(|found| {
        [mcp_model::Code::DISAGREEMENT].contains(&found.code())
            || (found.is_error() && found.server().is_none())
    });
    let status = Status::incomplete_if(report.has_errors());
    output.conclude(status, &report.diagnostics, result);
    if project.manifest_path().is_none() {
        output.step("`mcpsync init` starts a manifest from the clients' files");
    }
    Ok(status)
}

pub(super) fn state(entry: &EntryReport) -> (Style, &'static str) {
    match (entry.action, entry.rung) {
        (Action::Foreign, _) => (DIM, "not ours"),
        (Action::LeftOut, _) => (YELLOW, "left out"),
        (Action::Held, _) => (YELLOW, "holds secret"),
        (Action::Conflict, _) => (RED, "conflict"),
        (action, _) if action.is_change() => (YELLOW, "drifted"),
        (_, Some(Rung::Native)) => (GREEN, "in sync"),
        _ => (CYAN, "launcher"),
    }
}
