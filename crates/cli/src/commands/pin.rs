//! `mcpsync pin`

use anstyle::Style;
use mcp_model::pin::Standing;
use mcp_model::{Code, Diagnostic};
use mcpsync_engine::{Project, Source};
use mcpsync_runtime::{
    PinAction, PinOptions, PinReport, ProjectContext, RuntimePin, ServerPin, Supervisor,
};

use crate::args::PinArgs;
use crate::failure::{Failure, Status};
use crate::output::{BOLD, GREEN, Output, PLAIN, Progress, RED, Row, WithoutTerminal, YELLOW};
use crate::settings::Settings;
use crate::system;

pub(super) const RESTART: &str = "after a change of tsconfig, dependencies or branch, \
    restart the client, whose servers keep what they loaded";

pub(super) fn run(
    project: &Project<'_>,
    args: &PinArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    if project.manifest_path().is_none() {
        return Err(Diagnostic::error(Code::NO_MANIFEST, "pins need a manifest")
            .with_hint("run `mcpsync init`")
            .into());
    }
    let source = project.manifest()?;
    let report =
        if args.remove { unpin(project, &source, args)? } else { pin(project, &source, args)? };

    if !report.servers.is_empty() {
        output.table(report.servers.iter().flat_map(rows).collect());
    } else if args.remove {
        output.line("nothing is pinned");
    } else {
        output.line("nothing to pin: no server is started with npx or uvx");
    }
    let status = Status::incomplete_if(report.diagnostics.iter().any(Diagnostic::is_error));
    output.conclude(status, &report.diagnostics, || &report);
    if report.changed {
        if project.workspace() == project.root() {
            output.step("run `mcpsync sync`, and commit mcpsync.pins");
        } else {
            output.step("run `mcpsync sync --user`");
        }
    }
    if report.servers.iter().any(|server| server.projects.is_some()) {
        output.step(RESTART);
    }
    Ok(status)
}

fn pin(project: &Project<'_>, source: &Source, args: &PinArgs) -> Result<PinReport, Failure> {
    let servers = source.choose(&args.names)?;
    let settings = Settings::read();
    let machine = system::machine(project.host());
    let supervisor = Supervisor::new()?;
    let progress = Progress::new(settings.progress, WithoutTerminal::LineForEachStep);
    let show_step = |step: &str| progress.show(step);
    let mut context =
        ProjectContext::new(&machine, source.manifest(), project.root(), settings.timeout());
    context.progress = &show_step;
    let mut options = PinOptions::default();
    options.update = args.update;
    options.chosen_by_name = !args.names.is_empty();

    let mut report = supervisor.pin_servers(&context, &servers, options)?;
    report.diagnostics = [settings.warnings, report.diagnostics].concat();
    Ok(report)
}

fn unpin(project: &Project<'_>, source: &Source, args: &PinArgs) -> Result<PinReport, Failure> {
    let mut names = args.names.clone();
    if names.is_empty() {
        names = source.declared().iter().map(|server| server.name.clone()).collect();
    }
    let require_known = |name: &str| source.server(name).map(|_| ());
    Ok(system::machine(project.host()).unpin_servers(project.root(), &names, &require_known)?)
}

fn rows(server: &ServerPin) -> Vec<Row> {
    let row = |style: Style, outcome: &str, detail: String| {
        vec![(BOLD, server.name.clone()), (style, outcome.to_owned()), (PLAIN, detail)]
    };
    let mut rows = Vec::new();
    if let Some(runtime) = &server.runtime {
        rows.push(row(GREEN, runtime.action.in_words(), describe_runtime(runtime)));
    }
    if let Some(projects) = &server.projects {
        for project in projects {
            let style = if project.probe == Standing::Pass { GREEN } else { YELLOW };
            let detail = match &project.reason {
                Some(reason) => format!("{}: {reason}", project.file),
                None => format!("{}: becomes `{}`", project.file, project.entry_name),
            };
            rows.push(row(style, project.probe.as_str(), detail));
        }
        if projects.is_empty() {
            rows.push(row(YELLOW, "no projects", "no tsconfig.json was found".into()));
        }
    }
    match server.action {
        Some(action @ PinAction::Unpinned) => {
            rows.push(row(GREEN, action.in_words(), String::new()))
        }
        Some(action @ PinAction::Failed) => rows.push(row(RED, action.in_words(), String::new())),
        // The runtime's row has given any other action.
        _ => {}
    }
    rows
}

fn describe_runtime(runtime: &RuntimePin) -> String {
    let RuntimePin { package, version, .. } = runtime;
    match &runtime.previous {
        Some(previous) if previous != version => format!("{package} {previous} -> {version}"),
        _ if runtime.action == PinAction::Updated => {
            format!("{package} {version}, with other dependencies")
        }
        _ => format!("{package} {version}"),
    }
}
