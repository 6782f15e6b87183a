//! `mcpsync explain`

use mcpsync_adapters_core::Rung;
use mcpsync_engine::{EntryReport, FileReport, FileStatus};
use serde::Serialize;

use super::{Context, EntryState, Failure, Inherited, Outcome, View};

/// What each client gets for one server, and why.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The server's name.
    pub name: String,
    /// `stdio`, `http` or `sse`.
    pub transport: &'static str,
    /// The variables that it refers to.
    pub variables: Vec<String>,
    /// Each file that has it, or would.
    pub files: Vec<ExplainedFile>,
    /// Where it comes from, if that is a base.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited: Option<Inherited>,
}

/// One server in one file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ExplainedFile {
    /// The ids of the clients that read the file.
    pub clients: Vec<String>,
    /// The file's path.
    pub file: String,
    /// How the entry stands.
    pub state: EntryState,
    /// `native`, `sh`, `mcpsync` or `left-out`.
    pub delivery: Option<&'static str>,
    /// The same, as a part of a sentence.
    #[serde(skip)]
    pub delivery_in_words: &'static str,
    /// Why it is not native.
    pub reason: Option<String>,
    /// The entry's text, as a sync would write it.
    pub entry: Option<String>,
}

/// Says what each client gets for one server, and why.
///
/// # Errors
/// If there is no such server, and as [`sync`](super::sync()).
pub fn explain(
    context: &Context<'_>,
    name: &str,
    view: &View,
) -> Result<Outcome<Explanation>, Failure> {
    let project = &context.project;
    let source = project.source()?;
    let server = source.server(name)?;
    let report = context.with_options(view, |mut options| {
        options.dry_run = true;
        options.details = true;
        project.sync(&source, &options)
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
        None => diagnostic.is_error() || diagnostic.code() == mcp_model::Code::SCOPE_UNSUPPORTED,
    });
    let explanation = Explanation {
        name: server.name.clone(),
        transport: server.transport().as_str(),
        variables: server.variables().into_iter().map(str::to_owned).collect(),
        files,
        inherited: Inherited::of(project, &source, &server.name),
    };
    // The explanation is complete even where a sync would fail.
    let mut outcome = Outcome::done(explanation);
    outcome.diagnostics = diagnostics;
    Ok(outcome)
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
