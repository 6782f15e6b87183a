//! `mcpsync check`

use anstyle::Style;
use mcp_model::pin::Standing;
use mcpsync::ops::{self, CheckOptions, CheckReport, Context, Failure, Status};
use mcpsync_runtime::{CheckStatus, ProjectCheck, ServerCheck};

use crate::cli::output::{BOLD, DIM, GREEN, Output, PLAIN, RED, Row, YELLOW, short_path};

pub(super) fn run(
    context: &Context<'_>,
    options: &CheckOptions,
    output: &mut Output,
) -> Result<Status, Failure> {
    Ok(output.show(ops::check(context, options)?, |report, output| {
        show_cells(report, options.offline, output);
    }))
}

pub(super) fn show_cells(report: &CheckReport, is_offline: bool, output: &mut Output) {
    if report.servers.is_empty() {
        return output.line("no servers");
    }
    if report.clients.is_empty() {
        return output
            .table(report.servers.iter().flat_map(|check| rows(check, is_offline)).collect());
    }
    let titles = ["server"]
        .iter()
        .chain(&report.clients)
        .chain((!is_offline).then_some(&"tools, start, memory"));
    let mut table = vec![titles.map(|title| (BOLD, (*title).to_owned())).collect::<Row>()];
    for check in &report.servers {
        let mut row = vec![(BOLD, check.name.clone())];
        for client in &report.clients {
            let own = check.clients.iter().find(|(id, _)| id == client).map(|(_, status)| *status);
            row.push(match own.or(check.is_per_project.then_some(check.status)) {
                Some(CheckStatus::Ok) if is_offline => (PLAIN, "not started".into()),
                Some(status) => status_cell(status),
                None => (DIM, "-".into()),
            });
        }
        if let Some((tools, startup)) = check.tools.as_ref().zip(check.startup) {
            row.push((
                DIM,
                format!("{}, {:.2} s{}", tools.len(), startup.as_secs_f64(), memory_of(check)),
            ));
        }
        row.resize(table[0].len(), (DIM, "-".into()));
        table.push(row);
    }
    output.wide_table(table);
    let details = report.servers.iter().map(|check| rows(check, is_offline));
    output.table(details.filter(|rows| rows.len() > 1).flatten().collect());
}

/// The server's own row, then rows for its runtime and projects if it has any.
fn rows(check: &ServerCheck, is_offline: bool) -> Vec<Row> {
    let mut rows = vec![vec![
        (BOLD, check.name.clone()),
        status_cell(check.status),
        (PLAIN, describe_handshake(check, is_offline)),
    ]];
    if let Some(login) = &check.login
        && check.status != CheckStatus::NeedsLogin
    {
        rows.push(detail_row("logged in", super::login::expiry(login)));
    }
    if check.runtime.is_none() && !check.is_per_project {
        return rows;
    }
    rows.push(detail_row("runtime", describe_runtime(check)));
    let registered =
        if check.registered.is_empty() { "none".to_owned() } else { check.registered.join(", ") };
    rows.push(detail_row("registered", registered));
    for project in &check.projects {
        rows.push(detail_row("project", describe_project(project)));
    }
    rows
}

fn detail_row(label: &str, text: String) -> Row {
    vec![(DIM, String::new()), (DIM, label.to_owned()), (PLAIN, text)]
}

fn status_cell(status: CheckStatus) -> (Style, String) {
    match status {
        CheckStatus::Ok => (GREEN, "ok".into()),
        CheckStatus::NeedsLogin => (YELLOW, "needs login".into()),
        CheckStatus::NotTrusted => (YELLOW, "not trusted".into()),
        CheckStatus::NotSynced => (YELLOW, "not synced".into()),
        CheckStatus::NotChecked => (DIM, "not checked".into()),
        CheckStatus::LeftOut => (DIM, "left out".into()),
        CheckStatus::Off => (DIM, "off".into()),
        _ => (RED, "failed".into()),
    }
}

fn describe_handshake(check: &ServerCheck, is_offline: bool) -> String {
    if let Some(tools) = &check.tools
        && let Some(startup) = check.startup
        && let Some(protocol) = &check.protocol
    {
        let count = tools.len();
        let noun = if count == 1 { "tool" } else { "tools" };
        let seconds = startup.as_secs_f64();
        format!(
            "{count} {noun}, started in {seconds:.2} s{}, protocol {protocol}",
            memory_of(check)
        )
    } else if is_offline && check.status == CheckStatus::Ok {
        "not started".into()
    } else {
        String::new()
    }
}

fn describe_runtime(check: &ServerCheck) -> String {
    let Some(runtime) = &check.runtime else { return "not pinned".into() };
    let name = format!("{} {}", runtime.package, runtime.version);
    match &runtime.reason {
        Some(reason) => format!("{name} is not ready: {reason}"),
        None => format!("{name}, installed in {}", short_path(runtime.path.as_str())),
    }
}

fn describe_project(project: &ProjectCheck) -> String {
    let probe = project.probe.map_or("not probed", Standing::as_str);
    let entry = if project.registered { "registered" } else { "not registered" };
    match &project.reason {
        Some(reason) => format!("{}: {probe}, {entry}: {reason}", project.file),
        None => format!("{}: {probe}, {entry}", project.file),
    }
}

fn memory_of(check: &ServerCheck) -> String {
    check.memory.map(|bytes| format!(", {}", megabytes(bytes))).unwrap_or_default()
}

pub(super) fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1_000_000))
}
