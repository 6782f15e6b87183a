//! Adds servers to the manifest or the personal file.

use mcp_model::{Code, Diagnostic, Endpoint, Server};
use serde_json::Value;

use super::edit::{Editing, Purpose};
use crate::base::keys::PERSONAL;
use crate::import::{give_variables, warn_of_twins};
use crate::{Error, Project, Report, Snippet, SyncOptions};

impl Project<'_> {
    /// Adds the snippet's servers to the manifest, and syncs. A manifest is created if need be. It
    /// starts with the servers of a `.mcp.json` that stood in for it, and the `targets` of
    /// `options`.
    ///
    /// In the [personal layer](Self::into_personal_layer), those of the `targets` that the team
    /// does not have become personal ones.
    ///
    /// # Errors
    /// As [`sync`](Self::sync); if a server is invalid; or if its name is taken, unless `options`
    /// force it.
    #[doc(hidden)]
    pub fn add(&self, snippet: &Snippet, options: &SyncOptions<'_>) -> Result<Report, Error> {
        self.edit(Purpose::Add, options, |Editing { file, notices, records, targets }| {
            let before = file.source_up_to_here(self)?;
            if let Some(targets) = targets
                && file.is_personal()
            {
                let clients = self.clients_of(file, &before, records)?;
                let mut personal = before.personal_targets.clone();
                for id in targets {
                    if !clients.contains(id) && !personal.contains(id) {
                        personal.push(id.clone());
                    }
                }
                if personal != before.personal_targets {
                    file.set_targets(&personal)?;
                }
            }

            let mut entries = Vec::new();
            let mut replaced = Vec::new();
            let own = file.servers()?;
            for server in &snippet.servers {
                let name = &server.name;
                refuse_shell_line(server)?;
                let mut entry = server.to_json();
                if let Some(file_with_name) = before.files_of(name).first() {
                    let known = before.server(name)?;
                    if *known == with_restrictions_of(known, server) {
                        continue;
                    }
                    if !options.force {
                        return Err(name_is_taken(name, file_with_name).into());
                    }
                    let old_entry = own.get(name);
                    if let Some(old_entry) = &old_entry {
                        keep_restrictions(old_entry, &mut entry);
                    }
                    replaced.push((known, old_entry));
                }
                if let Some(description) = snippet.descriptions.get(name) {
                    entry["description"] = description.as_str().into();
                }
                entries.push((name.clone(), Some(entry)));
            }
            file.set_servers(entries)?;
            notices.extend(snippet.diagnostics.iter().cloned());
            warn_of_twins(&before.manifest, &snippet.servers, notices);

            let after = file.source_up_to_here(self)?;
            for (old, old_entry) in replaced {
                if let Ok(new) = after.server(&old.name) {
                    notices.extend(warn_of_dropped_keys(old, old_entry.as_ref(), new));
                }
            }
            if !file.is_personal() {
                let whole = file.source(self)?;
                for server in &snippet.servers {
                    if whole.files_of(&server.name).first().is_some_and(|file| file == PERSONAL) {
                        notices.push(self.personal_server_wins(&server.name));
                    }
                }
            }
            let used: std::collections::HashSet<_> =
                snippet.servers.iter().flat_map(Server::variables).collect();
            let is_new =
                |name: &str| used.contains(name) && after.manifest.variable(name).is_none();
            file.declare_variables(
                snippet.variables.iter().filter(|variable| is_new(&variable.name)),
            )?;
            let inputs = give_variables(&snippet.inputs, &after.manifest, notices);
            Ok(file.add_inputs(&inputs)?)
        })
    }

    pub(super) fn personal_server_wins(&self, name: &str) -> Diagnostic {
        let message = format!("your clients keep the server of this name in {PERSONAL}");
        Diagnostic::warning(Code::OVERRIDDEN, message).with_server(name).with_hint(format!(
            "to remove that one, run {}",
            self.command_line("remove", true, name)
        ))
    }
}

/// A `command` with plain arguments has been split by now, so only a line for a shell is left.
fn refuse_shell_line(server: &Server) -> Result<(), Diagnostic> {
    if !matches!(&server.endpoint, Endpoint::Stdio(stdio) if stdio.command_holds_arguments()) {
        return Ok(());
    }
    Err(Diagnostic::error(Code::COMMAND_LINE, "its `command` is a line that only a shell can run")
        .with_server(&server.name)
        .with_hint("make `sh` the command, with `-c` and that line as its arguments"))
}

/// `new`, with each restriction of `old` that it has no value for.
fn with_restrictions_of(old: &Server, new: &Server) -> Server {
    let mut server = new.clone();
    server.enabled &= old.enabled;
    server.targets = server.targets.or_else(|| old.targets.clone());
    server.enabled_tools = server.enabled_tools.or_else(|| old.enabled_tools.clone());
    if server.groups.is_empty() {
        server.groups.clone_from(&old.groups);
    }
    if server.disabled_tools.is_empty() {
        server.disabled_tools.clone_from(&old.disabled_tools);
    }
    server
}

/// Carries what restricts a server from its `old` entry to the `new` one. What a lower layer
/// restricts is inherited without that.
fn keep_restrictions(old: &Value, new: &mut Value) {
    let tool_keys = ["enabledTools", "disabledTools", "hideTools"];
    for key in ["enabled", "disabled", "targets", "groups"].into_iter().chain(tool_keys) {
        let Some(kept) = old.get(key) else { continue };
        // A lone string stands for a list of one.
        let kept_items = kept.as_array().map_or(std::slice::from_ref(kept), Vec::as_slice);
        match new.get_mut(key) {
            None => new[key] = kept.clone(),
            Some(Value::Array(hidden)) if key == "disabledTools" && !kept.is_null() => {
                let more: Vec<_> = kept_items.iter().filter(|it| !hidden.contains(it)).collect();
                hidden.extend(more.into_iter().cloned());
            }
            // A README's list must not offer a tool that the user had left out.
            Some(offered) if key == "enabledTools" && !kept.is_null() => *offered = kept.clone(),
            Some(_) => {}
        }
    }
}

fn name_is_taken(name: &str, file: &str) -> Diagnostic {
    Diagnostic::error(Code::DUPLICATE_SERVER, format!("{file} has another server of this name"))
        .with_server(name)
        .with_hint("choose another name, or replace it with `--force`")
}

/// Names each key that `old` has and `new` lacks. It shows no value, since one may be a secret.
fn warn_of_dropped_keys(
    old: &Server,
    old_entry: Option<&Value>,
    new: &Server,
) -> Option<Diagnostic> {
    let new = new.to_json();
    let mut dropped = Vec::new();
    for (key, value) in old.to_json().as_object()? {
        // These three say what the server is, which is what the user asked to replace.
        if ["type", "command", "url"].contains(&key.as_str()) {
            continue;
        }
        match value {
            Value::Object(members) => {
                for member in members.keys().filter(|member| new[key].get(member).is_none()) {
                    dropped.push(format!("`{key}.{}`", member.escape_debug()));
                }
            }
            _ if new.get(key).is_none() => dropped.push(format!("`{key}`")),
            _ => {}
        }
    }
    // Only the file has these, since no client gets them.
    for key in ["title", "description"] {
        if old_entry.is_some_and(|entry| entry.get(key).is_some()) && new.get(key).is_none() {
            dropped.push(format!("`{key}`"));
        }
    }
    if dropped.is_empty() {
        return None;
    }
    let message = format!("replacing it drops {}", dropped.join(", "));
    let warning = Diagnostic::warning(Code::KEYS_DROPPED, message).with_server(&old.name);
    Some(warning.with_hint("add those that you still need to the new entry"))
}
