//! `mcpsync check`

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic, Server, Severity};
use mcpsync_adapters_core::{OfferedTool, Rung};
use mcpsync_engine::{Source, SyncOptions};
use mcpsync_runtime::{
    CheckMode, CheckStatus, ProjectContext, ServerCheck, ServerToCheck, Supervisor,
};
use serde::Serialize;

use super::cells::Cells;
use super::machine::local_values::ThisMachine;
use super::pin::RESTART;
use super::{Context, Failure, Outcome, Settings, View, offered};

/// What to check.
#[derive(Debug, Clone, Default)]
pub struct CheckOptions {
    /// Only these servers. With none, all that are switched on.
    pub names: Vec<String>,
    /// Start nothing, and connect to nothing.
    pub offline: bool,
    /// Which clients.
    pub view: View,
}

/// What a check found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The ids of the clients whose entries were looked at.
    pub clients: Vec<&'static str>,
    /// In the manifest's order.
    pub servers: Vec<ServerCheck>,
}

/// Finds out whether the servers work in each client, by starting its real entry as it would.
///
/// # Errors
/// If the manifest is missing or invalid, a name is unknown, or a signal comes.
pub fn check(context: &Context<'_>, asked: &CheckOptions) -> Result<Outcome<CheckReport>, Failure> {
    let source = context.project.source()?;
    let mode = if asked.offline { CheckMode::Offline } else { CheckMode::Handshake };
    let chosen = source.choose(&asked.names)?;
    let all_registered: Vec<_> = chosen.iter().flat_map(|it| source.servers_of(it)).collect();
    let mut cells = Cells::read(context, &source, &all_registered, &asked.view)?;
    let mut servers = Vec::new();
    for declared in chosen.iter().copied() {
        let server = ServerToCheck::new(declared, source.servers_of(declared));
        servers.push(server.started_as(cells.take_starts(&declared.name)));
    }

    let mut diagnostics = Settings::read().warnings;
    diagnostics.extend(check_client_files(context, &source, &all_registered, asked)?);
    let mut checks = context.with_runtime(&source, |runtime| {
        let mut runtime: ProjectContext<'_> = runtime;
        runtime.workspace = context.project.workspace();
        Supervisor::new()?.check(&runtime, &servers, mode)
    })?;
    for check in &checks {
        diagnostics.extend_from_slice(&check.diagnostics);
    }
    fail_if_bridge_lacks_login(context, &asked.view, &mut diagnostics)?;
    diagnostics.extend(warn_of_tools(context, &source, &checks, &asked.view)?);
    cells.fill_in(&mut checks, &mut diagnostics);

    let mut outcome = Outcome::new((), diagnostics);
    for check in &checks {
        let stderr = check.stderr.as_deref().unwrap_or_default();
        outcome.add_log(&check.name, stderr);
        if let Some(failure) =
            check.last_failure.as_ref().filter(|_| check.status != CheckStatus::Failed)
        {
            let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            let minutes = now.saturating_sub(failure.time) / 60;
            let message =
                format!("when a client last started it, {minutes} min ago, {}", failure.cause);
            outcome
                .diagnostics
                .push(Diagnostic::note(Code::LAST_FAILURE, message).with_server(&check.name));
            outcome.add_log(&check.name, &failure.stderr);
        }
    }
    let measured = chosen
        .iter()
        .zip(&checks)
        .filter_map(|(server, check)| Some((*server, check.startup?, check.memory)));
    outcome.next.extend(super::idle_cost::suggestion(measured).map(Into::into));
    if checks.iter().any(|check| check.is_per_project) {
        outcome.add_step(RESTART);
    }
    Ok(outcome.map(|()| CheckReport { clients: cells.clients, servers: checks }))
}

/// The engine's part of the check: drift, and values that a client would not pass on.
fn check_client_files(
    context: &Context<'_>,
    source: &Source,
    servers: &[&Server],
    asked: &CheckOptions,
) -> Result<Vec<Diagnostic>, Failure> {
    let view = if asked.offline { asked.view.without_values() } else { asked.view.clone() };
    let machine = context.machine();
    let environment = |name: &str| machine.environment_variable(name).map(str::to_owned);
    let is_stored = |name: &str| machine.is_stored(None, name);
    let local_values = ThisMachine::new(&context.project);
    context.with_options(&view, |options| {
        let mut options: SyncOptions<'_> = options;
        options.local_values = Some(&local_values);
        context.project.diagnose(source, &options, servers, &environment, &is_stored)
    })
}

/// The tools that a client is known to refuse.
fn warn_of_tools(
    context: &Context<'_>,
    source: &Source,
    checks: &[ServerCheck],
    view: &View,
) -> Result<Vec<Diagnostic>, Failure> {
    let mut listings = Vec::new();
    for check in checks.iter().filter(|check| !check.definitions.is_empty()) {
        if let Ok(server) = source.server(&check.name) {
            listings.push(offered::Listing { server, definitions: &check.definitions });
        }
    }
    let mut warnings = Vec::new();
    for (client, tools) in offered::by_client(context, view, &listings)? {
        let tools: Vec<_> =
            tools.iter().map(|(server, tool)| OfferedTool::new(server, tool)).collect();
        warnings.extend(client.warn_of_tools(&tools));
    }
    source.manifest().drop_allowed(&mut warnings);
    Ok(warnings)
}

/// A client that reaches a server by itself also logs in by itself, but the bridge has only our
/// login.
fn fail_if_bridge_lacks_login(
    context: &Context<'_>,
    view: &View,
    diagnostics: &mut [Diagnostic],
) -> Result<(), Failure> {
    if diagnostics.iter().all(|found| found.code() != Code::NEEDS_LOGIN) {
        return Ok(());
    }
    let report = context.with_options(view, |options| context.project.survey(&options))?;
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
