//! `mcpsync tools`

use std::cmp::Reverse;

use mcp_model::{Code, Diagnostic, Server, Severity};
use mcpsync_engine::{Project, Source};
use mcpsync_runtime::{Probe, Supervisor};
use serde::Serialize;
use serde_json::{Value, json};

use super::check;
use super::offered::{self, Listing};
use crate::args::ToolsArgs;
use crate::failure::{Failure, Status};
use crate::output::{
    BOLD, CYAN, DIM, Output, PLAIN, Progress, Row, WithoutTerminal, YELLOW, header,
};
use crate::settings::Settings;
use crate::system;

/// Measured with `o200k_base` on popular servers' definitions.
const BYTES_PER_TOKEN: f64 = 4.6;
const BAR_WIDTH: usize = 20;
const LONGEST_DESCRIPTION: usize = 120;

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    tokens: usize,
    /// Whether the server's filter lets it through.
    enabled: bool,
    definition: &'a Value,
}

#[derive(Serialize)]
struct ServerTools<'a> {
    name: &'a str,
    /// Of the tools that are enabled.
    tokens: usize,
    tools: Vec<Tool<'a>>,
}

#[derive(Serialize)]
struct ClientTotal {
    id: &'static str,
    tools: usize,
    tokens: usize,
}

/// A model is sent these three parts of a definition.
fn tokens(definition: &Value) -> usize {
    let sent = json!({
        "name": definition["name"],
        "description": definition["description"],
        "inputSchema": definition["inputSchema"],
    });
    (sent.to_string().len() as f64 / BYTES_PER_TOKEN).round() as usize
}

pub(super) fn run(
    project: &Project<'_>,
    args: &ToolsArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let source = project.source()?;
    let mut diagnostics = Vec::new();
    let probes = probe(project, &source, &args.names, &mut diagnostics)?;
    let mut listings = Vec::new();
    for (server, probe) in &probes {
        if let Some(handshake) = &probe.handshake {
            listings.push(Listing { server, definitions: &handshake.definitions });
            continue;
        }
        // Even a server that only asks for a login leaves the totals incomplete.
        for problem in &probe.diagnostics {
            diagnostics.push(problem.clone().with_severity(Severity::Error));
        }
    }

    let mut reports: Vec<_> = listings.iter().map(weigh).collect();
    reports.sort_by_key(|report| Reverse(report.tokens));
    let mut clients = Vec::new();
    for (client, tools) in offered::by_client(project, &args.view, &listings)? {
        clients.push(ClientTotal {
            id: client.id(),
            tools: tools.len(),
            tokens: tools.iter().map(|(_, tool)| tokens(tool)).sum(),
        });
    }
    if args.names.is_empty() {
        show_summary(&reports, &clients, output);
    } else {
        for report in &reports {
            output.table(rows_of_tools(report));
            output.line("");
        }
    }
    output.sentence(if reports.is_empty() {
        "no server listed its tools"
    } else {
        "Tokens are an estimate, and each model counts in its own way."
    });
    let status = Status::incomplete_if(diagnostics.iter().any(Diagnostic::is_error));
    let result = || json!({ "estimated": true, "servers": reports, "clients": clients });
    output.conclude(status, &diagnostics, result);
    for (server, probe) in &probes {
        check::print_stderr(&server.name, &probe.stderr, output);
    }
    Ok(status)
}

/// Asks the named servers, or all, for their tools. `diagnostics` says why any was not started.
fn probe<'s>(
    project: &Project<'_>,
    source: &'s Source,
    names: &[String],
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<(&'s Server, Probe)>, Failure> {
    let machine = system::machine(project.host());
    let mut servers = Vec::new();
    let mut launches = Vec::new();
    for declared in source.choose(names)? {
        for server in source.servers_of(declared) {
            match machine.prepare(source.manifest(), server, project.workspace()) {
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

    let settings = Settings::read();
    let progress = Progress::new(settings.progress, WithoutTerminal::Silent);
    let probes =
        Supervisor::new()?.probe(&launches, settings.timeout(), &|step| progress.show(step))?;
    Ok(servers.into_iter().zip(probes).collect())
}

fn weigh<'a>(listing: &Listing<'a>) -> ServerTools<'a> {
    let &Listing { server, definitions } = listing;
    let mut tools = Vec::new();
    for definition in definitions {
        let name = definition["name"].as_str().unwrap_or_default();
        tools.push(Tool {
            name,
            tokens: tokens(definition),
            enabled: server.offers_tool(name),
            definition,
        });
    }
    tools.sort_by_key(|tool| Reverse(tool.tokens));
    ServerTools {
        name: &server.name,
        tokens: tools.iter().filter(|tool| tool.enabled).map(|tool| tool.tokens).sum(),
        tools,
    }
}

fn show_summary(servers: &[ServerTools<'_>], clients: &[ClientTotal], output: &mut Output) {
    if servers.is_empty() {
        return;
    }
    let all = servers.iter().map(|server| server.tokens).sum::<usize>().max(1);
    let mut rows = vec![header(["server", "tools", "tokens", "share"])];
    for server in servers {
        let listed = server.tools.len();
        let enabled = server.tools.iter().filter(|tool| tool.enabled).count();
        let count =
            if enabled == listed { listed.to_string() } else { format!("{enabled} of {listed}") };
        let bar = "█".repeat((server.tokens * BAR_WIDTH).div_ceil(all));
        rows.push(vec![
            (BOLD, server.name.to_owned()),
            (PLAIN, count),
            (PLAIN, format!("{:>6}", server.tokens)),
            (CYAN, bar),
        ]);
    }
    if !clients.is_empty() {
        rows.extend([Vec::new(), header(["client", "tools", "tokens"])]);
    }
    for client in clients {
        rows.push(vec![
            (BOLD, client.id.to_owned()),
            (PLAIN, client.tools.to_string()),
            (PLAIN, format!("{:>6}", client.tokens)),
        ]);
    }
    output.table(rows);
    output.line("");
}

fn rows_of_tools(server: &ServerTools<'_>) -> Vec<Row> {
    let mut rows = vec![header([server.name, "tokens", "description"])];
    for tool in &server.tools {
        let (name, style) = if tool.enabled {
            ((PLAIN, tool.name.to_owned()), PLAIN)
        } else {
            ((YELLOW, format!("{} (off)", tool.name)), DIM)
        };
        let description = tool.definition["description"].as_str().unwrap_or_default();
        rows.push(vec![
            name,
            (style, format!("{:>6}", tool.tokens)),
            (style, start_of(description)),
        ]);
    }
    rows
}

fn start_of(description: &str) -> String {
    let first_line = description.trim().lines().next().unwrap_or_default();
    let mut start: String = first_line.chars().take(LONGEST_DESCRIPTION).collect();
    if start.len() < first_line.len() {
        start.push('…');
    }
    start
}
