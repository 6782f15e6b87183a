//! `mcpsync env exec`

use std::process::Command;

use mcp_model::{Code, Diagnostic};

use crate::ops::{Context, Failure};

/// The command `program` with `args`, whose environment also has the stored values of the project or
/// the user, or else those of `session`. Stored commands are run for it.
///
/// # Errors
/// If the program is not found, or a value cannot be had.
pub fn exec(
    context: &Context<'_>,
    session: Option<&str>,
    program: &str,
    args: &[String],
) -> Result<Command, Failure> {
    let path = which::which(program).map_err(|_| {
        Diagnostic::error(Code::NOT_FOUND, format!("`{program}` is not found, or not executable"))
            .with_hint("install it, or put its folder on PATH")
    })?;
    let mut command = Command::new(path);
    command.args(args);

    let context = super::here(context)?;
    let machine = context.machine();
    let store = machine.store();
    let own = match session {
        Some(name) => Some(store.session(name)?),
        None => store.listing()?.into_iter().find(|known| known.name == store.own_session()),
    };
    let mut variables = own.map(|session| session.variables).unwrap_or_default();
    // Of the user's values, a project that may read them gets only those that it needs.
    if session.is_none()
        && let Ok(source) = context.project.source()
        && let Some(mut users) =
            store.listing()?.into_iter().find(|it| it.name == mcpsync_runtime::Session::DEFAULT)
    {
        for need in machine.variable_needs(source.manifest(), source.declared(), None)? {
            if need.from == Some(mcpsync_runtime::Origin::Session(users.name.clone())) {
                variables.extend(users.variables.remove_entry(&need.name));
            }
        }
    }
    let source = context.project.source().ok();
    let is_unused = |name: &str| {
        source.as_ref().is_some_and(|source| {
            source.declared().iter().all(|it| !it.variables().contains(&name))
        })
    };
    for (name, stored) in variables {
        let stored = store.open(stored)?;
        // A command may prompt or fail, so it is run only for a server's sake.
        if stored.expose().is_none() && is_unused(&name) {
            continue;
        }
        command.env(&name, stored.fetch(&name, context.project.host().home())?);
    }
    Ok(command)
}
