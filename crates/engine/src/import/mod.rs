//! Brings the servers of clients' files into the manifest, and makes their entries ours.

mod disagreement;
mod doubts;
pub(crate) mod files;
mod inputs;
mod layer;
mod mend;
mod merge;
mod merger;
mod notices;
mod personal;
mod resolved;
mod three_way;
mod twins;
mod version;

use camino::Utf8PathBuf;
use mcp_model::secret::Lifted;
use mcp_model::{Diagnostic, Severity};

use crate::base::plan::Plan;
use crate::base::records::Records;
use crate::draft::ManifestFile;
use crate::read::client_file::ClientFile;
use crate::read::servers::Reading;
use crate::{Error, Project, Report, SyncOptions};
pub use disagreement::{Disagreement, ServerVersion};
pub(crate) use inputs::give_variables;
use layer::LayerImport;
pub(crate) use twins::warn_of_twins;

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
    /// What that session holds already.
    #[doc(hidden)]
    pub stored: Vec<Lifted>,
    /// Settles [disagreements](Import::disagreements): each is a server's name, and the client or
    /// file whose version every client gets. `manifest` stands for the version that the manifest
    /// has.
    pub choices: Vec<(String, String)>,
    /// The variables whose values the caller is about to store, and with which a client can get its entry.
    #[doc(hidden)]
    pub about_to_be_stored: Vec<String>,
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
    /// Reads clients' files into the manifest, which is created if need be. No client's file is
    /// written.
    ///
    /// Where clients disagree, the manifest gets one version, and each client with another keeps
    /// its own entry until [`ImportOptions::choices`] settles it. An edit to an entry of ours, and
    /// an entry in a file that is named, win over the manifest's server. Servers in a client's
    /// private place for this project go to the personal layer.
    ///
    /// # Errors
    /// If the manifest is invalid, a client's id is unknown, a file that was named cannot be read,
    /// or a choice names no version.
    pub fn import(&self, options: &ImportOptions) -> Result<Import, Error> {
        let _lock = self.lock_for(options.dry_run)?;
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
            let mut plan = Plan::new(records);
            for file in self.import_into_layers(options, records, &mut plan, &mut findings)? {
                file.add_to_plan(self, &mut plan, run)?;
            }
            Ok(plan)
        })?;
        Ok(Import { report, secrets: findings.secrets, disagreements: findings.disagreements })
    }

    /// Does what [`import`](Self::import) and then a sync would, as one change.
    ///
    /// # Errors
    /// As those two.
    #[doc(hidden)]
    pub fn import_and_sync(
        &self,
        options: &ImportOptions,
        sync: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        let _lock = self.lock_for(sync.dry_run)?;
        self.plan_and_apply(sync, |sync, records| {
            let (file, imported) = self.plan_import(options, records, &mut Findings::default())?;
            let source = &file.source(self)?.with_pins(self)?;
            let records = &Records::planned(imported.ledgers);
            let mut plan = crate::sync::plan(crate::render::Job {
                project: self,
                source,
                options: sync,
                records,
            })?;
            plan.report.diagnostics.splice(..0, imported.report.diagnostics);
            file.add_to_plan(self, &mut plan, sync)?;
            Ok(plan)
        })
    }

    /// The ids of the clients that have a file or are installed, but for those whose file cannot be read.
    ///
    /// # Errors
    /// If a record cannot be read.
    #[doc(hidden)]
    pub fn adoptable_clients(&self) -> Result<Vec<String>, Error> {
        let records = Records::load(self, &mut Vec::new())?;
        let (in_use, installed) = (self.clients_in_use(&records), self.installed());
        let mut ids = Vec::new();
        for adapter in self.adapters.iter().copied() {
            let id = adapter.profile().id();
            let Some(key) = self.file_of(adapter, &records, &[]) else { continue };
            let is_present = in_use.iter().any(|known| known == id)
                || (installed.contains(&id)
                    && self.owner_of(&key).is_some_and(|owner| owner.profile().id() == id));
            let is_readable =
                || ClientFile::open(self, &key, adapter).is_ok_and(|file| file.parse().is_ok());
            if is_present && is_readable() {
                ids.push(id.to_owned());
            }
        }
        Ok(ids)
    }

    /// The manifest that an import of the named files gives, and a plan that changes only the
    /// records.
    pub(crate) fn plan_import(
        &self,
        options: &ImportOptions,
        records: &Records,
        findings: &mut Findings,
    ) -> Result<(ManifestFile, Plan), Error> {
        let mut plan = Plan::new(records);
        let readings = self.readings(options, &mut plan.report.diagnostics)?;
        let clients = &self.default_clients(options, &readings, records)?;
        let mut file = ManifestFile::open(self, clients)?;
        let import = LayerImport {
            project: self,
            options,
            records,
            readings: &readings,
            clients,
            beneath: None,
        };
        import.run(&mut file, &mut plan, findings)?;
        Ok((file, plan))
    }

    /// The layers as they will be, the highest first. What a client keeps in its private place for
    /// this project is one person's, so it goes to the personal file.
    fn import_into_layers(
        &self,
        options: &ImportOptions,
        records: &Records,
        plan: &mut Plan,
        findings: &mut Findings,
    ) -> Result<Vec<ManifestFile>, Error> {
        let diagnostics = &mut plan.report.diagnostics;
        let mut readings = self.readings(options, diagnostics)?;
        let shared = readings.len();
        if options.files.is_empty() {
            readings.extend(self.private_readings(diagnostics));
        }
        if readings.iter().all(|reading| reading.servers.is_empty()) {
            for reading in &readings {
                diagnostics.push(notices::no_server_in(&reading.key).with_severity(Severity::Note));
            }
        }
        let clients = &self.default_clients(options, &readings, records)?;
        self.refuse_unknown_choices(options, &readings)?;
        let (first, private) =
            readings.split_at(if self.edits_personal_layer { readings.len() } else { shared });
        let mut file = ManifestFile::open(self, clients)?;
        let import = LayerImport {
            project: self,
            options,
            records,
            readings: first,
            clients,
            beneath: None,
        };
        import.run(&mut file, plan, findings)?;
        if private.is_empty() {
            return Ok(vec![file]);
        }
        let mut personal = ManifestFile::open_personal(self)?;
        LayerImport { readings: private, beneath: Some(&file), ..import }.run(
            &mut personal,
            plan,
            findings,
        )?;
        let is_needed = personal.exists() || personal.servers()?.names().next().is_some();
        Ok(if is_needed { vec![personal, file] } else { vec![file] })
    }

    /// A choice that matched nothing would let the next sync replace every version that differs.
    fn refuse_unknown_choices(
        &self,
        options: &ImportOptions,
        readings: &[Reading<'_>],
    ) -> Result<(), Diagnostic> {
        for (server, choice) in &options.choices {
            let has_version = |reading: &Reading<'_>| {
                let name = reading.adapter.map(|adapter| adapter.profile().entry_name(server));
                reading.servers.iter().any(|found| {
                    (found.name == *server || name.as_deref() == Some(&found.name))
                        && found.imported.server.is_some()
                })
            };
            let exists = if choice == disagreement::MANIFEST {
                // A bare `.mcp.json` stands in for a manifest, but is read here as a client's file.
                (self.manifest_path().is_some() || self.edits_personal_layer)
                    && self.manifest().is_ok_and(|source| source.server(server).is_ok())
            } else {
                readings.iter().any(|reading| reading.is_called(choice) && has_version(reading))
            };
            if !exists {
                return Err(notices::no_such_version(server, choice));
            }
        }
        Ok(())
    }

    /// The clients that are synced if no layer names any. For a new manifest they are those that
    /// were asked for, else those that have a file or that a file names.
    fn default_clients(
        &self,
        options: &ImportOptions,
        readings: &[Reading<'_>],
        records: &Records,
    ) -> Result<Vec<String>, Diagnostic> {
        let mut ids = self.clients_in_use(records);
        self.refuse_unknown_clients(options.targets.as_deref().unwrap_or_default())?;
        if self.manifest_path().is_some() || self.edits_personal_layer {
            return Ok(ids);
        }
        if let Some(asked) = &options.targets {
            return Ok(asked.clone());
        }
        ids.extend(readings.iter().flat_map(|reading| &reading.targets).cloned());
        let known = self.adapters.iter().map(|adapter| adapter.profile().id().to_owned());
        Ok(known.filter(|id| ids.contains(id)).collect())
    }
}
