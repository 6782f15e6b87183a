//! A stdio server's process, before it is started.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::Utf8PathBuf;
use mcp_model::{Code, Invocation, Stdio};

use super::env_file;
use super::values::Filler;
use crate::system::session_bus;
use crate::values::machine::environment_key;

pub(crate) struct Program {
    path: PathBuf,
    args: Vec<String>,
    /// `None` removes a variable.
    env: Vec<(OsString, Option<OsString>)>,
    cwd: Option<Utf8PathBuf>,
    /// The variables that count as unset if they are empty.
    unset_if_empty: Vec<String>,
    /// Whether `env` is all that it gets.
    pub(crate) inherits_nothing: bool,
}

impl Program {
    pub(super) fn new(stdio: &Stdio, filler: &mut Filler<'_>, will_start: bool) -> Option<Self> {
        let command = filler.text(&stdio.command);
        let args: Vec<_> = stdio.args.iter().map(|arg| filler.text(arg)).collect();
        let mut pairs = Vec::new();
        if let Some(file) = &stdio.env_file {
            pairs = env_file::read(file, filler, will_start).unwrap_or_default();
        }
        pairs.extend(
            stdio.env.iter().filter_map(|(key, value)| Some((key.clone(), filler.text(value)?))),
        );
        let flags = std::iter::once("")
            .chain(args.iter().flatten().map(|arg| if arg.starts_with('-') { arg } else { "" }));
        let named = pairs
            .iter()
            .map(|(key, value)| (key.as_str(), value))
            .chain(flags.zip(args.iter().flatten()));
        named.for_each(|(name, text)| filler.hide_if_secret(name, text));

        let cwd = match &stdio.cwd {
            Some(cwd) => match filler.path(cwd)? {
                folder if folder.is_dir() => Some(folder),
                _ => {
                    return filler.refuse(
                        Code::NOT_FOUND,
                        &format!("its `cwd`, {cwd}, is no folder"),
                        "it is relative to the project root",
                    );
                }
            },
            None => None,
        };
        let mut env = Vec::new();
        if cfg!(unix)
            && let Some(cwd) = &cwd
        {
            env.push(("PWD".into(), Some(cwd.into())));
        }
        let own_path = pairs
            .iter()
            .rfind(|(key, _)| environment_key(key) == "PATH")
            .map(|(_, path)| path.into());
        let mut search = own_path.or_else(|| std::env::var_os("PATH"));
        env.extend(pairs.into_iter().map(|(key, value)| (key.into(), Some(value.into()))));
        if let Some(runtime) = &stdio.runtime {
            let programs = PathBuf::from(filler.machine.programs_of(runtime));
            let rest = search.replace(programs.clone().into()).unwrap_or_default();
            env.push((
                "PATH".into(),
                std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&rest)))
                    .ok(),
            ));
        }
        let start =
            cwd.as_ref().map_or_else(|| std::env::current_dir().unwrap_or_default(), PathBuf::from);
        let path =
            find_program(&command?, search.as_deref(), &start).or_else(|| match stdio.runtime {
                Some(_) => filler.refuse(
                    Code::NOT_PINNED,
                    "the pinned runtime is not installed: run mcpsync pin",
                    "it installs exactly what mcpsync.pins records",
                ),
                // The arguments are not quoted, since they may hold a secret.
                None if stdio.command_holds_arguments() => filler.refuse(
                    Code::NOT_FOUND,
                    "its `command` holds arguments, and no program has that whole name",
                    "put the program in `command`, and the rest in `args`",
                ),
                None => filler.refuse(
                    Code::NOT_FOUND,
                    &format!("the command `{}` is not found, or not executable", stdio.command),
                    "install it, or put its folder on PATH",
                ),
            })?;
        let mut unset_if_empty = Vec::new();
        if filler.invocation.empty_is_unset {
            unset_if_empty
                .extend(filler.invocation.server.variables().into_iter().map(str::to_owned));
        }
        let args = args.into_iter().collect::<Option<_>>()?;
        Some(Self { path, args, env, cwd, unset_if_empty, inherits_nothing: false })
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.args);
        self.cwd.iter().for_each(|cwd| _ = command.current_dir(cwd));
        for (key, value) in std::env::vars_os() {
            if self.is_leftover(key.to_str().unwrap_or_default(), &value) {
                command.env_remove(key);
            }
        }
        if self.inherits_nothing {
            command.env_clear();
        }
        for (key, value) in &self.env {
            match value {
                Some(value) => command.env(key, value),
                None => command.env_remove(key),
            };
        }
        command
    }

    /// All that tells this program from another, values included. An upgrade in place changes it too.
    pub(super) fn identity(&self) -> String {
        let folder = self
            .cwd
            .as_ref()
            .map_or_else(|| std::env::current_dir().unwrap_or_default(), PathBuf::from);
        let mut stamps = Vec::new();
        for path in
            std::iter::once(self.path.clone()).chain(self.args.iter().map(|arg| folder.join(arg)))
        {
            let file = path.metadata().ok().filter(std::fs::Metadata::is_file);
            stamps.push(file.map(|file| (file.len(), file.modified().ok())));
        }
        format!("{:?}", (&self.path, &self.args, &self.env, folder, stamps))
    }

    /// Whether the entry set this variable only to hand something to the launcher.
    fn is_leftover(&self, key: &str, value: &OsStr) -> bool {
        key.starts_with(Invocation::ALIAS_PREFIX)
            || (key == session_bus::ADDRESS && std::env::var_os(session_bus::IS_BORROWED).is_some())
            || key.starts_with(Invocation::INPUT_PREFIX)
            || (value.is_empty() && self.unset_if_empty.iter().any(|name| name == key))
    }
}

/// Unlike `Command`, this finds `npx.cmd` on Windows.
fn find_program(command: &str, search: Option<&OsStr>, start: &Path) -> Option<PathBuf> {
    // Some clients do not pass on PATHEXT, which lists the endings to try.
    let endings: &[&str] = if cfg!(windows) { &["", ".exe", ".cmd", ".bat"] } else { &[""] };
    endings
        .iter()
        .find_map(|ending| which::which_in(format!("{command}{ending}"), search, start).ok())
}
