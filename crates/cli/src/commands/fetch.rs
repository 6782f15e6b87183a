//! `mcpsync fetch`

use std::collections::BTreeMap;

use mcp_model::{Code, Diagnostic, GitBase, Manifest};
use mcpsync_engine::{BaseCopy, Project};
use mcpsync_runtime::Fetcher;
use serde::Serialize;
use serde_json::json;

use crate::args::FetchArgs;
use crate::failure::{Failure, Status};
use crate::output::{BOLD, DIM, GREEN, Output, PLAIN, Progress, printable};

/// A base can name more bases, which must end somewhere.
const MOST_BASES: usize = 64;

#[derive(Serialize)]
struct Fetched {
    #[serde(flatten)]
    base: GitBase,
    commit: String,
    previous: Option<String>,
    changed: bool,
}

pub(super) fn fetcher(project: &Project<'_>, output: &Output) -> Result<Fetcher, Failure> {
    let folder_for_edits = project.host().state_dir().join("mcpsync").join("edited");
    let fetcher = Fetcher::new(project.root())?.with_folder_for_edits(folder_for_edits);
    Ok(if output.is_interactive() { fetcher.with_prompts() } else { fetcher })
}

pub(super) fn run(
    project: &Project<'_>,
    args: &FetchArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let before = project.manifest().ok();
    let fetcher = fetcher(project, output)?;
    let mut fetched = Vec::new();
    let mut errors = Vec::new();
    while let Some(copy) = next_base(project, &fetched)? {
        match bring_up_to_date(&fetcher, copy, args) {
            Ok(done) => fetched.push(done),
            Err(error) if error.code() == Code::INTERRUPTED => return Err(error.into()),
            Err(error) => {
                errors.push(error);
                break;
            }
        }
    }
    let mut removed = Vec::new();
    let mut changes = Vec::new();
    if errors.is_empty() {
        let after = project.manifest()?;
        let in_use: Vec<_> = project.git_bases()?.into_iter().map(|copy| copy.base).collect();
        removed = fetcher.remove_other_copies(&in_use)?;
        if let Some(before) = before {
            changes = changed_servers(before.manifest(), after.manifest());
        }
    }

    show(&fetched, &removed, &changes, output);
    if fetched.is_empty() && removed.is_empty() && errors.is_empty() {
        output.line("nothing to fetch: `extends` names no base in git");
    }
    let changed = fetched.iter().any(|base| base.changed) || !removed.is_empty();
    let status = Status::incomplete_if(!errors.is_empty());
    let servers: Vec<_> =
        changes.iter().map(|(name, change)| json!({ "name": name, "change": change })).collect();
    output.conclude(
        status,
        &[fetcher.take_warnings(), errors.clone()].concat(),
        || json!({ "changed": changed, "bases": fetched, "removed": removed, "servers": servers }),
    );
    if changed && errors.is_empty() {
        output.step(format_args!("run `mcpsync sync`, and commit {}", GitBase::FOLDER));
    }
    Ok(status)
}

/// A copy may name more bases, so the list is made again after each.
fn next_base(project: &Project<'_>, fetched: &[Fetched]) -> Result<Option<BaseCopy>, Failure> {
    let is_new = |copy: &BaseCopy| fetched.iter().all(|done| done.base != copy.base);
    let Some(copy) = project.git_bases()?.into_iter().find(is_new) else { return Ok(None) };
    if let Some(problem) = &copy.problem
        && problem.code() == Code::NEWER_VERSION
    {
        return Err(problem.clone().into());
    }
    if fetched.len() == MOST_BASES {
        let message = format!("there are more than {MOST_BASES} bases from git");
        return Err(Diagnostic::error(Code::EXTENDS, message)
            .with_hint("merge some of them")
            .into());
    }
    Ok(Some(copy))
}

/// Without `--update`, a copy stays at its recorded commit, and a damaged one is restored to that.
fn bring_up_to_date(
    fetcher: &Fetcher,
    copy: BaseCopy,
    args: &FetchArgs,
) -> Result<Fetched, Diagnostic> {
    let kept_commit = if args.update { None } else { copy.commit.as_deref() };
    let commit = match kept_commit {
        Some(commit) if copy.problem.is_none() => commit.to_owned(),
        // A spinner would write over git's question for a password.
        _ => fetcher.fetch(&copy.base, kept_commit, &|step| Progress::Lines.show(step))?,
    };
    let changed = copy.problem.is_some() || copy.commit.as_ref() != Some(&commit);
    Ok(Fetched { base: copy.base, commit, previous: copy.commit, changed })
}

pub(super) fn short(commit: &str) -> String {
    commit.chars().take(7).collect()
}

fn show(fetched: &[Fetched], removed: &[String], changes: &[(String, &str)], output: &mut Output) {
    let mut rows = Vec::new();
    for Fetched { base, commit, previous, changed } in fetched {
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
    for (name, change) in changes {
        output.line(format_args!("  {change} {}", printable(name)));
    }
}

fn changed_servers(before: &Manifest, after: &Manifest) -> Vec<(String, &'static str)> {
    let mut old: BTreeMap<_, _> =
        before.servers.iter().map(|server| (&server.name, server)).collect();
    let mut changes = Vec::new();
    for server in &after.servers {
        match old.remove(&server.name) {
            None => changes.push((server.name.clone(), "added")),
            Some(old) if old != server => changes.push((server.name.clone(), "changed")),
            Some(_) => {}
        }
    }
    changes.extend(old.into_keys().map(|name| (name.clone(), "removed")));
    changes
}
