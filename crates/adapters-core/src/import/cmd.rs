//! Entries that start their program through `cmd /c`, on Windows.

use std::collections::HashSet;

use mcp_env_translate::{Part, Template, is_variable_name};
use mcp_model::Stdio;
use mcp_model::command::CommandLine;

const RUNNERS: &[&str] = &["npx", "npm", "pnpm", "pnpx", "yarn", "bunx", "node", "uv", "uvx"];
/// What `cmd` makes up itself, and what describes the machine and so reaches every server.
const BASIC_VARIABLES: &[&str] = &[
    "APPDATA",
    "CD",
    "COMSPEC",
    "DATE",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "RANDOM",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TIME",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

/// Drops a `cmd /c` that is only how some clients find `npx.cmd`, and no part of what the server
/// is. One that expands `%NAME%` stays, since that works in every client with no launcher.
pub(super) fn simplify(stdio: &mut Stdio) {
    let line = CommandLine::of(stdio);
    let name = line.program_name();
    if line.wrappers.len() == 1
        && let Some(args) = line.args_behind_only_cmd()
        && RUNNERS.contains(&name.as_str())
        && line.program.as_literal().is_some()
        && !stdio.needs_cmd()
    {
        stdio.args = args.to_vec();
        stdio.command = Template::literal(name);
    }
}

/// Names in `env` the variables that `cmd` expands, since some clients pass on no others.
pub(super) fn forward_variables(stdio: &mut Stdio) {
    if stdio.env_file.is_some() || !stdio.starts_cmd() {
        return;
    }
    let names: Vec<_> = stdio.variables_of_cmd().into_iter().map(str::to_owned).collect();
    // Windows compares the names of variables in any case.
    let mut known: HashSet<_> = stdio.env.iter().map(|(key, _)| key.to_ascii_uppercase()).collect();
    known.extend(BASIC_VARIABLES.iter().map(|name| (*name).to_owned()));
    for name in names {
        if is_variable_name(&name) && known.insert(name.to_ascii_uppercase()) {
            stdio.env.push((name.clone(), Part::Variable(name).into()));
        }
    }
}
