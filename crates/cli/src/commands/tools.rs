//! `mcpsync tools`

use std::cmp::Reverse;

use mcp_model::{Code, Diagnostic, Server, Severity};
use mcpsync_engine::Project;
use mcpsync_runtime::Supervisor;
use serde::Serialize;
use serde_json::{Value, json};

use super::{check, offered};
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
    let sent = json!({ "name": definition["name"], "description": definition["description"], "inputSchema": definition["inputSchema"] });
    (sent.to_string().len() as f64 / BYTES_PER_TOKEN).round() as usize
}

pub(super) fn run(
    project: &Project<'_>,
    args: &ToolsArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let (source, settings, machine) =
        (project.source()?, Settings::read(), system::machine(project.host()));
    let (mut servers, mut launches, mut diagnostics) = (Vec::new(), Vec::new(), Vec::new());
    for server in
        source.choose(&args.names)?.into_iter().flat_map(|declared| source.servers_of(declared))
    {
        match machine.prepare(source.manifest(), server, project.workspace()) {
            Ok(launch) => {
                servers.push(server);
                launches.push(launch);
            }
            Err(problems) => diagnostics.extend(problems),
        }
    }
    diagnostics
        .extend(source.diagnostics().iter().filter(|found| found.code() == Code::POLICY).cloned());
    let probes = {
        let progress = Progress::new(settings.progress, WithoutTerminal::Silent);
        Supervisor::new()?.probe(&launches, settings.timeout(), &|step| progress.show(step))?
    };
    let mut listings = Vec::new();
    for (server, probe) in servers.iter().zip(&probes) {
        match &probe.handshake {
            Some(handshake) => listings.push((*server, &handshake.definitions[..])),
            None => diagnostics.extend(
                probe.diagnostics.iter().map(|found| found.clone().with_severity(Severity::Error)),
            ),
        }
    }

    let mut reports: Vec<_> =
        listings.iter().map(|(server, definitions)| weigh(server, definitions)).collect();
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
    output.conclude(
        status,
        &diagnostics,
        || json!({ "estimated": true, "servers": reports, "clients": clients }),
    );
    for (server, probe) in servers.iter().zip(&probes) {
        check::print_stderr(&server.name, &probe.stderr, output);
    }
    Ok(status)
}

fn weigh<'a>(server: &'a Server, definitions: &'a [Value]) -> ServerTools<'a> {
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
        let (enabled, listed) =
            (server.tools.iter().filter(|tool| tool.enabled).count(), server.tools.len());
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
        let first_line = tool.definition["description"]
            .as_str()
            .unwrap_or_default()
            .trim()
            .lines()
            .next()
            .unwrap_or_default();
        let mut description: String = first_line.chars().take(LONGEST_DESCRIPTION).collect();
        if description.len() < first_line.len() {
            description.push('…');
        }
        let (name, text) = if tool.enabled {
            ((PLAIN, tool.name.to_owned()), PLAIN)
        } else {
            ((YELLOW, format!("{} (off)", tool.name)), DIM)
        };
        rows.push(vec![name, (text, format!("{:>6}", tool.tokens)), (text, description)]);
    }
    rows
}
