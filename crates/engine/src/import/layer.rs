//! Imports some files into one layer: the team's manifest, or the personal file.

use std::collections::{HashMap, HashSet};

use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::Document;
use serde_json::Value;

use super::disagreement::Disagreement;
use super::version::{self, Group, Version};
use super::{
    Findings, ImportOptions, Reading, give_variables, merge, notices, three_way, warn_of_twins,
};
use crate::commands::manifest_file::ManifestFile;
use crate::compare::{Adoption, adopt, adopt_personal};
use crate::read::private_place::is_private_key;
use crate::records::Records;
use crate::render::Job;
use crate::write::Plan;
use crate::{Error, Project, Source, SyncOptions, Tracking};

pub(super) struct LayerImport<'i> {
    pub(super) project: &'i Project<'i>,
    pub(super) options: &'i ImportOptions,
    pub(super) records: &'i Records,
    pub(super) readings: &'i [Reading<'i>],
    /// The clients that will be synced, unless the layers name others.
    pub(super) clients: &'i [String],
    /// The team's manifest, if this import into the personal file follows one that is not saved yet.
    pub(super) beneath: Option<&'i ManifestFile>,
}

impl LayerImport<'_> {
    /// Edits `file`, and adds to `plan` what there is to say and which entries are ours from now on.
    pub(super) fn run(
        &self,
        file: &mut ManifestFile,
        plan: &mut Plan,
        findings: &mut Findings,
    ) -> Result<(), Error> {
        let (project, options) = (self.project, self.options);
        let mut diagnostics = Vec::new();
        let all_layers = file.source_with(project, self.beneath)?.with_pins(project)?;
        let before = layers_up_to(file, &all_layers);
        let clients = before.manifest.targets.as_deref().unwrap_or(self.clients);
        // With no manifest yet, the entries that mcpsync made came from `.mcp.json`.
        let stand_in =
            if file.exists() || file.is_personal() { None } else { project.source().ok() };
        let mut versions = version::collect(
            self.readings,
            stand_in.as_ref().unwrap_or(&all_layers),
            self.records,
            options,
            &mut findings.secrets,
            &mut diagnostics,
        );
        if !file.is_personal() {
            self.drop_personal_entries(&all_layers, &mut versions, &mut diagnostics);
        }
        let groups = version::groups(&versions, &before.manifest, options);

        let switches = merge::Switches::of(self.readings);
        let session = options.session.as_deref();
        let merger = Merger { project, before, switches, clients, session };
        let entries = merger.new_entries(&groups, &file.servers()?, &mut diagnostics);
        file.set_servers(entries)?;
        findings.disagreements.extend(list_disagreements(&groups, &diagnostics));
        let inputs = self.readings.iter().flat_map(|reading| &reading.inputs);
        let with_servers = file.source_with(project, self.beneath)?;
        file.add_inputs(&give_variables(
            inputs,
            &layers_up_to(file, &with_servers).manifest,
            &mut diagnostics,
        ))?;

        let all_layers = file.source_with(project, self.beneath)?.with_pins(project)?;
        let source = layers_up_to(file, &all_layers);
        // An import into the manifest beneath has given that file's warnings already.
        let is_news = |warning: &&Diagnostic| {
            self.beneath.is_none() || warning.file() == Some(file.key().into())
        };
        diagnostics.extend(source.diagnostics.iter().filter(is_news).cloned());
        diagnostics.extend(note_clients_left_out(&versions, clients));
        let mut adoptions = list_adoptions(&groups, source, &mut diagnostics);
        source.manifest.drop_allowed(&mut diagnostics);
        plan.report.diagnostics.append(&mut diagnostics);

        let replace_held = options.force || options.session.is_some();
        let options = &SyncOptions { replace_held, ..SyncOptions::default() };
        let job = Job { project, source, options, records: self.records };
        if !file.is_personal() {
            return adopt(job, &adoptions, plan);
        }
        // An entry that says the same as the team's is no personal difference, and a sync would remove it.
        let own = file.servers()?;
        adoptions.retain(|adoption| own.contains(adoption.server));
        adopt_personal(job, clients, &adoptions, plan);
        Ok(())
    }

    /// What the personal layer put into a file that git ignores must not reach the team's manifest.
    fn drop_personal_entries(
        &self,
        all_layers: &Source,
        versions: &mut Vec<Version<'_>>,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let Some(team) = &all_layers.team else { return };
        let of_team: HashMap<_, _> =
            team.declared().iter().map(|server| (&server.name, server)).collect();
        let mut personal = HashSet::new();
        for server in all_layers.declared() {
            if of_team.get(&server.name) != Some(&server) {
                personal.insert(&server.name);
            }
        }
        let is_committed = |key: &str| {
            let tracking = self.project.reader.tracking(&self.project.root.join(key));
            tracking.is_some_and(Tracking::may_be_committed)
        };
        versions.retain(|version| {
            let (name, reading) = (&version.server.name, version.reading);
            if !personal.contains(name) || !reading.is_a_clients_own || is_committed(&reading.key) {
                return true;
            }
            let warning = notices::is_personal(&reading.key).with_server(name);
            diagnostics.push(warning.with_client(version.client()));
            false
        });
    }
}

