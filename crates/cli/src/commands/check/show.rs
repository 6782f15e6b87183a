//! What `check` found, as lines and as JSON.

use anstyle::Style;
use mcp_model::pin::Standing;
use mcp_model::{Code, Diagnostic};
use mcpsync_engine::Project;
use mcpsync_runtime::ProjectProbe;
use serde_json::{Value, json};

use super::Checked;
use crate::commands::pin::RESTART;
use crate::failure::Status;
use crate::output::{BOLD, DIM, GREEN, Output, RED, YELLOW, printable, short_path};

pub(super) fn report(
    project: &Project<'_>,
    checks: &[Checked<'_>],
    mut diagnostics: Vec<Diagnostic>,
    offline: bool,
    output: &mut Output,
) -> Status {
    let status = Status::incomplete_if(
        checks.iter().any(Checked::has_failed) || diagnostics.iter().any(Diagnostic::is_error),
    );
    output.table(checks.iter().flat_map(|check| rows(project, check, offline)).collect());
    if checks.is_empty() {
        output.line("no servers");
    }
    diagnostics.extend(checks.iter().flat_map(|check| check.diagnostics.iter().cloned()));
    output.conclude(status, &diagnostics, || json!({ "servers": checks.iter().map(|check| to_json(check, offline)).collect::<Value>() }));
    for (check, probe) in checks.iter().filter_map(|check| {
        Some((check, check.probe.as_ref().filter(|probe| !probe.stderr.is_empty())?))
    }) {
        output.remark(format_args!(
            "the end of the stderr of `{}`:",
            printable(&check.declared.name)
        ));
        probe
            .stderr
            .iter()
            .for_each(|line| output.remark(format_args!("  {DIM}|{DIM:#} {}", printable(line))));
    }
    if checks.iter().any(|check| check.declared.for_each.is_some()) {
        output.step(RESTART);
    }
    status
}

fn verdict(check: &Checked<'_>) -> (Style, &'static str) {
    match check.has_failed() {
        _ if check.diagnostics.iter().any(|found| found.code() == Code::NEEDS_LOGIN) => {
            (YELLOW, "needs login")
        }
        true => (RED, "failed"),
        false => (GREEN, "ok"),
    }
}

/// Whether the server's projects were probed: nothing but a failed probe went wrong.
fn were_projects_probed(check: &Checked<'_>, offline: bool) -> bool {
    !offline
        && check
            .diagnostics
            .iter()
            .all(|found| !found.is_error() || found.code() == Code::SERVER_FAILED)
}

/// `None` for a project that was not probed, and that nothing is known against.
fn standing(found: &ProjectProbe, was_probed: bool) -> Option<&'static str> {
    (was_probed || found.project.probe != Standing::Pass).then(|| found.project.probe.as_str())
}

fn rows(project: &Project<'_>, check: &Checked<'_>, offline: bool) -> Vec<Vec<(Style, String)>> {
    let (style, verdict) = verdict(check);
    let detail = match check.probe.as_ref().and_then(|probe| probe.handshake.as_ref()) {
        Some(said) => format!(
            "{} tool{}, started in {:.2} s, protocol {}",
            said.tools.len(),
            if said.tools.len() == 1 { "" } else { "s" },
            said.startup.as_secs_f64(),
            said.protocol
        ),
        None if offline && !check.has_failed() => "not started".into(),
        None => String::new(),
    };
    let mut rows = vec![vec![
        (BOLD, check.declared.name.clone()),
        (style, verdict.to_owned()),
        (Style::new(), detail),
    ]];
    let mut add = |label: &str, text: String| {
        rows.push(vec![(DIM, String::new()), (DIM, label.to_owned()), (Style::new(), text)])
    };
    match &check.runtime {
        Some(status) => {
            let what = format!("{} {}", status.runtime.package(), status.runtime.version());
            add(
                "runtime",
                status.problem.as_ref().map_or_else(
                    || {
                        format!(
                            "{what}, installed in {}",
                            short_path(project, status.path.as_str())
                        )
                    },
                    |problem| format!("{what} is not ready: {problem}"),
                ),
            );
        }
        None if check.declared.for_each.is_some() => add("runtime", "not pinned".into()),
        None => return rows,
    }
    let names: Vec<_> = check.registered.iter().map(|server| server.name.as_str()).collect();
    add("registered", if names.is_empty() { "none".into() } else { names.join(", ") });
    let were_probed = were_projects_probed(check, offline);
    for found in &check.projects {
        let (entry, reason) = (
            if check.is_registered(found) { "registered" } else { "not registered" },
            found.reason.iter().flat_map(|reason| [": ", reason]),
        );
        add(
            "project",
            format!(
                "{}: {}, {entry}{}",
                found.project.file,
                standing(found, were_probed).unwrap_or("not probed"),
                reason.collect::<String>()
            ),
        );
    }
    rows
}

fn to_json(check: &Checked<'_>, offline: bool) -> Value {
    let said = check.probe.as_ref().and_then(|probe| probe.handshake.as_ref());
    let runtime = check.runtime.as_ref().map(|status| {
        json!({ "installed": status.problem.is_none(), "package": status.runtime.package(), "version": status.runtime.version(), "path": status.path, "reason": status.problem })
    });
    let were_probed = were_projects_probed(check, offline);
    let project = |found: &ProjectProbe| json!({ "file": found.project.file, "probe": standing(found, were_probed), "registered": check.is_registered(found), "reason": found.reason });
    json!({
        "name": check.declared.name,
        "status": verdict(check).1.replace(' ', "-"),
        "tools": said.map(|said| &said.tools),
        "startup_ms": said.map(|said| said.startup.as_millis()),
        "protocol": said.map(|said| &said.protocol),
        "stderr": check.probe.as_ref().map(|probe| &probe.stderr),
        "runtime": runtime,
        "registered": check.registered.iter().map(|server| &server.name).collect::<Vec<_>>(),
        "projects": check.projects.iter().map(project).collect::<Value>(),
    })
}
