//! Decides, entry by entry, between what is wanted, what is recorded and what is present.

use std::sync::Arc;

use mcpsync_config_edit::{Document, Edit};
use serde_json::Value;

use crate::displaced::Overwritten;
use crate::fingerprint::{self, KeyRules};
use crate::journal::Replaced;
use crate::ledger::{FileRecord, Kind, Record};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Unchanged,
    Add,
    Update,
    Remove,
    Adopt,
    /// It is ours by its place in the block, and the edit is taken back.
    Restore,
    /// `force` overrides a conflict.
    Replace,
    /// Never recorded.
    Theirs,
    Edited,
    Held,
    /// It is gone, or was made from another source.
    Irrelevant,
}

/// The entries of one kind in one file.
pub(super) struct Section<'a> {
    pub(super) kind: Kind,
    pub(super) document: &'a Document<'a>,
    pub(super) rules: KeyRules,
    /// This machine's record, then the lock's.
    pub(super) old: [&'a FileRecord; 2],
    pub(super) source: Option<&'a str>,
    /// Whether the lock may name the source and its servers.
    pub(super) is_shared: bool,
    /// Whether git tracks the file. It is asked only when the answer decides something.
    pub(super) is_tracked: &'a dyn Fn() -> bool,
    pub(super) force: bool,
    pub(super) replace_held: bool,
    pub(super) outcome: Outcome,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) edits: Vec<Edit>,
    pub(super) replaced: Vec<Replaced>,
    /// For this machine's record, then for the lock.
    pub(super) records: [Vec<Record>; 2],
    pub(super) overwrites_edits: bool,
    /// The entries that may hold the only copy of a secret.
    pub(super) overwritten: Vec<Overwritten>,
}

impl<'a> Section<'a> {
    fn records(&self, name: &str) -> impl Iterator<Item = &'a Record> + Clone + use<'a> {
        let [state, lock] = self.old.map(|file| file.find(self.kind, name));
        state.iter().chain(lock)
    }