/// What `file` and the layers beneath it say.
fn layers_up_to<'s>(file: &ManifestFile, all_layers: &'s Source) -> &'s Source {
    match &all_layers.team {
        Some(team) if !file.is_personal() => team,
        _ => all_layers,
    }
}

/// Turns the versions of each server into its entry in the manifest.
struct Merger<'m> {
    project: &'m Project<'m>,
    /// What the manifest says before the import.
    before: &'m Source,
    switches: merge::Switches<'m>,
    /// The clients that will be synced.
    clients: &'m [String],
    /// The session that holds the pasted secrets.
    session: Option<&'m str>,
}

impl Merger<'_> {
    /// The entries that are new or changed. `written` has those of the manifest's own file.
    fn new_entries(
        &self,
        groups: &[Group<'_>],
        written: &Document<'_>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<(String, Option<Value>)> {
        let mut entries = Vec::new();
        let mut new_servers = Vec::new();
        let servers = &self.before.manifest.servers;
        let known: HashMap<_, _> = servers.iter().map(|server| (&*server.name, server)).collect();
        for group in groups {
            let mut entry = None;
            if let Some(server) = known.get(group.name) {
                let own = written.get(group.name);
                entry =
                    three_way::update(self.project, self.before, server, own, group, diagnostics);
            } else if let Some(mut server) =
                merge::merge(group, &self.switches, self.clients, diagnostics)
            {
                // The other clients' files may be committed, and so have no room for it.
                if let [only] = group.versions[..]
                    && is_private_key(&only.reading.key)
                    && self.clients.len() > 1
                {
                    server.targets = Some(vec![only.client().to_owned()]);
                }
                entry = Some(server.to_json());
                new_servers.push(server);
            }
            if let Some(session) = self.session
                && group.versions.iter().any(|version| version.pasted > 0)
            {
                entry = entry.or_else(|| written.get(group.name));
                if let Some(Value::Object(members)) = &mut entry {
                    members.insert("session".into(), session.into());
                }
            }
            if entry.is_some() {
                entries.push((group.name.to_owned(), entry));
            }
        }
        warn_of_twins(&self.before.manifest, &new_servers, diagnostics);
        entries
    }
}

fn list_disagreements(groups: &[Group<'_>], diagnostics: &[Diagnostic]) -> Vec<Disagreement> {
    let mut disputed = HashSet::new();
    for diagnostic in diagnostics {
        if diagnostic.code() == Code::DISAGREEMENT && diagnostic.client().is_some() {
            disputed.extend(diagnostic.server());
        }
    }
    let groups = groups.iter().filter(|group| disputed.contains(group.name));
    groups.map(|group| Disagreement::of(group, &merge::ranked(group))).collect()
}

/// The entries that the manifest's servers now stand for.
fn list_adoptions<'a>(
    groups: &[Group<'a>],
    source: &'a Source,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Adoption<'a>> {
    let servers: HashMap<_, _> =
        source.declared().iter().map(|server| (&*server.name, server)).collect();
    let mut adoptions = Vec::new();
    for group in groups {
        let Some(server) = servers.get(group.name) else { continue };
        for version in &group.versions {
            let Some(adoption) = version.adoption(server) else { continue };
            let lacks_filter = server.filters_tools() && !version.server.filters_tools();
            if adoption.is_exact && lacks_filter && version.reading.is_a_clients_own {
                let note = notices::filter_of_other_client(&version.reading.key);
                diagnostics.push(note.with_server(group.name).with_client(version.client()));
            }
            adoptions.push(adoption);
        }
    }
    adoptions
}

fn note_clients_left_out(versions: &[Version<'_>], clients: &[String]) -> Vec<Diagnostic> {
    let mut notes: Vec<Diagnostic> = Vec::new();
    for version in versions.iter().filter(|version| version.reading.is_a_clients_own) {
        let id = version.client();
        if clients.iter().all(|client| client != id)
            && notes.iter().all(|note| note.client() != Some(id))
        {
            let message = "its file was read, but it is not among the `targets`";
            let hint = "add it there, and import again, to keep its file in step";
            notes.push(
                Diagnostic::note(Code::NOT_A_TARGET, message).with_client(id).with_hint(hint),
            );
        }
    }
    notes
}
