//! The switch and the tool lists that a person set in a client, on an entry that is ours.
//!
//! They hold beside the manifest's, so the stricter of the two counts. While the manifest sets the
//! same key, or the entry is out of the file, this machine's record remembers the person's part.

use mcpsync_adapters_core::Restriction;
use serde_json::{Map, Value};

use super::section::Section;
use crate::base::records::{OwnRestrictions, Record};

/// Who set the restrictions of an entry.
#[derive(Default)]
pub(super) struct Authors<'a> {
    /// Those that a person set.
    pub(super) own: OwnRestrictions,
    /// The record that describes the entry apart from those. It is `None` if there is no such
    /// record, and also if the entry restricts nothing.
    pub(super) record: Option<&'a Record>,
}

impl<'a> Section<'a> {
    /// `wanted` is the source's entry, or null if the entry is to go.
    pub(super) fn authors(
        &self,
        name: &str,
        present: Option<&Value>,
        wanted: &Value,
    ) -> Authors<'a> {
        let machine = self.old_records.machine;
        let remembered = machine.facts.restrictions.get(name);
        let Some(present) = present else {
            // Whoever deletes an entry by hand deletes its restrictions too.
            let was_taken_out = remembered.filter(|_| machine.find(self.kind, name).is_empty());
            return Authors { own: was_taken_out.cloned().unwrap_or_default(), record: None };
        };
        let mut in_force = Vec::new();
        for (key, kind) in self.restriction_keys.iter().copied() {
            if let Some(value) = get(present, key).filter(|value| restricts(kind, value)) {
                in_force.push((key, kind, value));
            }
        }
        if in_force.is_empty() {
            return Authors::default();
        }

        let (record, as_written) = self.as_written(name, present, wanted);
        let mut own = OwnRestrictions::new();
        for (key, kind, value) in in_force {
            let is_ours = match record.or_else(|| self.records(name).next()) {
                Some(record) => record.keys().contains(&key.replace('.', "/")),
                None => get(wanted, key).is_some(),
            };
            let part = if !is_ours {
                Some(value.clone())
            } else if let Some(written) = get(&as_written, key).filter(|written| *written != value)
            {
                Some(added_to(kind, written, value))
            } else {
                let part = remembered.and_then(|own| own.get(key));
                part.filter(|part| includes(kind, value, part)).cloned()
            };
            own.extend(part.map(|part| (key.to_owned(), part)));
        }
        Authors { own, record }
    }

    /// The entry as mcpsync wrote it and its record, if a person has at most made it stricter
    /// since. Otherwise there is no record, and the entry is `present`.
    fn as_written(
        &self,
        name: &str,
        present: &Value,
        wanted: &Value,
    ) -> (Option<&'a Record>, Value) {
        // A pull may bring a list in which a teammate's sync joined their tools with the
        // manifest's. Otherwise a change to a list of ours is an edit like any other.
        let may_be_pulled = self.lock_has_news_of(name);
        let mut with_our_lists = present.clone();
        for (key, kind) in self.restriction_keys.iter().copied() {
            if may_be_pulled
                && let (Some(theirs), Some(ours)) = (get(present, key), get(wanted, key))
                && theirs.is_array()
                && includes(kind, theirs, ours)
            {
                set(&mut with_our_lists, key, ours.clone());
            }
        }
        // In some clients every entry has a switch, so switching it off changes a key of ours.
        let mut switched_on = with_our_lists.clone();
        for (key, kind) in self.restriction_keys.iter().copied() {
            if let Restriction::Switch { off } = kind {
                set(&mut switched_on, key, (!off).into());
            }
        }
        for entry in [present.clone(), with_our_lists, switched_on] {
            if let Some(record) = self.fullest_record(name, &entry) {
                return (Some(record), entry);
            }
        }
        (None, present.clone())
    }

    /// Whether the lock describes the entry in a way that this machine's record does not.
    fn lock_has_news_of(&self, name: &str) -> bool {
        let known = self.old_records.machine.find(self.kind, name);
        let locked = self.old_records.lock.find(self.kind, name);
        let is_known =
            |record: &Record| known.iter().any(|own| own.fingerprint == record.fingerprint);
        !locked.is_empty() && !locked.iter().any(is_known)
    }

    /// Adds the person's restrictions to `entry`, and remembers those that it would hide. Returns
    /// `false` if the two sides' lists have no tool in common and the client has no way to say so.
    pub(super) fn restrict(
        &mut self,
        name: &str,
        entry: &mut Value,
        own: &OwnRestrictions,
        present: Option<&Value>,
    ) -> bool {
        let mut hidden = OwnRestrictions::new();
        let mut is_whole = true;
        for (key, kind) in self.restriction_keys.iter().copied() {
            let Some(theirs) = own.get(key) else { continue };
            let Some(ours) = get(entry, key) else {
                set(entry, key, theirs.clone());
                continue;
            };
            let both = stricter(kind, ours, theirs);
            if !restricts(kind, &both) {
                is_whole = false;
                continue;
            }
            // A list that has the right tools keeps its order.
            let standing = present.and_then(|present| get(present, key));
            let standing =
                standing.filter(|list| includes(kind, list, &both) && includes(kind, &both, list));
            set(entry, key, standing.cloned().unwrap_or(both));
            hidden.insert(key.to_owned(), theirs.clone());
        }
        self.remember(name, hidden);
        is_whole
    }

    pub(super) fn remember(&mut self, name: &str, own: OwnRestrictions) {
        if own.is_empty() {
            self.changes.restrictions.remove(name);
        } else {
            self.changes.restrictions.insert(name.to_owned(), own);
        }
    }

    pub(super) fn have_same_restrictions(&self, one: &Value, other: &Value) -> bool {
        self.restriction_keys.iter().all(|(key, _)| get(one, key) == get(other, key))
    }
}

