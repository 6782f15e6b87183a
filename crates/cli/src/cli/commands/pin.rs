//! `mcpsync pin`

use anstyle::Style;
use mcp_model::pin::Standing;
use mcpsync_runtime::{PinAction, PinReport, RuntimePin, ServerPin};

use crate::cli::output::{BOLD, GREEN, Output, PLAIN, RED, Row, YELLOW};

pub(super) fn show(report: &PinReport, is_removal: bool, output: &mut Output) {
    if !report.servers.is_empty() {
        output.table(report.servers.iter().flat_map(rows).collect());
    } else if is_removal {
        output.line("nothing is pinned");
    } else {
        output.line("nothing to pin: no server is started with npx or uvx");
    }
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
