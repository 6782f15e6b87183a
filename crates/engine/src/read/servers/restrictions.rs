//! Makes what restricts a server in its client a part of the server.
//!
//! Hidden tools become its `disabledTools`. Where a manifest cannot say the restriction, the
//! server's `targets` name only that client, so that no other gets the server without it.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{TargetAdapter, ToolRules};
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::Value;

use super::Reading;
use super::rules::{self, Effect};
use crate::Project;
use crate::read::entries::Found;

/// The keys that put a server into a sandbox or give it credentials, in lower case and without
/// `_` or `-`.
const GUARD_KEYS: [&str; 7] = [
    "sandboxenabled",
    "headershelper",
    "httpheadershelper",
    "bearertoken",
    "authprovidertype",
    "targetserviceaccount",
    "oidc",
];

/// The rules that one file has in one place.
struct Settings {
    place: &'static ToolRules,
    file: String,
    /// The value of the first of the place's keys.
    value: Value,
}

impl Project<'_> {
    /// `path` is the client's file, beside which its settings are looked for.
    pub(crate) fn add_restrictions(&self, reading: &mut Reading<'_>, path: &Utf8Path) {
        self.add_restrictions_from(reading, path, |_| true);
    }

    /// As [`add_restrictions`](Self::add_restrictions), from only the places that `counts`.
    pub(crate) fn add_restrictions_from(
        &self,
        reading: &mut Reading<'_>,
        path: &Utf8Path,
        counts: fn(&ToolRules) -> bool,
    ) {
        let Some(adapter) = reading.adapter else { return };
        let mut all_settings = self.settings_of(adapter, path, reading.is_a_clients_own);
        all_settings.retain(|settings| counts(settings.place));
        let client = adapter.profile();
        for found in &mut reading.servers {
            let mut limit = unread_restriction(found).map(|key| format!("its `{key}`"));
            let Some(server) = &mut found.imported.server else { continue };
            for Settings { place, file, value } in &all_settings {
                match rules::effect(place, value, client, &found.name) {
                    Effect::None => {}
                    Effect::Off => server.enabled = false,
                    Effect::Hides(mut tools) => {
                        tools.retain(|tool| !server.disabled_tools.contains(tool));
                        server.disabled_tools.extend(tools);
                    }
                    Effect::Limits => {
                        limit =
                            Some(format!("what `{}` in {file} says of it", place.keys.join(".")));
                    }
                }
            }
            if let Some(limit) = limit {
                server.targets = Some(vec![client.id().to_owned()]);
                let warning = stays_in_client(&limit).with_server(&found.name);
                found.imported.diagnostics.push(warning.with_client(client.id()));
            }
        }
    }

    fn settings_of(
        &self,
        adapter: &dyn TargetAdapter,
        path: &Utf8Path,
        is_a_clients_own: bool,
    ) -> Vec<Settings> {
        // A client with several files merges them, so a rule in one holds for an entry in another.
        let mut own_files = vec![path.to_owned()];
        if is_a_clients_own {
            let locations = self.locations(adapter);
            own_files = locations.iter().map(|location| self.root.join(&location.path)).collect();
        }
        let mut all_settings = Vec::new();
        for place in adapter.profile().rules_outside_entries() {
            let (files, syntax): (Vec<Utf8PathBuf>, _) = match place.file {
                "" => (own_files.clone(), adapter.profile().layout().syntax()),
                other => (vec![path.with_file_name(other)], Syntax::Json),
            };
            for file in files {
                if let Ok(Some(content)) = self.reader.read(&file)
                    && let Ok(top) = Document::parse(&content.text, Layout::map(syntax, &[]))
                    && let Some(value) = place.keys.first().and_then(|key| top.get(key))
                {
                    all_settings.push(Settings { place, file: self.key_of(&file), value });
                }
            }
        }
        all_settings
    }
}

/// A key of the entry that a manifest cannot hold, and without which the server is not the same.
fn unread_restriction(found: &Found) -> Option<String> {
    let restricts = |key: &&String| {
        let folded = key.to_ascii_lowercase().replace(['_', '-'], "");
        let value = &found.entry[key.as_str()];
        if mcp_model::TOOL_FILTERS.contains(&folded.as_str()) {
            filters_tools(&folded, value)
        } else {
            GUARD_KEYS.contains(&folded.as_str()) && *value != false
        }
    };
    found.imported.unread_keys.iter().find(restricts).cloned()
}

fn filters_tools(folded_key: &str, value: &Value) -> bool {
    let lists_hidden_tools =
        ["disabledtools", "excludetools", "blockedtools"].contains(&folded_key);
    match value {
        Value::Array(tools) if lists_hidden_tools => !tools.is_empty(),
        Value::Array(tools) => tools.iter().all(|tool| tool != "*"),
        // An object for each tool holds that tool's approvals, which stay in the client anyway.
        Value::Object(members) => members.values().any(|member| !member.is_object()),
        _ => false,
    }
}

fn stays_in_client(limit: &str) -> Diagnostic {
    let message =
        format!("no other client gets it from here, since a manifest cannot hold {limit}");
    Diagnostic::warning(Code::NOT_IMPORTED, message).with_hint(
        "if others may have it, add them to the server's `targets` in the manifest, with the \
         `disabledTools` or `headers` that it needs there",
    )
}
