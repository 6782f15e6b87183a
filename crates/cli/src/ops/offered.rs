//! Which tools each client gets, after `targets`, groups and filters.

use std::collections::{HashMap, HashSet};

use mcp_model::{Code, Server};
use mcpsync_adapters_core::Profile;
use mcpsync_engine::{Action, Report};
use serde_json::Value;

use super::{Context, Failure, View};

/// The tools that one server listed.
pub(super) struct Listing<'t> {
    pub(super) server: &'t Server,
    pub(super) definitions: &'t [Value],
}

/// Each tool's definition, after its server's name.
pub(super) type Tools<'t> = Vec<(&'t str, &'t Value)>;

pub(super) fn by_client<'p, 't>(
    context: &Context<'p>,
    view: &View,
    listings: &[Listing<'t>],
) -> Result<Vec<(&'p Profile, Tools<'t>)>, Failure> {
    if listings.is_empty() {
        return Ok(Vec::new());
    }
    let report = plan(context, view)?;
    let mut clients = Vec::new();
    let mut seen = HashSet::new();
    for id in report.files.iter().flat_map(|file| &file.clients) {
        if seen.insert(id) {
            clients.push((context.project.adapter(id)?.profile(), tools_of(id, &report, listings)));
        }
    }
    Ok(clients)
}

/// What a sync would do. It is empty if no client is chosen.
fn plan(context: &Context<'_>, view: &View) -> Result<Report, Failure> {
    let mut source = context.project.source()?;
    // A client that cannot filter gets every tool, even where the manifest accepts that warning.
    source.accept_no_warnings();
    let planned = context.with_options(&view.without_values(), |mut options| {
        options.dry_run = true;
        context.project.sync(&source, &options)
    });
    match planned {
        Err(failure) if failure.is(Code::NO_TARGETS) => Ok(Report::default()),
        other => other,
    }
}

fn tools_of<'t>(client: &str, report: &Report, listings: &[Listing<'t>]) -> Tools<'t> {
    let mut is_on = HashMap::new();
    // A client's private place comes after its file, and overrides it.
    for file in report.files.iter().filter(|file| file.clients.iter().any(|id| id == client)) {
        for entry in &file.entries {
            if ![Action::LeftOut, Action::Removed, Action::Foreign].contains(&entry.action) {
                is_on.insert(&entry.name, !entry.is_off());
            }
        }
    }
    let mut unfiltered = HashSet::new();
    for warning in &report.diagnostics {
        if warning.code() == Code::TOOLS_EXPOSED && warning.client() == Some(client) {
            unfiltered.extend(warning.server());
        }
    }
    let mut tools = Vec::new();
    for &Listing { server, definitions } in listings {
        if !server.enabled || is_on.get(&server.name) != Some(&true) {
            continue;
        }
        for tool in definitions {
            let name = tool["name"].as_str().unwrap_or_default();
            if unfiltered.contains(server.name.as_str()) || server.offers_tool(name) {
                tools.push((server.name.as_str(), tool));
            }
        }
    }
    tools
}
