//! `mcpsync explain`

use mcp_model::Diagnostic;
use mcpsync_adapters_core::Rung;
use mcpsync_engine::{EntryReport, FileReport, FileStatus, Project};
use serde::Serialize;

use super::entry_state::EntryState;
use super::inherited::Inherited;
use super::write;
use crate::args::{ExplainArgs, ViewArgs};
use crate::failure::{Failure, Status};
use crate::output::{BOLD, DIM, Output, printable, short_path};

/// What each client gets for one server, and why.
#[derive(Serialize)]
pub(super) struct Explanation {
    name: String,
    transport: &'static str,
    variables: Vec<String>,
    files: Vec<ExplainedFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inherited: Option<Inherited>,
    #[serde(skip)]
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct ExplainedFile {
    clients: Vec<String>,
    file: String,
    state: EntryState,
    delivery: Option<&'static str>,
    #[serde(skip)]
    delivery_in_words: &'static str,
    reason: Option<String>,
    /// The entry's text, as a sync would write it.
    entry: Option<String>,
}

pub(super) fn run(
    project: &Project<'_>,
    args: &ExplainArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let explanation = explanation(project, &args.name, &args.view)?;
    let name = printable(&explanation.name);
    let mut title = format!("{BOLD}{name}{BOLD:#}: {}", explanation.transport);
    if !explanation.variables.is_empty() {
        title.push_str(&format!(", using {}", explanation.variables.join(", ")));
    }
    output.sentence(title);
    if let Some(inherited) = &explanation.inherited {
        output.line(format_args!("inherited from {}", printable(&inherited.in_words())));
    }
    for file in &explanation.files {
        print_file(project, file, output);
    }
    output.conclude(Status::Done, &explanation.diagnostics, || &explanation);
    Ok(Status::Done)
}

pub(super) fn explanation(
    project: &Project<'_>,
    name: &str,
    view: &ViewArgs,
) -> Result<Explanation, Failure> {
    let source = project.source()?;
    let server = source.server(name)?;
    let report = write::with_options(project, view, |mut options| {
        options.dry_run = true;
        options.details = true;
        Ok(project.sync(&source, &options)?)
    })?;

    let mut files = Vec::new();
    for file in &report.files {
        if let Some(entry) = file.entries.iter().find(|entry| entry.name == server.name) {
            files.push(ExplainedFile {
                clients: file.clients.clone(),
                file: file.path.clone(),
                state: EntryState::of(entry),
                delivery: entry.rung.map(Rung::as_str),
                delivery_in_words: delivery_in_words(file, entry),
                reason: entry.reason().map(str::to_owned),
                entry: entry.after().map(str::to_owned),
            });
        }
    }
    let mut diagnostics = report.diagnostics;
    diagnostics.retain(|diagnostic| match diagnostic.server() {
        Some(name) => name == server.name,
        None => diagnostic.is_error(),
    });
    Ok(Explanation {
        name: server.name.clone(),
        transport: server.transport().as_str(),
        variables: server.variables().into_iter().map(str::to_owned).collect(),
        files,
        inherited: Inherited::of(project, &source, &server.name),
        diagnostics,
    })
}

fn delivery_in_words(file: &FileReport, entry: &EntryReport) -> &'static str {
    if file.status == FileStatus::Source {
        return "it reads the source itself";
    }
    match entry.rung {
        Some(Rung::Native) => "in its own syntax",
        Some(Rung::Sh) => "through `sh`",
        Some(Rung::Mcpsync) => "through `mcpsync run`",
        _ => "left out",
    }
}

fn print_file(project: &Project<'_>, file: &ExplainedFile, output: &mut Output) {
    let style = file.state.style();
    // The next line names the launcher, so the heading need only say that the entry is in sync.
    let state = if file.state == EntryState::Launcher { EntryState::InSync } else { file.state };
    output.line(format_args!(
        "\n{BOLD}{}{BOLD:#}  {}  {style}{}{style:#}",
        file.clients.join(", "),
        short_path(project, &file.file),
        state.in_words()
    ));
    let delivery = file.delivery_in_words;
    match &file.reason {
        Some(reason) => output.sentence(format_args!("  {delivery}, since {}", printable(reason))),
        None => output.line(format_args!("  {delivery}")),
    }
    for line in file.entry.as_deref().unwrap_or_default().lines() {
        output.line(format_args!("  {DIM}|{DIM:#} {}", printable(line)));
    }
}
