//! What the engine needs to know from git. The engine starts no process, so the caller answers.

use std::fmt;

use camino::Utf8Path;

/// Says how a repository treats a file.
pub trait VersionControl: fmt::Debug + Sync {
    /// `file` is absolute, has every link followed, and need not exist.
    fn tracking(&self, file: &Utf8Path) -> Tracking;

    /// The files beneath `folder` that are or would be tracked, and whose names match one of these
    /// globs, as paths from that folder. Without it, `forbidUnmanaged` sees only the project's root.
    fn files_named(&self, _folder: &Utf8Path, _names: &[&str]) -> Vec<camino::Utf8PathBuf> {
        Vec::new()
    }
}

/// How a repository treats a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tracking {
    /// It is committed or staged.
    Tracked,
    /// It is not tracked, but nothing keeps it from being added.
    Untracked,
    /// It is not tracked, and the repository ignores it.
    Ignored,
    /// It is in no repository.
    NoRepository,
    /// It is in a repository that cannot be asked.
    Unknown,
}

impl Tracking {
    /// Whether the file could end up in a commit.
    pub(crate) fn may_be_committed(self) -> bool {
        !matches!(self, Self::Ignored | Self::NoRepository)
    }
}
