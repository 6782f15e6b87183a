//! Chooses which tools of a server, and which groups of servers, are on.

use std::collections::BTreeSet;

use mcp_model::{Code, Diagnostic, did_you_mean, matches_pattern};
use serde_json::json;

use super::edit::{Editing, Purpose};
use crate::project::PERSONAL;
use crate::{Error, Project, Report, SyncOptions};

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
        self.switch_tools(servers, tools, true, options)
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
        self.switch_tools(servers, tools, false, options)
    }

    fn switch_tools(
        &self,
        names: &[String],
        tools: &[String],
        enabled: bool,
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        self.edit(Purpose::Change, options, |Editing { file, notices, .. }| {
            for name in names {
                let before = file.source_up_to_here(self)?;
                self.refuse_unknown_server(
                    file,
                    &before,
                    if enabled { "enable" } else { "disable" },
                    name,
                )?;
                let old = before.server(name)?;
                let mut new = old.clone();
                for tool in tools {
                    if enabled {
                        new.disabled_tools.retain(|hidden| !matches_pattern(tool, hidden));
                        if let Some(pattern) =
                            new.disabled_tools.iter().find(|hidden| matches_pattern(hidden, tool))
                        {
                            let message = format!(
                                "the pattern `{pattern}` in its `disabledTools` hides `{tool}`"
                            );
                            return Err(Diagnostic::error(Code::USAGE, message)
                                .with_server(name)
                                .with_hint("enable that pattern, and then disable single tools")
                                .into());
                        }
                        if !new.offers_tool(tool) {
                            new.enabled_tools.get_or_insert_default().push(tool.clone());
                        }
                    } else if !new.disabled_tools.iter().any(|hidden| matches_pattern(hidden, tool))
                    {
                        new.disabled_tools.push(tool.clone());
                    }
                }
                if new == *old {
                    continue;
                }
                let mut entry = file
                    .servers()?
                    .get(name)
                    .and_then(|entry| entry.as_object().cloned())
                    .unwrap_or_default();
                if new.enabled_tools != old.enabled_tools {
                    entry.insert("enabledTools".into(), json!(new.enabled_tools));
                }
                if new.disabled_tools != old.disabled_tools {
                    entry.insert("disabledTools".into(), json!(new.disabled_tools));
                }
                // Only a patch needs an empty list, to override the one beneath it.
                if new.disabled_tools.is_empty()
                    && before.files_of(name).first().is_some_and(|first| first == file.key())
                {
                    entry.shift_remove("disabledTools");
                }
                file.set_servers(vec![(name.clone(), Some(entry.into()))])?;
                if file
                    .source(self)?
                    .server(name)
                    .is_ok_and(|own| tools.iter().any(|tool| own.offers_tool(tool) != enabled))
                {
                    let warning = Diagnostic::warning(
                        Code::OVERRIDDEN,
                        format!("your own tool filter in {PERSONAL} still holds"),
                    );
                    notices.push(
                        warning.with_server(name).with_hint("run the command again with `--local`"),
                    );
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
            let known: BTreeSet<_> = source
                .manifest
                .servers
                .iter()
                .flat_map(|server| &server.groups)
                .map(String::as_str)
                .collect();
            if let Some(unknown) = groups
                .into_iter()
                .flatten()
                .find(|wanted| !known.iter().any(|group| matches_pattern(wanted, group)))
            {
                let hint = did_you_mean(unknown, known)
                    .unwrap_or_else(|| "`mcpsync use` shows the groups".into());
                return Err(Diagnostic::error(
                    Code::USAGE,
                    format!("no server has the group `{}`", unknown.escape_debug()),
                )
                .with_hint(hint)
                .into());
            }
            let choice = match groups {
                Some(groups) => Some(json!(groups)),
                None => source.manifest.groups_in_use.as_ref().map(|_| json!(["*"])),
            };
            Ok(file.set_setting("use", choice)?)
        })
    }
}
