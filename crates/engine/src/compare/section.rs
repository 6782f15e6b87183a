//! The entries of one kind in one file: gathers the facts about each, and turns its verdict into
//! an edit and new records.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use mcpsync_adapters_core::Restriction;
use mcpsync_config_edit::{Document, Edit};
use serde_json::Value;

use super::classify::{Conflict, Force, History, Likeness, Verdict, classify, classify_dropped};
use crate::Source;
use crate::base::change::Replaced;
use crate::base::displaced::Overwritten;
use crate::base::fingerprint::{self, KeyRules};
use crate::base::records::Fingerprint;
use crate::base::records::{Both, FileRecord, Kind, OwnRestrictions, Record};

pub(super) struct Section<'a> {
    pub(super) kind: Kind,
    pub(super) document: &'a Document<'a>,
    pub(super) rules: KeyRules,
    pub(super) restriction_keys: Vec<(&'static str, Restriction)>,
    pub(super) old_records: Both<&'a FileRecord>,
    pub(super) source: &'a Source,
    pub(super) force: Force,
    /// Whether git tracks the file. It is asked only when the answer decides something.
    pub(super) is_tracked: &'a dyn Fn() -> bool,
    /// Whether `forEach` makes the entry of this name.
    pub(super) is_generated: &'a dyn Fn(&str) -> bool,
    pub(super) changes: Changes,
}

/// What is to happen to a section.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) edits: Vec<Edit>,
    /// What `undo` needs for each edit.
    pub(super) replaced: Vec<Replaced>,
    pub(super) records: Both<Vec<Record>>,
    pub(super) overwrites_edits: bool,
    /// The entries that may hold the only copy of a secret.
    pub(super) overwritten: Vec<Overwritten>,
    /// What this machine's record is to remember of a person's own restrictions, by entry.
    pub(super) restrictions: BTreeMap<String, OwnRestrictions>,
    /// The entries that are settled, though the source neither gives nor has dropped them.
    pub(super) withheld: HashSet<String>,
}

/// An entry that the source asks for.
pub(super) struct WantedEntry<'e> {
    pub(super) name: &'e str,
    pub(super) value: Value,
    pub(super) present: Present,
    /// If `value` holds variables' values, the entry without them. It is all that the lock may
    /// know.
    pub(super) without_values: Option<&'e Value>,
    /// Whether the server would get the same from the first entry as from the second.
    pub(super) means_the_same: &'e dyn Fn(&Value, &Value) -> bool,
}

/// What the file has under the name of a wanted entry.
pub(super) enum Present {
    Nothing,
    /// The wanted entry itself. This is the usual case, and spares building and hashing a copy.
    AsWanted,
    Entry(Value),
}

impl Present {
    pub(super) fn of(entry: Option<Value>) -> Self {
        entry.map_or(Self::Nothing, Self::Entry)
    }

    pub(super) fn entry<'v>(&'v self, wanted: &'v Value) -> Option<&'v Value> {
        match self {
            Self::Nothing => None,
            Self::AsWanted => Some(wanted),
            Self::Entry(entry) => Some(entry),
        }
    }
}

