//! Makes one server of several clients' versions.

use std::cmp::Reverse;
use std::collections::HashMap;

use mcp_env_translate::Part;
use mcp_model::{AutoApprove, Diagnostic, Server};
use serde_json::Value;

use super::disagreement::{Dispute, LAUNCH, TIME_LIMITS, differing_keys, only_keys};
use super::notices;
use super::version::{Group, Version};
use crate::read::servers::Reading;

/// The best version first: the user's choice, else one that is on and works, then one that is
/// restricted, so that a client which gets the server only now gets the restriction too. After that
/// come the most variables, the fewest pasted secrets, and the most clients.
pub(super) fn ranked<'a>(group: &Group<'a>) -> Vec<&'a Version<'a>> {
    let versions = &group.versions;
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
            !group.has_chosen(version),
            !version.server.enabled,
            version.is_broken,
            !version.server.filters_tools() && version.server.targets.is_none(),
            Reverse(placeholders(version)),
            version.pasted,
            Reverse(votes.get(&launch(&version.server)).copied()),
        )
    });
    ranked
}

pub(super) fn launch(server: &Server) -> Value {
    only_keys(server, &LAUNCH)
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
                if server.map_or(entry.is_in_place, |server| !server.enabled) {
                    let switch =
                        Switch { client: adapter.profile().id(), defines_server: server.is_some() };
                    switches.entry(entry.name.as_str()).or_default().push(switch);
                }
            }
        }
        Self(switches)
    }

    /// The clients that keep `server` off. A server that is off everywhere needs no such exception.
    pub(super) fn clients_without(&self, server: &Server) -> Vec<&'static str> {
        let mut clients = Vec::new();
        for switch in self.0.get(server.name.as_str()).into_iter().flatten() {
            if (server.enabled || !switch.defines_server) && !clients.contains(&switch.client) {
                clients.push(switch.client);
            }
        }
        clients
    }
}

/// The best version of a new server, and those that differ from it.
pub(super) fn compare<'a>(group: &Group<'a>) -> Option<Dispute<'a>> {
    let ranked = ranked(group);
    let (best, rest) = ranked.split_first()?;
    let mut dispute = Dispute::new(Some(best), best.server.to_json());
    for version in rest.iter().filter(|version| version.server.enabled == best.server.enabled) {
        let theirs = version.server.to_json();
        let mut entry = dispute.entry.clone();
        for key in TIME_LIMITS {
            if let (None, Some(limit)) = (entry.get(key), theirs.get(key)) {
                entry[key] = limit.clone();
            }
        }
        if differing_keys(&entry, &theirs).is_empty() {
            dispute.entry = entry;
            dispute.agreeing.push(version);
        } else {
            dispute.others.push((version, theirs));
        }
    }
    Some(dispute)
}

/// Gives `server` each client's own keys, and no approval, since a client that is added later
/// would gain it.
pub(super) fn keep_what_is_a_clients_own(
    server: &mut Server,
    group: &Group<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    server.extra.clear();
    server.auto_approve = AutoApprove::None;
    for version in &group.versions {
        server.extra.extend(version.server.extra.iter().cloned());
        if version.server.auto_approve != AutoApprove::None {
            let note = notices::approvals_stay(&version.reading.key);
            diagnostics.push(note.with_server(group.name).with_client(version.client()));
        }
    }
}
