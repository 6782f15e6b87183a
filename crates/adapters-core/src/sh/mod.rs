//! The `sh -c` script that starts a server exactly.
//!
//! Clients paste values into `$V`, `${V}` and `${V:-d}` wherever they stand, and the shell would
//! then run them. So a script refers to a variable only as `${V?…}`, `${V-}` or `${V:=…}`, which
//! every measured client leaves alone, and its literals are broken up so that they hold no
//! placeholder.

mod read;
mod write;

use mcp_env_translate::{Part, Template, is_variable_name};
use mcp_model::Stdio;

pub(crate) use read::{read, unquote};
pub(crate) use write::{Alias, Root, Style, quote, write};

/// Variables whose value bash makes up when they are read. On macOS, `sh` is bash.
const MADE_UP_BY_SHELL: &[&str] = &[
    "_",
    "BASH",
    "BASHOPTS",
    "BASHPID",
    "DIRSTACK",
    "EPOCHREALTIME",
    "EPOCHSECONDS",
    "FUNCNAME",
    "GROUPS",
    "HISTCMD",
    "IFS",
    "LINENO",
    "OPTERR",
    "OPTIND",
    "PIPESTATUS",
    "PPID",
    "RANDOM",
    "SECONDS",
    "SHELLOPTS",
    "SRANDOM",
];
/// Other variables that bash or zsh resets, converts or refuses to set.
const SHELL_OWNED: &[&str] = &[
    "ARGC",
    "COLUMNS",
    "COMP_WORDBREAKS",
    "EGID",
    "ERRNO",
    "EUID",
    "FUNCNEST",
    "GID",
    "HISTCHARS",
    "HISTSIZE",
    "KEYBOARD_HACK",
    "KEYTIMEOUT",
    "LINES",
    "LISTMAX",
    "MAILCHECK",
    "PS1",
    "PS2",
    "PS4",
    "SAVEHIST",
    "SHLVL",
    "TRY_BLOCK_ERROR",
    "TRY_BLOCK_INTERRUPT",
    "TTYIDLE",
    "UID",
    "USERNAME",
];

/// Finds a pinned runtime. Its folder and the folder of its programs follow.
const FIND_RUNTIME: &str = concat!(
    r#"_data="${XDG_DATA_HOME-}"; case ${_data-} in /*|?:*) ;; *) _data=;; esac; "#,
    r#"_bin="${_data:=${HOME?is not set}/.local/share}/mcpsync/runtimes/"#
);
/// The same in entries that the first release wrote, which follow a relative folder too.
const OLD_FIND_RUNTIME: &str = concat!(
    r#"_data="${XDG_DATA_HOME-}"; "#,
    r#"_bin="${_data:=${HOME?is not set}/.local/share}/mcpsync/runtimes/"#
);
const NOT_INSTALLED: &str =
    "{ echo 'the pinned runtime is not installed: run mcpsync pin' >&2; exit 1; }";
/// As `npx` and `uvx` do, so that the server finds the other programs of its runtime.
const EXTEND_PATH: &str = r#"export PATH="${_bin-}:${PATH-}""#;
/// Stands before a command that the pinned runtime provides.
const IN_RUNTIME: &str = r#""${_bin-}"/"#;

fn is_made_up_by_shell(name: &str) -> bool {
    MADE_UP_BY_SHELL.contains(&name)
        || (name.starts_with("BASH_") && name != "BASH_ENV")
        || name.starts_with("ZSH_")
}

pub(crate) fn can_export(key: &str) -> bool {
    is_variable_name(key) && !SHELL_OWNED.contains(&key) && !is_made_up_by_shell(key)
}

/// Whether a variable in the shell's own environment reaches the server without changing what the
/// script does.
pub(crate) fn passes_through(key: &str) -> bool {
    can_export(key)
        && !key.starts_with('_')
        // macOS drops these when it starts a system program, as `sh` is.
        && !key.starts_with("DYLD_")
        && !["PATH", "HOME", "PWD", "OLDPWD", "CDPATH", "ENV", "BASH_ENV", "XDG_DATA_HOME"]
            .contains(&key)
}

fn templates(stdio: &Stdio) -> impl Iterator<Item = &Template> {
    std::iter::once(&stdio.command)
        .chain(&stdio.args)
        .chain(stdio.env.iter().map(|(_, value)| value))
        .chain(&stdio.cwd)
}

pub(crate) fn templates_mut(stdio: &mut Stdio) -> impl Iterator<Item = &mut Template> {
    std::iter::once(&mut stdio.command)
        .chain(&mut stdio.args)
        .chain(stdio.env.iter_mut().map(|(_, value)| value))
        .chain(&mut stdio.cwd)
}

/// The variables that a script for `stdio` refers to, sorted and each once.
pub(crate) fn variables(stdio: &Stdio) -> Vec<String> {
    let mut names: Vec<_> =
        templates(stdio).flat_map(Template::variables).map(str::to_owned).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// What a working directory starts from.
pub(crate) enum Anchor {
    Absolute,
    /// The project root, with the path from there.
    Root(Template),
    /// A variable, whose value may be either.
    Unknown,
}

pub(crate) fn anchor(cwd: &Template) -> Anchor {
    let mut parts = cwd.parts();
    match (parts.next(), parts.next()) {
        (Some(Part::Literal(text)), _)
            if text.starts_with(['/', '\\']) || text.get(1..2) == Some(":") =>
        {
            Anchor::Absolute
        }
        (Some(Part::Literal(_)), _) => Anchor::Root(cwd.clone()),
        (Some(Part::WorkspaceFolder) | None, None) => Anchor::Root(Template::literal(".")),
        (Some(Part::WorkspaceFolder), Some(Part::Literal(text))) if text.starts_with('/') => {
            let first = text.trim_start_matches('/');
            let first = if first.is_empty() { "./" } else { first };
            Anchor::Root(
                std::iter::once(Part::Literal(first.to_owned())).chain(parts.cloned()).collect(),
            )
        }
        (Some(Part::WorkspaceFolder | Part::UserHome), _) => Anchor::Absolute,
        _ => Anchor::Unknown,
    }
}

/// The path `relative`, written from the placeholder for the project root.
pub(crate) fn under_root(relative: &Template) -> Template {
    let mut path = Template::from(Part::WorkspaceFolder);
    if relative.as_literal() != Some(".") {
        path.extend(std::iter::once(Part::Literal("/".into())).chain(relative.parts().cloned()));
    }
    path
}
