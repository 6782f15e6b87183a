//! One planned change to one file. It is a value: nothing happens until it is performed.

use super::content::{Content, Metadata};
use super::records::Kind;
use super::secrets::Secret;
use crate::{Action, FileStatus};
use camino::Utf8PathBuf;
use mcp_model::Code;
use mcp_model::Diagnostic;
use mcpsync_config_edit::Encoding;
use mcpsync_config_edit::Patch;
use serde::Deserialize;
use serde::Serialize;
use serde::Serializer;
use std::sync::Arc;

/// Who may read a file after it is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Whoever could before. A new file gets the usual mode.
    AsBefore,
    OwnerOnly,
}

/// One entry that was added, changed or removed. It is stored as a list of its four fields.
#[derive(Debug, Deserialize)]
pub(crate) struct Replaced {
    pub(crate) kind: Kind,
    pub(crate) name: Arc<str>,
    /// `None` if the entry is new.
    pub(crate) old_text: Option<Box<str>>,
    /// `None` if the entry was removed.
    pub(crate) new_hash: Option<u64>,
}

impl Replaced {
    pub(crate) fn action(&self) -> Action {
        match (&self.old_text, self.new_hash) {
            (None, _) => Action::Added,
            (_, None) => Action::Removed,
            _ => Action::Updated,
        }
    }
}

impl Serialize for Replaced {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.kind, &self.name, &self.old_text, self.new_hash).serialize(serializer)
    }
}

/// What a file is to mcpsync. The names are part of the stored format of `undo`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// The file of the clients with these ids.
    Clients(Vec<String>),
    Manifest,
    Lock,
    /// This machine's record.
    Record,
    /// A file in the copy of a base from git.
    Copy,
}

impl Role {
    pub(crate) fn is_lock_or_record(&self) -> bool {
        matches!(self, Self::Lock | Self::Record)
    }
}

pub(crate) struct FileChange {
    pub(crate) role: Role,
    pub(crate) key: String,
    /// With every link followed.
    pub(crate) path: Utf8PathBuf,
    pub(crate) old: Option<Content>,
    /// `None` deletes the file.
    pub(crate) new: Option<Content>,
    /// How many of the path's last components go when the file is deleted.
    pub(crate) created: usize,
    pub(crate) access: Access,
    /// From the new text to the old. If there are none, one is worked out.
    pub(crate) patches: Vec<Patch>,
    pub(crate) entries: Vec<Replaced>,
    /// The secrets that the file gets, each with the name of its entry.
    pub(crate) secrets: Vec<(String, Secret)>,
}

impl FileChange {
    /// The new text keeps the encoding of the old.
    pub(crate) fn new(
        role: Role,
        key: &str,
        path: Utf8PathBuf,
        old: Option<Content>,
        new_text: Option<String>,
    ) -> Self {
        let encoding = old.as_ref().map_or(Encoding::Utf8, |old| old.encoding);
        Self {
            role,
            key: key.to_owned(),
            path,
            old,
            new: new_text.map(|text| Content { text, encoding }),
            created: 1,
            access: Access::AsBefore,
            patches: Vec::new(),
            entries: Vec::new(),
            secrets: Vec::new(),
        }
    }

    pub(crate) fn status(&self) -> FileStatus {
        match (&self.old, &self.new) {
            (None, _) => FileStatus::Created,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Updated,
        }
    }

    pub(crate) fn refuse_read_only(&self, file: Option<Metadata>) -> Result<(), Diagnostic> {
        if file.is_some_and(|file| file.is_read_only) {
            return Err(Diagnostic::error(Code::IO, format!("{} is read-only", self.key))
                .with_file(&self.key)
                .with_hint("make it writable, or leave this client out of `targets`"));
        }
        Ok(())
    }
}
