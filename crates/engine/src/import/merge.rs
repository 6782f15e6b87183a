//! Makes one server of several clients' versions.

use std::cmp::Reverse;
use std::collections::HashMap;

use mcp_env_translate::Part;
use mcp_model::{AutoApprove, Code, Diagnostic, Manifest, Server};
use serde_json::Value;

use super::Reading;
use super::version::{Group, Version};
use crate::compare::fingerprint;

/// Keys that one client may set where another merely has no place for them.
const OPTIONS: [&str; 6] =
    ["oauth", "session", "enabledTools", "disabledTools", "startupTimeoutSec", "toolTimeoutSec"];
const LAUNCH: [&str; 8] = ["type", "command", "args", "env", "envFile", "cwd", "url", "headers"];

/// The best version first: the one with the most variables, then with the fewest pasted secrets,
/// then the one that most clients have. Those that are switched off come last.
pub(super) fn ranked<'a>(versions: &[&'a Version<'a>]) -> Vec<&'a Version<'a>> {
    let mut votes: HashMap<Value, usize> = HashMap::new();
    for version in versions {
        *votes.entry(launch(&version.server)).or_default() += 1;
    }
    let placeholders = |version: &Version<'_>| {
        let mut count = 0;
        version.server.for_each_template(|_, _, template| {
            count += template.parts().filter(|part| !matches!(part, Part::Literal(_))).count()
        });
        count
    };
    let mut ranked = versions.to_vec();
    ranked.sort_by_cached_key(|version| {
        (
            !version.server.enabled,
            Reverse(placeholders(version)),
            version.pasted,
            Reverse(votes.get(&launch(&version.server)).copied()),
        )
    });
    ranked
}

fn launch(server: &Server) -> Value {
    let entry = server.to_json();
    LAUNCH.iter().filter_map(|key| Some((*key, entry.get(key)?.clone()))).collect()
}

/// The entries that may switch a server off in their client, by the server's name.
pub(super) struct Switches<'a>(HashMap<&'a str, Vec<Switch>>);

struct Switch {
    client: &'static str,
    /// An entry that defines no server may be a switch for one that is defined elsewhere.
    defines_server: bool,
}

impl<'a> Switches<'a> {
    pub(super) fn of(readings: &'a [Reading<'_>]) -> Self {
        let mut switches: HashMap<_, Vec<_>> = HashMap::new();
        for reading in readings {
            let Some(adapter) = reading.adapter else { continue };
            for entry in &reading.servers {
                let server = entry.imported.server.as_ref();
                if server.is_none_or(|server| !server.enabled) {
                    let switch =
                        Switch { client: adapter.profile().id(), defines_server: server.is_some() };
                    switches.entry(entry.name.as_str()).or_default().push(switch);
                }
            }
        }
        Self(switches)
    }

    /// The clients that keep `server` off. A server that is off everywhere needs no such exception.
    fn clients_without(&self, server: &Server) -> Vec<&'static str> {
        let mut clients = Vec::new();
        for switch in self.0.get(server.name.as_str()).into_iter().flatten() {
            if (server.enabled || !switch.defines_server) && !clients.contains(&switch.client) {
                clients.push(switch.client);
            }
        }
        clients
    }
}

