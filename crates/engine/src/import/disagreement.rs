//! Clients that define one server differently.

use mcp_model::{Code, Diagnostic, Server};
use mcpsync_config_edit::{Layout, Syntax};
use serde_json::Value;

use super::version::{Group, Version};
use crate::compare::mask;

/// Keys that one client may set where another merely has no place for them.
pub(super) const OPTIONS: [&str; 7] = [
    "oauth",
    "session",
    "dotenv",
    "enabledTools",
    "disabledTools",
    "startupTimeoutSec",
    "toolTimeoutSec",
];
/// Keys that say what is started or reached.
pub(super) const LAUNCH: [&str; 8] =
    ["type", "command", "args", "env", "envFile", "cwd", "url", "headers"];

/// A server of which clients have different versions.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disagreement {
    /// The server's name.
    pub server: String,
    /// Its versions, each once. The one that is taken comes first.
    pub versions: Vec<ServerVersion>,
}

/// One version of a server.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerVersion {
    /// The ids of the clients that have it.
    pub clients: Vec<String>,
    /// A file that has it, by which [`ImportOptions::choices`](crate::ImportOptions::choices) picks it.
    pub file: String,
    /// Its entry as a manifest would have it, with secrets masked.
    pub text: String,
}

impl Disagreement {
    /// `ranked` are the group's versions, the one that is taken first.
    pub(super) fn of(group: &Group<'_>, ranked: &[&Version<'_>]) -> Self {
        let mut distinct: Vec<(Value, ServerVersion)> = Vec::new();
        for version in ranked.iter().filter(|version| version.server.enabled) {
            let entry = only_keys(&version.server, &[&LAUNCH[..], &OPTIONS].concat());
            let client = version.client().to_owned();
            if let Some((_, same)) = distinct.iter_mut().find(|(known, _)| *known == entry) {
                same.clients.push(client);
                continue;
            }
            let layout = Layout::map(Syntax::Json, &[]);
            let text = mcpsync_config_edit::print(layout, group.name, &mask::entry(&entry, &entry));
            let file = version.reading.key.clone();
            distinct.push((entry, ServerVersion { clients: vec![client], file, text }));
        }
        let versions = distinct.into_iter().map(|(_, version)| version).collect();
        Self { server: group.name.to_owned(), versions }
    }
}

pub(super) fn only_keys(server: &Server, keys: &[&str]) -> Value {
    let entry = server.to_json();
    keys.iter().filter_map(|key| Some((*key, entry.get(key)?.clone()))).collect()
}

/// The keys in which `theirs` says something else than `taken`. An option that it lacks is no difference.
pub(super) fn differing_keys(taken: &Value, theirs: &Value) -> Vec<&'static str> {
    let mut keys = Vec::new();
    for key in LAUNCH.into_iter().chain(OPTIONS) {
        if taken.get(key) != theirs.get(key) && (LAUNCH.contains(&key) || theirs.get(key).is_some())
        {
            keys.push(key);
        }
    }
    keys
}

/// Says how `other` differs from the version that is taken; `None` if it does not.
pub(super) fn report(
    group: &Group<'_>,
    (best, taken): (&Version<'_>, &Value),
    (other, theirs): (&Version<'_>, &Value),
) -> Option<Diagnostic> {
    let mut differences = Vec::new();
    for key in differing_keys(taken, theirs) {
        differences.push(describe(key, &taken[key], &theirs[key]));
    }
    if differences.is_empty() {
        return None;
    }
    let message = format!("{}; the version of {} is taken", differences.join("; "), best.client());
    let diagnostic = match group.chosen_file {
        Some(_) => Diagnostic::note(Code::DISAGREEMENT, message),
        None => Diagnostic::warning(Code::DISAGREEMENT, message)
            .with_hint("if the other version is right, edit the manifest before you sync"),
    };
    Some(
        diagnostic
            .with_server(group.name)
            .with_client(other.client())
            .with_file(&other.reading.key),
    )
}

/// Values in `env` and `headers` are named, never shown.
fn describe(key: &str, ours: &Value, theirs: &Value) -> String {
    if ours.is_object() || theirs.is_object() {
        let objects = [ours, theirs].into_iter().filter_map(Value::as_object);
        let mut names: Vec<_> =
            objects.flat_map(|members| members.keys()).map(String::as_str).collect();
        names.retain(|name| ours.get(name) != theirs.get(name));
        names.sort_unstable();
        names.dedup();
        return format!("`{key}` differs in {}", names.join(", "));
    }
    let (ours, theirs) = (mask::entry(ours, ours), mask::entry(theirs, theirs));
    if theirs.is_null() {
        format!("it lacks `{key}`: {ours}")
    } else if ours.is_null() {
        format!("it also has `{key}`: {theirs}")
    } else {
        format!("`{key}` is {theirs}, not {ours}")
    }
}
