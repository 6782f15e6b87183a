//! Records imported entries as ours, as they stand, so that the next sync may bring them in step.

use std::collections::HashMap;

use mcp_model::{Code, Server};
use mcpsync_adapters_core::TargetAdapter;
use serde_json::Value;

use super::{Job, Plan};
use crate::client_file::ClientFile;
use crate::fingerprint::KeyRules;
use crate::ledger::{Kind, Ledgers, Record};
use crate::{Action, EntryReport, Error, FileReport, FileStatus, Project, Source, SyncOptions};

/// The entry `name` of the file `key`, which the manifest's `server` now stands for.
pub(crate) struct Adoption<'a> {
    pub(crate) key: &'a str,
    pub(crate) server: &'a str,
    pub(crate) name: &'a str,
    pub(crate) entry: &'a Value,
    pub(crate) holds_secret: bool,
    /// Whether `--secrets resolve` wrote values into it.
    pub(crate) holds_values: bool,
}

/// The entry that a sync would give `adapter` alone.
pub(crate) fn entry_for(
    project: &Project<'_>,
    source: &Source,
    server: &Server,
    adapter: &dyn TargetAdapter,
) -> Option<Value> {
    let job =
        Job { project, source, options: &SyncOptions::default(), ledgers: &Ledgers::default() };
    job.wanted(server, "", &[adapter], &mut Vec::new())?.rendered.entry
}

/// An entry that the manifest would remove, such as one that is switched off, stays the user's own.
pub(crate) fn adopt(
    project: &Project<'_>,
    source: &Source,
    ledgers: &Ledgers,
    adoptions: &[Adoption<'_>],
    force: bool,
    plan: &mut Plan,
) -> Result<(), Error> {
    let job = Job { project, source, options: &SyncOptions::default(), ledgers };
    let targets = project
        .targets(source, None, ledgers, &mut Vec::new())
        .or_else(|error| if error.is(Code::NO_TARGETS) { Ok(Vec::new()) } else { Err(error) })?;
    let servers: HashMap<_, _> =
        source.manifest.servers.iter().map(|server| (server.name.as_str(), server)).collect();
    for target in targets.iter().filter(|target| target.is_wanted) {
        let Ok(file) = ClientFile::open(project, &target.key, target.adapters[0]) else { continue };
        let Ok((_, adapter)) = file.parse() else { continue };
        let readers: Vec<_> =
            std::iter::once(adapter).chain(target.adapters.iter().copied().skip(1)).collect();
        let rules = KeyRules::of(adapter.profile());
        let (mut records, mut entries) = ([Vec::new(), Vec::new()], Vec::new());
        for adoption in adoptions.iter().filter(|adoption| adoption.key == target.key) {
            let wanted = servers
                .get(adoption.server)
                .and_then(|server| job.wanted(server, &target.key, &readers, &mut Vec::new()));
            let Some(entry) = wanted
                .filter(|wanted| wanted.name == adoption.name)
                .and_then(|wanted| wanted.rendered.entry)
            else {
                continue;
            };
            let keys = rules.option_keys(&entry);
            let print = Some(rules.fingerprint(adoption.entry, &keys));
            let record =
                |print| Record::new(Kind::Server, adoption.name, print, keys.clone(), None);
            // The lock is committed, so it gets no hash of anything that holds a secret or a value.
            let (own, locked) = if adoption.holds_secret {
                (record(print.filter(|_| force)).resolved(force), record(None))
            } else if adoption.holds_values {
                (record(print).resolved(true), record(Some(rules.fingerprint(&entry, &keys))))
            } else {
                (record(print), record(print))
            };
            records[0].push(own);
            records[1].push(locked);
            entries.push(EntryReport::new(adoption.server, Action::Adopted, None, None));
        }
        if entries.is_empty() {
            continue;
        }
        for (ledger, records) in [&mut plan.state, &mut plan.lock].into_iter().zip(records) {
            let file = ledger.files.entry(target.key.clone()).or_default();
            let names: std::collections::HashSet<_> =
                records.iter().map(|record| record.name.clone()).collect();
            file.entries.retain(|old| old.kind != Kind::Server || !names.contains(&old.name));
            file.entries.extend(records);
            file.facts.clients = target.ids();
            file.tidy();
        }
        plan.report.files.push(FileReport {
            path: target.key.clone(),
            clients: target.ids(),
            status: FileStatus::Unchanged,
            entries,
        });
    }
    Ok(())
}
