//! Which tools each client gets, after `targets`, groups and filters.

use mcp_model::{Code, Server};
use mcpsync_adapters_core::Profile;
use mcpsync_engine::{Action, Project};
use serde_json::Value;

use super::write;
use crate::args::{SecretsMode, ViewArgs};
use crate::failure::Failure;

/// Each tool's definition, after its server's name.
pub(super) type Tools<'t> = Vec<(&'t str, &'t Value)>;

/// `listings` has the tools of each server that answered.
pub(super) fn by_client<'p, 't>(
    project: &Project<'p>,
    view: &ViewArgs,
    listings: &[(&'t Server, &'t [Value])],
) -> Result<Vec<(&'p Profile, Tools<'t>)>, Failure> {
    if listings.is_empty() {
        return Ok(Vec::new());
    }
    let mut view = view.clone();
    view.secrets = Some(SecretsMode::Reference);
    let mut source = project.source()?;
    // A client that cannot filter gets every tool, even where the manifest accepts that warning.
    source.accept_no_warnings();
    let report = write::with_options(project, &view, |mut options| {
        options.dry_run = true;
        match project.sync(&source, &options).map_err(Failure::from) {
            Err(failure) if failure.is(Code::NO_TARGETS) => Ok(Default::default()),
            other => other,
        }
    })?;
    let mut clients: Vec<(&Profile, Tools<'_>)> = Vec::new();
    for id in report.files.iter().flat_map(|file| &file.clients) {
        if clients.iter().any(|(client, _)| client.id() == id) {
            continue;
        }
        // A client's private place comes after its file, and overrides it.
        let entries = report
            .files
            .iter()
            .filter(|file| file.clients.contains(id))
            .flat_map(|file| &file.entries);
        let present = entries.filter(|entry| {
            ![Action::LeftOut, Action::Removed, Action::Foreign].contains(&entry.action)
        });
        let is_on: std::collections::HashMap<_, _> =
            present.map(|entry| (&entry.name, !entry.is_off())).collect();
        let mut tools = Vec::new();
        for (server, definitions) in listings
            .iter()
            .filter(|(server, _)| server.enabled && is_on.get(&server.name) == Some(&true))
        {
            let is_unfiltered = report.diagnostics.iter().any(|found| {
                found.code() == Code::TOOLS_EXPOSED
                    && found.server() == Some(&server.name)
                    && found.client() == Some(id)
            });
            let offered = definitions.iter().filter(|tool| {
                is_unfiltered || server.offers_tool(tool["name"].as_str().unwrap_or_default())
            });
            tools.extend(offered.map(|tool| (server.name.as_str(), tool)));
        }
        clients.push((project.adapter(id)?.profile(), tools));
    }
    Ok(clients)
}
