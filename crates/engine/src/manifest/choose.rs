//! Chooses which tools of a server, and which groups of servers, are on.

use std::collections::BTreeSet;

use mcp_model::{Code, Diagnostic, Manifest, Server, did_you_mean, matches_pattern};
use serde_json::{Value, json};

use super::edit::{Editing, Purpose};
use crate::base::keys::PERSONAL;
use crate::{Error, Project, Report, SyncOptions};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Switch {
    On,
    Off,
}

impl Project<'_> {
    /// Lets each of the servers offer these tools, which may be patterns, and syncs.
    ///
    /// # Errors
    /// As [`enable`](Self::enable), or if a wider pattern in `disabledTools` hides one of them.
    #[doc(hidden)]
    pub fn enable_tools(
        &self,
        servers: &[String],
        tools: &[String],
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        self.switch_tools(servers, tools, Switch::On, options)
    }

    /// Hides these tools, which may be patterns, of each of the servers, and syncs.
    ///
    /// # Errors
    /// As [`disable`](Self::disable).
    #[doc(hidden)]
    pub fn disable_tools(
        &self,
        servers: &[String],
        tools: &[String],
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        self.switch_tools(servers, tools, Switch::Off, options)
    }

    fn switch_tools(
        &self,
        names: &[String],
        tools: &[String],
        switch: Switch,
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        let verb = if switch == Switch::On { "enable" } else { "disable" };
        self.edit(Purpose::Change, options, |Editing { file, notices, .. }| {
            for name in names {
                let before = file.source_up_to_here(self)?;
                self.refuse_unknown_server(file, &before, verb, name)?;
                let old = before.server(name)?;
                let mut new = old.clone();
                for tool in tools {
                    match switch {
                        Switch::On => offer_tool(&mut new, tool)?,
                        Switch::Off => new.hide_tool(tool),
                    }
                }
                let own_entry = file.servers()?.get(name).filter(Value::is_object);
                let mut entry = own_entry.unwrap_or_else(|| json!({}));
                let is_patch = entry.get("command").or(entry.get("url")).is_none();
                // The team may stop hiding a tool, and a person's own choice must outlast that.
                let is_own_choice = is_patch && self.edits_personal_layer && switch == Switch::Off;
                if new == *old && !is_own_choice {
                    continue;
                }

                // First take back what this file said to the contrary, which may be all it takes.
                let (key, contrary) = match switch {
                    Switch::On => ("showTools", "hideTools"),
                    Switch::Off => ("hideTools", "showTools"),
                };
                let mut kept = tools_in(&entry, contrary);
                kept.retain(|listed| !tools.iter().any(|tool| matches_pattern(tool, listed)));
                set_tools(&mut entry, contrary, kept);
                if is_patch {
                    // A copy of the inherited lists would shut out what is added to them later.
                    let mut draft = file.draft();
                    draft.set_servers(vec![(name.clone(), unless_empty(entry.clone()))])?;
                    let without_contrary = draft.source_up_to_here(self)?;
                    let mut listed = tools_in(&entry, key);
                    for tool in tools {
                        let is_needed = changes(without_contrary.server(name)?, tool, switch);
                        if (is_needed || is_own_choice) && !listed.contains(tool) {
                            listed.push(tool.clone());
                        }
                    }
                    set_tools(&mut entry, key, listed);
                } else {
                    if new.enabled_tools != old.enabled_tools {
                        entry["enabledTools"] = json!(new.enabled_tools);
                    }
                    if new.disabled_tools != old.disabled_tools {
                        set_tools(&mut entry, "disabledTools", new.disabled_tools);
                    }
                }
                file.set_servers(vec![(name.clone(), unless_empty(entry))])?;
                if switch == Switch::On {
                    refuse_inherited_filter(file.source_up_to_here(self)?.server(name)?, tools)?;
                }

                if let Ok(own) = file.source(self)?.server(name)
                    && tools.iter().any(|tool| own.offers_tool(tool) != (switch == Switch::On))
                {
                    notices.push(overridden_by_own_filter(name));
                }
            }
            Ok(())
        })
    }

    /// Makes these groups, or with `None` all, the ones in use, and syncs. The choice is written
    /// to the file that this project [edits](Self::into_personal_layer).
    ///
    /// # Errors
    /// As [`sync`](Self::sync), or if no server has one of the groups.
    #[doc(hidden)]
    pub fn use_groups(
        &self,
        groups: Option<&[String]>,
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        self.edit(Purpose::Change, options, |Editing { file, .. }| {
            file.set_setting("use", None)?;
            let source = file.source_up_to_here(self)?;
            let choice = match groups {
                Some(groups) => {
                    refuse_unknown_groups(groups, &source.manifest)?;
                    Some(json!(groups))
                }
                // All groups are in use by default, unless a lower layer has chosen some.
                None if source.manifest.groups_in_use.is_some() => Some(json!(["*"])),
                None => None,
            };
            Ok(file.set_setting("use", choice)?)
        })
    }
}