impl<'a> Section<'a> {
    /// Makes the file hold `wanted`, unless that is a conflict.
    pub(super) fn put(&mut self, mut wanted: WantedEntry<'_>) -> Verdict {
        let name = Arc::<str>::from(wanted.name);
        let keys = self.rules.option_keys(&wanted.value);
        let mut wanted_hash = self.rules.fingerprint(&wanted.value, &keys);
        let holds_values = wanted.without_values.is_some();
        // The lock knows neither variables' values nor a person's own restrictions.
        let mut public_hash =
            wanted.without_values.map(|entry| self.rules.fingerprint(entry, &keys));
        let authors = self.authors(&name, wanted.present.entry(&wanted.value), &wanted.value);
        if authors.own.is_empty() {
            self.remember(&name, OwnRestrictions::new());
        } else {
            let present = wanted.present.entry(&wanted.value).cloned();
            let is_whole = self.restrict(&name, &mut wanted.value, &authors.own, present.as_ref());
            if !is_whole && self.force != Force::All {
                self.keep_records(&name);
                return Verdict::Conflict(Conflict::Edited);
            }
            wanted.present = Present::of(present);
            public_hash.get_or_insert(wanted_hash);
            wanted_hash = self.rules.fingerprint(&wanted.value, &keys);
        }
        let Some(present) = wanted.present.entry(&wanted.value) else {
            let whole_hash = if self.rules.has_only_launch_values(&wanted.value) {
                wanted_hash
            } else {
                fingerprint::of_value(&wanted.value)
            };
            self.write(&name, wanted.value, whole_hash);
            self.record(name, keys, wanted_hash, public_hash, holds_values);
            return Verdict::Add;
        };
        let present_hash = match wanted.present {
            Present::AsWanted => wanted_hash,
            _ => self.rules.fingerprint(present, &keys),
        };
        // Nearly always a record has the keys that are wanted now, which spares a second hash.
        let is_usual = |record: &&Record| {
            record.fingerprint == Fingerprint::Hash(present_hash) && record.keys() == keys
        };
        let matching = authors
            .record
            .or_else(|| self.records(&name).find(is_usual))
            .or_else(|| self.matching_record(&name, present));
        let history = match matching {
            Some(record) if record.keys().iter().all(|key| keys.contains(key)) => {
                History::AsWritten
            }
            Some(_) => History::AsWrittenWithOldOption,
            // Telling one kind of edit from another may take git, and makes no difference here.
            None if present_hash == wanted_hash && self.records(&name).next().is_some() => {
                History::Edited
            }
            None => self.history_without_match(&name),
        };
        let likeness = if present_hash == wanted_hash {
            Likeness::Same
        } else if history == History::Unrecorded && (wanted.means_the_same)(present, &wanted.value)
        {
            Likeness::SameMeaning
        } else {
            Likeness::Different
        };

        let mut verdict = classify(likeness, history, self.force);
        let mut hash = wanted_hash;
        if let Verdict::Conflict(_) = verdict {
            self.keep_records(&name);
            return verdict;
        }
        if likeness != Likeness::Same || verdict == Verdict::Update {
            let merged = self.merge(&name, present, wanted.value.clone(), matching, verdict);
            hash = self.rules.fingerprint(&merged, &keys);
            let has_same_options = self.rules.option_keys(&merged)
                == self.rules.option_keys(present)
                && self.have_same_restrictions(&merged, present);
            if hash != present_hash || !has_same_options {
                if matching.is_none() || self.records(&name).any(Record::may_hold_pasted_secret) {
                    self.note_overwritten(&name, present, &merged);
                }
                let whole_hash = fingerprint::of_value(&merged);
                self.write(&name, merged, whole_hash);
            } else if verdict != Verdict::Adopt {
                verdict = Verdict::Unchanged;
            }
        }
        self.record(name, keys, hash, public_hash, holds_values);
        verdict
    }

    /// Removes `name`, which has a record, if it is still ours to remove.
    pub(super) fn remove(&mut self, name: &str) -> Verdict {
        let label = self.source.label.as_deref();
        let is_from_this_source = |record: &Record| record.source() == label;
        if !self.records(name).any(is_from_this_source) {
            self.keep_records(name);
            return Verdict::NotOurs;
        }
        let Some(present) = self.document.get(name) else { return Verdict::NotOurs };
        let matching = self.matching_record(name, &present);
        let lock = self.old_records.lock;
        let history = match matching {
            Some(record) if is_from_this_source(record) => History::AsWritten,
            Some(_) => {
                self.keep_records(name);
                return Verdict::NotOurs;
            }
            // After a switch of branch, this machine may remember a name that is the user's own
            // here.
            None if lock.find(self.kind, name).is_empty() && !lock.facts.clients.is_empty() => {
                History::Unrecorded
            }
            None => self.history_without_match(name),
        };
        let verdict = classify_dropped(history, self.force);
        match verdict {
            Verdict::Remove => {
                self.changes.overwrites_edits |= matching.is_none();
                if matching.is_none() || self.records(name).any(Record::may_hold_pasted_secret) {
                    self.note_overwritten(name, &present, &Value::Null);
                }
                let own = self.authors(name, Some(&present), &Value::Null).own;
                self.remember(name, own);
                self.note_replaced(name.into(), None);
                self.changes.edits.push(Edit::Remove(name.to_owned()));
            }
            Verdict::Conflict(_) => self.keep_records(name),
            _ => {}
        }
        verdict
    }