    fn matching(&self, name: &str, present: &Value) -> Option<&'a Record> {
        self.records(name).find(|record| {
            record.fingerprint == Some(self.rules.fingerprint(present, record.keys()))
        })
    }

    fn is_held(&self, name: &str) -> bool {
        self.records(name).any(|record| record.fingerprint.is_none())
    }

    /// The lock comes with a pull, so it speaks for this copy of the file only if the file does too.
    fn was_written_here(&self, name: &str) -> bool {
        !self.old[0].find(self.kind, name).is_empty() || (self.is_tracked)()
    }

    fn overrides(&self, name: &str) -> bool {
        self.force || (self.replace_held && self.is_held(name))
    }

    /// Whether `present` is as a manifest made it, and so holds nothing that the manifest did not.
    pub(super) fn is_from_manifest(&self, name: &str, present: &Value) -> bool {
        self.matching(name, present).is_some_and(|record| !record.is_resolved())
    }

    /// The names that have a record, each once.
    pub(super) fn recorded_names(&self) -> Vec<&'a str> {
        let records = self
            .old
            .into_iter()
            .flat_map(|file| &file.entries)
            .filter(|record| record.kind == self.kind);
        let mut names: Vec<_> = records.map(|record| &*record.name).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Makes `name` hold `wanted`. `public` is what the lock may know of it, if that is not all.
    pub(super) fn want(
        &mut self,
        name: &str,
        wanted: Value,
        public: Option<&Value>,
        means_the_same: impl FnOnce(&Value, &Value) -> bool,
    ) -> Verdict {
        let shared_name = Arc::<str>::from(name);
        let keys = self.rules.option_keys(&wanted);
        let mut print = self.rules.fingerprint(&wanted, &keys);
        let verdict = match self.document.get(name) {
            None => {
                self.put(&shared_name, wanted);
                Verdict::Add
            }
            Some(present) => {
                let records = self.records(name);
                let is_in_step = self.rules.fingerprint(&present, &keys) == print;
                // The common case spares a second hash: the record is the one that would be made.
                let matching = records.clone().find(|record| {
                    is_in_step && record.fingerprint == Some(print) && record.keys() == keys
                });
                let matching = matching.or_else(|| self.matching(name, &present));
                let is_recorded = records.clone().next().is_some();
                let verdict = match matching {
                    Some(record)
                        if is_in_step && record.keys().iter().all(|key| keys.contains(key)) =>
                    {
                        Verdict::Unchanged
                    }
                    Some(_) => Verdict::Update,
                    None if is_in_step && is_recorded => Verdict::Unchanged,
                    None if is_in_step || (!is_recorded && means_the_same(&present, &wanted)) => {
                        Verdict::Adopt
                    }
                    None if self.overrides(name) => Verdict::Replace,
                    None if self.is_held(name) => Verdict::Held,
                    None if is_recorded && self.was_written_here(name) => {
                        if self.document.is_fenced(name) {
                            Verdict::Restore
                        } else {
                            Verdict::Edited
                        }
                    }
                    None if is_recorded && self.old[0].entries.is_empty() => Verdict::Edited,
                    None => Verdict::Theirs,
                };
                match verdict {
                    Verdict::Held | Verdict::Edited | Verdict::Theirs => {
                        return self.keep(name, verdict);
                    }
                    Verdict::Unchanged => verdict,
                    Verdict::Adopt if is_in_step => verdict,
                    _ => {
                        let overwrites = matches!(verdict, Verdict::Replace | Verdict::Restore);
                        let ours = matching
                            .or_else(|| records.clone().next())
                            .map_or(&[][..], Record::keys);
                        let kept = if overwrites && !self.is_held(name) {
                            &KeyRules::without_launch_edits(&present)
                        } else {
                            &present
                        };
                        let merged = self.rules.merge(kept, ours, wanted);
                        print = self.rules.fingerprint(&merged, &keys);
                        self.outcome.overwrites_edits |= overwrites;
                        if print == self.rules.fingerprint(&present, &keys)
                            && self.rules.option_keys(&merged) == self.rules.option_keys(&present)
                        {
                            if verdict == Verdict::Adopt { verdict } else { Verdict::Unchanged }
                        } else {
                            if matching.is_none() || self.is_held(name) {
                                self.note_overwritten(name, &present, &merged);
                            }
                            self.put(&shared_name, merged);
                            verdict
                        }
                    }
                }
            }
        };
        let public_print = public.map_or(print, |public| self.rules.fingerprint(public, &keys));
        if self.is_shared {
            self.outcome.records[1].push(Record::new(
                self.kind,
                shared_name.clone(),
                Some(public_print),
                keys.clone(),
                self.source,
            ));
        } else {
            // What the lock says of the project's own server of this name still holds for others.
            let locked = self.old[1].find(self.kind, name).iter();
            self.outcome.records[1]
                .extend(locked.filter(|record| record.source().is_none()).cloned());
        }
        self.outcome.records[0].push(
            Record::new(self.kind, shared_name, Some(print), keys, self.source)
                .resolved(public.is_some()),
        );
        verdict
    }

    /// Removes `name`, which has a record, if it is still ours to remove.
    pub(super) fn release(&mut self, name: &str) -> Verdict {
        if self.records(name).all(|record| record.source() != self.source) {
            return self.keep(name, Verdict::Irrelevant);
        }
        let Some(present) = self.document.get(name) else { return Verdict::Irrelevant };
        let matching = self.matching(name, &present);
        match matching {
            Some(record) if record.source() != self.source => {
                return self.keep(name, Verdict::Irrelevant);
            }
            Some(_) => {}
            // After a switch of branch, this machine may remember a name that is the user's own here.
            None if self.old[1].find(self.kind, name).is_empty()
                && !self.old[1].facts.clients.is_empty() =>
            {
                return Verdict::Irrelevant;
            }
            None if self.overrides(name) => self.outcome.overwrites_edits = true,
            None if self.is_held(name) => {
                return self.keep(name, Verdict::Held);
            }
            None => return self.keep(name, Verdict::Edited),
        }
        if matching.is_none() || self.is_held(name) {
            self.note_overwritten(name, &present, &Value::Null);
        }
        self.outcome.replaced.push(Replaced(
            self.kind,
            name.into(),
            self.document.fragment(name).map(Into::into),
            None,
        ));
        self.outcome.edits.push(Edit::Remove(name.to_owned()));
        Verdict::Remove
    }

    pub(super) fn keep(&mut self, name: &str, verdict: Verdict) -> Verdict {
        for (new, old) in self.outcome.records.iter_mut().zip(self.old) {
            new.extend_from_slice(old.find(self.kind, name));
        }
        verdict
    }

    fn note_overwritten(&mut self, name: &str, old: &Value, new: &Value) {
        let (name, old, new) = (name.to_owned(), old.clone(), new.clone());
        self.outcome.overwritten.push(Overwritten { name, old, new });
    }

    fn put(&mut self, name: &Arc<str>, value: Value) {
        let before = self.document.fragment(name).map(Into::into);
        self.outcome.replaced.push(Replaced(
            self.kind,
            name.clone(),
            before,
            Some(fingerprint::of_value(&value)),
        ));
        self.outcome.edits.push(self.document.prepare(name, value));
    }
}
