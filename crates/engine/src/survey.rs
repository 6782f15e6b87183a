//! What the clients have now, with or without a manifest.

use mcp_model::{Code, Diagnostic, Severity};

use crate::base::records::Records;
use crate::compare::difference::left_out;
use crate::read::client_file::ClientFile;
use crate::read::private_place::PrivatePlace;
use crate::{
    Action, EntryReport, Error, FileReport, FileStatus, ImportOptions, Project, Report, SyncOptions,
};

/// One client, in this scope and on this machine.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ClientStatus {
    /// Its id.
    pub id: &'static str,
    /// The file that a sync would write; `None` if it has none in this scope.
    pub file: Option<String>,
    /// Whether that file exists, and counts as this client's.
    pub in_use: bool,
    /// Whether a plain sync writes it.
    pub targeted: bool,
    /// Whether it seems to be installed for this user.
    pub installed: bool,
}

impl Project<'_> {
    /// What a sync would report, and the entries of the clients that it would not write. Nothing is written.
    ///
    /// With no source every entry is [foreign](Action::Foreign), and the report says where clients disagree.
    ///
    /// # Errors
    /// If the manifest is invalid, or a client's id is unknown.
    #[doc(hidden)]
    pub fn survey(&self, options: &SyncOptions<'_>) -> Result<Report, Error> {
        let dry_run = SyncOptions { dry_run: true, ..options.clone() };
        let mut report = match self.source().and_then(|source| self.sync(&source, &dry_run)) {
            Err(error) if error.is(Code::NO_MANIFEST) || error.is(Code::NO_TARGETS) => {
                let mut report = Report::default();
                if self.manifest_path().is_none()
                    && let Ok(import) =
                        self.import(&ImportOptions { dry_run: true, ..ImportOptions::default() })
                {
                    report.diagnostics.extend(
                        import
                            .report
                            .diagnostics
                            .into_iter()
                            .filter(|found| found.code() == Code::DISAGREEMENT),
                    );
                }
                report
            }
            other => other?,
        };
        let is_asked_for = |client: &ClientStatus| {
            options.targets.as_ref().is_none_or(|ids| ids.iter().any(|id| id == client.id))
        };
        for client in
            self.clients()?.into_iter().filter(|client| client.in_use && is_asked_for(client))
        {
            let Some(path) =
                client.file.filter(|path| report.files.iter().all(|file| file.path != *path))
            else {
                continue;
            };
            let mut file = FileReport {
                path,
                clients: vec![client.id.to_owned()],
                status: FileStatus::Unchanged,
                entries: Vec::new(),
            };
            match ClientFile::open(self, &file.path, self.adapter(client.id)?)
                .and_then(|file| file.servers())
            {
                Ok(read) => {
                    for found in &read.servers {
                        let mut entry = EntryReport::new(&found.name, Action::Foreign);
                        let server = found.imported.server.as_ref();
                        entry.is_off = server.is_some_and(|server| !server.enabled);
                        file.entries.push(entry);
                    }
                }
                Err(error) => {
                    file.status = FileStatus::Failed;
                    report.diagnostics.push(error);
                }
            }
            report.files.push(file);
        }
        for adapter in self.adapters {
            let id = adapter.profile().id();
            if options.targets.as_ref().is_none_or(|ids| ids.iter().any(|asked| asked == id))
                && let Some(place) = self.private_place(*adapter)
                && let Err(error) = self.survey_private_place(&place, &mut report)
                && !report.files.iter().any(|file| file.path == place.key)
            {
                report.diagnostics.push(error.with_severity(Severity::Warning).with_client(id));
            }
        }
        Ok(report)
    }

    /// Adds what the user put into the place through the client, unless the report has that already.
    fn survey_private_place(
        &self,
        place: &PrivatePlace,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let file = place.open(self)?;
        let (document, _) = file.parse()?;
        let servers: Vec<_> =
            document.names().map(|name| EntryReport::new(name, Action::Foreign)).collect();
        let mut off = Vec::new();
        // The list also names servers of other scopes, which are not this project's to show.
        for name in place.switched_off(file.text()) {
            let mut known = report.files.iter().flat_map(|file| &file.entries).chain(&servers);
            if known.any(|entry| entry.name == name) {
                let mut entry = left_out(&name, "it is switched off in the client");
                entry.is_off = true;
                off.push(entry);
            }
        }
        for (key, mut entries) in [(&place.key, servers), (&place.off_key, off)] {
            if let Some(file) = report.files.iter_mut().find(|file| file.path == *key) {
                entries.retain(|entry| file.entries.iter().all(|known| known.name != entry.name));
                file.entries.extend(entries);
            } else if !entries.is_empty() {
                let clients = vec![place.adapter.profile().id().to_owned()];
                let status = FileStatus::Unchanged;
                report.files.push(FileReport { path: key.clone(), clients, status, entries });
            }
        }
        Ok(())
    }

    /// Every client, in the order of the adapters.
    ///
    /// # Errors
    /// If a record cannot be read.
    #[doc(hidden)]
    pub fn clients(&self) -> Result<Vec<ClientStatus>, Error> {
        let records = Records::load(self, &mut Vec::new())?;
        let (in_use, installed) = (self.clients_in_use(&records), self.installed());
        let targeted = self
            .source()
            .map(|source| source.manifest.targets.unwrap_or_else(|| in_use.clone()))
            .unwrap_or_default();
        let status = |adapter: &&dyn mcpsync_adapters_core::TargetAdapter| {
            let id = adapter.profile().id();
            let has = |ids: &[String]| ids.iter().any(|known| known == id);
            ClientStatus {
                id,
                file: self.file_of(*adapter, &records, &[]),
                in_use: has(&in_use),
                targeted: has(&targeted),
                installed: installed.contains(&id),
            }
        };
        Ok(self.adapters.iter().map(status).collect())
    }
}
