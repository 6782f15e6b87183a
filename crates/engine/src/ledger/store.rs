//! Finds and loads a project's two ledgers.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::Scope;

use super::format::{self, Header, VERSION};
use super::{FileRecord, Kind, Ledger};
use crate::client_file::ClientFile;
use crate::disk::{self, Content};
use crate::fingerprint::KeyRules;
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

#[derive(Default)]
pub(crate) struct Ledgers {
    /// Empty, and never written, in user scope.
    pub(crate) lock: Stored,
    pub(crate) state: Stored,
}

impl Stored {
    /// Whether its file must be written to say what `ledger` does.
    pub(crate) fn differs_from(&self, ledger: &Ledger) -> bool {
        self.is_stale || self.ledger != *ledger
    }

    /// What its file should hold for `ledger`; `None` for no file.
    pub(crate) fn content_for(&self, ledger: &Ledger) -> Option<Content> {
        let kind = if self.root.is_some() { RECORD } else { "lock" };
        let text = format::print(
            ledger,
            &Header { mcpsync: kind.into(), version: VERSION, root: self.root.clone() },
        );
        // Git may have checked the lock out with CRLF.
        let crlf = self.content.as_ref().is_some_and(|content| content.text.ends_with("\r\n"));
        (!ledger.files.is_empty())
            .then(|| Content::utf8(if crlf { text.replace('\n', "\r\n") } else { text }))
    }

    fn load(path: Utf8PathBuf, shown: &str, found: &mut Vec<Diagnostic>) -> Result<Self, Error> {
        let content = disk::read(&path).map_err(|error| disk::failure("read", shown, &error))?;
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
            found.push(warning.with_file(shown).with_hint("`mcpsync sync` writes the file afresh"));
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

impl Ledgers {
    pub(crate) fn load(project: &Project<'_>, found: &mut Vec<Diagnostic>) -> Result<Self, Error> {
        let mut lock = match project.scope {
            Scope::Project => Stored::load(project.destination(LOCK)?, LOCK, found)?,
            _ => Stored::default(),
        };
        lock.root = None;
        let path = Self::record_path(project);
        let mut state = match Stored::load(path.clone(), path.as_str(), found) {
            // A sandbox may have no usable home folder, and the lock alone is enough for most work.
            Err(error) if project.scope == Scope::Project && error.0[0].code() == Code::IO => {
                Stored { path, ..Stored::default() }
            }
            other => other?,
        };
        if state.content.is_none() && lock.content.is_some() {
            state.ledger = record_from_before_a_move(project).unwrap_or_default();
            state.is_stale = !state.ledger.files.is_empty();
        }
        state.root = Some(project.root.to_string());
        Ok(Self { lock, state })
    }

    /// Ledgers that are not on disk yet, to plan with.
    pub(crate) fn of(lock: Ledger, state: Ledger) -> Self {
        let [lock, state] = [lock, state].map(|ledger| Stored { ledger, ..Stored::default() });
        Self { lock, state }
    }

    pub(crate) fn record_path(project: &Project<'_>) -> Utf8PathBuf {
        project.state_dir().join(RECORD)
    }

    /// This machine's record of a file, then the lock's.
    pub(crate) fn records_of(&self, key: &str) -> [Option<&FileRecord>; 2] {
        [self.state.ledger.files.get(key), self.lock.ledger.files.get(key)]
    }

    /// Whether a server's entry was written with variables' values; `None` if this machine did not write it.
    pub(crate) fn holds_values(&self, key: &str, name: &str) -> Option<bool> {
        let records = self.state.ledger.files.get(key)?.find(Kind::Server, name);
        if records.is_empty() {
            return None;
        }
        // An imported entry with a pasted secret is marked in the same way, but has no hash in the lock.
        let locked = self.lock.ledger.files.get(key).map(|file| file.find(Kind::Server, name));
        let is_pasted =
            locked.unwrap_or_default().iter().any(|record| record.fingerprint.is_none());
        Some(!is_pasted && records.iter().any(|record| record.is_resolved()))
    }

    /// Whether the lock says that some machine wrote a server's entry.
    pub(crate) fn is_locked_with_hash(&self, key: &str, name: &str) -> bool {
        let records = self.lock.ledger.files.get(key).map(|file| file.find(Kind::Server, name));
        records.unwrap_or_default().iter().any(|record| record.fingerprint.is_some())
    }

    /// The clients that a file was written for; `None` if it has no record.
    pub(crate) fn clients_of(&self, key: &str) -> Option<&[String]> {
        self.records_of(key).into_iter().flatten().last().map(|record| &record.facts.clients[..])
    }
}

/// The record of a folder that is gone, if it describes this project's files exactly.
fn record_from_before_a_move(project: &Project<'_>) -> Option<Ledger> {
    let folders = project.all_state().join("projects").read_dir_utf8().ok()?.flatten();
    let records = folders.filter_map(|folder| {
        Stored::load(folder.path().join(RECORD), RECORD, &mut Vec::new()).ok()
    });
    let orphans = records
        .filter(|stored| stored.root.as_ref().is_some_and(|root| !Utf8Path::new(root).exists()));
    let matching = orphans.map(|stored| stored.ledger).filter(|ledger| {
        ledger.files.iter().all(|(key, record)| describes(project, key, record) == Some(true))
    });
    matching.max_by_key(|ledger| {
        ledger.files.values().map(|record| record.entries.len()).sum::<usize>()
    })
}

fn describes(project: &Project<'_>, key: &str, record: &FileRecord) -> Option<bool> {
    let file = ClientFile::open(project, key, project.adapter(record.facts.clients.first()?).ok()?)
        .ok()?;
    let (document, adapter) = file.parse().ok()?;
    let rules = KeyRules::of(adapter.profile());
    let mut servers = record
        .entries
        .iter()
        .filter(|entry| entry.kind == Kind::Server && entry.fingerprint.is_some());
    Some(servers.all(|entry| {
        document.get(&entry.name).map(|value| rules.fingerprint(&value, entry.keys()))
            == entry.fingerprint
    }))
}