fn offer_tool(server: &mut Server, tool: &str) -> Result<(), Diagnostic> {
    server.show_tool(tool);
    if let Some(wider) = server.disabled_tools.iter().find(|hidden| matches_pattern(hidden, tool)) {
        let message = format!("the pattern `{wider}` in its `disabledTools` hides `{tool}`");
        return Err(Diagnostic::error(Code::USAGE, message)
            .with_server(&server.name)
            .with_hint("enable that pattern, and then disable single tools"));
    }
    Ok(())
}

/// Whether switching the tool would change the server's filter.
fn changes(server: &Server, tool: &str, switch: Switch) -> bool {
    let mut switched = server.clone();
    match switch {
        Switch::On => switched.show_tool(tool),
        Switch::Off => switched.hide_tool(tool),
    }
    switched != *server
}

/// A lone string stands for a list of one.
fn tools_in(entry: &Value, key: &str) -> Vec<String> {
    let items = entry[key].as_array().map_or(std::slice::from_ref(&entry[key]), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn set_tools(entry: &mut Value, key: &str, tools: Vec<String>) {
    if !tools.is_empty() {
        entry[key] = tools.into();
    } else if let Some(members) = entry.as_object_mut() {
        members.shift_remove(key);
    }
}

fn unless_empty(entry: Value) -> Option<Value> {
    (entry != json!({})).then_some(entry)
}

/// A server that replaces an inherited one keeps that one's filters, whatever its own lists say.
fn refuse_inherited_filter(server: &Server, tools: &[String]) -> Result<(), Diagnostic> {
    let Some(tool) = tools.iter().find(|tool| !server.offers_tool(tool)) else { return Ok(()) };
    let message = format!("the inherited server that it replaces hides `{}`", tool.escape_debug());
    Err(Diagnostic::error(Code::USAGE, message)
        .with_server(&server.name)
        .with_hint(r#"to use only its own filters, add `"allow": ["restriction-dropped"]` to it"#))
}

fn overridden_by_own_filter(server: &str) -> Diagnostic {
    Diagnostic::warning(Code::OVERRIDDEN, format!("your own tool filter in {PERSONAL} still holds"))
        .with_server(server)
        .with_hint("run the command again with `--local`")
}

fn refuse_unknown_groups(groups: &[String], manifest: &Manifest) -> Result<(), Diagnostic> {
    let known: BTreeSet<_> =
        manifest.servers.iter().flat_map(|server| &server.groups).map(String::as_str).collect();
    for wanted in groups {
        if !known.iter().any(|group| matches_pattern(wanted, group)) {
            let message = format!("no server has the group `{}`", wanted.escape_debug());
            let hint = did_you_mean(wanted, known)
                .unwrap_or_else(|| "`mcpsync use` shows the groups".into());
            return Err(Diagnostic::error(Code::USAGE, message).with_hint(hint));
        }
    }
    Ok(())
}
