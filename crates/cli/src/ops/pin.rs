//! `mcpsync pin`

use mcp_model::{Code, Diagnostic};
use mcpsync_engine::Source;
use mcpsync_runtime::{PinReport, Supervisor};

use super::{Context, Failure, Outcome, Settings};

pub(super) const RESTART: &str = "after a change of tsconfig, dependencies or branch, \
    restart the client, whose servers keep what they loaded";

/// What to pin.
#[derive(Debug, Clone, Default)]
pub struct PinOptions {
    /// Only these servers. With none, every one that can be pinned.
    pub names: Vec<String>,
    /// Resolve afresh, to the newest versions that the commands allow.
    pub update: bool,
    /// Go back to the floating command.
    pub remove: bool,
}

/// Installs exact, verified runtimes for the servers that `npx` or `uvx` starts.
///
/// # Errors
/// If there is no manifest, a name is unknown, or a signal comes.
pub fn pin(context: &Context<'_>, asked: &PinOptions) -> Result<Outcome<PinReport>, Failure> {
    if context.project.manifest_path().is_none() {
        let error = Diagnostic::error(Code::NO_MANIFEST, "pins need a manifest");
        return Err(error.with_hint("run `mcpsync init`").into());
    }
    let source = context.project.manifest()?;
    let report = if asked.remove {
        unpin(context, &source, asked)?
    } else {
        install(context, &source, asked)?
    };
    let mut outcome = Outcome::new((), report.diagnostics.clone());
    if report.changed && context.project.workspace() == context.project.root() {
        outcome.add_step("run `mcpsync sync`, and commit mcpsync.pins");
    } else if report.changed {
        outcome.add_step("run `mcpsync sync --user`");
    }
    if report.servers.iter().any(|server| server.projects.is_some()) {
        outcome.add_step(RESTART);
    }
    Ok(outcome.map(|()| report))
}

fn install(
    context: &Context<'_>,
    source: &Source,
    asked: &PinOptions,
) -> Result<PinReport, Failure> {
    let servers = source.choose(&asked.names)?;
    let mut options = mcpsync_runtime::PinOptions::default();
    options.update = asked.update;
    options.chosen_by_name = !asked.names.is_empty();
    let mut report = context.with_runtime(source, |runtime| {
        Supervisor::new()?.pin_servers(&runtime, &servers, options)
    })?;
    report.diagnostics.splice(..0, Settings::read().warnings);
    Ok(report)
}

fn unpin(context: &Context<'_>, source: &Source, asked: &PinOptions) -> Result<PinReport, Failure> {
    let mut names = asked.names.clone();
    if names.is_empty() {
        names = source.declared().iter().map(|server| server.name.clone()).collect();
    }
    let require_known = |name: &str| source.server(name).map(|_| ());
    Ok(context.machine().unpin_servers(context.project.root(), &names, &require_known)?)
}
