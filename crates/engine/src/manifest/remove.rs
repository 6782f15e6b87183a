//! Removes servers from the manifest or the personal file, or only from some clients.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic};
use serde_json::json;

use super::edit::{Editing, Purpose};
use crate::draft::ManifestFile;
use crate::{Action, Error, Project, Report, Source, SyncOptions};

impl Project<'_> {
    /// Removes the servers of exactly these names from the manifest, and syncs.
    ///
    /// If `options` have `targets`, a server leaves only those clients: its own `targets` are set to
    /// the others. It leaves the manifest once no client is left.
    ///
    /// # Errors
    /// As [`sync`](Self::sync), or if the file that is edited lacks one of them.
    #[doc(hidden)]
    pub fn remove(&self, names: &[String], options: &SyncOptions<'_>) -> Result<Report, Error> {
        let mut report = self.edit(Purpose::Change, options, |editing| {
            let Editing { file, notices, records, targets } = editing;
            let before = file.source_up_to_here(self)?;
            let own = file.servers()?;
            let clients = match targets {
                Some(_) => self.clients_of(file, &before, records)?,
                None => Vec::new(),
            };
            let mut entries = Vec::new();
            let mut seen = HashSet::new();
            for name in names.iter().filter(|name| seen.insert(*name)) {
                if !own.contains(name) {
                    self.refuse_unknown_server(file, &before, "remove", name)?;
                }
                let Some(leaving) = targets else {
                    if !own.contains(name) {
                        return Err(self.cannot_remove_here(file, &before, name).into());
                    }
                    entries.push((name.clone(), None));
                    continue;
                };
                let now = before.server(name)?.targets.as_ref().unwrap_or(&clients);
                let left: Vec<_> = now.iter().filter(|id| !leaving.contains(id)).collect();
                if left.is_empty() && before.files_of(name) == [file.key()] {
                    entries.push((name.clone(), None));
                } else if left.len() == now.len() {
                    let message =
                        format!("it stays as it is, since it is not for {}", leaving.join(" or "));
                    notices.push(Diagnostic::note(Code::NOT_A_TARGET, message).with_server(name));
                } else {
                    let mut entry = own.get(name).unwrap_or_else(|| json!({}));
                    if let Some(members) = entry.as_object_mut() {
                        members.insert("targets".to_owned(), json!(left));
                    }
                    entries.push((name.clone(), Some(entry)));
                }
            }
            let removed: Vec<_> = entries
                .iter()
                .filter(|(_, entry)| entry.is_none())
                .map(|(name, _)| name.clone())
                .collect();
            file.set_servers(entries)?;
            notices.extend(self.warn_of_servers_left(file, &removed)?);
            Ok(())
        })?;
        // The only entries of the manifest that this command updates are those that left a client.
        for file in report.files.iter_mut().filter(|file| file.clients.is_empty()) {
            for entry in file.entries.iter_mut().filter(|entry| entry.action == Action::Updated) {
                entry.action = Action::Removed;
                entry.stays_for_other_clients = true;
            }
        }
        Ok(report)
    }

    fn cannot_remove_here(&self, file: &ManifestFile, source: &Source, name: &str) -> Diagnostic {
        let files = source.files_of(name);
        let origin = files.first().map_or("another file", String::as_str);
        let disable = self.command_line("disable", file.is_personal(), name);
        let (message, hint) = if file.is_personal() {
            (
                format!("it comes from {origin}"),
                format!("to switch it off for yourself, run {disable}"),
            )
        } else {
            (
                format!("it comes from {origin}, which {} extends", file.key()),
                format!("remove it there, or switch it off here with {disable}"),
            )
        };
        Diagnostic::error(Code::EXTENDS, message).with_server(name).with_hint(hint)
    }

    /// Says which of the `removed` names another layer still has.
    fn warn_of_servers_left(
        &self,
        file: &ManifestFile,
        removed: &[String],
    ) -> Result<Vec<Diagnostic>, Error> {
        let beneath = file.source_up_to_here(self)?;
        let whole = file.source(self)?;
        let mut warnings = Vec::new();
        for name in removed {
            if let Some(origin) = beneath.files_of(name).first() {
                let message = format!("the server of this name in {origin} now takes its place");
                let disable = self.command_line("disable", file.is_personal(), name);
                let warning = Diagnostic::warning(Code::EXTENDS, message).with_server(name);
                warnings.push(warning.with_hint(format!("to switch it off, run {disable}")));
            } else if !whole.files_of(name).is_empty() {
                warnings.push(self.personal_server_wins(name));
            }
        }
        Ok(warnings)
    }
}
