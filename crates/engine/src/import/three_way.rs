//! Carries an edit in a client's file over to the manifest's server.
//!
//! An entry lacks whatever its client has no place for. So it is compared with the entry that the
//! manifest would give that client, and only the difference is applied.

use std::collections::HashMap;

use mcp_env_translate::{Part, Template};
use mcp_model::Server;
use serde_json::{Map, Value};

use super::disagreement::{Dispute, differing_keys};
use super::merge::ranked;
use super::version::{Group, Version};
use crate::{Project, Source, render};

/// What one client approves or switches off is no business of the others.
const KEYS_OF_ONE_CLIENT: [&str; 4] = ["autoApprove", "enabled", "targets", "allow"];

/// A server of the manifest that an import may change.
pub(super) struct Update<'u> {
    project: &'u Project<'u>,
    source: &'u Source,
    server: &'u Server,
    /// Its entry in the manifest's own file.
    written: Option<Value>,
    /// Its entry with all that it inherits.
    whole: Value,
}

impl<'u> Update<'u> {
    pub(super) fn new(
        project: &'u Project<'u>,
        source: &'u Source,
        server: &'u Server,
        written: Option<Value>,
    ) -> Self {
        let whole = match &written {
            Some(written) if !source.is_inherited(&server.name) => written.clone(),
            _ => server.to_json(),
        };
        Self { project, source, server, written, whole }
    }

    /// Takes the version that the user chose, or else the best that `is_an_edit`.
    pub(super) fn compare<'a>(
        &self,
        group: &Group<'a>,
        is_an_edit: &dyn Fn(&Version<'_>) -> bool,
    ) -> Dispute<'a> {
        // A client outside the server's `targets` is compared with the entry that it would get.
        let mut server = self.server.clone();
        server.targets = None;
        let mut edited = Vec::new();
        for version in ranked(group) {
            let entry = with_edits(self.project, self.source, &server, version, &self.whole);
            let is_switched_off = !version.server.enabled && !self.server.is_for(version.client());
            if entry != self.whole && (!is_switched_off || group.has_chosen(version)) {
                edited.push((version, entry));
            }
        }
        let taken = edited.iter().position(|(version, _)| match group.choice {
            Some(_) => group.has_chosen(version),
            None => is_an_edit(version),
        });
        let mut dispute = match taken.map(|index| edited.remove(index)) {
            Some((version, entry)) => Dispute::new(Some(version), entry),
            None => Dispute::new(None, self.whole.clone()),
        };
        for (version, entry) in edited {
            if differing_keys(&dispute.entry, &entry).is_empty() {
                dispute.agreeing.push(version);
            } else {
                dispute.others.push((version, entry));
            }
        }
        dispute
    }

    /// What the manifest's own file must say for the server's whole entry to be `entry`. `None`
    /// if it says that already.
    pub(super) fn as_written(&self, mut entry: Value) -> Option<Value> {
        let Self { whole, written, .. } = self;
        if entry == *whole {
            return None;
        }
        // An entry with a command or a URL replaces the inherited server, so it must then be whole.
        let has_same_address =
            ["command", "url"].iter().all(|key| entry.get(key) == whole.get(key));
        if self.source.is_inherited(&self.server.name) && has_same_address {
            let mut patch = written.clone().unwrap_or_else(|| Map::new().into());
            if !refills_removed_object(&patch, &entry) {
                add_to_patch(whole, &entry, &mut patch, &[]);
                entry = patch;
            }
        }
        if let Some(written) = written {
            restore_manifest_dir(written, &mut entry);
        }
        Some(entry)
    }
}

/// `whole`, with what was edited in the client's `version` of the server.
fn with_edits(
    project: &Project<'_>,
    source: &Source,
    server: &Server,
    version: &Version<'_>,
    whole: &Value,
) -> Value {
    let read_back = version.reading.adapter.and_then(|adapter| {
        adapter.import(&server.name, &render::entry_for(project, source, server, adapter)?).server
    });
    let unedited = shared_keys(read_back.as_ref().unwrap_or(server));
    let mut entry = whole.clone();
    apply(&unedited, &shared_keys(&version.server), &mut entry);
    let became_local = unedited.get("url").is_some()
        && entry.get("url").is_none()
        && entry.get("command").is_some();
    if became_local && let Some(members) = entry.as_object_mut() {
        members.shift_remove("type");
    }
    entry
}

