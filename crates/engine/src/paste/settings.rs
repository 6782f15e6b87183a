//! Takes what pasted text says of its servers outside their entries, such as OpenCode's `tools`.
//!
//! An entry seldom shows whose it is, so the rules of every client are looked for.

use mcp_model::{Diagnostic, Server};
use mcpsync_adapters_core::{Profile, RuleKind};
use mcpsync_config_edit::{Document, Layout};
use serde_json::Value;

use super::leftover::cannot_be_taken;
use crate::Project;
use crate::read::servers::rules::{self, Effect};

/// A list under one of these at the top hides the tools of every server in the text.
const FILTERS_AT_TOP: [&str; 2] = ["disabledTools", "excludeTools"];

impl Project<'_> {
    /// Switches off, or hides the tools of, each of the `servers` that `text` restricts.
    ///
    /// # Errors
    /// If it restricts one in a way that a manifest cannot hold.
    pub(super) fn take_settings(
        &self,
        text: &str,
        servers: &mut [Server],
    ) -> Result<(), Diagnostic> {
        let mut syntaxes = Vec::new();
        for adapter in self.adapters.iter() {
            let syntax = adapter.profile().layout().syntax();
            if !syntaxes.contains(&syntax) {
                syntaxes.push(syntax);
            }
        }
        for syntax in syntaxes {
            let Ok(document) = Document::parse(text, Layout::map(syntax, &[])) else { continue };
            let top: Value =
                document.names().filter_map(|key| Some((key, document.get(key)?))).collect();
            for server in servers.iter_mut() {
                for key in FILTERS_AT_TOP {
                    let tools = top[key].as_array().into_iter().flatten();
                    hide(server, tools.filter_map(Value::as_str));
                }
                for adapter in self.adapters.iter() {
                    if adapter.profile().layout().syntax() == syntax {
                        apply_rules(adapter.profile(), &top, server)?;
                    }
                }
            }
        }
        Ok(())
    }
}

fn apply_rules(client: &Profile, top: &Value, server: &mut Server) -> Result<(), Diagnostic> {
    for (_file, keys) in client.lists_of_servers_off() {
        let list = keys.iter().fold(top, |value, key| &value[key]);
        if list.as_array().is_some_and(|names| names.iter().any(|name| *name == server.name)) {
            server.enabled = false;
        }
    }
    for place in client.rules_outside_entries() {
        let mut place = *place;
        // Denied tools only count as a limit where their file is one person's or one program's.
        if place.keys.last() == Some(&"deny") {
            place.kind = RuleKind::Hides;
        }
        let Some(settings) = place.keys.first().and_then(|key| top.get(key)) else { continue };
        match rules::effect(&place, settings, client, &server.name) {
            Effect::None => {}
            Effect::Off => server.enabled = false,
            Effect::Hides(tools) => hide(server, tools.iter().map(String::as_str)),
            Effect::Limits => return Err(cannot_be_taken(&place.keys.join("."), &server.name)),
        }
    }
    Ok(())
}

fn hide<'a>(server: &mut Server, tools: impl Iterator<Item = &'a str>) {
    for tool in tools {
        if !server.disabled_tools.iter().any(|hidden| hidden == tool) {
            server.disabled_tools.push(tool.to_owned());
        }
    }
}
