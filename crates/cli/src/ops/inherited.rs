//! Where a server comes from, if that is a file that the manifest extends.

use mcpsync_engine::{Project, Source};
use serde::Serialize;

/// The files that make up an inherited server.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Inherited {
    /// The base that defines the server.
    pub from: String,
    /// The files that change some of its keys, from the lowest to the manifest itself.
    pub patched_by: Vec<String>,
}

impl Inherited {
    /// `None` if the manifest itself defines the server, or does not have it.
    pub(super) fn of(project: &Project<'_>, source: &Source, server: &str) -> Option<Self> {
        let mut files = source.files_of(server).into_iter();
        let from = files.next()?;
        let manifest = source.files().next()?;
        if project.root().join(&from) == project.root().join(manifest) {
            return None;
        }
        Some(Self { from, patched_by: files.collect() })
    }

    /// For example, `base.jsonc, patched by team.jsonc and mcpsync.jsonc`.
    pub fn in_words(&self) -> String {
        if self.patched_by.is_empty() {
            return self.from.clone();
        }
        format!("{}, patched by {}", self.from, self.patched_by.join(" and "))
    }
}
