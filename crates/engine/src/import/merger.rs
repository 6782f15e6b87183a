//! Turns the versions of each server into its entry in the manifest, and chooses its `targets`.
//!
//! A client whose version is not the manifest's keeps it, and is left out of those `targets`,
//! unless the user chose one version for all.

use std::collections::{HashMap, HashSet};

use mcp_model::{Diagnostic, Server};
use mcpsync_config_edit::Document;
use serde_json::Value;

use super::disagreement::{Disagreement, Dispute};
use super::layer::LayerImport;
use super::merge::{self, Switches};
use super::version::{Group, Version};
use super::{notices, three_way, twins};
use crate::Source;
use crate::base::keys::is_private_key;

pub(super) struct Merger<'m> {
    import: &'m LayerImport<'m>,
    /// What the manifest says before the import.
    before: &'m Source,
    /// The clients that will be synced.
    clients: &'m [String],
    /// The file that each of those clients gets.
    files: HashMap<&'m str, String>,
    switches: Switches<'m>,
    /// The servers that a client restricts in a way that a manifest cannot say.
    restricted: HashSet<&'m str>,
}

/// What becomes of the manifest, and of the clients' entries.
#[derive(Default)]
pub(super) struct Merged<'a> {
    /// The manifest's entries that are new or changed.
    pub(super) entries: Vec<(String, Option<Value>)>,
    /// The versions that stay as they are, and are not ours.
    pub(super) kept_apart: Vec<&'a Version<'a>>,
    pub(super) disagreements: Vec<Disagreement>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl<'m> Merger<'m> {
    pub(super) fn new(
        import: &'m LayerImport<'m>,
        before: &'m Source,
        clients: &'m [String],
    ) -> Self {
        let project = import.project;
        let mut files = HashMap::new();
        for id in clients {
            if let Ok(adapter) = project.adapter(id)
                && let Some(file) = project.file_of(adapter, import.records, &[])
            {
                files.insert(id.as_str(), file);
            }
        }
        let mut restricted = HashSet::new();
        for found in import.readings.iter().flat_map(|reading| &reading.servers) {
            if found.imported.server.as_ref().is_some_and(|server| server.targets.is_some()) {
                restricted.insert(found.name.as_str());
            }
        }
        let switches = Switches::of(import.readings);
        Self { import, before, clients, files, switches, restricted }
    }

    /// Each of `groups` loses the versions that are kept apart. `written` has the entries of the
    /// manifest's own file.
    pub(super) fn run<'a>(&self, groups: &mut [Group<'a>], written: &Document<'_>) -> Merged<'a> {
        let mut merged = Merged::default();
        let servers = &self.before.manifest.servers;
        let known: HashMap<_, _> = servers.iter().map(|server| (&*server.name, server)).collect();
        let mut entries = HashMap::new();
        let mut new_servers = Vec::new();
        let mut holders = Vec::new();
        for group in groups.iter_mut() {
            if let Some(server) = known.get(group.name) {
                let entry = self.update(server, written.get(group.name), group, &mut merged);
                entries.extend(entry.map(|entry| (group.name.to_owned(), entry)));
            } else if let Some(server) = self.create(group, &mut merged) {
                new_servers.push(server);
                holders.push(self.clients_of(&group.versions));
            }
        }
        let diagnostics = &mut merged.diagnostics;
        twins::separate(
            &self.before.manifest,
            &mut new_servers,
            &holders,
            self.clients,
            diagnostics,
        );
        twins::warn_of_twins(&self.before.manifest, &new_servers, diagnostics);
        entries.extend(new_servers.iter().map(|server| (server.name.clone(), server.to_json())));

        for group in groups.iter() {
            let mut entry = entries.remove(group.name);
            if let Some(session) = &self.import.options.session
                && self.import.project.must_name(session)
                && group.versions.iter().any(|version| version.pasted > 0)
            {
                entry = entry.or_else(|| written.get(group.name));
                if let Some(Value::Object(members)) = &mut entry {
                    members.insert("session".into(), session.as_str().into());
                }
            }
            if entry.is_some() {
                merged.entries.push((group.name.to_owned(), entry));
            }
        }
        merged
    }

    /// The server for a name that the manifest does not have yet.
    fn create<'a>(&self, group: &mut Group<'a>, merged: &mut Merged<'a>) -> Option<Server> {
        let dispute = merge::compare(group)?;
        let mut server = Server::from_json(group.name, &dispute.entry).ok()?.0?;
        let mut left_out = self.settle(group, &dispute, merged);
        merge::keep_what_is_a_clients_own(&mut server, group, &mut merged.diagnostics);

        let mut off = self.switches.clients_without(&server);
        off.retain(|id| self.clients.iter().any(|client| client == id));
        if !off.is_empty() {
            merged.diagnostics.push(notices::off_in(&off).with_server(group.name));
        }
        left_out.extend(off.into_iter().map(str::to_owned));

        server.targets = None;
        if group.versions.iter().any(|version| version.server.targets.is_some()) {
            server.targets = Some(self.clients_that_have(group));
        } else if let [only] = group.versions[..]
            && is_private_key(&only.reading.key)
            && self.clients.len() > 1
        {
            // The other clients' files may be committed, and so have no room for it.
            server.targets = Some(vec![only.client().to_owned()]);
        }
        if !left_out.is_empty() {
            let targets = server.targets.get_or_insert_with(|| self.clients.to_vec());
            targets.retain(|id| !left_out.contains(id));
        }
        Some(server)
    }

    /// The new entry of a server that the manifest has, if the import changes it.
    fn update<'a>(
        &self,
        server: &Server,
        written: Option<Value>,
        group: &mut Group<'a>,
        merged: &mut Merged<'a>,
    ) -> Option<Value> {
        let project = self.import.project;
        let update = three_way::Update::new(project, self.before, server, written);
        let dispute = update.compare(group, &|version| self.is_an_edit(server, version));
        let left_out = self.settle(group, &dispute, merged);
        if group.choice.is_none() {
            // An entry that is not ours stays so, also where it says the same as the manifest.
            group.versions.retain(|version| !self.is_outside_targets(server, version));
        }

        let old_targets = server.targets.as_deref().unwrap_or(self.clients);
        let mut targets = old_targets.to_vec();
        targets.retain(|id| !left_out.contains(id));
        if group.choice.is_some() {
            let mut switched_on = group.versions.clone();
            switched_on.retain(|version| version.server.enabled);
            let joining = self.clients_of(&switched_on);
            targets.extend(joining.into_iter().filter(|id| !old_targets.contains(id)));
        }
        let mut entry = dispute.entry;
        if targets != old_targets
            && let Some(members) = entry.as_object_mut()
        {
            let is_for_all = self.clients.iter().all(|id| targets.contains(id));
            if is_for_all && !self.restricted.contains(group.name) {
                members.shift_remove("targets");
            } else {
                members.insert("targets".into(), targets.into());
            }
        }
        update.as_written(entry)
    }

    /// Whether what `version` says otherwise than `server` is meant for the manifest.
    fn is_an_edit(&self, server: &Server, version: &Version<'_>) -> bool {
        let LayerImport { project, options, records, .. } = self.import;
        if self.is_outside_targets(server, version) {
            return false;
        }
        let key = &version.reading.key;
        let recorded = records.of_server(key, &version.found.name);
        let is_ours = !recorded.machine.is_empty() || !recorded.lock.is_empty();
        let is_asked_for = !options.files.is_empty() || project.edits_personal_layer;
        let concerns_no_other = self.clients == [version.client()] && is_private_key(key);
        is_ours || is_asked_for || concerns_no_other
    }

    fn is_outside_targets(&self, server: &Server, version: &Version<'_>) -> bool {
        let clients = self.clients_of(&[version]);
        !clients.is_empty() && !clients.iter().any(|id| server.is_for(id))
    }

    /// Reports the versions that differ from the manifest's. Unless the user chose, they leave
    /// `group`, and their clients are returned.
    fn settle<'a>(
        &self,
        group: &mut Group<'a>,
        dispute: &Dispute<'a>,
        merged: &mut Merged<'a>,
    ) -> Vec<String> {
        if dispute.others.is_empty() {
            return Vec::new();
        }
        let is_local = self.import.project.edits_personal_layer;
        merged.diagnostics.extend(dispute.diagnostics(group, is_local));
        let mut others: Vec<_> = dispute.others.iter().map(|(version, _)| *version).collect();
        let only_private = others.iter().all(|other| is_private_key(&other.reading.key));
        if !only_private {
            merged.disagreements.push(Disagreement::of(group.name, dispute));
        }
        if group.choice.is_some() {
            return Vec::new();
        }
        group.versions.retain(|version| !others.iter().any(|other| std::ptr::eq(*other, *version)));
        merged.kept_apart.extend(&others);
        // An entry in a private place hides the project's own there, so the two can both stay.
        others.retain(|version| !is_private_key(&version.reading.key));
        self.clients_of(&others)
    }

    /// The synced clients that get one of `versions`. Several may share one file.
    fn clients_of(&self, versions: &[&Version<'_>]) -> Vec<String> {
        let gets = |id: &str, version: &Version<'_>| {
            version.reading.is_a_clients_own
                && (version.client() == id || self.files.get(id) == Some(&version.reading.key))
        };
        let mut clients = self.clients.to_vec();
        clients.retain(|id| versions.iter().any(|version| gets(id, version)));
        clients
    }

    /// The clients that have the server today, whether a person or an earlier sync gave it to them.
    fn clients_that_have(&self, group: &Group<'_>) -> Vec<String> {
        let mut ids = self.clients_of(&group.versions);
        ids.extend(group.versions.iter().map(|version| version.client().to_owned()));
        for id in self.clients {
            let Some(file) = self.files.get(id.as_str()) else { continue };
            if !self.import.records.of_server(file, group.name).lock.is_empty() {
                ids.push(id.clone());
            }
        }
        let known = self.import.project.adapters.iter().map(|adapter| adapter.profile().id());
        known.map(str::to_owned).filter(|id| ids.contains(id)).collect()
    }
}