fn restricts(kind: Restriction, value: &Value) -> bool {
    match (kind, value) {
        (Restriction::Switch { off }, _) => *value == off,
        (Restriction::HiddenTools, Value::Array(tools)) => !tools.is_empty(),
        // Copilot CLI adds `["*"]` to every entry that it saves.
        (Restriction::OfferedTools { may_be_empty }, Value::Array(tools)) => {
            (may_be_empty || !tools.is_empty()) && tools.iter().all(|tool| tool != "*")
        }
        _ => false,
    }
}

/// Whether `value` holds back all that `other` does.
fn includes(kind: Restriction, value: &Value, other: &Value) -> bool {
    if !restricts(kind, other) {
        return true;
    }
    match kind {
        _ if !restricts(kind, value) => false,
        Restriction::Switch { .. } => true,
        Restriction::HiddenTools => tools_not_in(other, value).is_empty(),
        Restriction::OfferedTools { .. } => tools_not_in(value, other).is_empty(),
    }
}

/// The value that holds back all that either of the two does.
fn stricter(kind: Restriction, ours: &Value, theirs: &Value) -> Value {
    match kind {
        _ if includes(kind, theirs, ours) => theirs.clone(),
        Restriction::Switch { .. } => ours.clone(),
        Restriction::HiddenTools => {
            tools(ours).cloned().chain(tools_not_in(theirs, ours)).collect()
        }
        Restriction::OfferedTools { .. } => {
            tools_not_in(ours, &tools_not_in(ours, theirs).into()).into()
        }
    }
}

/// The person's part of `value`, which they made by tightening `written`.
fn added_to(kind: Restriction, written: &Value, value: &Value) -> Value {
    match kind {
        Restriction::HiddenTools => tools_not_in(value, written).into(),
        _ => value.clone(),
    }
}

fn tools(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn tools_not_in(list: &Value, other: &Value) -> Vec<Value> {
    let known: foldhash::HashSet<_> = tools(other).map(Value::as_str).collect();
    tools(list).filter(|tool| !known.contains(&tool.as_str())).cloned().collect()
}

fn get<'v>(entry: &'v Value, key: &str) -> Option<&'v Value> {
    key.split('.').try_fold(entry, |value, member| value.get(member))
}

fn set(entry: &mut Value, key: &str, value: Value) {
    let Some(members) = entry.as_object_mut() else { return };
    match key.split_once('.') {
        Some((top, rest)) => set(members.entry(top).or_insert(Map::new().into()), rest, value),
        None => _ = members.insert(key.to_owned(), value),
    }
}