    /// Writes nothing for `name`. If it `must_go`, it is removed unless that would lose an edit,
    /// and the result says whether it was. The lock goes on describing the entry that teammates
    /// get.
    pub(super) fn withhold(&mut self, name: &str, must_go: bool) -> bool {
        self.changes.withheld.insert(name.to_owned());
        let is_removed = must_go && self.remove(name) == Verdict::Remove;
        if is_removed {
            let locked = self.old_records.lock.find(self.kind, name);
            self.changes.records.lock.extend_from_slice(locked);
        } else {
            self.keep_records(name);
        }
        is_removed
    }

    /// The names of which a record says that the entry was imported, or holds a pasted secret.
    pub(super) fn imported_names(&self) -> HashSet<&'a str> {
        self.all_records()
            .filter(|record| {
                record.imported_hash().is_some() || record.fingerprint == Fingerprint::HoldsSecret
            })
            .map(|record| &*record.name)
            .collect()
    }

    /// The records that say `present` was imported and has not changed since.
    pub(super) fn import_records(&self, name: &str, present: &Value) -> Vec<&'a Record> {
        let mut records: Vec<_> = self.records(name).collect();
        records.retain(|record| {
            record.imported_hash().is_some()
                && record.fingerprint
                    == Fingerprint::Hash(self.rules.fingerprint(present, record.keys()))
        });
        records
    }

    /// An imported entry may stand in a file that only its author has. So the lock keeps its record
    /// on every machine, beside that of the entry which the others get, until the server changes.
    pub(super) fn keep_locked_import(&mut self, name: &str, server_hash: u64) {
        for record in self.old_records.lock.find(self.kind, name) {
            if record.imported_hash() == Some(server_hash) {
                self.changes.records.lock.push(record.clone());
            }
        }
    }

    /// Records that the file has an entry in the client's own spelling. `generated` is the entry
    /// that a teammate with no such entry gets.
    pub(super) fn record_import(&mut self, record: Record, generated: Option<&Value>) {
        let records = &mut self.changes.records;
        if self.source.is_shared {
            records.lock.extend(generated.map(|entry| self.rules.record_of(&record.name, entry)));
            records.lock.push(record.clone());
        }
        records.machine.push(record);
    }

    /// Takes back the records that [`put`](Self::put) has just made, and returns this machine's.
    pub(super) fn take_last_record(&mut self) -> Option<Record> {
        if self.source.is_shared {
            self.changes.records.lock.pop();
        }
        self.changes.records.machine.pop()
    }

    /// Leaves the entry, and what the records say of it, as they are.
    pub(super) fn keep_records(&mut self, name: &str) {
        let (new, old) = (&mut self.changes.records, self.old_records);
        new.machine.extend_from_slice(old.machine.find(self.kind, name));
        new.lock.extend_from_slice(old.lock.find(self.kind, name));
        let remembered = old.machine.facts.restrictions.get(name);
        self.remember(name, remembered.cloned().unwrap_or_default());
    }

    /// The names that have a record and are not withheld, each once.
    pub(super) fn recorded_names(&self) -> Vec<&'a str> {
        let mut names: Vec<_> = self.all_records().map(|record| &*record.name).collect();
        names.retain(|name| !self.changes.withheld.contains(*name));
        names.sort();
        names.dedup();
        names
    }

    /// Whether `present` is as a manifest made it, and so holds nothing that the manifest did not.
    pub(super) fn is_from_manifest(&self, name: &str, present: &Value) -> bool {
        self.matching_record(name, present).is_some_and(|record| !record.is_resolved())
    }

    fn all_records(&self) -> impl Iterator<Item = &'a Record> {
        let Both { machine, lock } = self.old_records;
        machine.entries.iter().chain(&lock.entries).filter(|record| record.kind == self.kind)
    }

    /// This machine's records of the entry come before the lock's.
    pub(super) fn records(&self, name: &str) -> impl Iterator<Item = &'a Record> + use<'a> {
        let Both { machine, lock } = self.old_records;
        machine.find(self.kind, name).iter().chain(lock.find(self.kind, name))
    }

    fn matching_record(&self, name: &str, present: &Value) -> Option<&'a Record> {
        self.records(name).find(|record| {
            record.fingerprint == Fingerprint::Hash(self.rules.fingerprint(present, record.keys()))
        })
    }

    /// The record that accounts for most of `present`. A pull may have brought the file and the
    /// lock an option that this machine's record lacks, and which is then not the person's own.
    pub(super) fn fullest_record(&self, name: &str, present: &Value) -> Option<&'a Record> {
        let first = self.matching_record(name, present)?;
        let pulled = self.old_records.lock.find(self.kind, name).iter().find(|record| {
            record.keys().len() > first.keys().len()
                && record.fingerprint
                    == Fingerprint::Hash(self.rules.fingerprint(present, record.keys()))
        });
        pulled.filter(|_| (self.is_tracked)()).or(Some(first))
    }

    fn holds_secret(&self, name: &str) -> bool {
        self.records(name).any(|record| record.fingerprint == Fingerprint::HoldsSecret)
    }

    /// The history of an entry that no record describes exactly.
    fn history_without_match(&self, name: &str) -> History {
        if self.records(name).next().is_none() {
            return History::Unrecorded;
        }
        if self.holds_secret(name) {
            return History::HoldsSecret;
        }
        // A pull updates the lock, but not a file that git ignores. So trust the lock only for a
        // tracked file.
        let machine = self.old_records.machine;
        let was_written_here = !machine.find(self.kind, name).is_empty() || (self.is_tracked)();
        if was_written_here && self.document.is_fenced(name) && (self.is_generated)(name) {
            History::EditedInBlock
        } else if was_written_here || machine.entries.is_empty() {
            History::Edited
        } else {
            History::WrittenElsewhere
        }
    }

    /// `wanted`, with whatever the client added to `present`.
    fn merge(
        &mut self,
        name: &str,
        present: &Value,
        wanted: Value,
        matching: Option<&Record>,
        verdict: Verdict,
    ) -> Value {
        let record = matching.or_else(|| self.records(name).next());
        let our_keys = record.map_or(&[][..], Record::keys);
        let overwrites_edit = matches!(verdict, Verdict::Replace | Verdict::Restore);
        self.changes.overwrites_edits |= overwrites_edit;
        if overwrites_edit && !self.holds_secret(name) {
            self.rules.merge(&KeyRules::without_launch_edits(present), our_keys, wanted)
        } else {
            self.rules.merge(present, our_keys, wanted)
        }
    }

    /// By `whole_hash`, `undo` knows that nothing at all in the entry has changed since.
    fn write(&mut self, name: &Arc<str>, value: Value, whole_hash: u64) {
        self.note_replaced(name.clone(), Some(whole_hash));
        self.changes.edits.push(self.document.prepare(name, value));
    }

    /// `public_hash` is that of the entry which the lock describes, if that is another.
    fn record(
        &mut self,
        name: Arc<str>,
        keys: Vec<String>,
        hash: u64,
        public_hash: Option<u64>,
        holds_values: bool,
    ) {
        let label = self.source.label.as_deref();
        let records = &mut self.changes.records;
        if self.source.is_shared {
            let hash = Fingerprint::Hash(public_hash.unwrap_or(hash));
            records.lock.push(Record::new(self.kind, name.clone(), hash, keys.clone(), label));
        } else {
            // What the lock says of the project's own server of this name still holds for others.
            let locked = self.old_records.lock.find(self.kind, &name).iter();
            records.lock.extend(locked.filter(|record| record.source().is_none()).cloned());
        }
        let record = Record::new(self.kind, name, Fingerprint::Hash(hash), keys, label);
        records.machine.push(if holds_values { record.resolved() } else { record });
    }

    fn note_replaced(&mut self, name: Arc<str>, new_hash: Option<u64>) {
        let old_text = self.document.fragment(&name).map(Into::into);
        self.changes.replaced.push(Replaced { kind: self.kind, name, old_text, new_hash });
    }

    fn note_overwritten(&mut self, name: &str, old: &Value, new: &Value) {
        let (name, old, new) = (name.to_owned(), old.clone(), new.clone());
        self.changes.overwritten.push(Overwritten { name, old, new });
    }
}
