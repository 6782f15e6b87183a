//! A server's folder of pins in a project. This is the one place that decides where a pin may be
//! read, written and deleted, since a cloned project can make any part of its path a link.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Diagnostic, Server, pin};

use super::failure;
use crate::Repository;
use crate::system::files;

pub(super) struct PinFolder {
    root: Utf8PathBuf,
    /// `mcpsync.pins`
    parent: Utf8PathBuf,
    path: Utf8PathBuf,
}

impl PinFolder {
    /// Neither of the two folders may be a link. A server's name is spelled with no dot or slash,
    /// so a file in this folder is then inside the project and outside its `.git`.
    pub(super) fn of(root: &Utf8Path, server: &str) -> Result<Self, Diagnostic> {
        let (parent, path) = (root.join(pin::FOLDER), root.join(pin::folder_of(server)));
        for folder in [&parent, &path] {
            if folder.is_symlink() {
                return Err(failure(format!("{folder} is a link"), "replace it with a folder"));
            }
        }
        Ok(Self { root: root.to_owned(), parent, path })
    }

    /// The folder whose pin applies to the server: the project's own if that has one, or else that
    /// of the highest base that has one. A base's folder is only for reading.
    pub(super) fn in_effect(root: &Utf8Path, server: &Server) -> Result<Self, Diagnostic> {
        let own = Self::of(root, &server.name)?;
        if own.has(pin::Record::FILE) {
            return Ok(own);
        }
        for base in &server.base_folders {
            let inherited = Self::of(base, &server.name)?;
            if inherited.has(pin::Record::FILE) {
                return Ok(inherited);
            }
        }
        Ok(own)
    }

    pub(super) fn is_in(&self, root: &Utf8Path) -> bool {
        self.root == root
    }

    pub(super) fn file(&self, name: &str) -> Utf8PathBuf {
        self.path.join(name)
    }

    /// A link is followed within the repository. Outside any repository nothing was cloned, and
    /// links are the user's own, as a dotfile manager makes them.
    pub(super) fn read(&self, name: &str) -> Result<Option<String>, Diagnostic> {
        let path = self.file(name);
        if path.is_symlink()
            && let Ok(root) = self.root.canonicalize_utf8()
            && let Some(repository) = Repository::holding(&root)
            && !repository.has_as_content(&path)
        {
            return Err(failure(
                format!("{path} is a link, and leads to none of the repository's files"),
                "delete the link, and run `mcpsync pin --update`",
            ));
        }
        files::read_regular(&path, files::MAX_PROJECT_FILE)
            .map_err(|error| files::failure("read", &path, &error))
    }

    /// Writes nothing if any of the names is taken by a link, or by anything but a regular file.
    /// What is created belongs to the project's owner, also when root creates it.
    pub(super) fn write(&self, contents: &[(&str, String)]) -> Result<(), Diagnostic> {
        for (name, _) in contents {
            let path = self.file(name);
            if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
                return Err(failure(
                    format!("{path} is a link or not a regular file, and is left as it is"),
                    "delete it, and run the command again",
                ));
            }
        }
        for folder in [&self.parent, &self.path] {
            if !folder.is_dir() {
                std::fs::create_dir_all(folder)
                    .map_err(|error| files::failure("create", folder, &error))?;
                files::copy_owner(&self.root, folder.as_std_path());
            }
        }
        for (name, text) in contents {
            let path = self.file(name);
            let is_new = !path.exists();
            files::write(&path, text, false)?;
            if is_new {
                files::copy_owner(&self.root, path.as_std_path());
            }
        }
        Ok(())
    }

    /// Whether anything has this name, even a link that leads nowhere.
    pub(super) fn has(&self, name: &str) -> bool {
        self.file(name).symlink_metadata().is_ok()
    }

    /// Deletes a link itself, never what it leads to. Folders that are left empty go too.
    pub(super) fn remove(&self, names: &[&str]) -> Result<(), Diagnostic> {
        for name in names {
            if self.has(name) {
                let path = self.file(name);
                std::fs::remove_file(&path)
                    .map_err(|error| files::failure("delete", &path, &error))?;
            }
        }
        // A folder that holds anything else stays, which is what failing here means.
        let _ = std::fs::remove_dir(&self.path).and_then(|()| std::fs::remove_dir(&self.parent));
        Ok(())
    }
}
