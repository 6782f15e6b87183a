//! `mcpsync check`

use std::collections::HashSet;

use anstyle::Style;
use mcp_model::pin::Standing;
use mcp_model::{Code, Diagnostic, Server, Severity};
use mcpsync_adapters_core::{OfferedTool, Rung};
use mcpsync_engine::{Project, Source, SyncOptions};
use mcpsync_runtime::{
    CheckMode, CheckStatus, Machine, ProjectCheck, ProjectContext, ServerCheck, ServerToCheck,
    Supervisor,
};
use serde::Serialize;

use super::local_values::ThisMachine;
use super::pin::RESTART;
use super::{offered, write};
use crate::args::{CheckArgs, SecretsMode};
use crate::failure::{Failure, Status};
use crate::output::{
    BOLD, DIM, GREEN, Output, PLAIN, Progress, RED, Row, WithoutTerminal, YELLOW, printable,
    short_path,
};
use crate::settings::Settings;
use crate::system;

#[derive(Serialize)]
struct CheckResult<'a> {
    servers: &'a [ServerCheck],
}

pub(super) fn run(
    project: &Project<'_>,
    args: &CheckArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let source = project.source()?;
    let settings = Settings::read();
    let machine = system::machine(project.host());
    let mode = if args.offline { CheckMode::Offline } else { CheckMode::Handshake };

    let mut servers = Vec::new();
    let mut all_registered = Vec::new();
    for declared in source.choose(&args.names)? {
        let registered = source.servers_of(declared);
        all_registered.extend_from_slice(&registered);
        servers.push(ServerToCheck::new(declared, registered));
    }

    let mut diagnostics = settings.warnings.clone();
    diagnostics.extend(check_client_files(project, &source, &machine, &all_registered, args)?);

    // The block ends the spinner and the handling of signals before anything is printed.
    let checks = {
        let supervisor = Supervisor::new()?;
        let progress = Progress::new(settings.progress, WithoutTerminal::Silent);
        let show_step = |step: &str| progress.show(step);
        let mut context =
            ProjectContext::new(&machine, source.manifest(), project.root(), settings.timeout());
        context.workspace = project.workspace();
        context.progress = &show_step;
        supervisor.check(&context, &servers, mode)?
    };
    for check in &checks {
        diagnostics.extend_from_slice(&check.diagnostics);
    }

    fail_if_bridge_lacks_login(project, args, &mut diagnostics)?;
    let mut listings = Vec::new();
    for check in checks.iter().filter(|check| !check.definitions.is_empty()) {
        if let Ok(server) = source.server(&check.name) {
            listings.push(offered::Listing { server, definitions: &check.definitions });
        }
    }
    let mut warnings = Vec::new();
    for (client, tools) in offered::by_client(project, &args.view, &listings)? {
        let tools: Vec<_> =
            tools.iter().map(|(server, tool)| OfferedTool::new(server, tool)).collect();
        warnings.extend(client.warn_of_tools(&tools));
    }
    source.manifest().drop_allowed(&mut warnings);
    diagnostics.extend(warnings);

    let status = Status::incomplete_if(diagnostics.iter().any(Diagnostic::is_error));
    output.table(checks.iter().flat_map(|check| rows(project, check, mode)).collect());
    if checks.is_empty() {
        output.line("no servers");
    }
    output.conclude(status, &diagnostics, || CheckResult { servers: &checks });
    for check in &checks {
        print_stderr(&check.name, check.stderr.as_deref().unwrap_or_default(), output);
    }
    if checks.iter().any(|check| check.is_per_project) {
        output.step(RESTART);
    }
    Ok(status)
}

/// The engine's part of the check: drift, and values that a client would not pass on.
fn check_client_files(
    project: &Project<'_>,
    source: &Source,
    machine: &Machine,
    servers: &[&Server],
    args: &CheckArgs,
) -> Result<Vec<Diagnostic>, Failure> {
    let mut view = args.view.clone();
    if args.offline {
        // Resolving secrets would run the stored commands.
        view.secrets = Some(SecretsMode::Reference);
    }
    let environment = |name: &str| machine.environment_variable(name).map(str::to_owned);
    let is_stored = |name: &str| matches!(machine.find(None, name), Ok(Some(_)));
    let local_values = ThisMachine::new(project);
    write::with_options(project, &view, |options| {
        let mut options: SyncOptions<'_> = options;
        options.local_values = Some(&local_values);
        Ok(project.diagnose(source, &options, servers, &environment, &is_stored)?)
    })
}

/// A client that reaches a server by itself also logs in by itself, but the bridge has only our
/// login.
fn fail_if_bridge_lacks_login(
    project: &Project<'_>,
    args: &CheckArgs,
    diagnostics: &mut [Diagnostic],
) -> Result<(), Failure> {
    if diagnostics.iter().all(|found| found.code() != Code::NEEDS_LOGIN) {
        return Ok(());
    }
    let report = write::with_options(project, &args.view, |options| Ok(project.survey(&options)?))?;
    let entries = report.files.iter().flat_map(|file| &file.entries);
    let bridged: HashSet<_> = entries
        .filter(|entry| entry.rung == Some(Rung::Mcpsync))
        .map(|entry| entry.name.as_str())
        .collect();
    for found in diagnostics {
        if found.code() == Code::NEEDS_LOGIN
            && found.server().is_some_and(|name| bridged.contains(name))
        {
            *found = found.clone().with_severity(Severity::Error);
        }
    }
    Ok(())
}

pub(super) fn print_stderr(server: &str, lines: &[String], output: &mut Output) {
    if !lines.is_empty() {
        output.remark(format_args!("the end of the stderr of `{}`:", printable(server)));
    }
    for line in lines {
        output.remark(format_args!("  {DIM}|{DIM:#} {}", printable(line)));
    }
}

/// The server's own row, then rows for its runtime and projects if it has any.
fn rows(project: &Project<'_>, check: &ServerCheck, mode: CheckMode) -> Vec<Row> {
    let mut rows = vec![vec![
        (BOLD, check.name.clone()),
        status_cell(check.status),
        (PLAIN, describe_handshake(check, mode)),
    ]];
    if let Some(login) = &check.login {
        rows.push(detail_row("logged in", super::login::expiry(login)));
    }
    if check.runtime.is_none() && !check.is_per_project {
        return rows;
    }
    rows.push(detail_row("runtime", describe_runtime(project, check)));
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
        _ => (RED, "failed".into()),
    }
}

fn describe_handshake(check: &ServerCheck, mode: CheckMode) -> String {
    if let Some(tools) = &check.tools
        && let Some(startup) = check.startup
        && let Some(protocol) = &check.protocol
    {
        let count = tools.len();
        let noun = if count == 1 { "tool" } else { "tools" };
        let seconds = startup.as_secs_f64();
        format!("{count} {noun}, started in {seconds:.2} s, protocol {protocol}")
    } else if mode == CheckMode::Offline && check.status == CheckStatus::Ok {
        "not started".into()
    } else {
        String::new()
    }
}

fn describe_runtime(project: &Project<'_>, check: &ServerCheck) -> String {
    let Some(runtime) = &check.runtime else { return "not pinned".into() };
    let name = format!("{} {}", runtime.package, runtime.version);
    match &runtime.reason {
        Some(reason) => format!("{name} is not ready: {reason}"),
        None => format!("{name}, installed in {}", short_path(project, runtime.path.as_str())),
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
