//! `mcpsync export`

use camino::Utf8PathBuf;
use mcp_model::Launcher;
use mcpsync_engine::ExportSource;
use serde::Serialize;

use super::{Context, Failure, Outcome, View};

/// What to print, and from what.
#[derive(Debug, Clone, Default)]
pub struct ExportOptions {
    /// The id of the client.
    pub target: String,
    /// The client's managed rules, in place of its file.
    pub allow_list: bool,
    /// Take the servers from this file, or with `-` from standard input, in place of the manifest.
    pub from: Option<Utf8PathBuf>,
    /// The client by whose rules that is read.
    pub client: Option<String>,
    /// Overrides the manifest's `launcher`.
    pub launcher: Option<Launcher>,
}

/// A file that was not written.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// Where the client looks for it.
    pub path: String,
    /// Its text. It is empty if the client gets no server.
    pub text: String,
}

/// Gives one client's file as a sync would write it into an empty project, or the managed rules that admit its entries.
///
/// # Errors
/// If the source is missing or invalid, or the client is unknown or has no managed rules.
pub fn export(
    context: &Context<'_>,
    options: &ExportOptions,
) -> Result<Outcome<Exported>, Failure> {
    let input;
    let from = match &options.from {
        None => ExportSource::Manifest,
        Some(path) if path == "-" => {
            input = super::add::read(path.as_str())?;
            ExportSource::Text(&input)
        }
        Some(path) => ExportSource::File(path),
    };
    let (project, id) = (&context.project, options.target.as_str());
    let view = View { launcher: options.launcher, ..View::default() }.without_values();
    let mut file = context
        .with_options(&view, |sync| project.export(id, from, options.client.as_deref(), &sync))?;
    if options.allow_list {
        file = project.allow_list(id, file)?;
    }
    Ok(Outcome::new(Exported { path: file.path, text: file.text }, file.diagnostics))
}