/// `chosen` are the clients that will be synced.
pub(super) fn merge(
    group: &Group<'_>,
    switches: &Switches<'_>,
    chosen: &[String],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Server> {
    let ranked = ranked(&group.versions);
    let (best, others) = ranked.split_first()?;
    let mut entry = best.server.to_json();
    for other in others.iter().filter(|other| other.server.enabled == best.server.enabled) {
        let theirs = other.server.to_json();
        let has_same_url = theirs.get("url") == entry.get("url");
        for key in OPTIONS.into_iter().filter(|key| *key != "oauth" || has_same_url) {
            if let (None, Some(value)) = (entry.get(key), theirs.get(key)) {
                entry[key] = value.clone();
            }
        }
        diagnostics.extend(disagreement(group.name, (best, &entry), (other, &theirs)));
    }
    let mut server = Server::from_json(group.name, &entry).ok()?.0?;
    server.extra = group.versions.iter().flat_map(|version| version.server.extra.clone()).collect();
    let about = |diagnostic: Diagnostic| diagnostic.with_server(group.name);

    let has_version = |id: &String| group.versions.iter().any(|version| version.client() == id);
    let is_unanimous =
        group.versions.iter().all(|version| version.server.auto_approve == server.auto_approve)
            && chosen.iter().all(has_version);
    if !is_unanimous {
        server.auto_approve = AutoApprove::None;
        for version in
            group.versions.iter().filter(|version| version.server.auto_approve != AutoApprove::None)
        {
            let note = Diagnostic::note(
                Code::NOT_IMPORTED,
                format!(
                    "its approvals stay in {}, so that no other client gains them",
                    version.reading.key
                ),
            );
            diagnostics.push(about(note).with_client(version.client()));
        }
    }

    let mut off = switches.clients_without(&server);
    off.retain(|id| chosen.iter().any(|chosen| chosen == id));
    if !off.is_empty() {
        server.targets =
            Some(chosen.iter().filter(|id| !off.contains(&id.as_str())).cloned().collect());
        diagnostics.push(about(Diagnostic::note(
            Code::DISAGREEMENT,
            format!(
                "it is off or not understood in {}, which its `targets` therefore leave out",
                off.join(", ")
            ),
        )));
    }
    Some(server)
}

/// Values in `env` and `headers` are named, never shown.
pub(super) fn disagreement(
    name: &str,
    (best, taken): (&Version<'_>, &Value),
    (other, theirs): (&Version<'_>, &Value),
) -> Option<Diagnostic> {
    let differs = |key: &&str| {
        taken.get(key) != theirs.get(key) && (LAUNCH.contains(key) || theirs.get(key).is_some())
    };
    let describe = |key: &str| match (&taken[key], &theirs[key]) {
        (ours, theirs) if ours.is_object() || theirs.is_object() => {
            let mut names: Vec<_> = [ours, theirs]
                .into_iter()
                .filter_map(Value::as_object)
                .flat_map(|members| members.keys())
                .filter(|name| ours.get(name) != theirs.get(name))
                .map(String::as_str)
                .collect();
            names.sort_unstable();
            names.dedup();
            format!("`{key}` differs in {}", names.join(", "))
        }
        (ours, Value::Null) => format!("it lacks `{key}`: {ours}"),
        (Value::Null, theirs) => format!("it also has `{key}`: {theirs}"),
        (ours, theirs) => format!("`{key}` is {theirs}, not {ours}"),
    };
    let differences: Vec<_> =
        LAUNCH.into_iter().chain(OPTIONS).filter(differs).map(describe).collect();
    let message = format!("{}; the version of {} is taken", differences.join("; "), best.client());
    let warning = Diagnostic::warning(Code::DISAGREEMENT, message)
        .with_server(name)
        .with_client(other.client())
        .with_file(&other.reading.key);
    (!differences.is_empty()).then(|| {
        warning.with_hint("if the other version is right, edit the manifest before you sync")
    })
}

/// Names are part of tools' names, and so of people's permission rules: twins are not merged.
pub(super) fn note_twins(known: &Manifest, new: &[Server], diagnostics: &mut Vec<Diagnostic>) {
    let print = |server: &Server| fingerprint::of_value(&launch(server));
    let mut first: HashMap<_, _> =
        known.servers.iter().map(|server| (print(server), &server.name)).collect();
    for server in new {
        let twin = *first.entry(print(server)).or_insert(&server.name);
        if *twin != server.name {
            let warning = Diagnostic::warning(
                Code::DUPLICATE_SERVER,
                format!("it is the same server as `{twin}`, so each client would get it twice"),
            );
            diagnostics.push(
                warning.with_server(&server.name).with_hint("`mcpsync remove` one of the two"),
            );
        }
    }
}
