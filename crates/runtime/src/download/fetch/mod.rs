//! Copies a base from a git repository into the project.
//!
//! The repository is never checked out. Its files are read as objects, so no hook, filter or
//! submodule of it comes into play.

mod copy;
mod git;
mod tree;
mod upstream;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{BaseRecord, Code, Diagnostic, GitBase};

use crate::system::supervisor::Executor;
use git::Git;
pub use upstream::Upstream;

/// Fetches the bases of one project, with the user's own `git` and credentials.
///
/// From its creation on, `SIGINT`, `SIGTERM` and `SIGHUP` make the work fail, and no longer end the
/// process.
#[derive(Debug)]
pub struct Fetcher {
    root: Utf8PathBuf,
    may_prompt: bool,
    executor: Executor,
    folder_for_edits: Option<Utf8PathBuf>,
    warnings: Mutex<Vec<Diagnostic>>,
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
        Ok(Self {
            root: root.to_owned(),
            may_prompt: false,
            executor: Executor::new()?,
            folder_for_edits: None,
            warnings: Mutex::default(),
        })
    }

    /// Lets git ask for a password on the terminal, and take as long as that needs.
    #[must_use]
    pub fn with_prompts(self) -> Self {
        Self { may_prompt: true, ..self }
    }

    /// Lets a file that was edited in a copy be moved to a new folder in `folder`, where it would
    /// be overwritten or deleted. Without this, such a file is an error.
    #[must_use]
    pub fn with_folder_for_edits(self, folder: Utf8PathBuf) -> Self {
        Self { folder_for_edits: Some(folder), ..self }
    }

    /// Names each file of the user's that was moved or left behind since the last call.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn warn(&self, message: String, hint: &str) {
        let warning = Diagnostic::warning(Code::FETCH, message).with_hint(hint);
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
    }

    /// Replaces the project's copy with that of `commit`, or of the newest commit of the base's
    /// `ref`, and returns the commit's id. If the base cannot be fetched, the copy that was there
    /// is whole. A file that the user added to the copy stays.
    ///
    /// # Errors
    /// If the repository cannot be reached, lacks the ref or the path, or is too large, or the base
    /// is invalid.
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
        let _turn = self.take_turn()?;
        self.replace_copy(&base.name(), &texts)?;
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

    /// Deletes the copies of all bases but these, and returns their names. A file that the user
    /// added to one stays.
    ///
    /// # Errors
    /// If one cannot be deleted.
    pub fn remove_other_copies(&self, kept: &[GitBase]) -> Result<Vec<String>, Diagnostic> {
        let _turn = self.take_turn()?;
        let parent = self.root.join(GitBase::FOLDER);
        let mut removed = Vec::new();
        for entry in parent.read_dir_utf8().into_iter().flatten().flatten() {
            let is_copy =
                !entry.path().is_symlink() && entry.path().join(BaseRecord::FILE).is_file();
            if is_copy && kept.iter().all(|base| base.name() != entry.file_name()) {
                self.replace_copy(entry.file_name(), &BTreeMap::new())?;
                if entry.path().exists() {
                    let (folder, name) = (GitBase::FOLDER, entry.file_name());
                    let message = format!("{folder}/{name} stays, since it has files of yours");
                    self.warn(message, "move them elsewhere, and delete the folder");
                }
                removed.push(entry.file_name().to_owned());
            }
        }
        // A folder that still holds anything stays, which is what failing here means.
        let _ = std::fs::remove_dir(parent);
        Ok(removed)
    }
}
