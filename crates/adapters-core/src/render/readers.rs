//! The clients that read one file, and the text that means the same to all of them.

use std::borrow::Cow;
use std::fmt;

use mcp_env_translate::{Inexpressible, Part, Template};
use mcp_model::Field;
use mcpsync_config_edit::ESCAPED_BRACE;

use crate::{Profile, Scope, Trap};

/// The clients that read the file being written. Most files have only one.
#[derive(Clone, Copy)]
pub(super) struct Readers<'a> {
    /// The client whose keys the entry uses, and which is served if not all can be.
    pub(super) primary: &'a Profile,
    /// The other clients that the server is for, then those that load the entry all the same.
    pub(super) others: &'a [&'a Profile],
    /// How many of `others` the server is for.
    pub(super) sharers: usize,
    pub(super) scope: Scope,
}

/// What keeps a client from being given something exactly.
#[derive(Debug, Clone)]
pub(super) enum Obstacle {
    /// The client with this id has no way to write this in that field.
    Lacks(&'static str, Inexpressible, Field),
    /// A client's id, and the rest of a sentence that says what it does.
    Habit(&'static str, &'static str),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lacks(client, Inexpressible::Literal, field) => {
                write!(f, "{client} would change literal text in `{field}`")
            }
            Self::Lacks(client, what, field) => {
                write!(f, "{client} cannot express {what} like this in `{field}`")
            }
            Self::Habit(client, habit) => write!(f, "{client} {habit}"),
        }
    }
}

impl<'a> Readers<'a> {
    pub(super) fn all(self) -> impl Iterator<Item = &'a Profile> + Clone {
        std::iter::once(self.primary).chain(self.others.iter().copied())
    }

    /// The readers that the server is for.
    pub(super) fn served(self) -> impl Iterator<Item = &'a Profile> {
        self.all().take(1 + self.sharers)
    }

    pub(super) fn primary_alone(self) -> Self {
        Self { others: &[], sharers: 0, ..self }
    }

    pub(super) fn entry_name(self, name: &str) -> Cow<'_, str> {
        self.primary.entry_name(name)
    }

    /// Fails if a reader has `trap`, and `applies` says that it matters here.
    pub(super) fn avoid(
        self,
        trap: Trap,
        habit: &'static str,
        applies: impl FnOnce() -> bool,
    ) -> Result<(), Obstacle> {
        match self.all().find(|reader| reader.has(trap)) {
            Some(reader) if applies() => Err(Obstacle::Habit(reader.id, habit)),
            _ => Ok(()),
        }
    }

    /// Text that every reader takes for exactly `template`.
    pub(super) fn spell(self, field: Field, template: &Template) -> Result<String, Obstacle> {
        if self.primary.has(Trap::RunsLineInShell) && matches!(field, Field::Command | Field::Arg) {
            // The client would paste a variable's value into the line, and the shell would run it.
            let Some(text) = template.as_literal() else {
                return Err(Obstacle::Habit(self.primary.id, "runs its command line in a shell"));
            };
            return Ok(crate::sh::quote(text));
        }
        if self.scope == Scope::User {
            self.avoid(
                Trap::NoRootInUserFile,
                "cannot name the project in the user's file",
                || template.contains(|part| *part == Part::WorkspaceFolder),
            )?;
        }
        if field == Field::Url && self.primary.has(Trap::DecodesUrl) {
            let encoded = template.replace(&mut |part| match part {
                Part::Literal(text) => Some(Template::literal(text.replace('%', "%25"))),
                _ => None,
            });
            return self.spell_in_dialects(field, &encoded);
        }
        self.spell_in_dialects(field, template)
    }

    fn spell_in_dialects(self, field: Field, template: &Template) -> Result<String, Obstacle> {
        if matches!(template.parts().next(), Some(Part::Literal(text)) if text.starts_with('~'))
            && let Some(reader) = self.all().find(|reader| reader.expands_tilde.contains(&field))
        {
            return Err(Obstacle::Habit(reader.id, "expands a leading `~`"));
        }
        if let Some(reader) = self.all().find(|reader| uses_reserved_variable(reader, template)) {
            return Err(Obstacle::Habit(reader.id, "reserves the name of a variable"));
        }
        let template = self.escape_braces(template);
        let dialect = |reader: &Profile| reader.dialect_of(field, self.scope);
        // The readers that cannot evaluate such an expression have been dealt with already.
        if let Some(expression) = template.client_only().first() {
            let owner = self.all().find(|reader| reader.id == expression.client());
            let owner = owner.unwrap_or(self.primary);
            return dialect(owner)
                .write_for(owner.id, &template)
                .map_err(|lack| Obstacle::Lacks(owner.id, lack, field));
        }
        // Try each reader's own way of writing it, until all the others understand one.
        let mut blamed = self.primary;
        for writer in self.all() {
            let text = dialect(writer)
                .write(&template)
                .map_err(|lack| Obstacle::Lacks(writer.id, lack, field))?;
            let misreader = self
                .all()
                .filter(|reader| dialect(reader) != dialect(writer))
                .find(|reader| !dialect(reader).means(&text, &template));
            let Some(misreader) = misreader else { return Ok(text) };
            if misreader.id != self.primary.id {
                blamed = misreader;
            }
        }
        Err(Obstacle::Lacks(blamed.id, Inexpressible::Literal, field))
    }

    /// Text that every reader takes for exactly `text`, with nothing expanded.
    pub(super) fn spell_text(
        self,
        field: Field,
        text: impl Into<String>,
    ) -> Result<String, Obstacle> {
        self.spell(field, &Template::literal(text))
    }

    /// Hides literal text from a client that fills placeholders before it parses the file.
    fn escape_braces(self, template: &Template) -> Cow<'_, Template> {
        let words = self.primary.escape_brace_before;
        let has_brace = |part: &Part| matches!(part, Part::Literal(text) if text.contains('{'));
        if words.is_empty() || !template.contains(has_brace) {
            return Cow::Borrowed(template);
        }
        Cow::Owned(template.replace(&mut |part| {
            let Part::Literal(text) = part else { return None };
            let mut text = text.clone();
            for word in words {
                text = text.replace(&format!("{{{word}"), &format!("{ESCAPED_BRACE}{word}"));
            }
            Some(Template::literal(text))
        }))
    }
}

fn uses_reserved_variable(client: &Profile, template: &Template) -> bool {
    template.contains(|part| match part {
        Part::Variable(name) => client.reserved_variables.contains(&name.as_str()),
        _ => false,
    })
}
