//! How near a file is to a commit, and where a secret was read.

use camino::Utf8Path;

use super::repository::Checkout;
use crate::base::secrets::Exposure;
use crate::base::secrets::Origin;
use crate::{Project, Tracking};

impl Project<'_> {
    /// The file at `path` as the origin of a secret.
    pub(crate) fn origin(&self, path: &Utf8Path, label: String) -> Origin {
        let real = self.reader.real_path(path).unwrap_or_else(|_| path.to_owned());
        let exposure = match self.reader.tracking(&real) {
            Some(Tracking::Ignored | Tracking::NoRepository) => Exposure::Private,
            Some(Tracking::Untracked) => Exposure::Untracked,
            // The file may be ignored, so its secrets must not count as committed.
            Some(Tracking::Unknown) if self.is_in_working_repository(&real) => Exposure::Untracked,
            _ => Exposure::Tracked,
        };
        let is_owner_only = self.reader.metadata(&real).is_some_and(|file| file.is_owner_only);
        Origin { label, exposure, is_owner_only }
    }

    /// How near a commit the text comes that is written to the real path `path`.
    pub(crate) fn exposure_of_write(&self, path: &Utf8Path) -> Exposure {
        // The text reaches the file's other names too, and nothing tells where those are.
        if self.is_hard_link(path) {
            return Exposure::Tracked;
        }
        match self.reader.tracking(path) {
            Some(Tracking::Ignored | Tracking::NoRepository) => Exposure::Private,
            Some(Tracking::Untracked) => Exposure::Untracked,
            None if Checkout::holding(&self.reader, path).is_none() => Exposure::Private,
            _ => Exposure::Tracked,
        }
    }

    pub(crate) fn is_hard_link(&self, path: &Utf8Path) -> bool {
        self.reader.metadata(path).is_some_and(|file| file.hard_link.is_some())
    }

    /// A `.git` folder without `HEAD` is no repository to git, and ignores nothing.
    fn is_in_working_repository(&self, path: &Utf8Path) -> bool {
        Checkout::holding(&self.reader, path)
            .is_some_and(|checkout| self.reader.exists(&checkout.common.join("HEAD")))
    }
}
