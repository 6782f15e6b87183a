//! Edits the manifest or the personal file, and syncs, as one change.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic, Policy, Severity, shell_word};
use mcpsync_adapters_core::Scope;

use crate::base::keys::{FALLBACK, PERSONAL};
use crate::base::plan::Plan;
use crate::base::records::Records;
use crate::draft::ManifestFile;
use crate::render::Job;
use crate::sync::plan;
use crate::{Error, ImportOptions, Project, Report, Source, SyncOptions};

/// What a command works on while it makes its edit.
pub(super) struct Editing<'e> {
    pub(super) file: &'e mut ManifestFile,
    pub(super) notices: &'e mut Vec<Diagnostic>,
    pub(super) records: &'e Records,
    /// The clients that the user named, on the command line or when asked.
    pub(super) targets: Option<&'e [String]>,
}

/// Whether a command needs servers to work on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It may start a project, whose `targets` are then the clients that the user named.
    Add,
    Change,
}

impl Project<'_> {
    pub(super) fn edit(
        &self,
        purpose: Purpose,
        options: &SyncOptions<'_>,
        change: impl Fn(Editing<'_>) -> Result<(), Error>,
    ) -> Result<Report, Error> {
        let _lock = self.lock_for(options.dry_run)?;
        self.plan_and_apply(options, |options, records| {
            let targets = options.targets.as_deref();
            self.refuse_unknown_clients(targets.unwrap_or_default())?;
            if purpose == Purpose::Change && self.manifest_path().is_none() {
                // This fails if nothing stands in for the manifest.
                self.manifest()?;
            }
            let new_targets = if purpose == Purpose::Add { targets } else { None };
            let (mut file, mut adopted) = self.open_manifest(new_targets, records)?;
            let mut notices = std::mem::take(&mut adopted.report.diagnostics);
            change(Editing { file: &mut file, notices: &mut notices, records, targets })?;
            let source = file.source(self)?.with_pins(self)?;
            // A server that would never be written is not added, unless a pin could mend that.
            let is_refused = |found: &&Diagnostic| {
                found.code() == Code::POLICY
                    && found.server().is_some_and(|name| file.has_edited(name))
                    && found.key() != Some(Policy::REQUIRE_PINNED)
            };
            if purpose == Purpose::Add
                && let Some(violation) = source.diagnostics.iter().find(is_refused)
            {
                let mut nothing = Plan::new(records);
                nothing.report.diagnostics.push(violation.clone());
                return Ok(nothing);
            }
            let planned_records = Records::planned(adopted.ledgers);
            let job = Job { project: self, source: &source, options, records: &planned_records };
            let mut plan = match plan(job) {
                // The manifest can be edited before any client is chosen.
                Err(error) if error.is(Code::NO_TARGETS) => {
                    for error in error.0 {
                        notices.push(error.with_severity(Severity::Warning));
                    }
                    Plan::new(records)
                }
                other => other?,
            };
            // What concerns the other servers was said by the last sync, and would bury what is new.
            if !options.strict {
                plan.report.diagnostics.retain(|diagnostic| {
                    diagnostic.is_error()
                        || diagnostic.code() == Code::NOT_PLACED
                        || diagnostic.server().is_none_or(|name| file.has_edited(name))
                });
            }
            let said: HashSet<_> =
                plan.report.diagnostics.iter().map(ToString::to_string).collect();
            notices.retain(|notice| !said.contains(&notice.to_string()));
            plan.report.diagnostics.splice(..0, notices);
            file.add_to_plan(self, &mut plan, options)?;
            Ok(plan)
        })
    }

    /// The file to edit. A new manifest starts with the servers of the `.mcp.json` that stood in
    /// for it, and the plan then adopts their entries.
    fn open_manifest(
        &self,
        targets: Option<&[String]>,
        records: &Records,
    ) -> Result<(ManifestFile, Plan), Error> {
        let fallback = self.root.join(FALLBACK);
        let starts_manifest = self.manifest_path().is_none() && !self.edits_personal_layer;
        if starts_manifest && self.nearby.is_none() && self.reader.exists(&fallback) {
            let targets = targets.map(<[_]>::to_vec);
            let import =
                ImportOptions { files: vec![fallback], targets, ..ImportOptions::default() };
            return self.plan_import(&import, records, &mut Default::default());
        }
        Ok((ManifestFile::open(self, targets.unwrap_or_default())?, Plan::new(records)))
    }

    /// Refuses a name that `source`, which is what `file` and those beneath it say, does not have.
    pub(super) fn refuse_unknown_server(
        &self,
        file: &ManifestFile,
        source: &Source,
        verb: &str,
        name: &str,
    ) -> Result<(), Error> {
        let Err(unknown) = source.server(name) else { return Ok(()) };
        if file.source(self)?.server(name).is_err() {
            return Err(unknown.into());
        }
        let message = format!("it comes from {PERSONAL}, and {} does not have it", file.key());
        let hint = format!("run {}", self.command_line(verb, true, name));
        Err(Diagnostic::error(Code::UNKNOWN_SERVER, message)
            .with_server(name)
            .with_hint(hint)
            .into())
    }

    /// The ids of the clients that a sync from `source` writes. `file` is its highest layer.
    pub(super) fn clients_of(
        &self,
        file: &ManifestFile,
        source: &Source,
        records: &Records,
    ) -> Result<Vec<String>, Error> {
        if let Some(targets) = &source.manifest.targets {
            return Ok(targets.clone());
        }
        let mut ids = self.clients_in_use(records);
        if !file.is_personal() {
            // A client that has a file only for this person's sake is not the team's.
            let personal = file.source(self)?.personal_targets;
            let locked = &records.lock.ledger.files;
            let is_locked =
                |id: &String| locked.values().any(|file| file.facts.clients.contains(id));
            ids.retain(|id| !personal.contains(id) || is_locked(id));
        }
        Ok(ids)
    }

    /// A command for one server, in backticks, that works in this scope when it is pasted.
    pub(super) fn command_line(&self, verb: &str, is_personal: bool, name: &str) -> String {
        let flag = match self.scope {
            Scope::Project if is_personal => " --local",
            Scope::Project => "",
            _ if is_personal => " --user --local",
            _ => " --user",
        };
        let end_of_flags = if name.starts_with('-') { " --" } else { "" };
        format!("`mcpsync {verb}{flag}{end_of_flags} {}`", shell_word(name))
    }
}
