//! What `undo` needs. It holds only text that was replaced, never a copy of a user's file.

use std::io;
use std::sync::Arc;

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::change::Role;
use super::disk::{self, Access, Expect};
use crate::read::{Content, io_failure};
use crate::records::Kind;
use crate::{Action, Error, Project};

const VERSION: u64 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Journal {
    version: u64,
    /// In the order written.
    pub(crate) steps: Vec<Step>,
}

/// One write to one file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    #[serde(rename = "owner")]
    pub(crate) role: Role,
    pub(crate) key: String,
    /// The hashes of the text; `None` for no file.
    pub(crate) before: Option<u64>,
    pub(crate) after: Option<u64>,
    /// How many of the path's last components the write created.
    pub(crate) created: usize,
    /// Whether only its owner may read the file.
    pub(crate) private: bool,
    /// Applied in order, they turn the new text into the old.
    pub(crate) patches: Vec<Value>,
    /// For a file that has changed since.
    pub(crate) entries: Vec<Replaced>,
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

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Journal {
    pub(crate) fn path(project: &Project<'_>) -> Utf8PathBuf {
        project.state_dir().join("undo")
    }

    pub(crate) fn has_written(&self, key: &str) -> bool {
        self.steps.iter().any(|step| step.key == key)
    }

    pub(crate) fn save(&mut self, project: &Project<'_>) -> io::Result<()> {
        self.version = VERSION;
        let content = Content::utf8(serde_json::to_string(self)?);
        disk::replace(&Self::path(project), &content, Expect::Anything, Access::OwnerOnly)?;
        Ok(())
    }

    pub(crate) fn load(project: &Project<'_>) -> Result<Option<Self>, Error> {
        let path = Self::path(project);
        let Some(content) = project
            .reader
            .read(&path)
            .map_err(|error| io_failure("read", path.as_str(), &error))?
        else {
            return Ok(None);
        };
        if serde_json::from_str(&content.text).is_ok_and(|Versioned { version }| version > VERSION)
        {
            let error = Diagnostic::error(
                Code::NEWER_VERSION,
                "the last change was made by a newer mcpsync",
            );
            return Err(error.with_hint("upgrade mcpsync").into());
        }
        serde_json::from_str(&content.text).map(Some).map_err(|_| {
            Diagnostic::error(Code::DAMAGED_RECORD, format!("{path} is damaged"))
                .with_hint("restore the files from version control")
                .into()
        })
    }
}
