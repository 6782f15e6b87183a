//! What to do, with the commands of ours in it kept apart from the words around them.

use std::fmt;

use super::suggest::shell_word;

/// How a command of ours starts in the text from which a [`Hint`] is made.
const OPENING: &str = "`mcpsync ";

/// What the user should do.
///
/// It is made from text in which each of our commands stands in backticks. Whoever writes one need
/// not know where the user stands, since [`in_scope`](Self::in_scope) adds the flag for that.
///
/// ```
/// use mcp_model::{CommandScope, Hint};
///
/// let hint = Hint::from("run `mcpsync env set KEY`");
/// assert_eq!(hint.in_scope(&CommandScope::User).as_str(), "run `mcpsync env set --user KEY`");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Hint {
    text: String,
    parts: Vec<HintPart>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum HintPart {
    Words(String),
    Command(HintedCommand),
}

/// A command of mcpsync that a [`Hint`] names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct HintedCommand {
    /// The folder after `-C`, quoted for a shell.
    folder: Option<String>,
    name: String,
    args: Vec<String>,
}

/// Where a hinted command is to work.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum CommandScope {
    /// In the project of the current folder.
    #[default]
    Here,
    /// On the user's own manifest.
    User,
    /// In the project at this path from the current folder.
    Folder(String),
}

impl HintedCommand {
    fn from_line(line: &str) -> Self {
        let mut args: Vec<_> = line.split(' ').map(str::to_owned).collect();
        let mut name = args.remove(0);
        // Only `env` has commands of its own.
        if name == "env" && args.first().is_some_and(|word| !word.starts_with('-')) {
            name = format!("env {}", args.remove(0));
        }
        Self { folder: None, name, args }
    }

    /// Such as `sync` or `env set`.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn move_to(&mut self, scope: &CommandScope) {
        // Without a server, `mcpsync run` is the launcher's name and nothing to paste.
        if self.name == "run" && self.args.is_empty() {
            return;
        }
        let names_scope = self.args.iter().any(|word| word == "--user" || word == "--local");
        match scope {
            CommandScope::User if !names_scope => self.args.insert(0, "--user".to_owned()),
            CommandScope::Folder(folder) if folder != "." => {
                self.folder = Some(shell_word(folder).to_string());
            }
            _ => {}
        }
    }
}

impl fmt::Display for HintedCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("mcpsync")?;
        if let Some(folder) = &self.folder {
            write!(f, " -C {folder}")?;
        }
        for word in std::iter::once(&self.name).chain(&self.args) {
            write!(f, " {word}")?;
        }
        Ok(())
    }
}

impl Hint {
    fn of_parts(parts: Vec<HintPart>) -> Self {
        let mut text = String::new();
        for part in &parts {
            match part {
                HintPart::Words(words) => text.push_str(words),
                HintPart::Command(command) => text.push_str(&format!("`{command}`")),
            }
        }
        Self { text, parts }
    }

    /// The hint as it is shown.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Our commands in it.
    pub fn commands(&self) -> impl Iterator<Item = &HintedCommand> {
        self.parts.iter().filter_map(|part| match part {
            HintPart::Command(command) => Some(command),
            HintPart::Words(_) => None,
        })
    }

    /// The same hint, with commands that work in `scope` when they are pasted.
    #[must_use]
    pub fn in_scope(&self, scope: &CommandScope) -> Self {
        let mut parts = self.parts.clone();
        for part in &mut parts {
            if let HintPart::Command(command) = part {
                command.move_to(scope);
            }
        }
        Self::of_parts(parts)
    }
}

impl serde::Serialize for Hint {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.text)
    }
}

impl<T: Into<String>> From<T> for Hint {
    fn from(text: T) -> Self {
        let text = text.into();
        let mut parts = Vec::new();
        let mut rest = text.as_str();
        while let Some((words, after)) = rest.split_once(OPENING)
            && let Some((line, after)) = after.split_once('`')
        {
            parts.push(HintPart::Words(words.to_owned()));
            parts.push(HintPart::Command(HintedCommand::from_line(line)));
            rest = after;
        }
        parts.push(HintPart::Words(rest.to_owned()));
        Self { text, parts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scoped(text: &str, scope: CommandScope) -> String {
        Hint::from(text).in_scope(&scope).text
    }

    #[test]
    fn the_users_flag_follows_the_commands_name_once() {
        assert_eq!(
            scoped("`mcpsync add NAME -- COMMAND`, then `mcpsync env set KEY`", CommandScope::User),
            "`mcpsync add --user NAME -- COMMAND`, then `mcpsync env set --user KEY`"
        );
        for text in ["`mcpsync sync --user`", "through `mcpsync run`", "mcpsync keeps `a`"] {
            assert_eq!(scoped(text, CommandScope::User), text);
        }
    }

    #[test]
    fn a_folder_is_quoted_and_comes_first() {
        let scope = CommandScope::Folder("my app".into());
        assert_eq!(scoped("run `mcpsync sync`", scope), "run `mcpsync -C 'my app' sync`");
    }
}
