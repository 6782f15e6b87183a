//! Carries an edit in a client's file over to the manifest's server.
//!
//! An entry lacks whatever its client has no place for. So it is compared with the entry that the
//! manifest would give that client, and only the difference is applied.

use mcp_model::{Diagnostic, Server};
use serde_json::Value;

use super::merge::{disagreement, ranked};
use super::version::{Group, Version};
use crate::{Project, Source, render};

/// The server's new entry, if any version changes it. `written` is its entry in the manifest's own file.
pub(super) fn update(
    project: &Project<'_>,
    source: &Source,
    server: &Server,
    written: Option<Value>,
    group: &Group<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Value> {
    let written = written.unwrap_or_else(|| server.to_json());
    let edited = |version: &Version<'_>| {
        let read_back = version.reading.adapter.and_then(|adapter| {
            adapter
                .import(&server.name, &render::entry_for(project, source, server, adapter)?)
                .server
        });
        let [mut base, mut theirs] =
            [read_back.as_ref().unwrap_or(server), &version.server].map(Server::to_json);
        // What one client approves or switches off is no business of the others.
        for entry in [&mut base, &mut theirs].into_iter().filter_map(Value::as_object_mut) {
            entry.retain(|key, _| {
                !["autoApprove", "enabled", "targets", "allow"].contains(&key.as_str())
            });
        }
        let mut entry = written.clone();
        apply(&base, &theirs, &mut entry);
        if entry.get("command").is_some() && entry.get("url").is_none() && base.get("url").is_some()
        {
            entry.as_object_mut()?.shift_remove("type");
        }
        (entry != written).then_some(entry)
    };
    let mut changed =
        ranked(&group.versions).into_iter().filter_map(|version| Some((version, edited(version)?)));
    let (best, entry) = changed.next()?;
    diagnostics.extend(
        changed.filter_map(|(other, theirs)| {
            disagreement(group.name, (best, &entry), (other, &theirs))
        }),
    );
    Some(entry)
}

/// Makes in `ours` the changes that lead from `base` to `theirs`.
fn apply(base: &Value, theirs: &Value, ours: &mut Value) {
    let empty = Value::Object(serde_json::Map::new());
    let Some(members) = ours.as_object_mut() else { return *ours = theirs.clone() };
    for key in
        [base, theirs].into_iter().filter_map(Value::as_object).flat_map(|members| members.keys())
    {
        match (base.get(key), theirs.get(key), members.get_mut(key)) {
            (old, new, _) if old == new => {}
            (old, new, Some(inner)) if inner.is_object() && new.is_none_or(Value::is_object) => {
                apply(old.unwrap_or(&empty), new.unwrap_or(&empty), inner);
                if *inner == empty {
                    members.shift_remove(key);
                }
            }
            (_, Some(new), _) => drop(members.insert(key.clone(), new.clone())),
            (_, None, _) => drop(members.shift_remove(key)),
        }
    }
}
