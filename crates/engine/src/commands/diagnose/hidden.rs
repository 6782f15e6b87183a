//! Entries of ours that a client passes over for something in a higher scope.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, shell_word};
use mcpsync_adapters_core::{Scope, TargetAdapter, Trap};

use crate::Project;
use crate::read::client_file::ClientFile;
use crate::records::Records;

impl Project<'_> {
    /// `servers` are the names of those that the client's own file delivers.
    pub(super) fn warn_of_hidden(
        &self,
        adapter: &dyn TargetAdapter,
        servers: &[&str],
    ) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if let Some(file) = adapter.profile().managed_file(self.host.os())
            && self.reader.exists(Utf8Path::new(file))
        {
            let message = format!("it loads only the servers of {file}");
            let hint = "ask whoever manages this machine to add the servers there";
            warnings.push(Diagnostic::warning(Code::HIDDEN, message).with_hint(hint));
        }
        warnings.extend(self.hidden_by_private_place(adapter, servers).unwrap_or_default());
        warnings.extend(self.hidden_by_user_file(adapter, servers).unwrap_or_default());
        warnings.into_iter().map(|warning| warning.with_client(adapter.profile().id())).collect()
    }

    /// `None` if the place cannot be read, which is not ours to report.
    fn hidden_by_private_place(
        &self,
        adapter: &dyn TargetAdapter,
        servers: &[&str],
    ) -> Option<Vec<Diagnostic>> {
        let place = self.private_place(adapter)?;
        let file = place.open(self).ok()?;
        let (document, _) = file.parse().ok()?;
        let off = place.switched_off(file.text());
        let records = Records::load(self, &mut Vec::new()).ok()?;
        let mut warnings = Vec::new();
        for server in servers {
            let name = adapter.profile().entry_name(server).into_owned();
            let is_foreign = |key: &str| records.of_server(key, &name).machine.is_empty();
            let mut warn = |message: String, hint: String| {
                let warning = Diagnostic::warning(Code::HIDDEN, message);
                warnings.push(warning.with_server(*server).with_hint(hint));
            };
            if document.contains(&name) && is_foreign(&place.key) {
                warn(
                    format!("the entry of this name in {} hides the project's", place.key),
                    format!(
                        "remove that entry in the client, or keep it with `mcpsync import {}`",
                        shell_word(&place.key)
                    ),
                );
            }
            if off.contains(&name) && is_foreign(&place.off_key) {
                let message = format!("it is switched off for this project in {}", place.path);
                warn(message, "switch it on in the client".to_owned());
            }
        }
        Some(warnings)
    }

    fn hidden_by_user_file(
        &self,
        adapter: &dyn TargetAdapter,
        servers: &[&str],
    ) -> Option<Vec<Diagnostic>> {
        let client = adapter.profile();
        if self.scope != Scope::Project || !client.has(Trap::UserEntryWinsInSubfolder) {
            return None;
        }
        let path = adapter.locate(Scope::User, &self.host).into_iter().next()?.path;
        let file = ClientFile::at(&self.reader, path.clone(), path.as_str(), adapter).ok()?;
        let (document, _) = file.parse().ok()?;
        let mut warnings = Vec::new();
        for server in servers.iter().filter(|name| document.contains(&client.entry_name(name))) {
            let message = format!("started in a subfolder, it prefers the entry in {path}");
            let warning = Diagnostic::warning(Code::HIDDEN, message).with_server(*server);
            warnings.push(warning.with_hint("rename one of the two"));
        }
        Some(warnings)
    }
}
