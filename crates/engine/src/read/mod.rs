//! Step 1: every input comes through one [`Reader`].
//!
//! Clippy keeps the rest of the crate off the disk: see `clippy.toml` beside this crate's manifest.

mod boundary;
pub(crate) mod client_file;
mod disk;
pub(crate) mod entries;
pub(crate) mod exposure;
#[cfg(test)]
pub(crate) mod memory;
pub(crate) mod observations;
pub(crate) mod private_place;
pub(crate) mod repository;
pub(crate) mod version_control;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io};

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::Encoding;

use observations::{Observations, Question};
use version_control::{Tracking, VersionControl};

/// A file's content as it was read.
#[derive(Debug, Clone)]
pub(crate) struct Content {
    pub(crate) text: String,
    pub(crate) encoding: Encoding,
}

impl Content {
    pub(crate) fn utf8(text: impl Into<String>) -> Self {
        Self { text: text.into(), encoding: Encoding::Utf8 }
    }
}

/// What is known of a file or folder without opening it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Metadata {
    pub(crate) is_folder: bool,
    pub(crate) size: u64,
    pub(crate) is_read_only: bool,
    /// Nobody but its owner can read it.
    pub(crate) is_owner_only: bool,
    /// Its device and its number there, if it has other hard links.
    pub(crate) hard_link: Option<(u64, u64)>,
}

/// A file system to read from. Tests use one that is only in memory.
pub(crate) trait Disk: fmt::Debug + Sync {
    /// `None` if there is no such file.
    fn read(&self, path: &Utf8Path) -> io::Result<Option<Content>>;
    /// Follows every link, also where the path does not exist yet.
    fn real_path(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf>;
    /// `None` if nothing is there.
    fn metadata(&self, path: &Utf8Path) -> Option<Metadata>;
    /// What a folder holds. It is empty if the folder cannot be read.
    fn list(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf>;
}

/// The way to the disk and to git. It can note which files it read, and which were absent.
#[derive(Debug, Clone)]
pub(crate) struct Reader<'a> {
    disk: &'a dyn Disk,
    pub(crate) version_control: Option<&'a dyn VersionControl>,
    inputs: Option<Arc<Mutex<BTreeSet<Utf8PathBuf>>>>,
    /// If this is set, it gets every answer of the disk and of git.
    pub(crate) observations: Option<Arc<Mutex<Observations>>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(disk: &'a dyn Disk) -> Self {
        Self { disk, version_control: None, inputs: None, observations: None }
    }

    pub(crate) fn of_real_disk() -> Self {
        Self::new(&disk::RealDisk)
    }

    /// A reader that starts a new list of [`inputs`](Self::inputs).
    pub(crate) fn recording(&self) -> Self {
        Self { inputs: Some(Arc::default()), ..self.clone() }
    }

    /// The files that were read, and the paths at which nothing was found.
    pub(crate) fn inputs(&self) -> Vec<Utf8PathBuf> {
        let Some(inputs) = &self.inputs else { return Vec::new() };
        inputs.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    fn note_input(&self, path: &Utf8Path) {
        if let Some(inputs) = &self.inputs {
            inputs.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
        }
    }

    /// `None` if there is no such file.
    pub(crate) fn read(&self, path: &Utf8Path) -> io::Result<Option<Content>> {
        self.note_input(path);
        self.observe(Question::Content, path, self.disk.read(path), observations::of_content)
    }

    /// Follows every link, also where the path does not exist yet.
    pub(crate) fn real_path(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        self.observe(Question::RealPath, path, self.disk.real_path(path), observations::of_value)
    }

    pub(crate) fn metadata(&self, path: &Utf8Path) -> Option<Metadata> {
        let metadata = self.observe(
            Question::Metadata,
            path,
            self.disk.metadata(path),
            observations::of_metadata,
        );
        if metadata.is_none() {
            self.note_input(path);
        }
        metadata
    }

    pub(crate) fn exists(&self, path: &Utf8Path) -> bool {
        self.metadata(path).is_some()
    }

    pub(crate) fn is_folder(&self, path: &Utf8Path) -> bool {
        self.metadata(path).is_some_and(|metadata| metadata.is_folder)
    }

    pub(crate) fn list(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        self.observe(Question::List, folder, self.disk.list(folder), observations::of_value)
    }

    /// How many of the last components of `path` do not exist.
    pub(crate) fn missing_components(&self, path: &Utf8Path) -> usize {
        path.ancestors().take_while(|ancestor| *ancestor != "" && !self.exists(ancestor)).count()
    }

    /// How git treats the file at the real path `file`; `None` if the caller gave no way to ask.
    pub(crate) fn tracking(&self, file: &Utf8Path) -> Option<Tracking> {
        let answer = self.version_control.map(|git| git.tracking(file));
        self.observe(Question::Tracking, file, answer, observations::of_value)
    }
}

/// Says that mcpsync cannot `verb` the file that is called `shown`, and what to do.
pub(crate) fn io_failure(verb: &str, shown: &str, error: &io::Error) -> Diagnostic {
    let (code, hint) = match error.kind() {
        io::ErrorKind::FileTooLarge => {
            (Code::LIMIT, "move what does not belong there out of the file")
        }
        io::ErrorKind::InvalidData => (Code::INVALID_FILE, "save the file as UTF-8"),
        io::ErrorKind::StorageFull => (Code::IO, "free some space, and run the command again"),
        _ => (
            Code::IO,
            "check the file and the permissions of its folder, and run the command again",
        ),
    };
    Diagnostic::error(code, format!("cannot {verb} {shown}: {error}"))
        .with_file(shown)
        .with_hint(hint)
}
