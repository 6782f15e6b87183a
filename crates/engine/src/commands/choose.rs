//! Chooses which tools of a server, and which groups of servers, are on.

use std::collections::BTreeSet;

use mcp_model::{Code, Diagnostic, Manifest, Server, did_you_mean, matches_pattern};
use serde_json::{Value, json};

use super::edit::{Editing, Purpose};
use crate::project::PERSONAL;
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
                        Switch::Off => hide_tool(&mut new, tool),
                    }
                }
                if new == *old {
                    continue;
                }
                let is_patch =
                    before.files_of(name).first().is_none_or(|first| first != file.key());
                let own_entry = file.servers()?.get(name).filter(Value::is_object);
                let mut entry = own_entry.unwrap_or_else(|| json!({}));
                if new.enabled_tools != old.enabled_tools {
                    entry["enabledTools"] = json!(new.enabled_tools);
                }
                if new.disabled_tools != old.disabled_tools {
                    entry["disabledTools"] = json!(new.disabled_tools);
                }
                // Only a patch needs an empty list, to override the one beneath it.
                if new.disabled_tools.is_empty()
                    && !is_patch
                    && let Some(members) = entry.as_object_mut()
                {
                    members.shift_remove("disabledTools");
                }
                file.set_servers(vec![(name.clone(), Some(entry))])?;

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
    server.disabled_tools.retain(|hidden| !matches_pattern(tool, hidden));
    if let Some(wider) = server.disabled_tools.iter().find(|hidden| matches_pattern(hidden, tool)) {
        let message = format!("the pattern `{wider}` in its `disabledTools` hides `{tool}`");
        return Err(Diagnostic::error(Code::USAGE, message)
            .with_server(&server.name)
            .with_hint("enable that pattern, and then disable single tools"));
    }
    if !server.offers_tool(tool) {
        server.enabled_tools.get_or_insert_default().push(tool.to_owned());
    }
    Ok(())
}

fn hide_tool(server: &mut Server, tool: &str) {
    if !server.disabled_tools.iter().any(|hidden| matches_pattern(hidden, tool)) {
        server.disabled_tools.push(tool.to_owned());
    }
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
