//! One file's version of one server, with its secrets taken out.

use std::collections::{HashMap, HashSet};

use mcp_model::secret::{self, Lifted};
use mcp_model::{Code, Diagnostic, Manifest, Passthrough, Server, Severity};
use serde_json::Value;

use super::resolved::{Restored, restore_placeholders};
use super::{ImportOptions, Reading};
use crate::Source;
use crate::compare::Adoption;
use crate::compare::fingerprint::KeyRules;
use crate::read::entries::Found;
use crate::records::{Both, Records};

pub(super) struct Version<'a> {
    pub(super) reading: &'a Reading<'a>,
    pub(super) found: &'a Found,
    pub(super) server: Server,
    /// How many secrets were pasted into it.
    pub(super) pasted: usize,
    /// Whether its entry holds variables' values, for which `server` has the placeholders.
    holds_values: bool,
}

/// The versions of one server. There is at least one.
pub(super) struct Group<'a> {
    pub(super) name: &'a str,
    pub(super) versions: Vec<&'a Version<'a>>,
}

impl Version<'_> {
    pub(super) fn client(&self) -> &'static str {
        self.reading.adapter.map_or("apm", |adapter| adapter.profile().id())
    }

    pub(super) fn adoption<'s>(&'s self, server: &'s str) -> Option<Adoption<'s>> {
        let Found { name, entry, is_in_place, .. } = self.found;
        is_in_place.then_some(Adoption {
            key: &self.reading.key,
            server,
            name,
            entry,
            holds_secret: self.pasted > 0,
            holds_values: self.holds_values,
        })
    }
}

/// Leaves out the entries that `source` made, since they say nothing new.
pub(super) fn collect<'a>(
    readings: &'a [Reading<'a>],
    source: &Source,
    records: &Records,
    options: &ImportOptions,
    secrets: &mut Vec<Lifted>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Version<'a>> {
    let mut versions = Vec::new();
    let mut lifter = secret::Lifter::new(secrets);
    let mut reported_doubts = HashSet::new();
    let index = source.manifest.index();
    let declared: Vec<_> =
        source.manifest.servers.iter().map(|server| index.without_prompts(server)).collect();
    let all_variables: HashSet<_> = declared.iter().flat_map(Server::variables).collect();
    for reading in readings {
        let profile = reading.adapter.map(|adapter| adapter.profile());
        let rules = profile.map(KeyRules::of).unwrap_or_default();
        let sourced: HashMap<_, _> = declared
            .iter()
            .filter_map(|server| Some((profile?.entry_name(&server.name), server)))
            .collect();
        let is_generated = |entry: &Found| {
            let Both { machine, lock } = records.of_server(&reading.key, &entry.name);
            sourced.contains_key(entry.name.as_str())
                && machine.iter().chain(lock).any(|record| {
                    record.fingerprint == Some(rules.fingerprint(&entry.entry, record.keys()))
                })
        };
        // A copy of the project's folder has no record on this machine, and may hold values too.
        let file_may_hold_values = match records.of_file(&reading.key) {
            Both { machine: Some(own), .. } => {
                own.entries.iter().any(|record| record.is_resolved())
            }
            Both { machine: None, lock } => lock.is_some(),
        };
        for entry in reading.servers.iter().filter(|entry| !is_generated(entry)) {
            diagnostics.extend(
                entry
                    .imported
                    .diagnostics
                    .iter()
                    .map(|diagnostic| diagnostic.clone().with_file(&reading.key)),
            );
            let Some(mut server) = entry.imported.server.clone() else { continue };
            let own = sourced.get(entry.name.as_str()).copied();
            let may_hold_values = match records.holds_values(&reading.key, &entry.name) {
                Some(true) if own.is_none() => {
                    diagnostics.push(left_over_with_values(&entry.name, &reading.key));
                    continue;
                }
                Some(holds_values) => holds_values,
                None => match records.of_server(&reading.key, &entry.name).lock {
                    [] => file_may_hold_values,
                    // A record with no hash says that the secret there was pasted.
                    locked => locked.iter().all(|record| record.fingerprint.is_some()),
                },
            };
            let mut restored = Restored::default();
            if may_hold_values {
                restored = restore_placeholders(&mut server, own, &all_variables);
            }
            if !restored.not_taken.is_empty() {
                diagnostics.push(edit_beside_values(
                    &entry.name,
                    &reading.key,
                    &restored.not_taken,
                ));
            }
            let known = lifter.lifted().len();
            let variables = lifter.lift(&mut server);
            let is_rewritten = |key: &String| {
                profile.is_some_and(|profile| profile.launch_keys().contains(&key.as_str()))
            };
            let (ignored, mut staying): (Vec<_>, Vec<_>) =
                entry.imported.unread_keys.iter().cloned().partition(is_rewritten);
            staying.extend(drop_secret_extras(&mut server));
            let version = Version {
                reading,
                found: entry,
                server,
                pasted: variables.len(),
                holds_values: restored.had_values,
            };
            let about = |diagnostic: Diagnostic| {
                diagnostic
                    .with_server(&entry.name)
                    .with_client(version.client())
                    .with_file(&reading.key)
            };
            if let Err(invalid) = Server::from_json(&entry.name, &version.server.to_json()) {
                let warning =
                    Diagnostic::warning(Code::NOT_IMPORTED, format!("skipped, since {invalid}"));
                diagnostics.push(about(warning).with_hint(format!("it stays in {}", reading.key)));
                continue;
            }
            if !ignored.is_empty() {
                let warning = Diagnostic::warning(
                    Code::NOT_IMPORTED,
                    format!(
                        "not imported, since the client ignores it here: {}",
                        ignored.join(", ")
                    ),
                );
                diagnostics.push(
                    about(warning).with_hint(
                        "a sync takes it out; if it should count, put it in the manifest",
                    ),
                );
            }
            if !staying.is_empty() {
                diagnostics.push(about(Diagnostic::note(
                    Code::NOT_IMPORTED,
                    format!(
                        "left in {}, since a manifest cannot hold it: {}",
                        reading.key,
                        staying.join(", ")
                    ),
                )));
            }
            // Several clients often have the same entry, and one warning serves them all.
            if let Some(doubt) = secret::doubts(&version.server)
                && reported_doubts.insert((&entry.name, doubt.message().to_owned()))
            {
                diagnostics.push(about(doubt));
            }
            let differs = lifter.lifted()[known..]
                .iter()
                .any(|new| lifter.has_several_values(new.variable()));
            diagnostics.extend(
                (!variables.is_empty())
                    .then(|| about(pasted(&variables, reading, differs, options))),
            );
            versions.push(version);
        }
    }
    versions
}

