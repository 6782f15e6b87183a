//! Moves the exact versions and the tags that the manifest names.

use mcp_model::pin::Request;
use mcp_model::{Code, Diagnostic, GitBase, Server};
use serde_json::{Value, json};

use super::edit::{Editing, Purpose};
use crate::base::content::io_failure;
use crate::{Error, Project, Report, SyncOptions};

impl Project<'_> {
    /// Calls `fetch` for each of `bases`, gives it its `ref` in `extends`, gives each server in
    /// `versions` its version, and syncs. It is one change:
    /// [`undo`](Self::undo) also brings back the old copies, and so does a failure.
    ///
    /// # Errors
    /// Those of `fetch`, and those of [`sync`](Self::sync). Also if a server names no exact version.
    #[doc(hidden)]
    pub fn fetch_and_upgrade(
        &self,
        bases: &[GitBase],
        versions: &[(String, String)],
        options: &SyncOptions<'_>,
        fetch: impl Fn(&GitBase) -> Result<(), Diagnostic>,
    ) -> Result<Report, Error> {
        let before = self.files_of_copies(bases);
        let outcome = match bases.iter().try_for_each(fetch) {
            Ok(()) => self.upgrade(bases, versions, options),
            Err(error) => Err(error.into()),
        };
        let _lock = self.lock()?;
        let after = self.files_of_copies(bases);
        if outcome.as_ref().is_ok_and(|report| report.applied) {
            self.add_to_journal(self.changes_between(&before, &after)?)?;
        } else {
            for change in self.changes_between(&after, &before)? {
                change.perform(self).map_err(|error| io_failure("restore", &change.key, &error))?;
            }
        }
        outcome
    }

    /// Gives each of `bases` its `ref` in the manifest's `extends`, and each of the servers in
    /// `versions` its version, and syncs. The bases must have been fetched.
    ///
    /// # Errors
    /// As [`sync`](Self::sync), or if a server names no exact version.
    fn upgrade(
        &self,
        bases: &[GitBase],
        versions: &[(String, String)],
        options: &SyncOptions<'_>,
    ) -> Result<Report, Error> {
        self.edit(Purpose::Change, options, |Editing { file, .. }| {
            if !bases.is_empty()
                && let Some(mut extends) = file.setting("extends")
            {
                match &mut extends {
                    Value::Array(items) => items.iter_mut().for_each(|item| move_ref(item, bases)),
                    item => move_ref(item, bases),
                }
                file.set_setting("extends", Some(extends))?;
            }
            let source = file.source_up_to_here(self)?;
            let mut entries = Vec::new();
            for (name, version) in versions {
                // An inherited server has no entry here, and gets a patch.
                let mut entry = file.servers()?.get(name).unwrap_or(json!({}));
                move_version(&mut entry, source.server(name)?, version)?;
                entries.push((name.clone(), Some(entry)));
            }
            Ok(file.set_servers(entries)?)
        })
    }
}

/// `item` is one of `extends`. It stays as it is unless it names one of `bases`.
fn move_ref(item: &mut Value, bases: &[GitBase]) {
    let Some(url) = item["git"].as_str() else { return };
    let Ok(named) = GitBase::new(url, None, item["path"].as_str()) else { return };
    if let Some(base) = bases.iter().find(|base| base.name() == named.name()) {
        item["ref"] = base.reference().into();
    }
}

fn move_version(entry: &mut Value, server: &Server, version: &str) -> Result<(), Diagnostic> {
    let not_exact =
        || Diagnostic::error(Code::USAGE, "it names no exact version").with_server(&server.name);
    let Some(Ok((request, _))) = Request::of(server) else { return Err(not_exact()) };
    let old_version = request.exact_version().ok_or_else(not_exact)?;
    if entry["args"].is_null() {
        entry["args"] = server.to_json()["args"].take();
    }
    for arg in entry["args"].as_array_mut().into_iter().flatten() {
        if let Some(start) = arg.as_str().and_then(|word| word.strip_suffix(old_version))
            && start.contains(request.package())
        {
            *arg = format!("{start}{version}").into();
            break;
        }
    }
    Ok(())
}
