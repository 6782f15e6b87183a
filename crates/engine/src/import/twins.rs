//! One server under two names. The two are not merged, since names are part of tools' names, and
//! so of people's permission rules.

use std::collections::{HashMap, HashSet};

use mcp_model::{Code, Diagnostic, Manifest, Server, shell_word};

use super::merge::launch;
use crate::base::fingerprint;

/// Sets the `targets` of twins so that each client keeps the name that it has, and gets no second.
/// A client that has neither gets the first. `holders` are the clients that have each of `new`.
pub(super) fn separate(
    known: &Manifest,
    new: &mut [Server],
    holders: &[Vec<String>],
    clients: &[String],
    diagnostics: &mut Vec<Diagnostic>,
) {
    let known_signs: HashSet<_> = known.servers.iter().flat_map(twin_signs).collect();
    let mut first_by_sign = HashMap::new();
    for later in 0..new.len() {
        let signs = twin_signs(&new[later]);
        if !holders[later].is_empty() && signs.iter().any(|sign| known_signs.contains(sign)) {
            let targets = new[later].targets.get_or_insert_with(|| clients.to_vec());
            targets.retain(|id| holders[later].contains(id));
            continue;
        }
        let firsts = signs.map(|sign| *first_by_sign.entry(sign).or_insert(later));
        let Some(first) = firsts.into_iter().find(|first| *first != later) else { continue };
        // A client that has both was given both on purpose.
        if holders[later].is_empty() || holders[later].iter().any(|id| holders[first].contains(id))
        {
            continue;
        }
        let targets = new[first].targets.get_or_insert_with(|| clients.to_vec());
        targets.retain(|id| !holders[later].contains(id));
        let targets = new[later].targets.get_or_insert_with(|| clients.to_vec());
        targets.retain(|id| holders[later].contains(id));
        let message = format!(
            "it is the same server as `{}`, so their `targets` give each client only one of them",
            new[first].name
        );
        let note = Diagnostic::note(Code::DUPLICATE_SERVER, message);
        diagnostics.push(note.with_server(&new[later].name));
    }
}

/// Warns of each of the `new` servers that another already stands for in one of its clients.
pub(crate) fn warn_of_twins(known: &Manifest, new: &[Server], diagnostics: &mut Vec<Diagnostic>) {
    let mut first_by_sign = HashMap::new();
    for server in &known.servers {
        for sign in twin_signs(server) {
            first_by_sign.entry(sign).or_insert(server);
        }
    }
    for server in new {
        let mut twin = None;
        for sign in twin_signs(server) {
            let first = *first_by_sign.entry(sign).or_insert(server);
            if first.name != server.name && share_a_client(first, server) {
                twin = Some(&first.name);
            }
        }
        if let Some(twin) = twin {
            let message =
                format!("it is the same server as `{twin}`, so a client would get it twice");
            let hint = format!(
                "remove one of the two, as with `mcpsync remove {}`",
                shell_word(&server.name)
            );
            let warning = Diagnostic::warning(Code::DUPLICATE_SERVER, message).with_hint(hint);
            diagnostics.push(warning.with_server(&server.name));
        }
    }
}

fn share_a_client(first: &Server, second: &Server) -> bool {
    first.targets.as_ref().is_none_or(|ids| ids.iter().any(|id| second.is_for(id)))
}

/// Two servers are twins if they start or reach the same in the same way, or if they have nearly
/// the same name and one program or address, or if their names differ only in case. Two
/// accounts at one address are none of these.
fn twin_signs(server: &Server) -> [u64; 3] {
    let launch = launch(server);
    let name = server.name.to_lowercase().replace(['-', '_', ' '], "");
    let url = launch["url"].as_str().map(|url| url.trim_end_matches('/'));
    let by_name = serde_json::json!([name, url, launch["command"], launch["args"]]);
    [
        fingerprint::of_value(&launch),
        fingerprint::of_value(&by_name),
        fingerprint::of_text(&server.name.to_lowercase()),
    ]
}
