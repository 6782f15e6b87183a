//! Makes the commands in hints work in the scope that the user is in.
//!
//! The libraries write `mcpsync sync` and know nothing of flags. Every hint and step passes
//! through here on its way out.

use clap::{Command, CommandFactory};
use mcp_model::Diagnostic;

use crate::args::Cli;

const SCOPE_FLAGS: [&str; 2] = ["--user", "--local"];

/// The flag with which the user chose a scope, if any.
#[derive(Clone, Default)]
pub(crate) enum ScopeFlag {
    #[default]
    None,
    User,
    /// One project of several, by its path from the current folder.
    Folder(String),
}

impl ScopeFlag {
    pub(crate) fn of(cli: &Cli) -> Self {
        match &cli.directory {
            _ if cli.user => Self::User,
            Some(folder) => Self::Folder(folder.to_string()),
            None => Self::None,
        }
    }

    pub(super) fn add_to_hints(&self, diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
        let mut scoped = Vec::new();
        for diagnostic in diagnostics {
            scoped.push(match diagnostic.hint() {
                Some(hint) => diagnostic.clone().with_hint(self.add_to(hint)),
                None => diagnostic.clone(),
            });
        }
        scoped
    }

    /// Adds the flag to each of our commands that stands in backticks and takes it.
    pub(super) fn add_to(&self, text: &str) -> String {
        let flag = match self {
            Self::None => return text.to_owned(),
            Self::Folder(folder) if folder == "." => return text.to_owned(),
            Self::Folder(folder) => {
                return text.replace(
                    "`mcpsync ",
                    &format!("`mcpsync -C {} ", mcp_model::shell_word(folder)),
                );
            }
            Self::User => "user",
        };
        let mut pieces = Vec::new();
        for piece in text.split('`') {
            pieces.push(with_flag(piece, flag).unwrap_or_else(|| piece.to_owned()));
        }
        pieces.join("`")
    }
}

/// The command line with the flag after the command's name. `None` if the flag has no place there.
fn with_flag(line: &str, flag: &str) -> Option<String> {
    let mut words: Vec<_> = line.strip_prefix("mcpsync ")?.split(' ').collect();
    // Without a server, `mcpsync run` is the launcher's name and nothing to paste.
    if words == ["run"] || words.iter().any(|word| SCOPE_FLAGS.contains(word)) {
        return None;
    }
    let mut command = &*ALL_COMMANDS;
    let mut depth = 0;
    while let Some(inner) = words.get(depth).and_then(|word| command.find_subcommand(word)) {
        command = inner;
        depth += 1;
    }
    if depth == 0 || command.get_arguments().all(|argument| argument.get_long() != Some(flag)) {
        return None;
    }
    let flag = format!("--{flag}");
    words.insert(depth, &flag);
    Some(format!("mcpsync {}", words.join(" ")))
}

/// Building gives each command its own flags and the global ones.
static ALL_COMMANDS: std::sync::LazyLock<Command> = std::sync::LazyLock::new(|| {
    let mut command = Cli::command();
    command.build();
    command
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flag_follows_the_commands_name_once() {
        let user = ScopeFlag::User;
        assert_eq!(
            user.add_to("`mcpsync add NAME -- COMMAND`, then `mcpsync env set KEY`"),
            "`mcpsync add --user NAME -- COMMAND`, then `mcpsync env set --user KEY`"
        );
        for text in ["`mcpsync sync --user`", "through `mcpsync run`", "mcpsync keeps `a`"] {
            assert_eq!(user.add_to(text), text);
        }
    }
}
