//! Keeps what the personal layer put into clients' files out of the team's manifest.

use std::collections::{HashMap, HashSet};

use mcp_model::Diagnostic;
use mcpsync_adapters_core::Scope;

use super::layer::LayerImport;
use super::notices;
use super::version::Version;
use crate::base::keys::LOCK;
use crate::base::records::{Both, Record};
use crate::{Source, Tracking};

/// Whether this machine wrote an entry that the team's lock does not know. The records of the
/// entry say so even when the personal layer itself is gone.
fn is_personal_entry(records: Both<&[Record]>) -> bool {
    let is_locked =
        |own: &Record| records.lock.iter().any(|locked| locked.fingerprint == own.fingerprint);
    // An entry with variables' values never has the lock's hash, and `--from` has no place there.
    let is_comparable = |own: &Record| !own.is_resolved() && own.source().is_none();
    !records.machine.is_empty()
        && records.machine.iter().all(|own| is_comparable(own) && !is_locked(own))
}

impl LayerImport<'_> {
    /// Takes the personal entries out of `versions`, and says so.
    pub(super) fn drop_personal_entries(
        &self,
        all_layers: &Source,
        versions: &mut Vec<Version<'_>>,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        if self.project.scope != Scope::Project {
            return;
        }
        let team = all_layers.team.as_deref().unwrap_or(all_layers);
        let of_team: HashMap<_, _> =
            team.declared().iter().map(|server| (&server.name, server)).collect();
        let mut personal = HashSet::new();
        for server in all_layers.declared() {
            if of_team.get(&server.name) != Some(&server) {
                personal.insert(&server.name);
            }
        }
        // With both of these deleted, the records no longer tell whose an entry was.
        let has_team = self.project.manifest_path().is_some()
            || self.project.reader.exists(&self.project.root.join(LOCK));
        let mut is_committed = HashMap::new();
        versions.retain(|version| {
            let (name, key) = (&version.server.name, &version.reading.key);
            // A pull also makes the records of a team's server differ, so a named file is believed.
            let is_asked_for = of_team.contains_key(name) && !self.options.files.is_empty();
            let was_personal = is_personal_entry(self.records.of_server(key, name))
                && (has_team || self.records.is_personal(key))
                && !is_asked_for;
            if !(personal.contains(name) || was_personal) || !version.reading.is_a_clients_own {
                return true;
            }
            if *is_committed.entry(key.clone()).or_insert_with(|| self.may_be_committed(key)) {
                return true;
            }
            let warning = if personal.contains(name) {
                notices::is_personal(key)
            } else {
                notices::was_personal(key)
            };
            diagnostics.push(warning.with_server(name).with_client(version.client()));
            false
        });
    }

    fn may_be_committed(&self, key: &str) -> bool {
        let tracking = self.project.reader.tracking(&self.project.root.join(key));
        tracking.is_some_and(Tracking::may_be_committed)
    }
}
