//! Entries that start their program through `cmd /c`, on Windows.

use std::collections::HashSet;

use mcp_env_translate::{Part, Template, is_variable_name};
use mcp_model::{Stdio, percent_variables};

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

/// The file's name in lower case, without the ending that it has on Windows.
pub(super) fn program_name(path: &Template) -> String {
    let Some(Part::Literal(text)) = path.parts().next_back() else { return String::new() };
    let file = text.rsplit(['/', '\\']).next().unwrap_or(text).to_ascii_lowercase();
    file.trim_end_matches(".cmd").trim_end_matches(".exe").to_owned()
}

/// The program and arguments that `cmd` is told to start.
pub(super) fn line(stdio: &Stdio) -> Option<&[Template]> {
    if program_name(&stdio.command) != "cmd" {
        return None;
    }
    let switches = stdio.args.iter().map_while(Template::as_literal);
    let at = switches
        .take_while(|arg| arg.starts_with('/'))
        .position(|arg| arg.eq_ignore_ascii_case("/c"))?;
    Some(&stdio.args[at + 1..])
}

/// Whether `cmd` does more with `line` than start it.
pub(super) fn is_needed(line: &[Template]) -> bool {
    let is_operator = |text: &str| {
        ["&", "&&", "|", "||", "<"].contains(&text) || text.trim_start_matches('2').starts_with('>')
    };
    texts(line).any(|text| is_operator(text) || text.contains("^&")) || !variables(line).is_empty()
}

/// Drops a `cmd /c` that is only how some clients find `npx.cmd`, and no part of what the server
/// is. One that expands `%NAME%` stays, since that works in every client with no launcher.
pub(super) fn simplify(stdio: &mut Stdio) {
    let Some(line @ [program, args @ ..]) = line(stdio) else { return };
    let name = program_name(program);
    if RUNNERS.contains(&name.as_str()) && program.as_literal().is_some() && !is_needed(line) {
        stdio.args = args.to_vec();
        stdio.command = Template::literal(name);
    }
}

/// Names in `env` the variables that `cmd` expands, since some clients pass on no others.
pub(super) fn forward_variables(stdio: &mut Stdio) {
    if stdio.env_file.is_some() {
        return;
    }
    let Some(line) = line(stdio) else { return };
    // Windows compares the names of variables in any case.
    let mut known: HashSet<_> = stdio.env.iter().map(|(key, _)| key.to_ascii_uppercase()).collect();
    known.extend(BASIC_VARIABLES.iter().map(|name| (*name).to_owned()));
    for name in variables(line) {
        if is_variable_name(&name) && known.insert(name.to_ascii_uppercase()) {
            stdio.env.push((name.clone(), Part::Variable(name).into()));
        }
    }
}

fn texts(line: &[Template]) -> impl Iterator<Item = &str> {
    line.iter().flat_map(Template::parts).filter_map(|part| match part {
        Part::Literal(text) => Some(text.as_str()),
        _ => None,
    })
}

fn variables(line: &[Template]) -> Vec<String> {
    texts(line).flat_map(percent_variables).map(str::to_owned).collect()
}
