//! The one way in which mcpsync calls git, which a repository's content cannot configure.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

/// A git repository, which is asked through the user's own `git`.
///
/// Nothing that a clone brings along can make these questions start a program.
#[derive(Debug, Clone)]
pub struct Repository {
    root: Utf8PathBuf,
}

impl Repository {
    /// The repository that holds `path`, which is absolute and has every link followed.
    pub fn holding(path: &Utf8Path) -> Option<Self> {
        // A clone cannot bring a `.git`, so this is a real root. Asked from a folder further down,
        // git could take committed files for a repository, and obey their `config`.
        let root = path.ancestors().find(|folder| folder.join(".git").exists())?;
        Some(Self { root: root.to_owned() })
    }

    /// Outside any repository, the folder itself marks what belongs to the project.
    pub(crate) fn holding_or_at(folder: Utf8PathBuf) -> Self {
        Self::holding(&folder).unwrap_or(Self { root: folder })
    }

    /// Whether git ignores the file, which it never does if it tracks it. `None` if git cannot say.
    pub fn ignores(&self, file: &Utf8Path) -> Option<bool> {
        self.ask(&["check-ignore", "--quiet", "--", file.as_str()])
    }

    /// Whether the file is committed or staged. `None` if git cannot say.
    pub fn tracks(&self, file: &Utf8Path) -> Option<bool> {
        self.ask(&["--literal-pathspecs", "ls-files", "--error-unmatch", "--", file.as_str()])
    }

    /// The files beneath `folder` that git tracks or would track and that have one of these names,
    /// as paths from that folder. `None` if git cannot say.
    pub fn files_named(&self, folder: &Utf8Path, names: &[&str]) -> Option<Vec<Utf8PathBuf>> {
        let mut git = self.command()?;
        git.args(["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]);
        git.args(names.iter().map(|name| format!(":(glob)**/{name}")));
        let output =
            git.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
        let listed = String::from_utf8_lossy(&output.stdout);
        let inner = folder.strip_prefix(&self.root).ok()?;
        let paths = listed
            .split_terminator('\0')
            .filter_map(|path| Utf8Path::new(path).strip_prefix(inner).ok());
        Some(paths.map(Utf8Path::to_owned).collect())
    }

    pub(crate) fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Whether `path`, once its links are followed, is in the repository and not in a `.git`.
    pub(crate) fn has_as_content(&self, path: &Utf8Path) -> bool {
        let Ok(real) = path.canonicalize_utf8() else { return false };
        real.strip_prefix(&self.root)
            .is_ok_and(|inner| inner.iter().all(|name| !name.eq_ignore_ascii_case(".git")))
    }

    /// Runs a git command that answers yes or no by its exit code.
    fn ask(&self, args: &[&str]) -> Option<bool> {
        let mut git = self.command()?;
        git.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        match git.status().ok()?.code()? {
            0 => Some(true),
            1 => Some(false),
            _ => None,
        }
    }

    /// Git, set to work on this repository and to start nothing else. `None` if there is no git.
    pub(crate) fn command(&self) -> Option<Command> {
        let mut git = Command::new(self.find_git()?);
        git.args(["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"]);
        git.current_dir(&self.root);
        // In a hook these name the repository by relative paths, or name another one.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            git.env_remove(name);
        }
        git.env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap_or(&self.root));
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0");
        Some(git)
    }

    /// Passes over the folders of `PATH` that the repository could fill: relative ones, and its own.
    fn find_git(&self) -> Option<PathBuf> {
        // A repository that holds the home folder is the user's own, and so are the programs in it.
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        let holds_home = home.is_some_and(|home| home.starts_with(&self.root));
        for folder in std::env::split_paths(&std::env::var_os("PATH")?) {
            let is_inside = folder.ancestors().any(|above| {
                dunce::canonicalize(above).is_ok_and(|real| real.starts_with(&self.root))
            });
            if folder.is_relative() || (is_inside && !holds_home) {
                continue;
            }
            if let Ok(program) = which::which(folder.join("git")) {
                return Some(program);
            }
        }
        None
    }
}
