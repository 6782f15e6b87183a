//! Performs one planned change, and says what `undo` needs of it.

use std::io;

use mcpsync_config_edit::Patch;

use super::disk::{self, Expect, Written};
use super::in_place;
use super::journal::Step;
use crate::Project;
use crate::base::change::{Access, FileChange, Role};
use crate::base::fingerprint;
use crate::read::Reader;

impl FileChange {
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

    pub(crate) fn perform(&self, project: &Project<'_>) -> io::Result<Written> {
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
