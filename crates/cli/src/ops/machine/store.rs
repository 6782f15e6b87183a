//! Joins the engine to the user's store.

use camino::Utf8Path;
use mcp_model::Diagnostic;
use mcpsync_engine::{LocalStore, Project};
use mcpsync_runtime::{Machine, Store};

/// The machine as the project's servers see it.
pub(crate) fn machine_of(project: &Project<'_>) -> Machine {
    let mut machine = super::system::machine(project.host()).in_project(project.workspace());
    if let Some(owner) = project.owner_of_values() {
        machine = machine.limited_to(&owner);
    }
    if let Some((root, main_root)) = project.worktree() {
        machine = machine.in_worktree(root, main_root);
    }
    machine
}

/// The project's store, ready to take a secret: encrypted, if there is a keychain.
pub(crate) fn for_writing(project: &Project<'_>) -> Result<Store, Diagnostic> {
    let store = machine_of(project).store();
    store.encrypt(&project.undo_files())?;
    Ok(store)
}

#[derive(Debug)]
pub(crate) struct UserStore;

impl LocalStore for UserStore {
    fn names(&self, project: &Project<'_>) -> Result<Vec<String>, Diagnostic> {
        machine_of(project).stored_names()
    }

    fn seal(&self, project: &Project<'_>, text: String) -> Result<String, Diagnostic> {
        super::system::machine(project.host()).store().vault().seal_file(text)
    }

    fn open(
        &self,
        project: &Project<'_>,
        path: &Utf8Path,
        text: String,
    ) -> Result<String, Diagnostic> {
        super::system::machine(project.host()).store().vault().open_file(path, text)
    }
}
