//! `mcpsync fetch`

use std::collections::BTreeMap;

use mcp_model::{Code, Diagnostic, GitBase, Manifest};
use mcpsync_engine::{BaseCopy, Project};
use mcpsync_runtime::Fetcher;
use serde::Serialize;

use super::{Context, Failure, Outcome, Ui};

/// A base can name more bases, which must end somewhere.
const MOST_BASES: usize = 64;

/// One base from git, after a fetch.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Fetched {
    /// Where it comes from.
    #[serde(flatten)]
    pub base: GitBase,
    /// The commit of its copy.
    pub commit: String,
    /// The commit that the copy had before.
    pub previous: Option<String>,
    /// Whether the copy was written.
    pub changed: bool,
}

/// What a fetch did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FetchReport {
    /// Whether any copy was written or removed.
    pub changed: bool,
    /// The bases that are in use.
    pub bases: Vec<Fetched>,
    /// The names of the copies that were no longer in use.
    pub removed: Vec<String>,
    /// The servers that differ as a result.
    pub servers: Vec<ServerChange>,
}

/// A server that a fetch changed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ServerChange {
    /// Its name.
    pub name: String,
    /// `added`, `changed` or `removed`.
    pub change: &'static str,
}

pub(super) fn fetcher(context: &Context<'_>) -> Result<Fetcher, Failure> {
    let folder_for_edits = context.project.host().state_dir().join("mcpsync").join("edited");
    let fetcher = Fetcher::new(context.project.root())?.with_folder_for_edits(folder_for_edits);
    Ok(if context.ui.is_interactive() { fetcher.with_prompts() } else { fetcher })
}

/// Copies the bases that are in git into the project. If it `updates`, each moves to the newest
/// commit of its `ref`.
///
/// # Errors
/// If the manifest is missing or invalid, or a signal comes.
pub fn fetch(context: &Context<'_>, updates: bool) -> Result<Outcome<FetchReport>, Failure> {
    let project = &context.project;
    let before = project.manifest().ok();
    let fetcher = fetcher(context)?;
    let mut bases = Vec::new();
    let mut failure = None;
    while let Some(copy) = next_base(project, &bases)? {
        match bring_up_to_date(&fetcher, copy, updates, context.ui) {
            Ok(done) => bases.push(done),
            Err(error) if error.code() == Code::INTERRUPTED => return Err(error.into()),
            Err(error) => {
                failure = Some(error);
                break;
            }
        }
    }
    let (mut removed, mut servers) = (Vec::new(), Vec::new());
    if failure.is_none() {
        let after = project.manifest()?;
        let in_use: Vec<_> = project.git_bases()?.into_iter().map(|copy| copy.base).collect();
        removed = fetcher.remove_other_copies(&in_use)?;
        if let Some(before) = before {
            servers = changed_servers(before.manifest(), after.manifest());
        }
    }
    let changed = bases.iter().any(|base| base.changed) || !removed.is_empty();
    let has_next_step = changed && failure.is_none();
    let mut diagnostics = fetcher.take_warnings();
    diagnostics.extend(failure);
    let mut outcome = Outcome::new(FetchReport { changed, bases, removed, servers }, diagnostics);
    if has_next_step {
        outcome.add_step(format!("run `mcpsync sync`, and commit {}", GitBase::FOLDER));
    }
    Ok(outcome)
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
    updates: bool,
    ui: &dyn Ui,
) -> Result<Fetched, Diagnostic> {
    let kept_commit = if updates { None } else { copy.commit.as_deref() };
    let commit = match kept_commit {
        Some(commit) if copy.problem.is_none() => commit.to_owned(),
        _ => fetcher.fetch(&copy.base, kept_commit, &|step| ui.show_progress(step))?,
    };
    let changed = copy.problem.is_some() || copy.commit.as_ref() != Some(&commit);
    Ok(Fetched { base: copy.base, commit, previous: copy.commit, changed })
}

fn changed_servers(before: &Manifest, after: &Manifest) -> Vec<ServerChange> {
    let mut old: BTreeMap<_, _> =
        before.servers.iter().map(|server| (&server.name, server)).collect();
    let change = |name: &str, change| ServerChange { name: name.to_owned(), change };
    let mut changes = Vec::new();
    for server in &after.servers {
        match old.remove(&server.name) {
            None => changes.push(change(&server.name, "added")),
            Some(old) if old != server => changes.push(change(&server.name, "changed")),
            Some(_) => {}
        }
    }
    changes.extend(old.into_keys().map(|name| change(name, "removed")));
    changes
}
