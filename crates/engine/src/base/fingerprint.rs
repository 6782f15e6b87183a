//! Compares entries by meaning, and tells the keys that are ours from those that a client added.
//!
//! Keys that say what is launched always count. An option counts only if we wrote it. Clients add
//! to objects and to their list of approved tools, so there each member counts by itself, as
//! `key/member`.

use std::collections::{HashMap, HashSet};

use mcpsync_adapters_core::Profile;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::records::{Kind, Record};
use crate::base::records::Fingerprint;

/// They change the launch too, but nothing in a manifest stands for them, so an update keeps them.
const UNMODELLED_LAUNCH_KEYS: &[&str] =
    &["headersHelper", "http_headers_helper", "envFile", "bearer_token", "httpUrl", "serverUrl"];

pub(crate) fn of_text(text: &str) -> u64 {
    of_bytes(text.as_bytes())
}

fn of_bytes(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes).iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte))
}

pub(crate) fn of_value(value: &Value) -> u64 {
    let mut bytes = Vec::with_capacity(256);
    canonical(value, &mut bytes);
    of_bytes(&bytes)
}

/// Part of the stored formats: a change here makes every recorded entry look edited.
fn canonical(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(b'0'),
        Value::Bool(switch) => out.push(if *switch { b't' } else { b'f' }),
        Value::Number(number) => {
            out.push(b'n');
            out.extend(number.as_f64().unwrap_or(0.0).to_be_bytes());
        }
        Value::String(text) => canonical_text(text, out),
        Value::Array(items) => {
            out.push(b'[');
            items.iter().for_each(|item| canonical(item, out));
            out.push(b']');
        }
        // One member needs no sorting, and most `env` and `headers` have one.
        Value::Object(members) if members.len() == 1 => {
            canonical_sorted(members.iter().map(|(key, value)| (key.as_str(), value)), out);
        }
        Value::Object(members) => canonical_members(
            members.iter().map(|(key, value)| (key.as_str(), value)).collect(),
            out,
        ),
    }
}

fn canonical_text(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend(text.as_bytes());
    // No UTF-8 text holds this byte.
    out.push(0xFF);
}

fn canonical_members(mut members: Vec<(&str, &Value)>, out: &mut Vec<u8>) {
    members.sort_unstable_by_key(|(key, _)| *key);
    canonical_sorted(members.into_iter(), out);
}

fn canonical_sorted<'v>(members: impl Iterator<Item = (&'v str, &'v Value)>, out: &mut Vec<u8>) {
    out.push(b'{');
    for (key, value) in members {
        canonical_text(key, out);
        canonical(value, out);
    }
    out.push(b'}');
}

/// Which keys of one client's entries are whose.
#[derive(Default)]
pub(crate) struct KeyRules {
    launch: Vec<&'static str>,
    approval_list: Option<&'static str>,
}

impl KeyRules {
    pub(crate) fn of(profile: &Profile) -> Self {
        Self { launch: profile.launch_keys(), approval_list: profile.approval_list_key() }
    }

    /// Whether it is a launch key that we write ourselves, and so replace.
    pub(crate) fn is_written_launch_key(&self, key: &str) -> bool {
        self.launch.contains(&key)
    }

    pub(crate) fn is_launch_key(&self, key: &str) -> bool {
        self.launch.contains(&key) || UNMODELLED_LAUNCH_KEYS.contains(&key)
    }

    /// The options in an entry that we render, sorted.
    pub(crate) fn option_keys(&self, entry: &Value) -> Vec<String> {
        let mut keys = Vec::new();
        for (key, value) in members(entry).filter(|(key, _)| !self.is_launch_key(key)) {
            match value {
                Value::Object(inner) if !inner.is_empty() && !key.contains('/') => {
                    keys.extend(inner.keys().map(|member| format!("{key}/{member}")))
                }
                Value::Array(tools) if self.approval_list == Some(key) => {
                    keys.extend(
                        tools.iter().filter_map(Value::as_str).map(|tool| format!("{key}/{tool}")),
                    );
                }
                _ => keys.push(key.to_owned()),
            }
        }
        keys.sort_unstable();
        keys
    }

