//! Brings the servers of clients' files into the manifest, and makes their entries ours.

mod apm;
mod disagreement;
mod inputs;
mod merge;
mod notices;
mod reading;
mod resolved;
mod three_way;
mod version;

use std::collections::{HashMap, HashSet};

use camino::Utf8PathBuf;
use mcp_model::secret::Lifted;
use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::Document;
use serde_json::Value;

pub use disagreement::{Disagreement, ServerVersion};
pub(crate) use inputs::{drop_secret_default, give_variables, has_secret_default, variable_for};
pub(crate) use merge::warn_of_twins;
pub(crate) use reading::Reading;
pub(crate) use version::drop_secret_extras;
use version::{Group, Version};

use crate::commands::manifest_file::ManifestFile;
use crate::compare::{Adoption, adopt};
use crate::records::Records;
use crate::render::Job;
use crate::write::Plan;
use crate::{Error, Project, Report, Source, SyncOptions};

/// What to import, and how.
///
/// ```
/// let mut options = mcpsync_engine::ImportOptions::default();
/// options.files = vec![".cursor/mcp.json".into()];
/// options.dry_run = true;
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The files to read. With none, every client's file in the scope is read, and an `apm.yml`.
    pub files: Vec<Utf8PathBuf>,
    /// The client by whose rules `files` are read. Without it, their path or content decides.
    pub client: Option<String>,
    /// The `targets` of a new manifest, in place of the clients that are in use.
    pub targets: Option<Vec<String>>,
    /// Write nothing, and report the text of each new entry.
    pub dry_run: bool,
    /// Let the next sync replace the entries that hold a pasted secret.
    pub force: bool,
    /// The session in which the caller has stored the pasted secrets. Their servers are set to use
    /// it, and the next sync replaces their entries.
    pub session: Option<String>,
    /// Settles [disagreements](Import::disagreements): each is a server's name, and the file whose version to take.
    pub choices: Vec<(String, String)>,
}

/// What an import did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Import {
    /// The manifest, then each file whose entries are ours from now on.
    pub report: Report,
    /// The pasted secrets, for which the manifest has variables.
    pub secrets: Vec<Lifted>,
    /// The servers of which clients have different versions.
    pub disagreements: Vec<Disagreement>,
}

/// What planning an import finds, besides the plan.
#[derive(Default)]
pub(crate) struct Findings {
    secrets: Vec<Lifted>,
    disagreements: Vec<Disagreement>,
}

impl Project<'_> {
    /// Reads clients' files into the manifest, which is created if need be. No client's file is written.
    ///
    /// Where clients disagree, one version is taken, with a warning. A client's entry wins over the
    /// manifest's server of the same name.
    ///
    /// # Errors
    /// If the manifest is invalid, a client's id is unknown, or a file that was named cannot be read.
    pub fn import(&self, options: &ImportOptions) -> Result<Import, Error> {
        let _lock = self.lock();
        for path in &options.files {
            if self.read_any(path, options.client.as_deref())?.servers.is_empty() {
                return Err(notices::no_server_in(path.as_str()).into());
            }
        }
        let mut findings = Findings::default();
        let run = SyncOptions {
            dry_run: options.dry_run,
            details: options.dry_run,
            ..SyncOptions::default()
        };
        let report = self.plan_and_apply(&run, |run, records| {
            findings = Findings::default();
            let (file, mut plan) = self.plan_import(options, records, &mut findings)?;
            file.add_to_plan(self, &mut plan, run)?;
            Ok(plan)
        })?;
        Ok(Import { report, secrets: findings.secrets, disagreements: findings.disagreements })
    }

    /// The manifest as it will be, and a plan that changes only the records.
    pub(crate) fn plan_import(
        &self,
        options: &ImportOptions,
        records: &Records,
        findings: &mut Findings,
    ) -> Result<(ManifestFile, Plan), Error> {
        let mut diagnostics = Vec::new();
        let readings = self.readings(options, &mut diagnostics)?;
        if options.files.is_empty() && readings.iter().all(|reading| reading.servers.is_empty()) {
            for reading in &readings {
                let message = format!("no server found in {}", reading.key);
                diagnostics
                    .push(Diagnostic::note(Code::NOT_IMPORTED, message).with_file(&reading.key));
            }
        }
        let mut clients = self.clients_for_new_manifest(options, &readings, records)?;
        let mut file = ManifestFile::open(self, &clients)?;
        let before = file.source(self)?.with_pins(self)?;
        if file.exists() {
            let declared = before.manifest.targets.clone();
            clients = declared.unwrap_or_else(|| self.clients_in_use(records));
        }
        // With no manifest yet, the entries that mcpsync made came from `.mcp.json`.
        let stand_in = if file.exists() { None } else { self.source().ok() };
        let last_source = stand_in.as_ref().unwrap_or(&before);
        let versions = version::collect(
            &readings,
            last_source,
            records,
            options,
            &mut findings.secrets,
            &mut diagnostics,
        );
        let groups = version::groups(&versions, &before.manifest, options);

        let merger = Merger {
            project: self,
            before: &before,
            switches: merge::Switches::of(&readings),
            clients: &clients,
            session: options.session.as_deref(),
        };
        let entries = merger.new_entries(&groups, &file.servers()?, &mut diagnostics);
        file.set_servers(entries)?;
        findings.disagreements = list_disagreements(&groups, &diagnostics);
        let inputs = readings.iter().flat_map(|reading| &reading.inputs);
        let inputs = give_variables(inputs, &file.source(self)?.manifest, &mut diagnostics);
        file.add_inputs(&inputs)?;

        let source = file.source(self)?.with_pins(self)?;
        diagnostics.extend(source.diagnostics.iter().cloned());
        diagnostics.extend(note_clients_left_out(&versions, &clients));
        let adoptions = list_adoptions(&groups, &source, &mut diagnostics);
        source.manifest.drop_allowed(&mut diagnostics);
        let mut plan = Plan::new(records);
        plan.report.diagnostics = diagnostics;
        let replace_held = options.force || options.session.is_some();
        let options = &SyncOptions { replace_held, ..SyncOptions::default() };
        adopt(Job { project: self, source: &source, options, records }, &adoptions, &mut plan)?;
        Ok((file, plan))
    }

    /// Those that were asked for, else those that have a file or that an `apm.yml` names.
    fn clients_for_new_manifest(
        &self,
        options: &ImportOptions,
        readings: &[Reading<'_>],
        records: &Records,
    ) -> Result<Vec<String>, Diagnostic> {
        if let Some(asked) = &options.targets {
            self.refuse_unknown_clients(asked)?;
            return Ok(asked.clone());
        }
        let mut ids = self.clients_in_use(records);
        ids.extend(readings.iter().flat_map(|reading| &reading.targets).cloned());
        let known = self.adapters.iter().map(|adapter| adapter.profile().id().to_owned());
        Ok(known.filter(|id| ids.contains(id)).collect())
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
            } else if let Some(server) =
                merge::merge(group, &self.switches, self.clients, diagnostics)
            {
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
