//! Copies a base from a git repository into the project.
//!
//! The repository is never checked out. Its files are read as objects, so no hook, filter or
//! submodule of it comes into play.

mod git;
mod tree;
mod upstream;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{BaseRecord, Code, Diagnostic, GitBase};

use self::git::Git;
pub use self::upstream::Upstream;
use crate::files;
use crate::supervisor::Executor;

/// Fetches the bases of one project, with the user's own `git` and credentials.
///
/// From its creation on, `SIGINT`, `SIGTERM` and `SIGHUP` make the work fail, and no longer end the process.
#[derive(Debug)]
pub struct Fetcher {
    root: Utf8PathBuf,
    may_prompt: bool,
    executor: Executor,
}

fn failure(message: impl Into<String>, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::FETCH, message).with_hint(hint)
}

impl Fetcher {
    /// For the project at `root`. Git will ask for no password.
    ///
    /// # Errors
    /// If the system refuses an event loop.
    pub fn new(root: &Utf8Path) -> Result<Self, Diagnostic> {
        Ok(Self { root: root.to_owned(), may_prompt: false, executor: Executor::new()? })
    }

    /// Lets git ask for a password on the terminal, and take as long as that needs.
    #[must_use]
    pub fn with_prompts(self) -> Self {
        Self { may_prompt: true, ..self }
    }

    /// Replaces the project's copy with that of `commit`, or of the newest commit of the base's `ref`,
    /// and returns the commit's id. After an error, the copy that was there is whole.
    ///
    /// # Errors
    /// If the repository cannot be reached, lacks the ref or the path, or is too large, or the base is invalid.
    pub fn fetch(
        &self,
        base: &GitBase,
        commit: Option<&str>,
        progress: &dyn Fn(&str),
    ) -> Result<String, Diagnostic> {
        progress(&format!("fetching {} of {}", base.reference(), base.url()));
        let git = Git::new(self, base, progress)?;
        let commit = git.fetch(commit.unwrap_or(base.reference()))?;
        let mut texts = tree::files_of(&git, base, &commit)?;
        let hashes =
            texts.iter().map(|(path, text)| (path.clone(), BaseRecord::hash_of(text))).collect();
        let record = BaseRecord::new(base.clone(), commit.clone(), hashes);
        texts.insert(BaseRecord::FILE.to_owned(), record.print());
        self.replace_copy(base, &texts)?;
        Ok(commit)
    }

    /// Asks the repository what has become of the base's `ref`.
    ///
    /// # Errors
    /// If the repository cannot be reached.
    pub fn look_for_newer(&self, base: &GitBase) -> Result<Upstream, Diagnostic> {
        let listing = Git::new(self, base, &|_| {})?.list_references()?;
        Ok(Upstream::read(&listing, base.reference()))
    }

    /// Deletes the copies of all bases but these, and returns their names.
    ///
    /// # Errors
    /// If one cannot be deleted.
    pub fn remove_other_copies(&self, kept: &[GitBase]) -> Result<Vec<String>, Diagnostic> {
        let parent = self.folder_of_copies()?;
        let mut removed = Vec::new();
        for entry in parent.read_dir_utf8().into_iter().flatten().flatten() {
            let is_copy =
                !entry.path().is_symlink() && entry.path().join(BaseRecord::FILE).is_file();
            if is_copy && kept.iter().all(|base| base.name() != entry.file_name()) {
                std::fs::remove_dir_all(entry.path())
                    .map_err(|error| files::failure("delete", entry.path(), &error))?;
                removed.push(entry.file_name().to_owned());
            }
        }
        // A folder that still holds anything stays, which is what failing here means.
        let _ = std::fs::remove_dir(parent);
        Ok(removed)
    }

    fn folder_of_copies(&self) -> Result<Utf8PathBuf, Diagnostic> {
        let folder = self.root.join(GitBase::FOLDER);
        if folder.is_symlink() {
            return Err(failure(format!("{} is a link", GitBase::FOLDER), "delete the link"));
        }
        Ok(folder)
    }

    /// The new copy is built beside the old one, and the two change places.
    fn replace_copy(
        &self,
        base: &GitBase,
        texts: &BTreeMap<String, String>,
    ) -> Result<(), Diagnostic> {
        let (parent, folder) = (self.folder_of_copies()?, self.root.join(base.folder()));
        let replace = || {
            std::fs::create_dir_all(&parent)?;
            let scratch = tempfile::Builder::new().prefix(".fetching-").tempdir_in(&parent)?;
            std::fs::write(scratch.path().join(".gitignore"), "*\n")?;
            let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
            for (path, text) in texts {
                std::fs::create_dir_all(new.join(path).parent().unwrap_or(&new))?;
                std::fs::write(new.join(path), text)?;
            }
            if folder.symlink_metadata().is_ok() {
                std::fs::rename(&folder, &old)?;
            }
            let outcome = std::fs::rename(new, &folder);
            if outcome.is_err() {
                // The first error is the one to report, whether or not the old copy gets back.
                let _ = std::fs::rename(old, &folder);
            }
            outcome
        };
        replace().map_err(|error| files::failure("write", &base.folder(), &error))
    }
}
