//! Entries of ours that a client passes over for something in a higher scope.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, Severity, shell_word};
use mcpsync_adapters_core::{Scope, TargetAdapter, Trap};

use crate::base::records::Records;
use crate::read::client_file::ClientFile;
use crate::{Project, Source};

#[derive(Default)]
struct Hidden {
    never_used: Vec<Diagnostic>,
    switched_off: Vec<Diagnostic>,
}

impl Project<'_> {
    /// `servers` are the names of those that the client's own file delivers. It is an error if the
    /// client never uses an entry, unless the person switched it off there.
    pub(super) fn find_hidden(
        &self,
        source: &Source,
        adapter: &dyn TargetAdapter,
        servers: &[&str],
    ) -> Vec<Diagnostic> {
        let mut found = Hidden::default();
        if let Some(file) = adapter.profile().managed_file(self.host.os())
            && self.reader.exists(Utf8Path::new(file))
        {
            let message = format!("it loads only the servers of {file}");
            let hint = "ask whoever manages this machine to add the servers there";
            found.never_used.push(Diagnostic::warning(Code::HIDDEN, message).with_hint(hint));
        }
        self.hidden_by_private_place(adapter, servers, &mut found);
        // `allow` accepts only warnings, so it is asked before these become errors.
        source.manifest.drop_allowed(&mut found.never_used);
        let mut warnings = found.switched_off;
        warnings
            .extend(found.never_used.into_iter().map(|found| found.with_severity(Severity::Error)));
        warnings.extend(self.hidden_by_user_file(adapter, servers).unwrap_or_default());
        warnings.into_iter().map(|warning| warning.with_client(adapter.profile().id())).collect()
    }

    /// `None` if the place cannot be read, which is not ours to report.
    fn hidden_by_private_place(
        &self,
        adapter: &dyn TargetAdapter,
        servers: &[&str],
        found: &mut Hidden,
    ) -> Option<()> {
        let place = self.private_place(adapter)?;
        let file = place.open(self).ok()?;
        let (document, _) = file.parse().ok()?;
        let off = place.switched_off(file.text());
        let records = Records::load(self, &mut Vec::new()).ok()?;
        for server in servers {
            let name = adapter.profile().entry_name(server).into_owned();
            let is_foreign = |key: &str| records.of_server(key, &name).machine.is_empty();
            let warning = |message: String, hint: String| {
                Diagnostic::warning(Code::HIDDEN, message).with_server(*server).with_hint(hint)
            };
            if document.contains(&name) && is_foreign(&place.key) {
                found.never_used.push(warning(
                    format!("the entry of this name in {} hides the project's", place.key),
                    format!(
                        "remove that entry in the client, or keep it with `mcpsync import {}`",
                        shell_word(&place.key)
                    ),
                ));
            }
            if off.contains(&name) && is_foreign(&place.off_key) {
                let message = format!("it is switched off for this project in {}", place.path);
                found.switched_off.push(warning(message, "switch it on in the client".to_owned()));
            }
        }
        Some(())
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
