//! `mcpsync tools`

use std::cmp::Reverse;

use mcp_model::{Code, Diagnostic, Server, Severity};
use mcpsync_engine::Source;
use mcpsync_runtime::{Probe, Supervisor};
use serde::Serialize;
use serde_json::Value;

use super::offered::{self, Listing};
use super::{Context, Failure, Outcome, Settings, View};

/// Measured with `o200k_base` on popular servers' definitions.
const BYTES_PER_TOKEN: f64 = 4.6;

/// One tool of a server.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// An estimate of the room that its definition takes.
    pub tokens: usize,
    /// Whether the server's filter lets it through.
    pub enabled: bool,
    /// Its definition, as the server gave it.
    pub definition: Value,
}

/// The tools of one server.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ServerTools {
    /// The server's name.
    pub name: String,
    /// Of the tools that are enabled.
    pub tokens: usize,
    /// From its start to the end of the handshake, in milliseconds.
    pub startup_ms: u128,
    /// The bytes that its processes held, where the system tells.
    pub memory_bytes: Option<u64>,
    /// The dearest first.
    pub tools: Vec<Tool>,
}

/// What one client gets in all.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ClientTotal {
    /// Its id.
    pub id: &'static str,
    /// How many tools.
    pub tools: usize,
    /// An estimate of the room that they take.
    pub tokens: usize,
}

/// Whose tools to list.
#[derive(Debug, Clone, Default)]
pub struct ToolsOptions {
    /// Only these servers. With none, all that are switched on.
    pub names: Vec<String>,
    /// Which clients.
    pub view: View,
}

/// The servers' tools, and what they cost in a model's context.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ToolsReport {
    /// Always true, since each model counts tokens in its own way.
    pub estimated: bool,
    /// The dearest first.
    pub servers: Vec<ServerTools>,
    /// Each client's total.
    pub clients: Vec<ClientTotal>,
}

/// Starts the servers, and weighs their tools.
///
/// # Errors
/// As [`check`](super::check()).
pub fn tools(context: &Context<'_>, asked: &ToolsOptions) -> Result<Outcome<ToolsReport>, Failure> {
    let source = context.project.source()?;
    let mut diagnostics = Vec::new();
    let probes = probe(context, &source, &asked.names, &mut diagnostics)?;
    let mut listings = Vec::new();
    let mut servers = Vec::new();
    for (server, probe) in &probes {
        if let Some(handshake) = &probe.handshake {
            let listing = Listing { server, definitions: &handshake.definitions };
            servers.push(weigh(&listing, handshake.startup, probe.memory));
            listings.push(listing);
            continue;
        }
        // Even a server that only asks for a login leaves the totals incomplete.
        for problem in &probe.diagnostics {
            diagnostics.push(problem.clone().with_severity(Severity::Error));
        }
    }

    servers.sort_by_key(|server| Reverse(server.tokens));
    let mut clients = Vec::new();
    for (client, tools) in offered::by_client(context, &asked.view, &listings)? {
        clients.push(ClientTotal {
            id: client.id(),
            tools: tools.len(),
            tokens: tools.iter().map(|(_, tool)| tokens(tool)).sum(),
        });
    }
    let mut outcome = Outcome::new(ToolsReport { estimated: true, servers, clients }, diagnostics);
    for (server, probe) in &probes {
        outcome.add_log(&server.name, &probe.stderr);
    }
    let measured = probes.iter().filter_map(|(server, probe)| {
        Some((*server, probe.handshake.as_ref()?.startup, probe.memory))
    });
    outcome.next.extend(super::idle_cost::suggestion(measured).map(Into::into));
    Ok(outcome)
}

/// A model is sent these three parts of a definition.
fn tokens(definition: &Value) -> usize {
    let parts = ["name", "description", "inputSchema"];
    let sent: Value = parts.into_iter().map(|key| (key, definition[key].clone())).collect();
    (sent.to_string().len() as f64 / BYTES_PER_TOKEN).round() as usize
}

/// Asks the named servers, or all, for their tools. `diagnostics` says why any was not started.
fn probe<'s>(
    context: &Context<'_>,
    source: &'s Source,
    names: &[String],
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<(&'s Server, Probe)>, Failure> {
    let machine = context.machine();
    let mut servers = Vec::new();
    let mut launches = Vec::new();
    for declared in source.choose(names)? {
        for server in source.servers_of(declared) {
            match machine.prepare(source.manifest(), server, context.project.workspace()) {
                Ok(launch) => {
                    servers.push(server);
                    launches.push(launch);
                }
                Err(problems) => diagnostics.extend(problems),
            }
        }
    }
    let violations = source.diagnostics().iter().filter(|found| found.code() == Code::POLICY);
    diagnostics.extend(violations.cloned());

    let show_step = |step: &str| context.ui.show_progress(step);
    let probes = Supervisor::new()?.probe(&launches, Settings::read().timeout(), &show_step)?;
    Ok(servers.into_iter().zip(probes).collect())
}

fn weigh(
    listing: &Listing<'_>,
    startup: std::time::Duration,
    memory_bytes: Option<u64>,
) -> ServerTools {
    let &Listing { server, definitions } = listing;
    let mut tools = Vec::new();
    for definition in definitions {
        let name = definition["name"].as_str().unwrap_or_default();
        tools.push(Tool {
            name: name.to_owned(),
            tokens: tokens(definition),
            enabled: server.offers_tool(name),
            definition: definition.clone(),
        });
    }
    tools.sort_by_key(|tool| Reverse(tool.tokens));
    ServerTools {
        startup_ms: startup.as_millis(),
        memory_bytes,
        name: server.name.clone(),
        tokens: tools.iter().filter(|tool| tool.enabled).map(|tool| tool.tokens).sum(),
        tools,
    }
}
