//! `mcpsync env decrypt` and `mcpsync env purge`

use mcp_model::{Code, Diagnostic};
use mcpsync_runtime::Session;
use serde::Serialize;

use crate::ops::{Context, Failure, Outcome};

/// Turns the stored values, the logins and `undo` into plain files. The next command that stores a
/// secret encrypts them again, unless `MCPSYNC_KEYCHAIN` is 0.
///
/// # Errors
/// If the key cannot be had, or a file is damaged.
pub fn decrypt(context: &Context<'_>) -> Result<Outcome<()>, Failure> {
    context.machine().store().decrypt(&context.project.undo_files())?;
    Ok(Outcome::done(()))
}

/// What was deleted.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PurgeReport {
    /// How many values the session `replaced` had.
    pub replaced: usize,
    /// How many changes could be undone.
    pub undo: usize,
}

/// Deletes the session `replaced`, and what `undo` keeps for every project. It needs no key.
///
/// # Errors
/// If the store is damaged, or a file cannot be deleted.
pub fn purge(context: &Context<'_>) -> Result<Outcome<PurgeReport>, Failure> {
    let store = context.machine().store();
    let mut report = PurgeReport { replaced: 0, undo: 0 };
    if store.listing()?.iter().any(|session| session.name == Session::REPLACED) {
        report.replaced = store.delete(Session::REPLACED)?.variables.len();
    }
    // The other files repair a write that was cut short.
    for path in context.project.undo_files().iter().filter(|path| path.ends_with("undo")) {
        std::fs::remove_file(path).map_err(|error| {
            Diagnostic::error(Code::IO, format!("cannot delete {path}: {error}"))
                .with_hint("check the permissions of its folder")
        })?;
        report.undo += 1;
    }
    Ok(Outcome::done(report))
}
