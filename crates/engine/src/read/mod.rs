//! Step 1: every input comes through one [`Reader`].
//!
//! Clippy keeps the rest of the crate off the disk: see `clippy.toml` beside this crate's manifest.

mod boundary;
pub(crate) mod client_file;
mod disk;
pub(crate) mod entries;
pub(crate) mod exclude_list;
pub(crate) mod exposure;
pub(crate) mod layouts;
pub(crate) mod locations;
#[cfg(test)]
pub(crate) mod memory;
pub(crate) mod observations;
pub(crate) mod overlay;
pub(crate) mod private_place;
mod programs;
pub(crate) mod project;
pub(crate) mod project_files;
pub(crate) mod records;
pub(crate) mod repository;
pub(crate) mod servers;
pub(crate) mod store;
pub(crate) mod version_control;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io};

use camino::{Utf8Path, Utf8PathBuf};

use crate::base::content::Content;
use crate::base::content::Metadata;
use observations::{Observations, Question};
use version_control::{Tracking, VersionControl};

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

    pub(crate) fn has_manifest(&self, folder: &Utf8Path) -> bool {
        crate::base::keys::MANIFEST_NAMES.iter().any(|name| self.exists(&folder.join(name)))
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

    /// The files of settings that git lists beneath `folder`, as paths from there.
    pub(crate) fn settings_files(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        let names = ["*.json", "*.jsonc", "*.toml", "*.yaml", "*.yml", "*.code-workspace"];
        let answer =
            self.version_control.map(|git| git.files_named(folder, &names)).unwrap_or_default();
        self.observe(Question::SettingsFiles, folder, answer, observations::of_value)
    }

    /// How git treats the file at the real path `file`; `None` if the caller gave no way to ask.
    pub(crate) fn tracking(&self, file: &Utf8Path) -> Option<Tracking> {
        let answer = self.version_control.map(|git| git.tracking(file));
        self.observe(Question::Tracking, file, answer, observations::of_value)
    }
}