    /// The hash of what `entry` launches, and of its options that `keys` name.
    pub(crate) fn fingerprint(&self, entry: &Value, keys: &[String]) -> u64 {
        let launch = members(entry)
            .filter(|(key, value)| self.is_launch_key(key) && !says_nothing(key, value));
        // An approval is recorded for each tool, and the list may be long.
        let approved = self.approval_list.and_then(|key| Some((key, entry.get(key)?.as_array()?)));
        let mut tools = HashMap::new();
        for (list, items) in approved.iter().filter(|_| !keys.is_empty()) {
            tools.extend(items.iter().filter_map(|tool| Some(((*list, tool.as_str()?), tool))));
        }
        let options = keys.iter().filter_map(|key| {
            let tool = key.split_once('/').and_then(|parts| tools.get(&parts).copied());
            Some((key.as_str(), tool.or_else(|| option(entry, key))?))
        });
        let mut bytes = Vec::with_capacity(256);
        canonical_members(launch.chain(options).collect(), &mut bytes);
        of_bytes(&bytes)
    }

    /// Whether the entry's fingerprint covers all of it, and so is its hash by [`of_value`] too.
    pub(crate) fn has_only_launch_values(&self, entry: &Value) -> bool {
        entry.is_object()
            && members(entry)
                .all(|(key, value)| self.is_launch_key(key) && !says_nothing(key, value))
    }

    /// The record of a server's entry that the project's own source gives.
    pub(crate) fn record_of(&self, name: &str, entry: &Value) -> Record {
        let keys = self.option_keys(entry);
        Record::new(
            Kind::Server,
            name,
            Fingerprint::Hash(self.fingerprint(entry, &keys)),
            keys,
            None,
        )
    }

    /// `wanted`, with whatever `present` has that is neither a launch key nor one of `ours`.
    pub(crate) fn merge(&self, present: &Value, ours: &[String], wanted: Value) -> Value {
        let Value::Object(mut merged) = wanted else { return wanted };
        let our_members: HashSet<_> = ours.iter().filter_map(|key| key.split_once('/')).collect();
        let is_ours = |key: &str, member: &str| our_members.contains(&(key, member));
        for (key, value) in members(present)
            .filter(|(key, _)| !self.launch.contains(key) && ours.iter().all(|ours| ours != key))
        {
            let mut theirs = value.clone();
            let was_all_ours = match &mut theirs {
                Value::Object(inner) if !inner.is_empty() => {
                    inner.retain(|member, _| !is_ours(key, member));
                    inner.is_empty()
                }
                Value::Array(tools) if !tools.is_empty() => {
                    tools.retain(|tool| !tool.as_str().is_some_and(|tool| is_ours(key, tool)));
                    tools.is_empty()
                }
                _ => false,
            };
            match (merged.get_mut(key), theirs) {
                _ if was_all_ours => {}
                (None, theirs) => {
                    merged.insert(key.to_owned(), theirs);
                }
                (Some(Value::Object(inner)), Value::Object(theirs)) => {
                    for (member, value) in theirs {
                        inner.entry(member).or_insert(value);
                    }
                }
                (Some(Value::Array(tools)), Value::Array(mut theirs))
                    if self.approval_list == Some(key) =>
                {
                    theirs.retain(|tool| !tools.contains(tool));
                    tools.extend(theirs);
                }
                _ => {}
            }
        }
        merged.into()
    }

    pub(crate) fn launch_part(&self, entry: &Value) -> Value {
        members(entry)
            .filter(|(key, _)| self.launch.contains(key))
            .map(|(key, value)| (key, value.clone()))
            .collect()
    }

    /// `present`, less the keys that only a person could have given it and that change the launch.
    pub(crate) fn without_launch_edits(present: &Value) -> Value {
        members(present)
            .filter(|(key, _)| !UNMODELLED_LAUNCH_KEYS.contains(key))
            .map(|(key, value)| (key, value.clone()))
            .collect()
    }
}

/// Whether the entry would mean the same without this member.
pub(crate) fn says_nothing(key: &str, value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(inner) => inner.is_empty(),
        _ => value.is_null() || (key == "type" && value == "stdio"),
    }
}

fn members(entry: &Value) -> impl Iterator<Item = (&str, &Value)> {
    entry.as_object().into_iter().flat_map(Map::iter).map(|(key, value)| (key.as_str(), value))
}

fn option<'a>(entry: &'a Value, key: &str) -> Option<&'a Value> {
    entry.get(key).or_else(|| {
        let (key, member) = key.split_once('/')?;
        match entry.get(key)? {
            Value::Array(tools) => tools.iter().find(|tool| *tool == member),
            inner => inner.get(member),
        }
    })
}
