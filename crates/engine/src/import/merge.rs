//! Makes one server of several clients' versions.

use std::cmp::Reverse;
use std::collections::HashMap;

use mcp_env_translate::Part;
use mcp_model::{AutoApprove, Code, Diagnostic, Manifest, Server, shell_word};
use serde_json::Value;

use super::Reading;
use super::disagreement::{self, LAUNCH, OPTIONS, only_keys};
use super::version::{Group, Version};
use crate::compare::fingerprint;

/// The best version first: the user's choice, else the one with the most variables, then with the fewest pasted secrets,
/// then the one that most clients have. Those that are switched off come last.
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
            group.chosen_file != Some(&version.reading.key),
            !version.server.enabled,
            Reverse(placeholders(version)),
            version.pasted,
            Reverse(votes.get(&launch(&version.server)).copied()),
        )
    });
    ranked
}

fn launch(server: &Server) -> Value {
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
    let ranked = ranked(group);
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
        diagnostics.extend(disagreement::report(group, (best, &entry), (other, &theirs)));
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

/// Warns of each of the `new` servers that another already stands for. They are not merged, since
/// names are part of tools' names, and so of people's permission rules.
pub(crate) fn warn_of_twins(known: &Manifest, new: &[Server], diagnostics: &mut Vec<Diagnostic>) {
    let mut first_by_sign = HashMap::new();
    for server in &known.servers {
        for sign in twin_signs(server) {
            first_by_sign.entry(sign).or_insert(&server.name);
        }
    }
    for server in new {
        let mut twin = None;
        for sign in twin_signs(server) {
            let first = *first_by_sign.entry(sign).or_insert(&server.name);
            if *first != server.name {
                twin = Some(first);
            }
        }
        if let Some(twin) = twin {
            let message =
                format!("it is the same server as `{twin}`, so each client would get it twice");
            let hint = format!(
                "remove one of the two, as with `mcpsync remove {}`",
                shell_word(&server.name)
            );
            let warning = Diagnostic::warning(Code::DUPLICATE_SERVER, message).with_hint(hint);
            diagnostics.push(warning.with_server(&server.name));
        }
    }
}

/// Two servers are twins if they start or reach the same in the same way, or if they have nearly
/// the same name and one program or address. Two accounts at one address are neither.
fn twin_signs(server: &Server) -> [u64; 2] {
    let launch = launch(server);
    let name = server.name.to_lowercase().replace(['-', '_', ' '], "");
    let url = launch["url"].as_str().map(|url| url.trim_end_matches('/'));
    let by_name = serde_json::json!([name, url, launch["command"], launch["args"]]);
    [fingerprint::of_value(&launch), fingerprint::of_value(&by_name)]
}
