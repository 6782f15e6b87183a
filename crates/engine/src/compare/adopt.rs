//! Records imported entries as ours, as they stand.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic};
use serde_json::Value;

use super::imported::server_hash;
use crate::base::fingerprint::KeyRules;
use crate::base::plan::Plan;
use crate::base::records::{Both, Fingerprint, Kind, Ledger, Record};
use crate::read::client_file::ClientFile;
use crate::render::Job;
use crate::render::targets::Target;
use crate::{Action, EntryReport, Error, FileReport, FileStatus, Tracking};

/// The entry `name` of the file `key`, which the manifest's `server` now stands for.
pub(crate) struct Adoption<'a> {
    pub(crate) key: &'a str,
    pub(crate) server: &'a str,
    pub(crate) name: &'a str,
    pub(crate) entry: &'a Value,
    pub(crate) holds_secret: bool,
    /// Whether `--secrets resolve` wrote values into it.
    pub(crate) holds_values: bool,
    /// Whether it cannot work in its client as it stands.
    pub(crate) is_broken: bool,
    /// Whether it works as the manifest now says. If not, the next sync rewrites it.
    pub(crate) is_exact: bool,
}

/// With the job's `replace_held`, the next sync may replace the entries that hold a pasted secret.
pub(crate) fn adopt(
    job: Job<'_>,
    adoptions: &[Adoption<'_>],
    plan: &mut Plan,
) -> Result<(), Error> {
    let targets = match job.targets(&mut Vec::new()) {
        Err(error) if error.is(Code::NO_TARGETS) => return Ok(()),
        other => other?,
    };
    for target in targets.iter().filter(|target| target.is_wanted) {
        if let Ok(file) = ClientFile::open(job.project, &target.key, target.adapters[0])
            && let Some(records) = adopt_in_file(job, target, &file, adoptions, plan)
        {
            replace_records(&mut plan.ledgers.machine, target, records.machine);
            replace_records(&mut plan.ledgers.lock, target, records.lock);
        }
    }
    Ok(())
}

/// Adopts the entries of personal servers in the files of `clients` that git will never commit.
/// Only this machine's record learns of them.
pub(crate) fn adopt_personal(
    job: Job<'_>,
    clients: &[String],
    adoptions: &[Adoption<'_>],
    plan: &mut Plan,
) {
    let project = job.project;
    for adapter in clients.iter().filter_map(|id| project.adapter(id).ok()) {
        let mut files = Vec::new();
        files.extend(project.private_place(adapter).and_then(|place| place.open(project).ok()));
        if let Some(key) = project.file_of(adapter, job.records, &[])
            && let Ok(file) = ClientFile::open(project, &key, adapter)
            && !project.reader.tracking(&file.path).is_some_and(Tracking::may_be_committed)
        {
            files.push(file);
        }
        for file in files {
            let target =
                Target { key: file.key.clone(), adapters: vec![file.adapter], is_wanted: true };
            if let Some(records) = adopt_in_file(job, &target, &file, adoptions, plan) {
                replace_records(&mut plan.ledgers.machine, &target, records.machine);
            }
        }
    }
}

/// Reports the adopted entries, and returns their records; `None` if there are none.
fn adopt_in_file(
    job: Job<'_>,
    target: &Target<'_>,
    file: &ClientFile<'_>,
    adoptions: &[Adoption<'_>],
    plan: &mut Plan,
) -> Option<Both<Vec<Record>>> {
    let (_, adapter) = file.parse().ok()?;
    let mut readers = target.adapters.clone();
    readers[0] = adapter;
    let rules = KeyRules::of(adapter.profile());
    let mut records = Both::<Vec<Record>>::default();
    let mut entries = Vec::new();
    for adoption in adoptions.iter().filter(|adoption| adoption.key == target.key) {
        let Ok(server) = job.source.server(adoption.server) else { continue };
        let Some(wanted) = job.render(server, &target.key, &readers, &mut Vec::new()) else {
            continue;
        };
        if wanted.name != adoption.name {
            continue;
        }
        let generated = wanted.rendered.entry.as_ref();
        let keys = generated.map(|entry| rules.option_keys(entry)).unwrap_or_default();
        let hash = rules.fingerprint(adoption.entry, &keys);
        let differs = generated.is_none_or(|entry| rules.fingerprint(entry, &keys) != hash);
        if adoption.is_exact && differs && (generated.is_some() || server.enabled) {
            let record =
                Record::new(Kind::Server, adoption.name, Fingerprint::Hash(hash), keys, None);
            let record = record.imported_as(server_hash(server, adapter.profile().id()));
            records.lock.extend(generated.map(|entry| rules.record_of(adoption.name, entry)));
            records.lock.push(record.clone());
            records.machine.push(record);
            if !job.for_file(&target.key, &readers).suits_every_reader(server) {
                plan.report.diagnostics.push(rewritten_for_sharers(adoption, target));
            }
        } else if let Some(entry) = generated {
            let Both { machine, lock } = records_for(job, adoption, entry, &rules);
            records.machine.push(machine);
            records.lock.push(lock);
            if adoption.is_broken && differs && !adoption.holds_secret {
                plan.report.diagnostics.push(mended(adoption).with_client(adapter.profile().id()));
            }
        } else {
            // A sync would remove it, as it would one that is switched off, so it stays the user's
            // own.
            continue;
        }
        entries.push(EntryReport::new(adoption.server, Action::Adopted));
    }
    if entries.is_empty() {
        return None;
    }
    let (path, clients) = (target.key.clone(), target.ids());
    plan.report.files.push(FileReport { path, clients, status: FileStatus::Unchanged, entries });
    Some(records)
}

fn mended(adoption: &Adoption<'_>) -> Diagnostic {
    let message = format!("the next sync mends its entry in {}", adoption.key);
    Diagnostic::note(Code::REJECTED_ENTRY, message).with_server(adoption.server)
}

fn rewritten_for_sharers(adoption: &Adoption<'_>, target: &Target<'_>) -> Diagnostic {
    let message = format!(
        "the next sync rewrites its entry in {}, so that it works in {}",
        target.key,
        target.ids().join(" and ")
    );
    Diagnostic::note(Code::SHARED_FILE, message).with_server(adoption.server)
}

/// The lock is committed, so it gets no hash of anything that holds a secret or a value.
fn records_for(
    job: Job<'_>,
    adoption: &Adoption<'_>,
    wanted: &Value,
    rules: &KeyRules,
) -> Both<Record> {
    let keys = rules.option_keys(wanted);
    let record = |hash| Record::new(Kind::Server, adoption.name, hash, keys.clone(), None);
    let as_it_stands = record(Fingerprint::Hash(rules.fingerprint(adoption.entry, &keys)));
    if adoption.holds_secret && job.options.replace_held {
        Both { machine: as_it_stands.resolved(), lock: record(Fingerprint::HoldsSecret) }
    } else if adoption.holds_secret {
        Both { machine: record(Fingerprint::HoldsSecret), lock: record(Fingerprint::HoldsSecret) }
    } else if adoption.holds_values {
        let lock = record(Fingerprint::Hash(rules.fingerprint(wanted, &keys)));
        Both { machine: as_it_stands.seemingly_resolved(), lock }
    } else {
        Both { machine: as_it_stands.clone(), lock: as_it_stands }
    }
}

fn replace_records(ledger: &mut Ledger, target: &Target<'_>, records: Vec<Record>) {
    let file = ledger.files.entry(target.key.clone()).or_default();
    let names: HashSet<_> = records.iter().map(|record| record.name.clone()).collect();
    file.entries.retain(|old| old.kind != Kind::Server || !names.contains(&old.name));
    file.entries.extend(records);
    file.facts.clients = target.ids();
    file.sort();
}
