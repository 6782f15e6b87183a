//! Says whether the clients' files are in step, for a hook or CI.

use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::Scope;

use crate::{Error, FileReport, FileStatus, Project, Report, Source, SyncOptions, Tracking};

impl Project<'_> {
    /// Reports what [`read_and_sync`](Self::read_and_sync) would do, and writes nothing. A file
    /// that is absent and that git ignores is no [drift](Report::has_drift), since no clone has it.
    ///
    /// # Errors
    /// As [`read_and_sync`](Self::read_and_sync).
    #[doc(hidden)]
    pub fn read_and_check(
        &self,
        read: impl FnOnce(&Self) -> Result<Source, Error>,
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        let dry_run = SyncOptions { dry_run: true, ..options.clone() };
        let mut report = self.read_and_sync(read, &dry_run)?;
        for file in std::mem::take(&mut report.files) {
            if self.is_absent_and_ignored(&file) {
                let message =
                    format!("{} is absent and git ignores it, so it is not checked", file.path);
                let note = Diagnostic::note(Code::DRIFT, message).with_file(&file.path);
                report.diagnostics.push(note.with_hint("`mcpsync sync` writes it"));
            } else {
                report.files.push(file);
            }
        }
        Ok(report)
    }

    fn is_absent_and_ignored(&self, file: &FileReport) -> bool {
        self.scope == Scope::Project
            && file.status == FileStatus::Created
            && !file.is_private_place()
            && self
                .destination(&file.path)
                .is_ok_and(|path| self.reader.tracking(&path) == Some(Tracking::Ignored))
    }
}
