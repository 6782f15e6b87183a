//! The servers that an `apm.yml` defines itself.

use mcp_model::{Code, Diagnostic, Server, Severity};
use mcpsync_adapters_core::Imported;
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::Value;

use super::Reading;
use crate::read::client_file::invalid;
use crate::read::entries::Found;

pub(crate) const FILE: &str = "apm.yml";

pub(crate) fn read<'a>(key: &str, text: &str) -> Result<Reading<'a>, Diagnostic> {
    let document = Document::parse(text, Layout::map(Syntax::Yaml, &[]))
        .map_err(|error| invalid(key, text, &error))?;
    let sections = ["dependencies", "devDependencies"]
        .map(|section| document.get(section).unwrap_or_default());
    let items = sections.iter().filter_map(|section| section.get("mcp")?.as_array()).flatten();
    let targets = match document.get("targets").or_else(|| document.get("target")) {
        Some(Value::String(ids)) => ids.split(',').map(|id| id.trim().to_owned()).collect(),
        list => list.and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default(),
    };
    Ok(Reading {
        key: key.to_owned(),
        adapter: None,
        is_a_clients_own: false,
        servers: items.filter_map(server).collect(),
        inputs: Vec::new(),
        targets,
        is_blank: document.is_blank(),
    })
}

fn server(item: &Value) -> Option<Found> {
    let name = item.as_str().or_else(|| item.get("name")?.as_str())?;
    let mut imported = Imported::default();
    if item["registry"] == false
        && let Some(mut entry) = item.as_object().cloned()
    {
        entry.retain(|key, value| {
            !["name", "registry"].contains(&key.as_str()) && *value != serde_json::json!(["*"])
        });
        for (theirs, ours) in [("transport", "type"), ("tools", "enabledTools")] {
            let value = entry.shift_remove(theirs);
            entry.extend(value.map(|value| (ours.to_owned(), value)));
        }
        (imported.server, imported.diagnostics) = Server::from_json(name, &entry.into())
            .unwrap_or_else(|invalid| {
                (
                    None,
                    invalid
                        .into_diagnostics()
                        .into_iter()
                        .map(|found| found.with_severity(Severity::Warning))
                        .collect(),
                )
            });
    } else {
        let warning =
            Diagnostic::warning(Code::NOT_IMPORTED, "skipped, since apm looks it up in a registry");
        imported.diagnostics.push(
            warning.with_server(name).with_hint(
                "import a client's file that apm wrote, or `mcpsync add` its server.json",
            ),
        );
    }
    Some(Found { name: name.to_owned(), entry: item.clone(), imported, is_in_place: true })
}
