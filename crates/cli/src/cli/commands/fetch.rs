//! `mcpsync fetch`, `outdated` and `search`

use mcpsync::ops::{FetchReport, Fetched, Outdated, SearchReport, ServerChange};

use crate::cli::output::{BOLD, DIM, GREEN, Output, PLAIN, header, printable};

fn short(commit: &str) -> String {
    commit.chars().take(7).collect()
}

pub(super) fn show(report: &FetchReport, is_done: bool, output: &mut Output) {
    let FetchReport { bases, removed, servers, .. } = report;
    if bases.is_empty() && removed.is_empty() && is_done {
        output.line("nothing to fetch: `extends` names no base in git");
    }
    let mut rows = Vec::new();
    for Fetched { base, commit, previous, changed, .. } in bases {
        let (style, state, commits) = match previous {
            _ if !changed => (DIM, "up to date", short(commit)),
            Some(previous) if previous != commit => {
                (GREEN, "updated", format!("{} -> {}", short(previous), short(commit)))
            }
            _ => (GREEN, "fetched", short(commit)),
        };
        rows.push(vec![
            (BOLD, base.name()),
            (style, state.into()),
            (PLAIN, format!("{} at {commits}", base.reference())),
        ]);
    }
    rows.extend(removed.iter().map(|name| vec![(BOLD, name.clone()), (GREEN, "removed".into())]));
    output.table(rows);
    for ServerChange { name, change, .. } in servers {
        output.line(format_args!("  {change} {}", printable(name)));
    }
}

pub(super) fn show_outdated(found: &[Outdated], is_done: bool, output: &mut Output) {
    if found.is_empty() {
        if is_done {
            output.line("no exact version, pin or base has a newer release");
        }
        return;
    }
    let mut rows = vec![header(["name", "current", "newest", "to move it"])];
    for outdated in found {
        rows.push(vec![
            (BOLD, outdated.name.clone()),
            (PLAIN, outdated.current.clone()),
            (GREEN, outdated.newest.clone()),
            (PLAIN, outdated.command.clone()),
        ]);
    }
    output.table(rows);
}

pub(super) fn show_search(report: &SearchReport, output: &mut Output) {
    for entry in &report.servers {
        let status = if entry.status == "active" { "" } else { &entry.status };
        output.table(vec![vec![
            (BOLD, entry.name.clone()),
            (DIM, entry.version.clone()),
            (PLAIN, status.to_owned()),
        ]]);
        output.table(vec![vec![(PLAIN, String::new()), (PLAIN, entry.description.clone())]]);
    }
    if report.servers.is_empty() {
        output.line("no server's name has that text");
    }
}
