//! Finds and loads a project's two records.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::Scope;

use super::format::{self, Header, VERSION};
use super::{Both, FileRecord, Kind, Ledger, Record};
use crate::compare::fingerprint::KeyRules;
use crate::read::client_file::ClientFile;
use crate::read::private_place::is_private_key;
use crate::read::{Content, Reader, io_failure};
use crate::{Error, Project};

pub(crate) const LOCK: &str = "mcpsync.lock";
const RECORD: &str = "record";

/// A ledger and the file that it came from.
#[derive(Default)]
pub(crate) struct Stored {
    pub(crate) ledger: Ledger,
    pub(crate) path: Utf8PathBuf,
    pub(crate) content: Option<Content>,
    /// The file does not say exactly what `ledger` does.
    pub(crate) is_stale: bool,
    root: Option<String>,
}

/// The two records, as they are on disk.
#[derive(Default)]
pub(crate) struct Records {
    /// Empty, and never written, in user scope.
    pub(crate) lock: Stored,
    pub(crate) machine: Stored,
}

impl Ledger {
    pub(crate) fn forget_private_places(&mut self) {
        self.files.retain(|key, _| !is_private_key(key));
    }
}

impl Stored {
    /// Whether its file must be written to say what `ledger` does.
    pub(crate) fn differs_from(&self, ledger: &Ledger) -> bool {
        self.is_stale || self.ledger != *ledger
    }

    /// What its file should hold for `ledger`; `None` for no file.
    pub(crate) fn text_for(&self, ledger: &Ledger) -> Option<String> {
        if ledger.files.is_empty() {
            return None;
        }
        let kind = if self.root.is_some() { RECORD } else { "lock" };
        let text = format::print(
            ledger,
            &Header { mcpsync: kind.into(), version: VERSION, root: self.root.clone() },
        );
        // Git may have checked the lock out with CRLF.
        let crlf = self.content.as_ref().is_some_and(|content| content.text.ends_with("\r\n"));
        Some(if crlf { text.replace('\n', "\r\n") } else { text })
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
        machine.root = Some(project.root.to_string());
        Ok(Self { lock, machine })
    }

    /// Records that are not on disk yet, to plan with.
    pub(crate) fn planned(ledgers: Both<Ledger>) -> Self {
        let Both { machine, lock } = ledgers.map(|ledger| Stored { ledger, ..Stored::default() });
        Self { lock, machine }
    }

    /// A copy of what the two say.
    pub(crate) fn ledgers(&self) -> Both<Ledger> {
        Both { machine: self.machine.ledger.clone(), lock: self.lock.ledger.clone() }
    }

    pub(crate) fn machine_path(project: &Project<'_>) -> Utf8PathBuf {
        project.state_dir().join(RECORD)
    }

    pub(crate) fn of_file(&self, key: &str) -> Both<Option<&FileRecord>> {
        Both { machine: self.machine.ledger.files.get(key), lock: self.lock.ledger.files.get(key) }
    }

    /// What each says of one server's entry.
    pub(crate) fn of_server(&self, key: &str, name: &str) -> Both<&[Record]> {
        self.of_file(key).map(|file| file.map_or(&[][..], |file| file.find(Kind::Server, name)))
    }

    /// Whether a server's entry was written with variables' values; `None` if this machine did not
    /// write it.
    pub(crate) fn holds_values(&self, key: &str, name: &str) -> Option<bool> {
        let Both { machine, lock } = self.of_server(key, name);
        if machine.is_empty() {
            return None;
        }
        // An imported entry with a pasted secret is marked in the same way, but has no hash in the
        // lock.
        let is_pasted = lock.iter().any(|record| record.fingerprint.is_none());
        Some(!is_pasted && machine.iter().any(Record::is_resolved))
    }

    /// Whether the file is written only for a client of the personal layer.
    pub(crate) fn is_personal(&self, key: &str) -> bool {
        let Both { machine, lock } = self.of_file(key);
        lock.is_none() && machine.is_some_and(|record| record.facts.personal)
    }

    /// The clients that a file was written for; `None` if it has no record.
    pub(crate) fn clients_of(&self, key: &str) -> Option<&[String]> {
        let Both { machine, lock } = self.of_file(key);
        Some(&lock.or(machine)?.facts.clients)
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
        let hash = || Some(rules.fingerprint(&document.get(&entry.name)?, entry.keys()));
        entry.kind != Kind::Server || entry.fingerprint.is_none() || hash() == entry.fingerprint
    })
}
