//! Finds the files that an import reads.

use std::collections::HashSet;

use mcp_model::{Diagnostic, Severity};
use mcpsync_adapters_core::Scope;

use super::ImportOptions;
use crate::base::keys::FALLBACK;
use crate::read::client_file::ClientFile;
use crate::read::servers::{Reading, apm};
use crate::{Error, Project};

impl<'a> Project<'a> {
    pub(super) fn readings(
        &self,
        options: &ImportOptions,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Reading<'a>>, Error> {
        if !options.files.is_empty() {
            return options
                .files
                .iter()
                .map(|path| Ok(self.read_any(path, options.client.as_deref())?))
                .collect();
        }
        let mut outcomes = Vec::new();
        let mut seen = HashSet::new();
        for adapter in self.adapters.iter().copied() {
            for location in self.locations(adapter) {
                let path = self.root.join(location.path);
                if self.reader.exists(&path) && seen.insert(path.clone()) {
                    let file = ClientFile::open(self, &self.key_of(&path), adapter);
                    let mut outcome = file.and_then(|file| self.read_client(&file));
                    if let Ok(reading) = &mut outcome {
                        self.add_restrictions(reading, &path);
                    }
                    outcomes.push(outcome);
                }
            }
        }
        let apm = self.root.join(apm::FILE);
        if self.scope == Scope::Project && self.reader.exists(&apm) {
            outcomes.push(self.destination(apm::FILE).and_then(|_| self.read_any(&apm, None)));
        }
        let mut readings = Vec::new();
        for outcome in outcomes {
            match outcome {
                Ok(reading) => readings.push(reading),
                Err(error) => diagnostics.push(error),
            }
        }
        // Of versions that are otherwise as good, the first is taken, and this file was the source
        // until now.
        readings.sort_by_key(|reading| reading.key != FALLBACK);
        Ok(readings)
    }

    /// The servers in each client's private place for this project, if it has any.
    pub(super) fn private_readings(&self, diagnostics: &mut Vec<Diagnostic>) -> Vec<Reading<'a>> {
        let mut readings = Vec::new();
        for place in self.adapters.iter().filter_map(|adapter| self.private_place(*adapter)) {
            let read = place.open(self).and_then(|file| {
                let off = place.switched_off(file.text());
                Ok((self.read_entries(&file)?, off))
            });
            let (mut reading, off) = match read {
                Ok(read) => read,
                // The file is the user's, and the project's own files can be imported without it.
                Err(error) => {
                    diagnostics.push(error.without_quotes().with_severity(Severity::Warning));
                    continue;
                }
            };
            reading.servers.retain(|found| found.is_in_place);
            for server in
                reading.servers.iter_mut().filter_map(|found| found.imported.server.as_mut())
            {
                server.enabled &= !off.contains(&server.name);
            }
            reading.is_a_clients_own = true;
            // The project's settings hold for the servers in the private place too.
            if let Some(location) = self.locations(place.adapter).first() {
                self.add_restrictions(&mut reading, &self.root.join(&location.path));
            }
            reading.targets.push(reading.client().to_owned());
            if !reading.servers.is_empty() {
                readings.push(reading);
            }
        }
        readings
    }
}
