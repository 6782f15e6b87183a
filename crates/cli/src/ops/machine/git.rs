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
}
