//! `mcpsync eject`

use mcp_model::Server;
use mcpsync_engine::Secrets;

use super::{Changes, Context, Failure, Outcome, Status};

/// Leaves entries that work without mcpsync, and removes its markers, lock and records. A private file
/// gets the stored values that its servers need. The manifest and the store stay.
///
/// # Errors
/// If the manifest is missing or invalid.
pub fn eject(context: &Context<'_>, dry_run: bool) -> Result<Outcome<Changes>, Failure> {
    let (project, machine) = (&context.project, context.machine());
    let stored = |server: &Server, name: &str| {
        if !machine.is_stored(server.session.as_deref(), name) {
            return Ok(None);
        }
        machine.value_for(server, project.workspace(), name)
    };
    let mut outcome = context.changes(project.eject(Secrets::new(&stored), dry_run)?);
    if let Some(changes) = &mut outcome.report {
        changes.steps.clear();
    }
    if !dry_run && outcome.status == Status::Done {
        outcome.add_step("the entries are yours now; delete the manifest if you like, or go back with `mcpsync undo`");
    }
    Ok(outcome)
}
