//! `mcpsync audit`

use mcp_model::Severity;
use mcpsync::ops::{self, Audit, AuditedServer, Context, Failure, Status};

use crate::cli::args::AuditArgs;
use crate::cli::output::{
    BOLD, CYAN, DIM, Output, PLAIN, RED, Row, YELLOW, header, printable, printable_json, short_path,
};

pub(super) fn run(
    context: &Context<'_>,
    args: &AuditArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let outcome = ops::audit(context, &args.options())?;
    match &outcome.report {
        Some(audit) if args.sarif => {
            output.document(&printable_json(&format!("{:#}", ops::sarif_of(context, audit))));
            Ok(outcome.status)
        }
        _ => Ok(output.show(outcome, show)),
    }
}

fn show(audit: &Audit, output: &mut Output) {
    for finding in &audit.findings {
        let (style, level) = match finding.severity {
            Severity::Error => (RED, "error"),
            Severity::Warning => (YELLOW, "warning"),
            _ => (DIM, "note"),
        };
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        let subject = finding.server.as_ref().map(|name| format!(" `{name}`:")).unwrap_or_default();
        let text = format!("{}{line}:{subject} {}", short_path(&finding.file), finding.message);
        output.line(format_args!("{style}{level}{style:#}: {}", printable(&text)));
        output.line(format_args!("  {CYAN}hint{CYAN:#}: {}", printable(&finding.cure)));
    }
    if !audit.servers.is_empty() {
        let mut rows =
            vec![header(["server", "client", "runs", "pinned", "approved", "secret", "file"])];
        rows.extend(audit.servers.iter().map(row));
        output.table(rows);
    }
    output.line(format_args!(
        "servers: {}, findings: {}",
        audit.servers.len(),
        audit.findings.len()
    ));
}

fn row(server: &AuditedServer) -> Row {
    let mut runs = server.runs.join(" ");
    if server.doubt.is_some() {
        runs = format!("{runs} (not certain)").trim_start().to_owned();
    }
    let pinned = match server.pinned {
        Some(true) => (PLAIN, "yes"),
        Some(false) => (YELLOW, "no"),
        None => (DIM, "-"),
    };
    let approved = match &server.approved[..] {
        [] => (DIM, "-"),
        tools if tools.iter().any(|tool| tool == "*") => (YELLOW, "all"),
        _ => (PLAIN, "some"),
    };
    let secret = if server.secrets.is_empty() { (DIM, "-") } else { (RED, "yes") };
    let mut file = short_path(&server.file);
    if let Some(project) =
        server.project.as_ref().filter(|root| !server.file.starts_with(root.as_str()))
    {
        file = format!("{file}, for {}", short_path(project));
    }
    let name = if server.enabled { server.name.clone() } else { format!("{} (off)", server.name) };
    let cells = [
        (BOLD, name.as_str()),
        (PLAIN, server.client),
        (PLAIN, &runs),
        pinned,
        approved,
        secret,
        (PLAIN, &file),
    ];
    cells.into_iter().map(|(style, text)| (style, text.to_owned())).collect()
}
