//! `mcpsync remove`, `enable`, `disable`, `use` and `undo`

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Changes, Context, Failure, Outcome, WriteOptions};

/// Which servers or tools to switch.
#[derive(Debug, Clone, Default)]
pub struct SwitchOptions {
    /// The servers' exact names.
    pub names: Vec<String>,
    /// Only these tools of theirs, in which `*` stands for any text.
    pub tools: Vec<String>,
    /// How to write.
    pub write: WriteOptions,
}

/// Removes servers from the manifest, or only from the clients in the view, and syncs.
///
/// # Errors
/// If a name is unknown or inherited, and as [`sync`](super::sync()).
pub fn remove(
    context: &Context<'_>,
    names: &[String],
    options: &WriteOptions,
) -> Result<Outcome<Changes>, Failure> {
    context.write(options, |options| context.project.remove(names, options))
}

/// Switches servers or single tools on, and syncs.
///
/// # Errors
/// If a name is unknown, and as [`sync`](super::sync()).
pub fn enable(context: &Context<'_>, asked: &SwitchOptions) -> Result<Outcome<Changes>, Failure> {
    context.write(&asked.write, |options| match &asked.tools[..] {
        [] => context.project.enable(&asked.names, options),
        tools => context.project.enable_tools(&asked.names, tools, options),
    })
}

/// Switches servers or single tools off, and syncs.
///
/// # Errors
/// As [`enable`].
pub fn disable(context: &Context<'_>, asked: &SwitchOptions) -> Result<Outcome<Changes>, Failure> {
    context.write(&asked.write, |options| match &asked.tools[..] {
        [] => context.project.disable(&asked.names, options),
        tools => context.project.disable_tools(&asked.names, tools, options),
    })
}

/// Leaves only these groups of servers on, or with `None` all, and syncs.
///
/// # Errors
/// If a group is unknown, and as [`sync`](super::sync()).
pub fn use_groups(
    context: &Context<'_>,
    groups: Option<&[String]>,
    options: &WriteOptions,
) -> Result<Outcome<Changes>, Failure> {
    context.write(options, |options| context.project.use_groups(groups, options))
}

/// The manifest's groups of servers.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Groups {
    /// By name.
    pub groups: Vec<Group>,
}

/// One group of servers.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// Its name.
    pub name: String,
    /// Whether its servers are on.
    pub in_use: bool,
    /// Their names.
    pub servers: Vec<String>,
}

/// Lists the groups.
///
/// # Errors
/// If the manifest is missing or invalid.
pub fn groups(context: &Context<'_>) -> Result<Outcome<Groups>, Failure> {
    let source = context.project.manifest()?;
    let mut members: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for server in source.declared() {
        for group in &server.groups {
            members.entry(group).or_default().push(server.name.clone());
        }
    }
    let mut groups = Vec::new();
    for (name, servers) in members {
        let in_use = source.manifest().uses_group(name);
        groups.push(Group { name: name.to_owned(), in_use, servers });
    }
    Ok(Outcome::done(Groups { groups }))
}

/// Takes back the last change.
///
/// # Errors
/// If none is recorded on this machine.
pub fn undo(context: &Context<'_>) -> Result<Outcome<Changes>, Failure> {
    let mut outcome = context.changes(context.project.undo()?);
    if let Some(changes) = &mut outcome.report {
        changes.steps.clear();
    }
    Ok(outcome)
}
