//! Answers the engine's questions about git.

use camino::Utf8Path;
use mcpsync_engine::{Tracking, VersionControl};
use mcpsync_runtime::Repository;

#[derive(Debug)]
pub(crate) struct Git;

impl VersionControl for Git {
    fn tracking(&self, file: &Utf8Path) -> Tracking {
        let Some(repository) = Repository::holding(file) else { return Tracking::NoRepository };
        match repository.ignores(file) {
            Some(true) => Tracking::Ignored,
            Some(false) if repository.tracks(file) == Some(true) => Tracking::Tracked,
            Some(false) => Tracking::Untracked,
            None => Tracking::Unknown,
        }
    }

    fn files_named(&self, folder: &Utf8Path, names: &[&str]) -> Vec<camino::Utf8PathBuf> {
        Repository::holding(folder)
            .and_then(|repository| repository.files_named(folder, names))
            .unwrap_or_default()
    }
}
