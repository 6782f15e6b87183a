//! Makes the fetch of a base a part of the change that names its new `ref`.

use std::collections::{BTreeMap, BTreeSet};

use mcp_model::{BaseRecord, Diagnostic, GitBase};

use super::journal::Journal;
use crate::base::change::{FileChange, Role};
use crate::base::content::{Content, io_failure};
use crate::{Error, Project};

/// By key, the files that were fetched.
pub(crate) type Files = BTreeMap<String, Content>;

impl Project<'_> {
    pub(crate) fn files_of_copies(&self, bases: &[GitBase]) -> Files {
        let read = |key: &str| self.reader.read(&self.root.join(key)).ok().flatten();
        let mut files = Files::new();
        for base in bases {
            let key_of = |name: &str| self.key_of(&self.root.join(base.folder()).join(name));
            let record_key = key_of(BaseRecord::FILE);
            let Some(content) = read(&record_key) else { continue };
            let Ok(record) = BaseRecord::parse(&record_key, &content.text) else { continue };
            for name in record.files.keys().filter(|name| GitBase::is_inner_path(name)) {
                let key = key_of(name);
                files.extend(read(&key).map(|content| (key, content)));
            }
            files.insert(record_key, content);
        }
        files
    }

    pub(crate) fn changes_between(
        &self,
        from: &Files,
        to: &Files,
    ) -> Result<Vec<FileChange>, Diagnostic> {
        let mut changes = Vec::new();
        for key in from.keys().chain(to.keys()).collect::<BTreeSet<_>>() {
            let (old, new) = (from.get(key), to.get(key).map(|content| &content.text));
            if old.map(|content| &content.text) != new {
                let path = self.destination(key)?;
                let mut change = FileChange::new(Role::Copy, key, path, old.cloned(), new.cloned());
                // A folder of the copy goes with its last file.
                let copies = self.root.join(GitBase::FOLDER);
                change.created = change.path.strip_prefix(copies).map_or(1, |it| it.iter().count());
                changes.push(change);
            }
        }
        Ok(changes)
    }

    /// `changes` were made just before those that the journal has.
    pub(crate) fn add_to_journal(&self, changes: Vec<FileChange>) -> Result<(), Error> {
        let Some(mut journal) = Journal::load(self)?.filter(|_| !changes.is_empty()) else {
            return Ok(());
        };
        for mut change in changes {
            let mut step = change.undo_step(&self.reader);
            step.created = change.created;
            journal.steps.insert(0, step);
        }
        let path = Journal::path(self);
        Ok(journal.save(self).map_err(|error| io_failure("write", path.as_str(), &error))?)
    }
}
