//! A client that merges a project's entry with the user's entry of the same name, key by key.

use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Scope, TargetAdapter, Trap};
use serde_json::Value;

use super::fingerprint::KeyRules;
use crate::Project;
use crate::read::client_file::ClientFile;

/// The user's file if a project is synced, and the other way round. `key` is the file that is synced.
pub(super) fn file_of_other_scope<'c>(
    project: &Project<'_>,
    adapter: &'c dyn TargetAdapter,
    key: &str,
) -> Option<ClientFile<'c>> {
    if !adapter.profile().has(Trap::MergesScopes) {
        return None;
    }
    let (scope, folder) = match &project.nearby {
        Some(root) => (Scope::Project, root),
        None => (Scope::User, &project.root),
    };
    let locations = adapter.locate(scope, &project.host);
    let mut paths = locations.into_iter().map(|location| folder.join(location.path));
    let path = paths.find(|path| project.reader.exists(path))?;
    if path == project.root.join(key) {
        return None;
    }
    ClientFile::at(&project.reader, path.clone(), path.as_str(), adapter).ok()
}

/// Whether merging the two gives a command beside a URL, with no `type` to say which counts.
pub(super) fn is_fatal_mix(one: &Value, other: &Value) -> bool {
    let has = |key: &str| one.get(key).is_some() || other.get(key).is_some();
    has("command") && has("url") && !has("type")
}

pub(super) fn fatal_mix(server: &str, client: &str, other_file: &str) -> Diagnostic {
    let message = format!(
        "it merges this entry with the one in {other_file}, and a command beside a URL makes it refuse its whole configuration"
    );
    Diagnostic::error(Code::CONFLICT, message)
        .with_server(server)
        .with_client(client)
        .with_hint("rename one of the two")
}

/// The keys of the user's entry that change what the project's entry starts.
pub(super) fn leaking_keys<'v>(rules: &KeyRules, user: &'v Value, project: &Value) -> Vec<&'v str> {
    let mut keys = Vec::new();
    for (key, value) in user.as_object().into_iter().flatten() {
        let leaks = match (project.get(key), value.as_object()) {
            (None, _) => rules.is_launch_key(key) || (key == "enabled" && value == false),
            (Some(overriding), Some(members)) => {
                rules.is_launch_key(key)
                    && members.keys().any(|name| overriding.get(name).is_none())
            }
            (Some(_), None) => false,
        };
        if leaks {
            keys.push(key.as_str());
        }
    }
    keys
}
