//! What a command would change and report.

use super::change::FileChange;
use super::records::{Both, Ledger, Records};
use crate::{DisplacedSecret, Report};
use camino::Utf8PathBuf;

/// Everything that a command would change, and what it would report.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) report: Report,
    /// The changes to the manifest and to clients' files, in the order in which they are made.
    pub(crate) changes: Vec<FileChange>,
    /// What the lock and this machine's record say afterwards.
    pub(crate) ledgers: Both<Ledger>,
    /// It replaces text that nothing but `undo` can bring back.
    pub(crate) overwrites_edits: bool,
    /// `undo` can take it back even if it changes only the records.
    pub(crate) is_ejection: bool,
    pub(crate) displaced: Vec<DisplacedSecret>,
    /// Where each client's file really is, whether or not it changes.
    pub(crate) destinations: Vec<Utf8PathBuf>,
    /// The key and the real path of each file that git must ignore before anything is written.
    pub(crate) exclusions: Vec<(String, Utf8PathBuf)>,
}

impl Plan {
    /// A plan to change nothing.
    pub(crate) fn new(records: &Records) -> Self {
        Self { ledgers: records.ledgers(), ..Self::default() }
    }

    /// Makes the two records say of the file `key` what they said before.
    pub(crate) fn keep_records_of(&mut self, key: &str, records: &Records) {
        let old = records.of_file(key);
        self.ledgers.machine.set(key, old.machine.cloned().unwrap_or_default());
        self.ledgers.lock.set(key, old.lock.cloned().unwrap_or_default());
    }
}
