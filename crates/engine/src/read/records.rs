//! Finds and loads a project's two records.

use super::Reader;
use super::client_file::ClientFile;
use crate::base::content::io_failure;
use crate::base::fingerprint::KeyRules;
use crate::base::keys::{LOCK, is_private_key};
use crate::base::records::Fingerprint;
use crate::base::records::format::{self, VERSION};
use crate::base::records::pair::{RECORD, Records, Stored};
use crate::base::records::{FileRecord, Kind, Ledger};
use crate::{Error, Project};
use camino::Utf8Path;
use camino::Utf8PathBuf;
use mcp_model::Code;
use mcp_model::Diagnostic;
use mcpsync_adapters_core::Scope;
use std::collections::BTreeSet;

impl Stored {
    /// This machine's record of the project, as it is on disk.
    pub(crate) fn of_machine(project: &Project<'_>) -> Result<Self, Error> {
        let stored =
            Self::load(&project.reader, Records::machine_path(project), RECORD, &mut Vec::new())?;
        Ok(Self { root: Some(project.root.to_string()), ..stored })
    }

    fn load(
        reader: &Reader<'_>,
        path: Utf8PathBuf,
        shown: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Self, Error> {
        let content = reader.read(&path).map_err(|error| io_failure("read", shown, &error))?;
        let text = content.as_ref().map_or("", |content| &content.text);
        let parsed = format::parse(text);
        if let Some(version) =
            parsed.header.as_ref().map(|header| header.version).filter(|version| *version > VERSION)
        {
            let message = format!(
                "{shown} has format version {version}, and this mcpsync reads up to {VERSION}"
            );
            return Err(Diagnostic::error(Code::NEWER_VERSION, message)
                .with_file(shown)
                .with_hint("upgrade mcpsync")
                .into());
        }
        if let Some(line) = parsed.damaged_at {
            let warning = Diagnostic::warning(
                Code::DAMAGED_RECORD,
                format!("line {line} of {shown} is not understood, and is ignored"),
            );
            diagnostics
                .push(warning.with_file(shown).with_hint("`mcpsync sync` writes the file afresh"));
        }
        let is_stale = parsed.damaged_at.is_some()
            || (content.is_some() && parsed.header.is_none())
            || text.contains("\n=======");
        Ok(Self {
            ledger: parsed.ledger,
            path,
            content,
            is_stale,
            root: parsed.header.and_then(|header| header.root),
        })
    }
}

impl Records {
    pub(crate) fn load(
        project: &Project<'_>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Self, Error> {
        let reader = &project.reader;
        let mut lock = match project.scope {
            Scope::Project => Stored::load(reader, project.destination(LOCK)?, LOCK, diagnostics)?,
            _ => Stored::default(),
        };
        lock.root = None;
        // A lock comes from anyone, so it has no say in what is ours in the user's own files.
        lock.ledger.forget_private_places();
        let path = Self::machine_path(project);
        let mut machine = match Stored::load(reader, path.clone(), path.as_str(), diagnostics) {
            // A sandbox may have no usable home folder, and the lock alone is enough for most work.
            Err(error) if project.scope == Scope::Project && error.is(Code::IO) => {
                Stored { path, ..Stored::default() }
            }
            other => other?,
        };
        if machine.content.is_none() && lock.content.is_some() {
            machine.ledger = record_from_before_a_move(project).unwrap_or_default();
            machine.is_stale = !machine.ledger.files.is_empty();
        }
        // A client has one private place for all worktrees, so the main checkout's record counts.
        if let Some(main) = project.in_main_checkout()
            && let Ok(mut of_main) = Stored::of_machine(&main)
        {
            of_main.ledger.files.retain(|key, _| is_private_key(key));
            machine.ledger.files.append(&mut of_main.ledger.files);
        }
        machine.root = Some(project.root.to_string());
        Ok(Self { lock, machine })
    }

    pub(crate) fn machine_path(project: &Project<'_>) -> Utf8PathBuf {
        project.state_dir().join(RECORD)
    }
}

/// The root of each project that this machine has a record of.
pub(crate) fn synced_projects(project: &Project<'_>) -> BTreeSet<Utf8PathBuf> {
    let mut roots = BTreeSet::new();
    for folder in project.reader.list(&project.all_state().join("projects")) {
        if let Ok(Some(record)) = project.reader.read(&folder.join(RECORD))
            && let Some(first_line) = record.text.lines().next()
            && let Some(header) = format::parse(first_line).header
        {
            roots.extend(header.root.map(Utf8PathBuf::from));
        }
    }
    roots
}

/// The record of a folder that is gone, if it describes this project's files exactly.
fn record_from_before_a_move(project: &Project<'_>) -> Option<Ledger> {
    let reader = &project.reader;
    let mut candidates = Vec::new();
    for folder in reader.list(&project.all_state().join("projects")) {
        let Ok(mut stored) = Stored::load(reader, folder.join(RECORD), RECORD, &mut Vec::new())
        else {
            continue;
        };
        // A client's private place belongs to the old folder.
        stored.ledger.forget_private_places();
        let is_gone = stored.root.is_some_and(|root| !reader.exists(Utf8Path::new(&root)));
        if is_gone
            && stored.ledger.files.iter().all(|(key, record)| describes(project, key, record))
        {
            candidates.push(stored.ledger);
        }
    }
    let count_entries =
        |ledger: &Ledger| ledger.files.values().map(|record| record.entries.len()).sum::<usize>();
    candidates.into_iter().max_by_key(count_entries)
}

/// Whether each server's entry in the file `key` is as `record` says.
fn describes(project: &Project<'_>, key: &str, record: &FileRecord) -> bool {
    let Some(Ok(adapter)) = record.facts.clients.first().map(|id| project.adapter(id)) else {
        return false;
    };
    let Ok(file) = ClientFile::open(project, key, adapter) else { return false };
    let Ok((document, adapter)) = file.parse() else { return false };
    let rules = KeyRules::of(adapter.profile());
    record.entries.iter().all(|entry| {
        let hash = || {
            Some(Fingerprint::Hash(rules.fingerprint(&document.get(&entry.name)?, entry.keys())))
        };
        entry.kind != Kind::Server
            || entry.fingerprint == Fingerprint::HoldsSecret
            || hash() == Some(entry.fingerprint)
    })
}