fn left_over_with_values(server: &str, key: &str) -> Diagnostic {
    let message = format!("skipped, since its entry in {key} holds variables' values");
    Diagnostic::warning(Code::NOT_IMPORTED, message)
        .with_server(server)
        .with_file(key)
        .with_hint("add it to the manifest by hand, with its placeholders")
}

fn edit_beside_values(server: &str, key: &str, fields: &[String]) -> Diagnostic {
    let message = format!(
        "{} is not taken from {key}, since it may hold a variable's value there",
        fields.join(", ")
    );
    Diagnostic::warning(Code::NOT_IMPORTED, message)
        .with_server(server)
        .with_file(key)
        .with_hint("make that edit in the manifest")
}

fn pasted(
    variables: &[String],
    reading: &Reading<'_>,
    differs: bool,
    options: &ImportOptions,
) -> Diagnostic {
    if let Some(session) = &options.session {
        return Diagnostic::note(
            Code::PASTED_SECRET,
            format!("a pasted secret is now {} in the session `{session}`", variables.join(", ")),
        );
    }
    let (names, other) = (
        variables.join(", "),
        if differs { ", and is not the one in the files above" } else { "" },
    );
    let warning = Diagnostic::warning(
        Code::PASTED_SECRET,
        format!("a pasted secret became {names}; its value still stands in {}{other}", reading.key),
    );
    match (reading.is_a_clients_own, options.force) {
        (true, false) => warning.with_hint(format!(
            "set {names} to it, and `mcpsync sync --force` replaces the entry; or run `mcpsync import --store`"
        )),
        (true, true) => warning.with_severity(Severity::Note).with_hint(format!(
            "the next `mcpsync sync` replaces the entry, so {names} must have the value"
        )),
        (false, _) => warning.with_hint(format!("set {names} to it")),
    }
}

/// `extra` is passed on as it is, so no variable can stand for a secret in it. Returns the keys that go.
pub(crate) fn drop_secret_extras(server: &mut Server) -> Vec<String> {
    fn holds_secret(key: &str, value: &Value) -> bool {
        match value {
            Value::String(text) => !secret::find(key, text).is_empty(),
            Value::Array(items) => items.iter().any(|item| holds_secret(key, item)),
            Value::Object(members) => members.iter().any(|(key, member)| holds_secret(key, member)),
            _ => false,
        }
    }
    let mut dropped = Vec::new();
    for (_, extra) in &mut server.extra {
        let (secrets, kept): (serde_json::Map<_, _>, _) =
            extra.as_map().clone().into_iter().partition(|(key, value)| holds_secret(key, value));
        dropped.extend(secrets.into_iter().map(|(key, _)| key));
        *extra = Passthrough::new(kept).0;
    }
    server.extra.retain(|(_, extra)| !extra.as_map().is_empty());
    dropped
}

/// By name, in the order first seen. An entry under a client's substitute for a name joins that name.
pub(super) fn groups<'a>(versions: &'a [Version<'a>], manifest: &'a Manifest) -> Vec<Group<'a>> {
    let names = || {
        manifest
            .servers
            .iter()
            .chain(versions.iter().map(|version| &version.server))
            .map(|server| server.name.as_str())
    };
    let mut originals: HashMap<&str, HashMap<String, &str>> = HashMap::new();
    let mut places = HashMap::new();
    let mut groups: Vec<Group<'a>> = Vec::new();
    for version in versions {
        let substitutes = originals.entry(version.client()).or_insert_with(|| {
            let substitute = |name: &'a str| {
                Some((version.reading.adapter?.profile().entry_name(name).into_owned(), name))
            };
            names().filter_map(substitute).filter(|(substitute, name)| substitute != name).collect()
        });
        let name = substitutes.get(&version.server.name).copied().unwrap_or(&version.server.name);
        let place = *places.entry(name).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.versions.push(version),
            None => groups.push(Group { name, versions: vec![version] }),
        }
    }
    groups
}
