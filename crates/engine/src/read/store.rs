//! What the engine needs of the user's store, and whose values a project's servers get.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::Diagnostic;
use mcpsync_adapters_core::Scope;

use super::client_file::ClientFile;
use super::repository::Checkout;
use crate::base::keys::{FALLBACK, PERSONAL, is_private_key};
use crate::base::records::{Kind, Records};
use crate::{Project, Tracking};

/// The user's stored values and their encryption.
pub trait LocalStore: fmt::Debug + Sync {
    /// The variables that it has for those of the project's servers which name no session, sorted.
    ///
    /// # Errors
    /// If it is damaged. A file whose entries depend on it is then left as it is.
    fn names(&self, project: &Project<'_>) -> Result<Vec<String>, Diagnostic>;

    /// The text to write in place of a file's `text`, which may hold secrets. It must not prompt.
    ///
    /// # Errors
    /// If the text cannot be encrypted.
    fn seal(&self, project: &Project<'_>, text: String) -> Result<String, Diagnostic>;

    /// What was given to [`seal`](Self::seal) for the file at `path`.
    ///
    /// # Errors
    /// If the text cannot be decrypted.
    fn open(
        &self,
        project: &Project<'_>,
        path: &Utf8Path,
        text: String,
    ) -> Result<String, Diagnostic>;
}

impl<'a> Project<'a> {
    /// Makes private files deliver stored values, and encrypts what `undo` keeps.
    #[must_use]
    #[doc(hidden)]
    pub fn with_store(self, store: &'a dyn LocalStore) -> Self {
        let mut project = self;
        project.store = Some(store);
        project
    }

    /// The folder to which the project's stored values belong: the main checkout of its repository,
    /// or else its root. `None` in user scope.
    #[doc(hidden)]
    pub fn owner_of_values(&self) -> Option<Utf8PathBuf> {
        if self.scope != Scope::Project {
            return None;
        }
        Some(self.worktree().map_or_else(|| self.repository().to_owned(), |(_, main)| main))
    }

    /// If the project is in a linked worktree, the root of that and of the main checkout.
    #[doc(hidden)]
    pub fn worktree(&self) -> Option<(Utf8PathBuf, Utf8PathBuf)> {
        let checkout = Checkout::holding(&self.reader, self.workspace())?;
        let main_root = checkout.main_root().to_owned();
        (main_root != checkout.root).then_some((checkout.root, main_root))
    }

    /// The same project in the main checkout, if this one is in a linked worktree.
    pub(crate) fn in_main_checkout(&self) -> Option<Self> {
        let (root, main_root) = self.worktree().filter(|_| self.scope == Scope::Project)?;
        let mut main = self.clone();
        main.root = main_root;
        main.root.extend(self.root.strip_prefix(root).ok()?);
        Some(main)
    }

    /// Whether a server must name `session` to get its values in every client. The user's files are
    /// all private, so they deliver the user's own values unasked.
    #[doc(hidden)]
    pub fn must_name(&self, session: &str) -> bool {
        self.scope == Scope::Project || session != "default"
    }

    /// Whether the root is a project's, and not just some folder.
    #[doc(hidden)]
    pub fn is_a_project(&self) -> bool {
        let has_file =
            [FALLBACK, PERSONAL].iter().any(|name| self.reader.exists(&self.root.join(name)));
        let is_home = self.reader.real_path(self.host.home()).is_ok_and(|home| home == self.root);
        self.scope == Scope::Project
            && (self.manifest_path().is_some()
                || (!is_home && (has_file || self.is_in_repository())))
    }

    /// Whether no other person or machine gets the file `key`.
    #[doc(hidden)]
    pub fn is_private_file(&self, key: &str) -> bool {
        self.scope == Scope::User
            || is_private_key(key)
            || self.destination(key).is_ok_and(|path| {
                let tracking = self.reader.tracking(&path);
                matches!(tracking, Some(Tracking::Ignored | Tracking::NoRepository))
            })
    }

    /// The files of every project, and of the user, that hold text which a change replaced.
    #[doc(hidden)]
    pub fn undo_files(&self) -> Vec<Utf8PathBuf> {
        let mut folders = self.reader.list(&self.all_state().join("projects"));
        folders.push(self.all_state().join("user"));
        let files =
            folders.iter().flat_map(|folder| [folder.join("undo"), folder.join("unfinished")]);
        files.filter(|file| self.reader.exists(file)).collect()
    }

    /// Whether a sync wrote an entry for the server `name` that has each of `words` as a string,
    /// and lacks the string `without`.
    #[doc(hidden)]
    pub fn has_written_entry(&self, name: &str, words: &[&str], without: &str) -> bool {
        let Ok(records) = Records::load(self, &mut Vec::new()) else { return false };
        records.machine.ledger.files.iter().any(|(key, record)| {
            let entry = || {
                let adapter = self.adapter(record.facts.clients.first()?).ok()?;
                let name = adapter.profile().entry_name(name);
                record.find(Kind::Server, &name).first()?;
                ClientFile::open(self, key, adapter).ok()?.parse().ok()?.0.get(&name)
            };
            let mut lacking = words.to_vec();
            let mut is_ruled_out = false;
            crate::base::displaced::for_each_text(
                "",
                &entry().unwrap_or_default(),
                &mut |_, text| {
                    lacking.retain(|word| *word != text);
                    is_ruled_out |= text == without;
                },
            );
            lacking.is_empty() && !is_ruled_out
        })
    }
}
