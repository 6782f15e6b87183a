//! What `undo` needs. It holds only text that was replaced, never a copy of a user's file.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::disk::{self, Expect};
use crate::base::change::{Access, FileChange, Replaced, Role};
use crate::base::content::{Content, io_failure};
use crate::base::records::{Record, Records};
use crate::base::secrets::Exposure;
use crate::gate::{entry_pairs, only_in_first};
use crate::read::repository::Checkout;
use crate::{Error, Project};

/// Version 2 has steps in the copies of bases. A journal without those is written as version 1.
const VERSION: u64 = 2;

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
    /// The entries whose old text has a secret. It is `None` if the journal's writer did not look.
    #[serde(default)]
    pub(crate) secrets: Option<Vec<ReplacedSecret>>,
    /// Whether a line of ours kept the file out of git.
    #[serde(default)]
    pub(crate) excluded: bool,
}

/// A secret that a write took out of an entry.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ReplacedSecret {
    pub(crate) entry: String,
    /// That of the file while it had the secret, or of the private file that it was copied from.
    pub(crate) exposure: Exposure,
    pub(crate) doubtful: bool,
    /// Whether only its owner could read the file.
    pub(crate) private: bool,
}

impl ReplacedSecret {
    /// Those that `change` takes out. `records` say which entries hold variables' values.
    pub(super) fn all_of(
        project: &Project<'_>,
        change: &FileChange,
        records: &Records,
    ) -> Vec<Self> {
        let replaced = change.entries.iter().filter(|entry| entry.old_text.is_some());
        let names: Vec<_> = replaced.map(|entry| (entry.kind, &*entry.name)).collect();
        let exposure = std::cell::LazyCell::new(|| project.exposure_of_write(&change.path));
        let private = project.reader.metadata(&change.path).is_some_and(|file| file.is_owner_only);
        let mut secrets = Vec::new();
        for pair in entry_pairs(project, change, &names, [change.old.as_ref(), change.new.as_ref()])
        {
            let suspects = only_in_first(&pair);
            let known = records.of_server(&change.key, &pair.name).machine;
            let has_values = records.holds_values(&change.key, &pair.name) == Some(true)
                && !known.iter().any(Record::may_hold_pasted_secret);
            let entry = pair.name;
            if has_values {
                // A variable's value need not look like a secret, and was never meant for git.
                secrets.push(Self { entry, exposure: Exposure::Private, doubtful: false, private });
            } else if !suspects.is_empty() {
                let doubtful = suspects.iter().all(|suspect| suspect.is_doubtful());
                // The file may have been ignored when the secret was copied into it.
                let was_copied = !known.is_empty() && has_private_source(project, change, records);
                let exposure = if was_copied { Exposure::Private } else { *exposure };
                secrets.push(Self { entry, exposure, doubtful, private });
            }
        }
        secrets
    }
}

/// Whether our entries in the changed file may come from a file that git ignores.
fn has_private_source(project: &Project<'_>, change: &FileChange, records: &Records) -> bool {
    let is_private =
        |path: Utf8PathBuf| project.origin(&path, String::new()).exposure == Exposure::Private;
    super::exclude::has_personal_entries(records.of_file(&change.key))
        || is_private(project.manifest_path().unwrap_or_else(|| project.root.join(".mcp.json")))
}

/// Writes a file of the state folder that may hold secrets.
pub(super) fn save_private(project: &Project<'_>, path: &Utf8Path, text: String) -> io::Result<()> {
    // A home folder may be kept in git, and CI may put the state folder inside its checkout.
    let ignore_file = project.all_state().join(".gitignore");
    if !project.reader.exists(&ignore_file) && Checkout::holding(&project.reader, path).is_some() {
        disk::replace(&ignore_file, &Content::utf8("*\n"), Expect::Anything, Access::AsBefore)?;
    }
    let text = match project.store {
        Some(store) => store.seal(project, text).map_err(io::Error::other)?,
        None => text,
    };
    disk::replace(path, &Content::utf8(text), Expect::Anything, Access::OwnerOnly)?;
    Ok(())
}

/// What [`save_private`] was given; `None` if there is no such file.
pub(super) fn read_private(
    project: &Project<'_>,
    path: &Utf8Path,
) -> Result<Option<String>, Diagnostic> {
    let content =
        project.reader.read(path).map_err(|error| io_failure("read", path.as_str(), &error))?;
    match (content, project.store) {
        (Some(content), Some(store)) => store.open(project, path, content.text).map(Some),
        (content, _) => Ok(content.map(|content| content.text)),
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
        let has_copy = self.steps.iter().any(|step| step.role == Role::Copy);
        self.version = if has_copy { VERSION } else { 1 };
        save_private(project, &Self::path(project), serde_json::to_string(self)?)
    }

    pub(crate) fn load(project: &Project<'_>) -> Result<Option<Self>, Error> {
        let path = Self::path(project);
        let Some(text) = read_private(project, &path)? else { return Ok(None) };
        if serde_json::from_str(&text).is_ok_and(|Versioned { version }| version > VERSION) {
            let error = Diagnostic::error(
                Code::NEWER_VERSION,
                "the last change was made by a newer mcpsync",
            );
            return Err(error.with_hint("upgrade mcpsync").into());
        }
        serde_json::from_str(&text).map(Some).map_err(|_| {
            Diagnostic::error(Code::DAMAGED_RECORD, format!("{path} is damaged"))
                .with_hint("restore the files from version control")
                .into()
        })
    }
}
