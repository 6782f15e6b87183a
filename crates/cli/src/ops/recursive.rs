//! `mcpsync sync --recursive`

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{CommandScope, GitBase};
use mcpsync_runtime::Repository;
use serde::Serialize;

use super::{Changes, Context, Failure, Outcome, Status, SyncOptions};

/// The syncs of several projects.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Projects {
    /// Whether any was out of step.
    pub changed: bool,
    /// In the order of their paths.
    pub projects: Vec<ProjectOutcome>,
}

/// The sync of one project among several.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProjectOutcome {
    /// What came of it.
    #[serde(flatten)]
    pub outcome: Outcome<Changes>,
    /// Its folder, from the current one.
    pub path: String,
}

impl ProjectOutcome {
    /// Whether it was out of step.
    pub fn has_changed(&self) -> bool {
        self.outcome.report.as_ref().is_some_and(|changes| changes.changed)
    }
}

/// Syncs each manifest that git lists beneath the current folder. It asks no question.
///
/// # Errors
/// If git lists none.
pub fn sync_recursive(
    outer: &Context<'_>,
    options: &SyncOptions,
) -> Result<Outcome<Projects>, Failure> {
    let start = outer.project.at(".".into())?;
    let mut projects = Vec::new();
    let mut worst = Status::Done;
    for folder in project_folders(start.root())? {
        let path = if folder == "" { ".".to_owned() } else { folder.to_string() };
        let scope = CommandScope::Folder(match &outer.scope {
            CommandScope::Folder(outer) if folder == "" => outer.clone(),
            CommandScope::Folder(outer) => format!("{outer}/{path}"),
            _ => path.clone(),
        });
        let project = outer.project.at(&start.root().join(&folder))?;
        let context = Context::of(project).with_scope(scope);
        let outcome = super::sync(&context, options).unwrap_or_else(Outcome::from);
        if outcome.status != Status::Done && worst != Status::Refused {
            worst = outcome.status;
        }
        projects.push(ProjectOutcome { outcome: outcome.in_scope(&context.scope), path });
    }
    let changed = projects.iter().any(ProjectOutcome::has_changed);
    let mut outcome = Outcome::done(Projects { changed, projects });
    outcome.status = worst;
    Ok(outcome)
}

/// The folders that have a manifest, from `start`. A base's copy is no project.
fn project_folders(start: &Utf8Path) -> Result<BTreeSet<Utf8PathBuf>, Failure> {
    let listed = Repository::holding(start)
        .and_then(|repository| repository.files_named(start, &["mcpsync.jsonc", "mcpsync.json"]));
    let listed = listed.ok_or_else(|| {
        Failure::usage(
            "`--recursive` asks git for the manifests, and git cannot list them here",
            "run it in a git repository",
        )
    })?;
    let mut folders = BTreeSet::new();
    for file in listed {
        // Git also lists a file that has been deleted, or whose folder has become a link.
        let is_own_folder = file.ancestors().skip(1).all(|folder| !start.join(folder).is_symlink());
        if is_own_folder
            && start.join(&file).exists()
            && file.iter().all(|name| name != GitBase::FOLDER)
        {
            folders.extend(file.parent().map(Utf8Path::to_owned));
        }
    }
    if folders.is_empty() {
        return Err(Failure::usage(
            "git lists no manifest beneath this folder",
            "run `mcpsync init` in each project",
        ));
    }
    Ok(folders)
}
