//! The servers in a client's file, read by that client's rules.

use mcp_model::{Code, Diagnostic, Input};
use mcpsync_adapters_core::Imported;
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::Value;

use super::client_file::{ClientFile, invalid};
use crate::base::keys::is_private_key;
use crate::base::layouts::looks_like_a_server;

pub(crate) struct Entries {
    pub(crate) servers: Vec<Found>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) is_blank: bool,
}

pub(crate) struct Found {
    pub(crate) name: String,
    pub(crate) entry: Value,
    pub(crate) imported: Imported,
    /// Whether it stands where the client looks, and where a sync would put it.
    pub(crate) is_in_place: bool,
}

impl ClientFile<'_> {
    pub(crate) fn servers(&self) -> Result<Entries, Diagnostic> {
        let (document, adapter) = self.parse()?;
        let mut servers = Vec::new();
        let mut read = |document: &Document<'_>,
                        adapter: &dyn mcpsync_adapters_core::TargetAdapter,
                        is_in_place| {
            for (name, entry) in
                document.names().filter_map(|name| Some((name, document.get(name)?)))
            {
                if entry.is_object() && (is_in_place || looks_like_a_server(&entry)) {
                    servers.push(Found {
                        name: name.to_owned(),
                        imported: adapter.import(name, &entry),
                        entry,
                        is_in_place,
                    });
                } else if is_in_place && !name.starts_with(['_', '$', '/']) && !entry.is_null() {
                    let mut imported = Imported::default();
                    imported.diagnostics.push(unreadable(name, adapter.profile().id()));
                    servers.push(Found { name: name.to_owned(), imported, entry, is_in_place });
                }
            }
        };
        read(&document, adapter, true);
        if let Some((elsewhere, _)) = self.misplaced(&document) {
            read(&elsewhere, adapter, false);
        } else if adapter.profile().layout() != self.adapter.profile().layout()
            && let Ok(older) = Document::parse(self.text(), self.adapter.profile().layout())
        {
            read(&older, self.adapter, false);
        }
        servers.extend(self.beside_container(&document));
        let mut inputs = Vec::new();
        if let Some(layout) = adapter.profile().inputs_layout() {
            let prompts = Document::parse(self.text(), layout)
                .map_err(|error| invalid(&self.key, self.text(), &error))?;
            for id in prompts.names() {
                let mut input = Input::default();
                input.id = id.to_owned();
                input.prompt = prompts
                    .get(id)
                    .and_then(|prompt| prompt.as_object().cloned())
                    .unwrap_or_default();
                input.prompt.shift_remove("id");
                inputs.push(input);
            }
        }
        Ok(Entries { servers, inputs, is_blank: document.is_blank() })
    }

    /// The servers that stand at the top of a JSON file, beside those that the client loads.
    fn beside_container(&self, document: &Document<'_>) -> Vec<Found> {
        let client = self.adapter.profile();
        let is_worth_a_look = client.layout().syntax() == Syntax::Json
            && document.has_container()
            && document.root_keys().count() > 1
            && !is_private_key(&self.key)
            && self.text().len() < 1 << 20;
        let top =
            is_worth_a_look.then(|| Document::parse(self.text(), Layout::map(Syntax::Json, &[])));
        let Some(Ok(top)) = top else { return Vec::new() };
        let mut found = Vec::new();
        for name in top.names().filter(|name| !client.layout().path().contains(name)) {
            let entry = top.get(name).unwrap_or_default();
            // Other settings have a `command` too, but hardly ever with `args`.
            if looks_like_a_server(&entry)
                && ["args", "url"].iter().any(|key| entry.get(key).is_some())
            {
                let container = client.layout().path().join(".");
                let note = Diagnostic::note(
                    Code::NOT_IMPORTED,
                    format!(
                        "skipped, since it stands beside `{container}`, where the client does not look"
                    ),
                );
                let mut imported = Imported::default();
                imported.diagnostics.push(
                    note.with_server(name)
                        .with_client(client.id())
                        .with_hint(format!("move it under `{container}`")),
                );
                found.push(Found { name: name.to_owned(), entry, imported, is_in_place: false });
            }
        }
        found
    }
}

fn unreadable(name: &str, client: &str) -> Diagnostic {
    Diagnostic::warning(Code::TRANSPORT_UNKNOWN, "skipped, since its entry is not an object")
        .quoting(&[])
        .with_server(name)
        .with_client(client)
        .with_hint("it stays where it is")
}
