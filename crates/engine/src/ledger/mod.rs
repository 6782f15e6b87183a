//! What mcpsync wrote, as the committed lock and this machine's record both keep it.

mod format;
mod store;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use format::is_ledger;
pub(crate) use store::{LOCK, Ledgers, Stored};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Ledger {
    pub(crate) files: BTreeMap<String, FileRecord>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct FileRecord {
    pub(crate) facts: FileFacts,
    /// Sorted. After a merge conflict or a crash, one name can have several.
    pub(crate) entries: Vec<Record>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FileFacts {
    pub(crate) clients: Vec<String>,
    /// How many of the path's last components we created: 1 for the file, 2 with its folder.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) created: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scaffold: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) inputs_scaffold: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Input,
    Server,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Record {
    pub(crate) kind: Kind,
    pub(crate) name: Arc<str>,
    /// `None` for an imported entry that still holds a pasted secret, of which no hash may be kept.
    pub(crate) fingerprint: Option<u64>,
    pub(crate) details: Option<Box<Details>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Details {
    /// The file given to `--from`; `None` for the project's own source.
    #[serde(skip_serializing_if = "is_default")]
    from: Option<String>,
    /// The options that we wrote.
    #[serde(skip_serializing_if = "is_default")]
    keys: Vec<String>,
    /// The entry holds variables' values. Only this machine's record says so.
    #[serde(skip_serializing_if = "is_default")]
    resolved: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Record {
    pub(crate) fn new(
        kind: Kind,
        name: impl Into<Arc<str>>,
        fingerprint: Option<u64>,
        keys: Vec<String>,
        from: Option<&str>,
    ) -> Self {
        let details = Some(Details { from: from.map(str::to_owned), keys, resolved: false })
            .filter(|details| !is_default(details));
        Self { kind, name: name.into(), fingerprint, details: details.map(Box::new) }
    }

    pub(crate) fn resolved(mut self, resolved: bool) -> Self {
        if resolved {
            self.details.get_or_insert_default().resolved = true;
        }
        self
    }

    pub(crate) fn is_resolved(&self) -> bool {
        self.details.as_ref().is_some_and(|details| details.resolved)
    }

    pub(crate) fn keys(&self) -> &[String] {
        self.details.as_ref().map_or(&[], |details| &details.keys)
    }

    pub(crate) fn source(&self) -> Option<&str> {
        self.details.as_ref()?.from.as_deref()
    }
}

impl FileRecord {
    pub(crate) fn find(&self, kind: Kind, name: &str) -> &[Record] {
        let start =
            self.entries.partition_point(|record| (record.kind, &*record.name) < (kind, name));
        let length = self.entries[start..]
            .iter()
            .take_while(|record| record.kind == kind && *record.name == *name)
            .count();
        &self.entries[start..start + length]
    }

    pub(crate) fn tidy(&mut self) {
        self.entries.sort_unstable();
        self.entries.dedup();
    }

    pub(crate) fn tidied(mut self) -> Self {
        self.tidy();
        self
    }
}

impl Ledger {
    /// A file with no entries is forgotten.
    pub(crate) fn set(&mut self, key: &str, record: FileRecord) {
        if record.entries.is_empty() {
            self.files.remove(key);
        } else {
            self.files.insert(key.to_owned(), record);
        }
    }
}
