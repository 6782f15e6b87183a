//! Clients that define one server differently.

use mcp_model::{Code, Diagnostic, Server, shell_word};
use mcpsync_config_edit::{Layout, Syntax};
use serde_json::Value;

use super::version::{Group, Version};
use crate::base::keys::is_private_key;
use crate::base::mask;

/// What a choice calls the version that the manifest has.
pub(super) const MANIFEST: &str = "manifest";

/// Keys that change what a server gets or offers, besides those that launch it.
const OPTIONS: [&str; 5] = ["oauth", "session", "dotenv", "enabledTools", "disabledTools"];
/// Keys that one client may set where another merely has no place for them.
pub(super) const TIME_LIMITS: [&str; 2] = ["startupTimeoutSec", "toolTimeoutSec"];
/// Keys that say what is started or reached.
pub(super) const LAUNCH: [&str; 8] =
    ["type", "command", "args", "env", "envFile", "cwd", "url", "headers"];

/// A server of which clients have different versions.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disagreement {
    /// The server's name.
    pub server: String,
    /// Its versions, each once. The one that the manifest gets comes first.
    pub versions: Vec<ServerVersion>,
}

/// One version of a server.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerVersion {
    /// The ids of the clients that have it. It may be empty for the version that the manifest had.
    pub clients: Vec<String>,
    /// A file that has it, by which [`ImportOptions::choices`](crate::ImportOptions::choices) picks
    /// it. For the version that the manifest had, it is `manifest`.
    pub file: String,
    /// Its entry as a manifest would have it, with secrets masked.
    pub text: String,
}

/// The version of a server that the manifest gets, and those that differ from it.
pub(super) struct Dispute<'a> {
    /// `None` if the manifest keeps what it has.
    taken: Option<&'a Version<'a>>,
    /// The server's whole entry in the manifest.
    pub(super) entry: Value,
    /// The other versions that say the same.
    pub(super) agreeing: Vec<&'a Version<'a>>,
    /// Each version that differs, with the entry that it would give the manifest.
    pub(super) others: Vec<(&'a Version<'a>, Value)>,
}

impl<'a> Dispute<'a> {
    pub(super) fn new(taken: Option<&'a Version<'a>>, entry: Value) -> Self {
        Self { taken, entry, agreeing: Vec::new(), others: Vec::new() }
    }

    /// Says how each of the others differs. `is_local` means an import into the personal layer.
    pub(super) fn diagnostics(&self, group: &Group<'_>, is_local: bool) -> Vec<Diagnostic> {
        let taken = self.taken.map_or(MANIFEST, |version| group.label_of(version));
        let whose = self.taken.map_or("the manifest", Version::client);
        let flag = if is_local { " --local" } else { "" };
        let command = |label: &str| {
            let (server, label) = (shell_word(group.name), shell_word(label));
            format!("`mcpsync import{flag} --choose {server}={label}`")
        };
        let mut diagnostics = Vec::new();
        for (other, theirs) in &self.others {
            let mut differences = Vec::new();
            for key in differing_keys(&self.entry, theirs) {
                differences.push(describe(key, &self.entry[key], &theirs[key]));
            }
            let differences = differences.join("; ");
            let key = &other.reading.key;
            let diagnostic = if group.choice.is_some() {
                let message = format!("{differences}; the version of {whose} is taken");
                Diagnostic::note(Code::DISAGREEMENT, message)
            } else if is_private_key(key) {
                let message = format!("{differences}; your own version stays in {key}");
                Diagnostic::note(Code::DISAGREEMENT, message)
            } else if other.reading.is_a_clients_own {
                let message = format!(
                    "{differences}; it keeps its own entry, and is left out of the server's `targets`"
                );
                Diagnostic::warning(Code::DISAGREEMENT, message).with_hint(format!(
                    "to give every client one version, run {} for that of {whose}, or {} for this one",
                    command(taken),
                    command(group.label_of(other)),
                ))
            } else {
                let message = format!("{differences}; the version of {whose} is taken");
                Diagnostic::warning(Code::DISAGREEMENT, message).with_hint(format!(
                    "to take this version, run `mcpsync import{flag} {}`",
                    shell_word(key)
                ))
            };
            diagnostics.push(
                diagnostic.with_server(group.name).with_client(other.client()).with_file(key),
            );
        }
        diagnostics
    }
}

impl Disagreement {
    pub(super) fn of(name: &str, dispute: &Dispute<'_>) -> Self {
        let mut all = vec![(dispute.taken, &dispute.entry)];
        all.extend(dispute.agreeing.iter().map(|version| (Some(*version), &dispute.entry)));
        all.extend(dispute.others.iter().map(|(version, entry)| (Some(*version), entry)));
        let mut distinct: Vec<(Value, ServerVersion)> = Vec::new();
        for (version, entry) in all {
            let entry = pick(entry, &[&LAUNCH[..], &OPTIONS, &TIME_LIMITS].concat());
            let clients = Vec::from_iter(version.map(|version| version.client().to_owned()));
            if let Some((_, same)) = distinct.iter_mut().find(|(known, _)| *known == entry) {
                same.clients.extend(clients);
                continue;
            }
            let layout = Layout::map(Syntax::Json, &[]);
            let text = mcpsync_config_edit::print(layout, name, &mask::entry(&entry, &entry));
            let file = version.map_or(MANIFEST, |version| &version.reading.key).to_owned();
            distinct.push((entry, ServerVersion { clients, file, text }));
        }
        let versions = distinct.into_iter().map(|(_, version)| version).collect();
        Self { server: name.to_owned(), versions }
    }
}

pub(super) fn only_keys(server: &Server, keys: &[&str]) -> Value {
    pick(&server.to_json(), keys)
}

fn pick(entry: &Value, keys: &[&str]) -> Value {
    keys.iter().filter_map(|key| Some((*key, entry.get(key)?.clone()))).collect()
}

/// The keys in which `theirs` says something else than `taken`. A time limit that it lacks is no
/// difference.
pub(super) fn differing_keys(taken: &Value, theirs: &Value) -> Vec<&'static str> {
    let mut keys = Vec::new();
    for key in LAUNCH.into_iter().chain(OPTIONS).chain(TIME_LIMITS) {
        let lacks_limit = TIME_LIMITS.contains(&key) && theirs.get(key).is_none();
        if !lacks_limit && meaning(taken, key) != meaning(theirs, key) {
            keys.push(key);
        }
    }
    keys
}

/// The order of tools means nothing, and every client logs in when a server asks it to.
fn meaning(entry: &Value, key: &str) -> Value {
    match (key, &entry[key]) {
        ("enabledTools" | "disabledTools", Value::Array(tools)) => {
            let mut tools: Vec<_> = tools.iter().filter_map(Value::as_str).collect();
            tools.sort_unstable();
            tools.dedup();
            tools.into()
        }
        ("oauth", Value::Object(settings)) if settings.is_empty() => Value::Null,
        (_, value) => value.clone(),
    }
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
