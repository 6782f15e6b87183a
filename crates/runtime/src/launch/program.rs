//! A stdio server's process, before it is started.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use camino::Utf8PathBuf;
use mcp_model::{Code, Invocation, Stdio};

use super::env_file;
use super::values::Filler;

pub(crate) struct Program {
    path: PathBuf,
    args: Vec<String>,
    /// `None` removes a variable.
    env: Vec<(OsString, Option<OsString>)>,
    cwd: Option<Utf8PathBuf>,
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
        let mut env: Vec<_> = leftovers(filler.invocation).map(|key| (key, None)).collect();
        env.extend(cwd.iter().filter(|_| cfg!(unix)).map(|cwd| ("PWD".into(), Some(cwd.into()))));
        let own_path = pairs.iter().rfind(|(key, _)| key == "PATH").map(|(_, path)| path.into());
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
        // Unlike `Command`, this finds `npx.cmd` on Windows.
        let path =
            which::which_in(command?, search, start).ok().or_else(|| match stdio.runtime {
                Some(_) => filler.refuse(
                    Code::NOT_PINNED,
                    "the pinned runtime is not installed: run mcpsync pin",
                    "it installs exactly what mcpsync.pins records",
                ),
                None => filler.refuse(
                    Code::NOT_FOUND,
                    &format!("the command `{}` is not found, or not executable", stdio.command),
                    "install it, or put its folder on PATH",
                ),
            })?;
        Some(Self { path, args: args.into_iter().collect::<Option<_>>()?, env, cwd })
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.args);
        self.cwd.iter().for_each(|cwd| _ = command.current_dir(cwd));
        for (key, value) in &self.env {
            match value {
                Some(value) => command.env(key, value),
                None => command.env_remove(key),
            };
        }
        command
    }
}

/// The variables that the entry set only to hand something to the launcher.
fn leftovers(invocation: &Invocation) -> impl Iterator<Item = OsString> {
    let used = invocation.server.variables();
    let is_leftover = move |(key, value): &(OsString, OsString)| {
        let key = key.to_str().unwrap_or_default();
        key.starts_with(Invocation::ALIAS_PREFIX)
            || key.starts_with(Invocation::INPUT_PREFIX)
            || (invocation.empty_is_unset && value.is_empty() && used.contains(&key))
    };
    std::env::vars_os().filter(is_leftover).map(|(key, _)| key)
}
