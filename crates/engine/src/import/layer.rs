//! Imports some files into one layer: the team's manifest, or the personal file.

use std::collections::{HashMap, HashSet};

use mcp_model::{Code, Diagnostic};

use super::doubts::Doubts;
use super::merger::Merger;
use super::version::{self, Group, Version};
use super::{Findings, ImportOptions, give_variables};
use crate::base::plan::Plan;
use crate::base::records::{Kind, Ledger, Records};
use crate::compare::{Adoption, adopt, adopt_personal};
use crate::draft::ManifestFile;
use crate::read::servers::Reading;
use crate::render::Job;
use crate::{Error, Project, Source, SyncOptions};

pub(super) struct LayerImport<'i> {
    pub(super) project: &'i Project<'i>,
    pub(super) options: &'i ImportOptions,
    pub(super) records: &'i Records,
    pub(super) readings: &'i [Reading<'i>],
    /// The clients that will be synced, unless the layers name others.
    pub(super) clients: &'i [String],
    /// The team's manifest, if this import into the personal file follows one that is not saved
    /// yet.
    pub(super) beneath: Option<&'i ManifestFile>,
}

impl LayerImport<'_> {
    /// Edits `file`, and adds to `plan` what there is to say and which entries are ours from now
    /// on.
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
        let doubts = if file.is_personal() {
            Doubts::default()
        } else {
            Doubts::of(project, file.key(), before.declared(), self.readings)
        };
        let mut versions = version::collect(
            self,
            stand_in.as_ref().unwrap_or(&all_layers),
            &doubts,
            &mut findings.secrets,
            &mut diagnostics,
        );
        if !file.is_personal() {
            self.drop_personal_entries(&all_layers, &mut versions, &mut diagnostics);
        }
        let mut groups = version::groups(&versions, &before.manifest, options);

        let merged = Merger::new(self, before, clients).run(&mut groups, &file.servers()?);
        file.set_servers(merged.entries)?;
        findings.disagreements.extend(merged.disagreements);
        diagnostics.extend(merged.diagnostics);
        let_go(&merged.kept_apart, &mut plan.ledgers.machine);
        if !file.is_personal() {
            let_go(&merged.kept_apart, &mut plan.ledgers.lock);
        }
        drop_notices_of_secrets(&merged.kept_apart, &mut diagnostics);
        let inputs = self.readings.iter().flat_map(|reading| &reading.inputs);
        let with_servers = file.source_with(project, self.beneath)?;
        file.add_inputs(&give_variables(
            inputs,
            &layers_up_to(file, &with_servers).manifest,
            &mut diagnostics,
        ))?;

        let all_layers = file.source_with(project, self.beneath)?.with_pins(project)?;
        let source = layers_up_to(file, &all_layers);
        // The secret of a version that is kept apart stays in its entry. That of one which a choice
        // has overruled is stored, though no server uses it.
        if options.session.is_some() && options.choices.is_empty() {
            let used: HashSet<_> =
                all_layers.declared().iter().flat_map(mcp_model::Server::variables).collect();
            findings.secrets.retain(|secret| used.contains(secret.variable()));
        }
        // An import into the manifest beneath has given that file's warnings already.
        let is_news = |warning: &&Diagnostic| {
            self.beneath.is_none() || warning.file() == Some(file.key().into())
        };
        diagnostics.extend(source.diagnostics.iter().filter(is_news).cloned());
        diagnostics.extend(note_clients_left_out(&versions, clients));
        let mut adoptions = list_adoptions(&groups, source);
        source.manifest.drop_allowed(&mut diagnostics);
        plan.report.diagnostics.append(&mut diagnostics);

        let replace_held = options.force || options.session.is_some();
        let about_to_be_stored = &options.about_to_be_stored;
        let options = &SyncOptions { replace_held, about_to_be_stored, ..SyncOptions::default() };
        let job = Job { project, source, options, records: self.records };
        if !file.is_personal() {
            return adopt(job, &adoptions, plan);
        }
        // An entry that says the same as the team's is no personal difference, and a sync would
        // remove it.
        let own = file.servers()?;
        adoptions.retain(|adoption| own.contains(adoption.server));
        adopt_personal(job, clients, &adoptions, plan);
        Ok(())
    }
}

/// What `file` and the layers beneath it say.
fn layers_up_to<'s>(file: &ManifestFile, all_layers: &'s Source) -> &'s Source {
    match &all_layers.team {
        Some(team) if !file.is_personal() => team,
        _ => all_layers,
    }
}

/// Makes the entries of `versions` their authors' own, so that no sync changes or removes them.
fn let_go(versions: &[&Version<'_>], ledger: &mut Ledger) {
    let entries = files_and_names(versions);
    ledger.files.retain(|key, file| {
        file.entries.retain(|record| {
            record.kind != Kind::Server || !entries.contains(&(key.as_str(), &*record.name))
        });
        !file.entries.is_empty()
    });
}

fn files_and_names<'v>(versions: &[&'v Version<'_>]) -> HashSet<(&'v str, &'v str)> {
    versions.iter().map(|version| (&*version.reading.key, &*version.found.name)).collect()
}

/// No variable of the manifest stands for a secret in an entry that stays its author's own.
fn drop_notices_of_secrets(kept_apart: &[&Version<'_>], diagnostics: &mut Vec<Diagnostic>) {
    let entries = files_and_names(kept_apart);
    diagnostics.retain(|diagnostic| {
        let entry = diagnostic.file().map(|file| file.as_str()).zip(diagnostic.server());
        diagnostic.code() != Code::PASTED_SECRET
            || !entry.is_some_and(|entry| entries.contains(&entry))
    });
}

/// The entries that the manifest's servers now stand for.
fn list_adoptions<'a>(groups: &[Group<'a>], source: &'a Source) -> Vec<Adoption<'a>> {
    let servers: HashMap<_, _> =
        source.declared().iter().map(|server| (&*server.name, server)).collect();
    let mut adoptions = Vec::new();
    for group in groups {
        let Some(server) = servers.get(group.name) else { continue };
        adoptions.extend(group.versions.iter().filter_map(|version| version.adoption(server)));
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
