//! Finds the secrets in servers, and in the entries that a change touches.

use mcp_model::secret::Suspect;
use mcpsync_adapters_core::TargetAdapter;
use mcpsync_config_edit::Document;
use serde_json::Value;

use crate::Project;
use crate::base::change::{FileChange, Role};
use crate::base::content::Content;
use crate::base::layouts::servers_layout;
use crate::base::records::Kind;
use crate::base::secrets::{Exposure, Origin, Secret, suspects_in};

/// One entry in two texts of its file. It is `Null` where the text lacks it.
pub(crate) struct EntryPair<'a> {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) first: Value,
    pub(crate) second: Value,
    /// `None` for a manifest.
    pub(crate) adapter: Option<&'a dyn TargetAdapter>,
}

/// Those of the entries `names` that the `first` text of the changed file has.
pub(crate) fn entry_pairs<'a>(
    project: &Project<'a>,
    change: &FileChange,
    names: &[(Kind, &str)],
    [first, second]: [Option<&Content>; 2],
) -> Vec<EntryPair<'a>> {
    let Some(first) = first.filter(|_| !names.is_empty()) else { return Vec::new() };
    let second = second.map_or("", |content| &content.text);
    let adapter = match &change.role {
        Role::Clients(ids) => ids.first().and_then(|id| project.adapter(id).ok()),
        _ => None,
    };
    let mut pairs = Vec::new();
    for (kind, layout) in
        project.layouts(&change.role, &change.key, &first.text).unwrap_or_default()
    {
        if names.iter().all(|(of_name, _)| *of_name != kind) {
            continue;
        }
        let Ok(first) = Document::parse(&first.text, layout) else { continue };
        let is_manifests = change.role == Role::Manifest && kind == Kind::Server;
        let layout = if is_manifests { servers_layout(second) } else { layout };
        let second = Document::parse(second, layout).ok();
        for (_, name) in names.iter().filter(|(of_name, _)| *of_name == kind) {
            let Some(first) = first.get(name) else { continue };
            let second = second.as_ref().and_then(|second| second.get(name)).unwrap_or_default();
            pairs.push(EntryPair { kind, name: (*name).to_owned(), first, second, adapter });
        }
    }
    pairs
}

/// The secrets and doubtful values that only the first of the two entries has.
pub(crate) fn only_in_first(pair: &EntryPair<'_>) -> Vec<Suspect> {
    let find = |entry: &Value| match (pair.kind, entry["default"].as_str()) {
        (Kind::Server, _) => suspects_in(&pair.name, entry, pair.adapter),
        (Kind::Input, None) => Vec::new(),
        (Kind::Input, Some(default)) => {
            let name = if entry["password"] == true { "password" } else { &pair.name };
            Suspect::all_under(name, default)
        }
    };
    let mut suspects = find(&pair.first);
    if !suspects.is_empty() {
        let others = find(&pair.second);
        suspects.retain(|suspect| others.iter().all(|other| other.expose() != suspect.expose()));
    }
    suspects
}

/// The secrets that a manifest gains. Whatever is added or imported counts as private text.
pub(super) fn new_in_manifest(project: &Project<'_>, change: &FileChange) -> Vec<(String, Secret)> {
    let written = change.entries.iter().filter(|entry| entry.kind == Kind::Server);
    let names: Vec<_> = written.map(|entry| (entry.kind, &*entry.name)).collect();
    let source = std::cell::LazyCell::new(|| project.manifest().ok());
    let mut secrets = Vec::new();
    for pair in entry_pairs(project, change, &names, [change.new.as_ref(), change.old.as_ref()]) {
        for suspect in only_in_first(&pair).iter().filter(|suspect| !suspect.is_doubtful()) {
            // A patch may repeat what a base says.
            let mut known = source.iter().flat_map(|source| source.secrets_of(&pair.name));
            let secret = known.find(|known| known.value == suspect.expose()).cloned();
            let secret = secret.unwrap_or_else(|| {
                let label = format!("`{}` of the new entry", suspect.place());
                let origin = Origin { label, exposure: Exposure::Private, is_owner_only: false };
                Secret::new(suspect, origin)
            });
            secrets.push((pair.name.clone(), secret));
        }
    }
    secrets
}
