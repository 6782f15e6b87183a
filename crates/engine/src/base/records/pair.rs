//! A project's two records, as they were read.

use camino::Utf8PathBuf;

use super::format::{self, Header, VERSION};
use super::{Both, FileRecord, Kind, Ledger, Record};
use crate::base::content::Content;
use crate::base::keys::is_private_key;
use crate::base::records::Fingerprint;

pub(crate) const RECORD: &str = "record";

/// A ledger and the file that it came from.
#[derive(Default)]
pub(crate) struct Stored {
    pub(crate) ledger: Ledger,
    pub(crate) path: Utf8PathBuf,
    pub(crate) content: Option<Content>,
    /// The file does not say exactly what `ledger` does.
    pub(crate) is_stale: bool,
    pub(crate) root: Option<String>,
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
}

impl Records {
    /// Records that are not on disk yet, to plan with.
    pub(crate) fn planned(ledgers: Both<Ledger>) -> Self {
        let Both { machine, lock } = ledgers.map(|ledger| Stored { ledger, ..Stored::default() });
        Self { lock, machine }
    }

    /// A copy of what the two say.
    pub(crate) fn ledgers(&self) -> Both<Ledger> {
        Both { machine: self.machine.ledger.clone(), lock: self.lock.ledger.clone() }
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
        let is_pasted = lock.iter().any(|record| record.fingerprint == Fingerprint::HoldsSecret);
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
