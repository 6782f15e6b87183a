//! Asks git for a project's files, in a way that the project's content cannot configure.

use std::path::{Path, PathBuf};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::Diagnostic;

use super::{failure, tool};
use crate::files;

/// The real path of the nearest folder that has a `.git`, which is a name that no clone can supply.
pub(super) fn repository_of(root: &Utf8Path) -> Option<Utf8PathBuf> {
    let root = root.canonicalize_utf8().ok()?;
    root.ancestors().find(|folder| folder.join(".git").exists()).map(Utf8Path::to_owned)
}

/// Whether `path`, once its links are resolved, is in the repository and not in a `.git`.
pub(super) fn is_content_of(repository: &Utf8Path, path: &Utf8Path) -> bool {
    let Ok(real) = path.canonicalize_utf8() else { return false };
    real.strip_prefix(repository)
        .is_ok_and(|inner| inner.iter().all(|name| !name.eq_ignore_ascii_case(".git")))
}

/// The files beneath `root` that git tracks or would track, as paths from `root`.
pub(super) async fn list_files(root: &Utf8Path) -> Result<Vec<String>, Diagnostic> {
    let root = root.canonicalize_utf8().map_err(|error| files::failure("read", root, &error))?;
    let repository = repository_of(&root);
    // Git would take a subfolder that holds `HEAD`, `objects` and `refs` for a repository, and obey its `config`.
    let top = repository.as_deref().unwrap_or(&root);
    let mut prefix = String::new();
    for name in root.strip_prefix(top).into_iter().flatten() {
        prefix.push_str(name);
        prefix.push('/');
    }
    let mut command = Command::new(find_git(top.as_std_path())?);
    command
        .args(["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"])
        .args(["--literal-pathspecs", "ls-files", "-z", "--cached", "--others"])
        .args(["--exclude-standard", "--", if prefix.is_empty() { "." } else { &prefix }])
        .env("GIT_NO_LAZY_FETCH", "1")
        .current_dir(top);
    if repository.is_some() {
        // In a hook these name the repository by relative paths, or name another one.
        command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    }
    let hint = "outside a git repository, list the `projects` under `forEach`";
    let listed = tool::output(command, "git ls-files", hint).await?;
    let inner = listed.split_terminator('\0').filter_map(|file| file.strip_prefix(&prefix));
    Ok(inner.map(str::to_owned).collect())
}

/// Passes over the folders of `PATH` that the repository could fill: relative ones, and its own.
fn find_git(repository: &Path) -> Result<PathBuf, Diagnostic> {
    // A repository that holds the home folder is the user's own, and so are the programs in it.
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let holds_home = home.is_some_and(|home| home.starts_with(repository));
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()) {
        let is_inside = folder
            .ancestors()
            .any(|above| above.canonicalize().is_ok_and(|real| real.starts_with(repository)));
        if folder.is_relative() || (is_inside && !holds_home) {
            continue;
        }
        if let Ok(program) = which::which(folder.join("git")) {
            return Ok(program);
        }
    }
    Err(failure(
        "`git` is not on PATH, outside the repository".into(),
        "install git, and run the command again",
    ))
}
