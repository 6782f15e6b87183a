//! Adds and removes servers in the manifest, and syncs, as one change.

use std::collections::{HashMap, HashSet};

use mcp_model::{Code, Diagnostic, Severity};

use crate::commands::manifest_file::ManifestFile;
use crate::compare::plan;
use crate::import::give_variables;
use crate::project::FALLBACK;
use crate::records::Records;
use crate::render::Job;
use crate::write::Plan;
use crate::{Error, ImportOptions, Project, Report, Snippet, SyncOptions};

impl Project<'_> {
    /// Adds the snippet's servers to the manifest, and syncs. A manifest is created if need be, and
    /// starts with the servers of a `.mcp.json` that was the source until now.
    ///
    /// # Errors
    /// As [`sync`](Self::sync); if a server is invalid; or if its name is taken, unless `options` force it.
    pub fn add(&self, snippet: &Snippet, options: &SyncOptions<'_>) -> Result<Report, Error> {
        self.edit(options, |file, notices| {
            let before = file.source(self)?;
            let servers = &before.manifest.servers;
            let known: HashMap<_, _> =
                servers.iter().map(|server| (&server.name, server)).collect();
            let mut entries = Vec::new();
            for server in &snippet.servers {
                match known.get(&server.name).copied() {
                    Some(known) if known == server => {}
                    Some(_) if !options.force => {
                        let error = Diagnostic::error(
                            Code::DUPLICATE_SERVER,
                            format!("{} has another server of this name", file.key()),
                        );
                        return Err(error
                            .with_server(&server.name)
                            .with_hint("choose another name, or replace it with `--force`")
                            .into());
                    }
                    _ => entries.push((server.name.clone(), Some(server.to_json()))),
                }
            }
            file.set_servers(entries)?;
            notices.extend(snippet.diagnostics.iter().cloned());
            crate::import::warn_of_twins(&before.manifest, &snippet.servers, notices);
            let inputs = give_variables(&snippet.inputs, &file.source(self)?.manifest, notices);
            Ok(file.add_inputs(&inputs)?)
        })
    }

    /// Removes the servers of exactly these names from the manifest, and syncs.
    ///
    /// # Errors
    /// As [`sync`](Self::sync), or if the manifest's own file lacks one of them.
    pub fn remove(&self, names: &[String], options: &SyncOptions<'_>) -> Result<Report, Error> {
        self.edit(options, |file, notices| {
            let before = if file.exists() { file.source(self) } else { self.source() }?;
            let own = file.servers()?;
            if let Some(name) = names.iter().find(|name| !own.contains(name)) {
                before.server(name)?;
                let error = Diagnostic::error(
                    Code::EXTENDS,
                    format!("it comes from a file that {} extends", file.key()),
                );
                return Err(error
                    .with_server(name)
                    .with_hint(r#"remove it there, or switch it off here with the patch `{ "enabled": false }`"#)
                    .into());
            }
            file.set_servers(names.iter().map(|name| (name.clone(), None)).collect())?;
            let after = file.source(self)?;
            let left: HashSet<_> =
                after.manifest.servers.iter().map(|server| &server.name).collect();
            let inherited = names.iter().filter(|name| left.contains(name));
            notices.extend(inherited.map(|name| {
                Diagnostic::warning(
                    Code::EXTENDS,
                    "the server of this name in an extended file now takes its place",
                )
                .with_server(name)
            }));
            Ok(())
        })
    }

    fn edit(
        &self,
        options: &SyncOptions<'_>,
        change: impl Fn(&mut ManifestFile, &mut Vec<Diagnostic>) -> Result<(), Error>,
    ) -> Result<Report, Error> {
        let _lock = self.lock();
        self.plan_and_apply(options, |options, records| {
            let (mut file, mut adopted) = self.open_manifest(options, records)?;
            let mut notices = std::mem::take(&mut adopted.report.diagnostics);
            change(&mut file, &mut notices)?;
            let source = file.source(self)?.with_pins(self)?;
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

    /// The manifest to edit. A new one starts with the servers of the `.mcp.json` that was the
    /// source until now, and the plan then adopts their entries.
    fn open_manifest(
        &self,
        options: &SyncOptions<'_>,
        records: &Records,
    ) -> Result<(ManifestFile, Plan), Error> {
        let targets = options.targets.as_deref().unwrap_or_default();
        self.refuse_unknown_clients(targets)?;
        let fallback = self.root.join(FALLBACK);
        if self.manifest_path().is_none() && self.nearby.is_none() && self.reader.exists(&fallback)
        {
            let targets = options.targets.clone();
            let import =
                ImportOptions { files: vec![fallback], targets, ..ImportOptions::default() };
            return self.plan_import(&import, records, &mut Default::default());
        }
        Ok((ManifestFile::open(self, targets)?, Plan::new(records)))
    }
}
