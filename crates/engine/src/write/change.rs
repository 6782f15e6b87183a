//! One planned change to one file. It is a value: nothing happens until it is performed.

use std::io;

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::{Encoding, Patch};
use serde::{Deserialize, Serialize};

use super::disk::{self, Access, Expect, Written};
use super::gate::Secret;
use super::in_place;
use super::journal::{Replaced, Step};
use crate::compare::fingerprint;
use crate::read::{Content, Metadata, Reader};
use crate::{FileStatus, Project};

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

    /// What `undo` needs to take the change back. The list of entries moves into it.
    pub(super) fn undo_step(&mut self, reader: &Reader<'_>) -> Step {
        let old_text = self.old.as_ref().map(|content| content.text.as_str());
        let new_text = self.new.as_ref().map(|content| content.text.as_str());
        let patches = match old_text {
            // A file that was not there needs no patch to be deleted.
            None => Vec::new(),
            Some(old_text) if self.patches.is_empty() || new_text.is_none() => {
                vec![Patch::between(new_text.unwrap_or(""), old_text).to_json()]
            }
            Some(_) => self.patches.iter().map(Patch::to_json).collect(),
        };
        let deletes_private_file = self.new.is_none()
            && reader.metadata(&self.path).is_some_and(|file| file.is_owner_only);
        Step {
            role: self.role.clone(),
            key: self.key.clone(),
            before: old_text.map(fingerprint::of_text),
            after: new_text.map(fingerprint::of_text),
            created: if self.old.is_none() { reader.missing_components(&self.path) } else { 0 },
            private: self.access == Access::OwnerOnly || deletes_private_file,
            patches,
            entries: std::mem::take(&mut self.entries),
            secrets: Some(Vec::new()),
            excluded: false,
        }
    }

    pub(super) fn perform(&self, project: &Project<'_>) -> io::Result<Written> {
        // Only mcpsync writes the lock and the record, and it holds the project's lock.
        let expect = if self.role.is_lock_or_record() {
            Expect::Anything
        } else {
            Expect::Exactly(self.old.as_ref())
        };
        // A new file in its place would leave the other names with the old text.
        if self.role != Role::Record && project.is_hard_link(&self.path) {
            return in_place::write(project, self, expect);
        }
        let outcome = match &self.new {
            Some(content) => disk::replace(&self.path, content, expect, self.access),
            None => disk::remove(&self.path, expect, self.created),
        };
        match outcome {
            Err(error) if self.old.is_some() && in_place::may_be_mounted(&error) => {
                in_place::write(project, self, expect)
            }
            other => other,
        }
    }
}
