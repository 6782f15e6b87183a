//! An imported entry keeps its bytes until its server changes in the manifest.
//!
//! Its record holds a hash of the server as it was imported. Whatever the client made of the entry
//! before, it therefore still makes of it, whether or not mcpsync could have written the same.

use mcp_model::{Endpoint, Server};
use mcpsync_adapters_core::TargetAdapter;
use serde_json::Value;

use crate::base::fingerprint::{self, KeyRules};

/// A hash of all that `client`'s entry for the server depends on. It is part of the stored formats.
pub(super) fn server_hash(server: &Server, client: &str) -> u64 {
    let mut relevant = server.clone();
    relevant.targets = None;
    relevant.allow.clear();
    relevant.lazy.take_if(|lazy| !*lazy);
    relevant.extra.retain(|(id, _)| id == client);
    let uses_variables = !server.variables().is_empty();
    if !uses_variables {
        relevant.session = None;
    }
    if server.dotenv_in_use().is_empty() {
        relevant.dotenv = None;
    }
    let mut json = relevant.to_json();
    if let Endpoint::Stdio(stdio) = &server.endpoint
        && let Some(runtime) = &stdio.runtime
    {
        json["runtime"] = runtime.as_str().into();
    }
    fingerprint::of_value(&json)
}

/// `wanted`, with the lists of `present` that mcpsync would not write and that change nothing it
/// knows of. `None` if there are none.
///
/// Such a list names variables, which the client may fetch from a keychain of its own.
pub(super) fn with_clients_own_lists(
    adapter: &dyn TargetAdapter,
    present: &Value,
    wanted: &Value,
) -> Option<Value> {
    let command_of = |entry: &Value| match adapter.import("", entry).server?.endpoint {
        Endpoint::Stdio(stdio) => Some(stdio),
        Endpoint::Remote(_) => None,
    };
    let meaning = command_of(wanted)?;
    let rules = KeyRules::of(adapter.profile());
    let mut kept = wanted.clone();
    for (key, list) in present.as_object()? {
        if !rules.is_written_launch_key(key) || wanted.get(key).is_some() {
            continue;
        }
        let mut items = Vec::new();
        for item in list.as_array().into_iter().flatten() {
            let mut trial = wanted.clone();
            trial[key] = vec![item.clone()].into();
            if command_of(&trial).as_ref() == Some(&meaning) {
                items.push(item.clone());
            }
        }
        if !items.is_empty() {
            kept[key] = items.into();
        }
    }
    if kept == *wanted { None } else { Some(kept) }
}
