//! Finds text that a client reads as a given meaning.

use super::{Dialect, Escape, NEVER_SET, Quirk, Spelling};
use crate::{Part, Template};

/// What a client, or its [`Dialect`], lacks to express something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Inexpressible {
    /// It has no variables.
    #[error("a variable")]
    Variable,
    /// It has no defaults, or none like this one.
    #[error("a default")]
    Default,
    /// It has no name for the project root.
    #[error("the project root")]
    WorkspaceFolder,
    /// It has no name for the home folder.
    #[error("the home folder")]
    UserHome,
    /// It cannot prompt.
    #[error("an input")]
    Input,
    /// No client knows sub-projects.
    #[error("a sub-project")]
    Project,
    /// The client would change some of the text, and has no escape for it.
    #[error("text that it would change")]
    Literal,
    /// The client lacks the server's transport.
    #[error("this transport")]
    Transport,
    /// Only the client that the entry was written for knows what this means.
    #[error("another client's own syntax")]
    ClientSpecific,
}

/// How literal text is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Literals {
    Plain,
    Escaped,
}

impl Dialect {
    /// Text that the client reads as exactly `template`: the plain spelling where that is exact,
    /// else one with escapes.
    ///
    /// # Errors
    /// Says what the dialect lacks, if there is no such text.
    pub fn write(self, template: &Template) -> Result<String, Inexpressible> {
        if let Some(text) = template.as_literal()
            && !text.contains(['$', '{', '\\', '`'])
            && !self.mistakes_for_variable_name(text)
            && !self.acts_on_whole(text)
        {
            return Ok(text.to_owned());
        }
        for literals in [Literals::Plain, Literals::Escaped] {
            let text = self.spell(template, literals)?;
            if self.means(&text, template) {
                return Ok(text);
            }
        }
        let has_default = template.contains(|part| matches!(part, Part::VariableOr(..)));
        Err(if has_default { Inexpressible::Default } else { Inexpressible::Literal })
    }

    /// As [`write`](Self::write), for the client with the id `client`, whose own expressions are
    /// written as they are.
    ///
    /// ```
    /// use mcp_env_translate::{Dialect, Template};
    ///
    /// let template = Template::parse("${USER}:${only:crush:$(pass db)}");
    /// assert_eq!(Dialect::SHELL.write_for("crush", &template).unwrap(), "${USER}:$(pass db)");
    /// assert!(Dialect::CLAUDE.write_for("claude", &template).is_err());
    /// ```
    ///
    /// # Errors
    /// Says what the dialect lacks, if there is no such text.
    pub fn write_for(self, client: &str, template: &Template) -> Result<String, Inexpressible> {
        let mut out = String::new();
        let mut between = Template::default();
        for part in template.parts() {
            match part {
                Part::ClientOnly(expression) if expression.client() == client => {
                    let before = std::mem::take(&mut between);
                    let mut text = self.write(&before)?;
                    // A backslash that is harmless at the end of a text would escape the expression.
                    if self.quirk == Quirk::Shell && text.ends_with('\\') {
                        text = self.spell(&before, Literals::Escaped)?;
                    }
                    out.push_str(&text);
                    out.push_str(expression.text());
                }
                _ => between.extend([part.clone()]),
            }
        }
        out.push_str(&self.write(&between)?);
        Ok(out)
    }

    /// Whether the client reads `text` as exactly `template`.
    pub fn means(self, text: &str, template: &Template) -> bool {
        let (read, lints) = self.read(text);
        lints.is_empty() && read == *template
    }

    fn spell(self, template: &Template, literals: Literals) -> Result<String, Inexpressible> {
        let mut out = String::with_capacity(32);
        for part in template.parts() {
            let pieces: &[&str] = match part {
                Part::Literal(text) if literals == Literals::Escaped => &[&self.escape(text)],
                Part::Literal(text) => &[text],
                Part::Variable(name) if self.quirk == Quirk::Refused || !self.takes_name(name) => {
                    return Err(Inexpressible::Variable);
                }
                Part::Variable(name) => match self.variable {
                    Spelling::Braces => &["${", name, "}"],
                    Spelling::EnvColon => &["${env:", name, "}"],
                    Spelling::NoDollar => &["{env:", name, "}"],
                    Spelling::None => return Err(Inexpressible::Variable),
                },
                Part::VariableOr(..) if self.variable == Spelling::None => {
                    return Err(Inexpressible::Variable);
                }
                Part::VariableOr(name, default) => match default.as_literal() {
                    Some(text) if self.defaults => &["${", name, ":-", text, "}"],
                    _ => return Err(Inexpressible::Default),
                },
                Part::WorkspaceFolder if self.workspace_folder => &["${workspaceFolder}"],
                Part::WorkspaceFolder => return Err(Inexpressible::WorkspaceFolder),
                Part::UserHome if self.user_home => &["${userHome}"],
                Part::UserHome => return Err(Inexpressible::UserHome),
                Part::Input(id) if self.inputs => &["${input:", id, "}"],
                Part::Input(_) => return Err(Inexpressible::Input),
                Part::ClientOnly(_) => return Err(Inexpressible::ClientSpecific),
                Part::ProjectFile | Part::ProjectDir | Part::ManifestDir => {
                    return Err(Inexpressible::Project);
                }
            };
            out.extend(pieces.iter().copied());
        }
        Ok(out)
    }

    fn escape(self, text: &str) -> String {
        match self.escape {
            Escape::None => self.escape_by_quirk(text),
            Escape::Doubled if self.quirk == Quirk::Twice => text.replace('$', "$$$$"),
            Escape::Doubled if self.acts_on_whole(text) => format!("${}", text.replace('$', "$$")),
            Escape::Doubled => text.replace('$', "$$"),
            Escape::Backslash => text.replace("${", "\\${"),
            Escape::DoubledBeforeVariable => {
                let mut escaped = String::new();
                for (at, c) in text.char_indices() {
                    if self.starts_with_variable(&text[at..]) {
                        escaped.push('$');
                    }
                    escaped.push(c);
                }
                escaped
            }
        }
    }

    fn escape_by_quirk(self, text: &str) -> String {
        match self.quirk {
            // These look at the text again after they have expanded it, so a default hides nothing.
            Quirk::DollarEnv | Quirk::DollarEnvAtStart | Quirk::CommandOrName => text.to_owned(),
            Quirk::Shell => text.replace('\\', "\\\\").replace('$', "\\$").replace('`', "\\`"),
            Quirk::ThenDotenv => text.replace('$', &format!("${{{NEVER_SET}:-\\$}}")),
            Quirk::Twice => text.replace("${", &format!("${{{NEVER_SET}:-$}}{{{NEVER_SET}:-$}}{{")),
            _ if self.mistakes_for_variable_name(text) => format!("${{{NEVER_SET}:-}}{text}"),
            _ if self.defaults => text.replace('$', &format!("${{{NEVER_SET}:-$}}")),
            _ => text.to_owned(),
        }
    }
}
