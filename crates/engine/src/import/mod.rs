//! Brings the servers of clients' files into the manifest, and makes their entries ours.

mod apm;
mod merge;
mod reading;
mod resolved;
mod three_way;
mod version;

use std::collections::HashMap;

use camino::Utf8PathBuf;
use mcp_model::secret::Lifted;
use mcp_model::{Code, Diagnostic, Server};

pub(crate) use reading::{
    Reading, drop_secret_default, give_variables, has_secret_default, variable_for,
};
use version::Version;
pub(crate) use version::drop_secret_extras;

use crate::commands::manifest_file::ManifestFile;
use crate::compare::adopt;
use crate::records::Records;
use crate::render::Job;
use crate::write::Plan;
use crate::{Error, Project, Report, SyncOptions};

/// What to import, and how.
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
}

/// What an import did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Import {
    /// The manifest, then each file whose entries are ours from now on.
    pub report: Report,
    /// The pasted secrets, for which the manifest has variables.
    pub secrets: Vec<Lifted>,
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
        let mut secrets = Vec::new();
        let run = SyncOptions {
            dry_run: options.dry_run,
            details: options.dry_run,
            ..SyncOptions::default()
        };
        let report = self.plan_and_apply(&run, |run, records| {
            let (file, mut plan) = self.plan_import(options, records, &mut secrets)?;
            file.add_to_plan(self, &mut plan, run)?;
            Ok(plan)
        })?;
        Ok(Import { report, secrets })
    }

    /// The manifest as it will be, and a plan that changes only the records.
    pub(crate) fn plan_import(
        &self,
        options: &ImportOptions,
        records: &Records,
        secrets: &mut Vec<Lifted>,
    ) -> Result<(ManifestFile, Plan), Error> {
        let mut plan = Plan::new(records);
        let found = &mut plan.report.diagnostics;
        let readings = self.readings(options, found)?;
        let mut chosen = options.targets.clone().unwrap_or_else(|| {
            let mut ids = self.clients_in_use(records);
            ids.extend(readings.iter().flat_map(|reading| &reading.targets).cloned());
            let known = self.adapters.iter().map(|adapter| adapter.profile().id().to_owned());
            known.filter(|id| ids.contains(id)).collect()
        });
        self.refuse_unknown_clients(&chosen)?;
        let mut file = ManifestFile::open(self, &chosen)?;
        let before = file.source(self)?.with_pins(self)?;
        if file.exists() {
            chosen =
                before.manifest.targets.clone().unwrap_or_else(|| self.clients_in_use(records));
        }

        let stand_in = if file.exists() { None } else { self.source().ok() };
        let versions = version::collect(
            &readings,
            stand_in.as_ref().unwrap_or(&before),
            records,
            options,
            secrets,
            found,
        );
        let mut entries = Vec::new();
        let (mut merged, mut adopted) = (Vec::new(), Vec::new());
        let own = file.servers()?;
        let known: HashMap<_, _> =
            before.manifest.servers.iter().map(|server| (server.name.as_str(), server)).collect();
        let switches = merge::Switches::of(&readings);
        for group in version::groups(&versions, &before.manifest) {
            let (mut entry, server) = match known.get(group.name) {
                Some(server) => (
                    three_way::update(self, &before, server, own.get(group.name), &group, found),
                    None,
                ),
                None => {
                    let server = merge::merge(&group, &switches, &chosen, found);
                    (server.as_ref().map(Server::to_json), server)
                }
            };
            if let Some(session) = options
                .session
                .as_ref()
                .filter(|_| group.versions.iter().any(|version| version.pasted > 0))
            {
                entry = entry.or_else(|| own.get(group.name));
                entry
                    .iter_mut()
                    .filter_map(|entry| entry.as_object_mut())
                    .for_each(|entry| _ = entry.insert("session".into(), session.clone().into()));
            }
            entries.extend(entry.map(|entry| (group.name.to_owned(), Some(entry))));
            merged.extend(server);
            adopted
                .extend(group.versions.iter().filter_map(|version| version.adoption(group.name)));
        }
        merge::note_twins(&before.manifest, &merged, found);
        file.set_servers(entries)?;
        let inputs = give_variables(
            readings.iter().flat_map(|reading| &reading.inputs),
            &file.source(self)?.manifest,
            found,
        );
        file.add_inputs(&inputs)?;

        let source = file.source(self)?.with_pins(self)?;
        found.extend(source.diagnostics.iter().cloned());
        found.extend(untargeted(&versions, &chosen));
        let replace_held = options.force || options.session.is_some();
        let options = &SyncOptions { replace_held, ..SyncOptions::default() };
        adopt(Job { project: self, source: &source, options, records }, &adopted, &mut plan)?;
        source.manifest.drop_allowed(&mut plan.report.diagnostics);
        Ok((file, plan))
    }
}

fn untargeted(versions: &[Version<'_>], chosen: &[String]) -> Vec<Diagnostic> {
    let inside = versions.iter().filter(|version| version.reading.is_a_clients_own);
    let mut ids: Vec<_> =
        inside.map(Version::client).filter(|id| chosen.iter().all(|chosen| chosen != id)).collect();
    ids.dedup();
    let note = |id: &str| {
        Diagnostic::note(Code::NOT_A_TARGET, "its file was read, but it is not among the `targets`")
            .with_client(id)
            .with_hint("add it there, and import again, to keep its file in step")
    };
    ids.into_iter().map(note).collect()
}
