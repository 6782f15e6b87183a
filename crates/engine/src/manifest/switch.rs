//! Switches servers on and off, with the smallest edit that does it.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic};
use serde_json::{Map, Value};

use super::edit::{Editing, Purpose};
use crate::base::keys::PERSONAL;
use crate::{Error, Project, Report, SyncOptions};

impl Project<'_> {
    /// Switches on the servers of exactly these names, and syncs. A patch that only switched a
    /// server off is removed.
    ///
    /// # Errors
    /// As [`sync`](Self::sync), or if there is no such server.
    #[doc(hidden)]
    pub fn enable(&self, names: &[String], options: &SyncOptions<'_>) -> Result<Report, Error> {
        self.switch(names, true, options)
    }

    /// Switches off the servers of exactly these names, and syncs. A server that a lower layer
    /// defines gets a patch.
    ///
    /// ```
    /// use mcpsync_engine::{Host, Os, Project, SyncOptions, TargetAdapter, Utf8Path};
    ///
    /// let scratch = tempfile::tempdir()?;
    /// let folder = Utf8Path::from_path(scratch.path()).unwrap();
    /// let team = r#"{ "targets": [], "mcpServers": { "db": { "command": "db" } } }"#;
    /// std::fs::write(folder.join("mcpsync.jsonc"), team)?;
    /// let adapters: [&dyn TargetAdapter; 1] = [&mcpsync_adapters_toml::CODEX];
    /// let project = Project::discover(folder, Host::new(Os::CURRENT, folder.join("home")),
    /// &adapters)?;
    ///
    /// project.clone().into_personal_layer().disable(&["db".into()], &SyncOptions::default())?;
    /// let source = project.source()?;
    /// assert!(!source.server("db")?.enabled);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`sync`](Self::sync), or if there is no such server.
    #[doc(hidden)]
    pub fn disable(&self, names: &[String], options: &SyncOptions<'_>) -> Result<Report, Error> {
        self.switch(names, false, options)
    }

    fn switch(
        &self,
        names: &[String],
        enabled: bool,
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        let verb = if enabled { "enable" } else { "disable" };
        self.edit(Purpose::Change, options, |Editing { file, notices, .. }| {
            let before = file.source_up_to_here(self)?;
            let own = file.servers()?;
            let mut seen = HashSet::new();
            let mut entries = Vec::new();
            let mut off_for_now = HashSet::new();
            for name in names.iter().filter(|name| seen.insert(*name)) {
                self.refuse_unknown_server(file, &before, verb, name)?;
                if enabled && before.manifest.leaves_out(before.server(name)?) {
                    let hint = format!(
                        "run `mcpsync use {}`",
                        mcp_model::shell_word(&before.server(name)?.groups.join(","))
                    );
                    return Err(Diagnostic::error(Code::USAGE, "none of its groups is in use")
                        .with_server(name)
                        .with_hint(hint)
                        .into());
                }
                let (server, own_entry) = (before.server(name)?, own.get(name));
                // The groups in use and the team's manifest may change, and must not switch it on
                // then.
                let is_off_for_now = !server.enabled
                    && (self.edits_personal_layer || before.manifest.leaves_out(server))
                    && !own_entry.as_ref().is_some_and(is_switched_off);
                if !enabled && is_off_for_now {
                    off_for_now.insert(name.clone());
                }
                if server.enabled != enabled || is_off_for_now {
                    entries.push((name.clone(), without_switch(own_entry)));
                }
            }

            // An entry needs a switch only if the server is in the other state without one.
            let mut draft = file.draft();
            draft.set_servers(entries.clone())?;
            let without_switches = draft.source_up_to_here(self)?;
            for (name, entry) in &mut entries {
                if off_for_now.contains(name) || without_switches.server(name)?.enabled != enabled {
                    entry.get_or_insert_with(|| Map::new().into())["enabled"] = enabled.into();
                }
            }
            file.set_servers(entries)?;

            let whole = file.source(self)?;
            for name in names.iter().filter(|name| seen.remove(name)) {
                if whole.server(name).is_ok_and(|server| server.enabled != enabled) {
                    let state = if enabled { "off" } else { "on" };
                    let message = format!("it stays {state} for you, because of {PERSONAL}");
                    let hint = format!("run {}", self.command_line(verb, true, name));
                    let warning = Diagnostic::warning(Code::OVERRIDDEN, message).with_server(name);
                    notices.push(warning.with_hint(hint));
                }
            }
            Ok(())
        })
    }
}

fn is_switched_off(entry: &Value) -> bool {
    entry["enabled"] == false || entry["disabled"] == true
}

/// The entry without `enabled` and `disabled`; `None` if nothing is left of it.
fn without_switch(entry: Option<Value>) -> Option<Value> {
    let Value::Object(mut members) = entry? else { return None };
    members.retain(|key, _| key != "enabled" && key != "disabled");
    (!members.is_empty()).then_some(Value::Object(members))
}