fn shared_keys(server: &Server) -> Value {
    let mut entry = server.to_json();
    if let Some(members) = entry.as_object_mut() {
        members.retain(|key, _| !KEYS_OF_ONE_CLIENT.contains(&key.as_str()));
    }
    entry
}

/// Makes in `ours` the changes that lead from `base` to `theirs`.
fn apply(base: &Value, theirs: &Value, ours: &mut Value) {
    let empty = Value::Object(Map::new());
    let Some(members) = ours.as_object_mut() else {
        *ours = theirs.clone();
        return;
    };
    for key in keys_of_both(base, theirs) {
        match (base.get(key), theirs.get(key), members.get_mut(key)) {
            (old, new, _) if old == new => {}
            (old, new, Some(inner)) if inner.is_object() && new.is_none_or(Value::is_object) => {
                apply(old.unwrap_or(&empty), new.unwrap_or(&empty), inner);
                if *inner == empty {
                    members.shift_remove(key);
                }
            }
            (_, Some(new), _) => {
                members.insert(key.clone(), new.clone());
            }
            (_, None, _) => {
                members.shift_remove(key);
            }
        }
    }
}

/// Whether `entry` has an object, such as `env`, where the patch has `null`. An object in the patch
/// would bring back all the inherited keys that the `null` removes, so only a whole server is
/// exact.
fn refills_removed_object(patch: &Value, entry: &Value) -> bool {
    let Some(members) = patch.as_object() else { return patch.is_null() && entry.is_object() };
    members
        .iter()
        .any(|(key, value)| entry.get(key).is_some_and(|new| refills_removed_object(value, new)))
}

/// Writes into `patch` what turns `old` into `new`. `path` leads to them from the server's entry.
fn add_to_patch(old: &Value, new: &Value, patch: &mut Value, path: &[&str]) {
    let Some(members) = patch.as_object_mut() else { return };
    for key in keys_of_both(old, new) {
        let path = [path, &[key.as_str()]].concat();
        let merges_by_key =
            matches!(path[..], ["env" | "headers" | "oauth" | "extra"] | ["extra", _]);
        match (old.get(key), new.get(key)) {
            (old, new) if old == new => {}
            (Some(old), Some(new)) if merges_by_key => {
                let inner = members.entry(key).or_insert_with(|| Map::new().into());
                add_to_patch(old, new, inner, &path);
            }
            (_, new) => {
                members.insert(key.clone(), new.cloned().unwrap_or(Value::Null));
            }
        }
    }
}

/// The keys of `first`, then those that only `second` has.
fn keys_of_both<'a>(first: &'a Value, second: &'a Value) -> impl Iterator<Item = &'a String> {
    let keys = |value: &'a Value| value.as_object().into_iter().flat_map(Map::keys);
    keys(first).chain(keys(second).filter(move |key| first.get(key).is_none()))
}

/// Clients have the manifest's own `${manifest:dir}` as `${workspaceFolder}`. Each string that
/// `written` spells the first way gets that spelling back in `entry`.
fn restore_manifest_dir(written: &Value, entry: &mut Value) {
    let mut spellings = HashMap::new();
    for_each_string(&mut written.clone(), &mut |text| {
        let template = Template::parse(text);
        let expanded = template.replace(&mut |part| match part {
            Part::ManifestDir => Some(Part::WorkspaceFolder.into()),
            _ => None,
        });
        if expanded != template {
            spellings.insert(expanded.to_string(), text.clone());
        }
    });
    for_each_string(entry, &mut |text| {
        if let Some(spelling) = spellings.get(text) {
            text.clone_from(spelling);
        }
    });
}

fn for_each_string(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_string(item, visit)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| for_each_string(member, visit))
        }
        _ => {}
    }
}
