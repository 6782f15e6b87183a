//! `mcpsync tools`

use mcpsync::ops::{ClientTotal, ServerTools, ToolsReport};

use crate::cli::output::{BOLD, CYAN, DIM, Output, PLAIN, Row, YELLOW, header};

const BAR_WIDTH: usize = 20;
const LONGEST_DESCRIPTION: usize = 120;

pub(super) fn show(report: &ToolsReport, is_summary: bool, output: &mut Output) {
    if is_summary {
        show_summary(&report.servers, &report.clients, output);
    } else {
        for server in &report.servers {
            output.table(rows_of_tools(server));
            output.line("");
        }
    }
    output.sentence(if report.servers.is_empty() {
        "no server listed its tools"
    } else {
        "Tokens are an estimate, and each model counts in its own way."
    });
}

fn show_summary(servers: &[ServerTools], clients: &[ClientTotal], output: &mut Output) {
    if servers.is_empty() {
        return;
    }
    let all = servers.iter().map(|server| server.tokens).sum::<usize>().max(1);
    let mut rows = vec![header(["server", "tools", "start", "memory", "tokens", "share"])];
    for server in servers {
        let listed = server.tools.len();
        let enabled = server.tools.iter().filter(|tool| tool.enabled).count();
        let count =
            if enabled == listed { listed.to_string() } else { format!("{enabled} of {listed}") };
        let bar = "█".repeat((server.tokens * BAR_WIDTH).div_ceil(all));
        rows.push(vec![
            (BOLD, server.name.to_owned()),
            (PLAIN, count),
            (DIM, format!("{:.2} s", server.startup_ms as f64 / 1e3)),
            (DIM, server.memory_bytes.map_or("-".to_owned(), super::check::megabytes)),
            (PLAIN, format!("{:>6}", server.tokens)),
            (CYAN, bar),
        ]);
    }
    if !clients.is_empty() {
        rows.extend([Vec::new(), header(["client", "tools", "", "", "tokens"])]);
    }
    for client in clients {
        rows.push(vec![
            (BOLD, client.id.to_owned()),
            (PLAIN, client.tools.to_string()),
            (PLAIN, String::new()),
            (PLAIN, String::new()),
            (PLAIN, format!("{:>6}", client.tokens)),
        ]);
    }
    output.table(rows);
    output.line("");
}

fn rows_of_tools(server: &ServerTools) -> Vec<Row> {
    let mut rows = vec![header([&server.name, "tokens", "description"])];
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
