//! What mcpsync wrote, as the committed lock and this machine's record both keep it.

pub(crate) mod format;
pub(crate) mod pair;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use format::is_ledger;
pub(crate) use pair::{Records, Stored};

/// The switch and the tool lists that a person set on one entry, by their keys in that entry.
pub(crate) type OwnRestrictions = BTreeMap<String, serde_json::Value>;

/// One thing for each of the two records.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Both<T> {
    /// For this machine's record, which knows what was written here.
    pub(crate) machine: T,
    /// For the committed lock, which knows what any teammate wrote.
    pub(crate) lock: T,
}

impl<T> Both<T> {
    pub(crate) fn map<U>(self, convert: impl Fn(T) -> U) -> Both<U> {
        Both { machine: convert(self.machine), lock: convert(self.lock) }
    }
}

/// What one of the two records says, by file.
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
    /// The containers that we created for the servers, which go with the last of them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scaffold: String,
    /// The same for the prompts.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) inputs_scaffold: String,
    /// It is written only for a client of the personal layer. Only this machine's record says so.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) personal: bool,
    /// By entry, what a person set in the client and the file does not show to be theirs. Only this
    /// machine's record has these.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) restrictions: BTreeMap<String, OwnRestrictions>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Input,
    Server,
}

/// How a record knows its entry again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fingerprint {
    /// The entry was imported and still holds a pasted secret, of which no hash may be kept.
    HoldsSecret,
    Hash(u64),
}

/// Whether the user has let mcpsync write a client's private place for this project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consent {
    Given,
    NotGiven,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Record {
    pub(crate) kind: Kind,
    pub(crate) name: Arc<str>,
    pub(crate) fingerprint: Fingerprint,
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
    /// `import` took those values for variables' by their place, so one may be a pasted secret.
    #[serde(skip_serializing_if = "is_default")]
    unconfirmed: bool,
    /// For an entry that stands as a person wrote it, the hash of the server that it was imported
    /// as.
    #[serde(skip_serializing_if = "is_default")]
    imported: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Record {
    pub(crate) fn new(
        kind: Kind,
        name: impl Into<Arc<str>>,
        fingerprint: Fingerprint,
        keys: Vec<String>,
        from: Option<&str>,
    ) -> Self {
        let details = Some(Details { from: from.map(str::to_owned), keys, ..Details::default() })
            .filter(|details| !is_default(details));
        Self { kind, name: name.into(), fingerprint, details: details.map(Box::new) }
    }

    /// The record of a name that stands for itself, and has no entry to take a hash of.
    pub(crate) fn of_name(name: &str) -> Self {
        let hash = Fingerprint::Hash(super::fingerprint::of_text(name));
        Self::new(Kind::Server, name, hash, Vec::new(), None)
    }

    /// Marks the entry as one that holds variables' values.
    pub(crate) fn resolved(mut self) -> Self {
        self.details.get_or_insert_default().resolved = true;
        self
    }

    /// Marks the entry as one that seems to hold variables' values.
    pub(crate) fn seemingly_resolved(mut self) -> Self {
        self.details.get_or_insert_default().unconfirmed = true;
        self.resolved()
    }

    /// Marks the entry as one that stays as it is while its server has this hash.
    pub(crate) fn imported_as(mut self, server_hash: u64) -> Self {
        self.details.get_or_insert_default().imported = Some(format!("{server_hash:016x}"));
        self
    }

    pub(crate) fn imported_hash(&self) -> Option<u64> {
        u64::from_str_radix(self.details.as_ref()?.imported.as_ref()?, 16).ok()
    }

    pub(crate) fn may_hold_pasted_secret(&self) -> bool {
        self.fingerprint == Fingerprint::HoldsSecret
            || self.details.as_ref().is_some_and(|details| details.unconfirmed)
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

    pub(crate) fn new(facts: FileFacts, entries: Vec<Record>) -> Self {
        let mut record = Self { facts, entries };
        record.sort();
        record
    }

    /// Puts the entries in the order that [`find`](Self::find) needs, each once.
    pub(crate) fn sort(&mut self) {
        self.entries.sort_unstable();
        self.entries.dedup();
    }
}

impl Ledger {
    /// `key` is that of a private place's consent.
    pub(crate) fn consent(&self, key: &str) -> Consent {
        if self.files.contains_key(key) { Consent::Given } else { Consent::NotGiven }
    }

    /// The stored form of a consent is a file with one entry, which is named after the flag.
    pub(crate) fn give_consent(&mut self, key: &str) {
        self.set(key, FileRecord::new(FileFacts::default(), vec![Record::of_name("--local")]));
    }

    pub(crate) fn has_every_entry_of(&self, other: &Self) -> bool {
        other.files.iter().all(|(key, theirs)| {
            let Some(ours) = self.files.get(key) else { return false };
            theirs.entries.iter().all(|entry| ours.entries.binary_search(entry).is_ok())
        })
    }

    /// A ledger with the entries of both, and with what `newer` says of each file itself.
    pub(crate) fn joined_with(&self, newer: &Self) -> Self {
        let mut joined = self.clone();
        for (key, new) in &newer.files {
            let record = joined.files.entry(key.clone()).or_default();
            record.facts = new.facts.clone();
            record.entries.extend(new.entries.iter().cloned());
            record.sort();
        }
        joined
    }

    /// A file with no entries is forgotten, unless a person's restrictions wait for theirs.
    pub(crate) fn set(&mut self, key: &str, record: FileRecord) {
        if record.entries.is_empty() && record.facts.restrictions.is_empty() {
            self.files.remove(key);
        } else {
            self.files.insert(key.to_owned(), record);
        }
    }
}
