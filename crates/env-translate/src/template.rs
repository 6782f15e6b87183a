//! The meaning of a configuration value, apart from any client's spelling of it.

use std::ops::Range;

use crate::ClientOnly;

/// Literal text and placeholders.
///
/// | Written | Means |
/// |---|---|
/// | `${VAR}`, `${env:VAR}` | A variable |
/// | `${VAR:-text}` | The variable, or `text` if it is unset or empty; `text` may hold placeholders |
/// | `${workspaceFolder}`, `${userHome}` | The project root; the home folder |
/// | `${input:id}` | A value that the client prompts for |
/// | `${project:file}`, `${project:dir}` | A sub-project's file and folder |
/// | `${manifest:dir}` | The folder of the manifest file that has the value |
/// | `${only:CLIENT:TEXT}` | Text that only that client can evaluate: see [`ClientOnly`] |
/// | `$<VAR>`, `$<VAR:-text>`… | The same, in a spelling that no client expands |
/// | `$${`, `$$<` | A literal `${`, `$<` |
/// | `$}`, `$>` in a default | A literal closing bracket |
///
/// Directly before a bracket each `$$` is one `$`. Anything else, `$HOME` included, is literal.
/// Two templates are equal when they mean the same: spans and spelling do not count.
///
/// ```
/// use mcp_env_translate::Template;
///
/// let template = Template::parse("--port=$<env:PORT:-80>");
/// assert_eq!(template.segments()[1].span(), 7..22);
/// assert_eq!(template.to_string(), "--port=${PORT:-80}");
/// ```
#[derive(Debug, Clone, Default)]
pub struct Template(Segments);

/// Most values are one segment, which then needs no list.
#[derive(Debug, Clone)]
enum Segments {
    One(Segment),
    Many(Vec<Segment>),
}

impl Default for Segments {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

/// A [`Part`] and where it stood in the parsed text.
#[derive(Debug, Clone)]
pub struct Segment {
    part: Part,
    span: Range<usize>,
}

/// One piece of a [`Template`].
///
/// ```
/// use mcp_env_translate::{Part, Template};
/// let template = Template::from_iter([Part::UserHome, Part::Literal("/db".into())]);
/// assert_eq!(template.to_string(), "${userHome}/db");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// Text to be delivered as it is.
    Literal(String),
    /// An environment variable that must be set.
    Variable(String),
    /// An environment variable, and what stands in for it when it is unset or empty.
    VariableOr(String, Box<Template>),
    /// The project root.
    WorkspaceFolder,
    /// The user's home folder.
    UserHome,
    /// A value that the client prompts for, by id.
    Input(String),
    /// The file that defines a sub-project, relative to the project root.
    ProjectFile,
    /// A sub-project's folder, relative to the project root.
    ProjectDir,
    /// The folder of the manifest file in which the value is written.
    ManifestDir,
    /// An expression that only one client can evaluate.
    ClientOnly(Box<ClientOnly>),
}

impl Segment {
    /// What the segment means.
    pub fn part(&self) -> &Part {
        &self.part
    }

    /// Its byte range in the parsed text; empty in a template that was built from parts.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

impl Template {
    /// A template that means exactly `text`, whatever it holds.
    pub fn literal(text: impl Into<String>) -> Self {
        Part::Literal(text.into()).into()
    }

    /// The top-level segments. No literal is empty, and no two are adjacent.
    pub fn segments(&self) -> &[Segment] {
        match &self.0 {
            Segments::One(segment) => std::slice::from_ref(segment),
            Segments::Many(segments) => segments,
        }
    }

    /// The top-level parts.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &Part> + Clone {
        self.segments().iter().map(Segment::part)
    }

    /// The text, if the template has no placeholder.
    pub fn as_literal(&self) -> Option<&str> {
        match self.segments() {
            [] => Some(""),
            [Segment { part: Part::Literal(text), .. }] => Some(text),
            _ => None,
        }
    }

    /// The variable's name, if the template is exactly one variable with no default.
    pub fn as_variable(&self) -> Option<&str> {
        match self.segments() {
            [Segment { part: Part::Variable(name), .. }] => Some(name),
            _ => None,
        }
    }

    /// Calls `visit` with every part in order, those inside defaults included.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Part)) {
        for part in self.parts() {
            visit(part);
            if let Part::VariableOr(_, default) = part {
                default.walk(visit);
            }
        }
    }

    /// Whether any part, at any depth, passes `test`.
    pub fn contains(&self, test: impl Fn(&Part) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |part| found |= test(part));
        found
    }

    /// The name in every variable reference, in order, with repeats.
    pub fn variables(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.walk(&mut |part| {
            if let Part::Variable(name) | Part::VariableOr(name, _) = part {
                names.push(name.as_str());
            }
        });
        names
    }

    /// A copy in which each part, at any depth, for which `replace` returns a template is replaced by it.
    #[must_use]
    pub fn replace(&self, replace: &mut impl FnMut(&Part) -> Option<Template>) -> Template {
        let mut result = Template::default();
        for part in self.parts() {
            match (replace(part), part) {
                (Some(replacement), _) => result.extend(replacement.parts().cloned()),
                (None, Part::VariableOr(name, default)) => {
                    result.push(
                        Part::VariableOr(name.clone(), Box::new(default.replace(replace))),
                        0..0,
                    );
                }
                (None, _) => result.push(part.clone(), 0..0),
            }
        }
        result
    }

    pub(crate) fn push_text(&mut self, text: &str, span: Range<usize>) {
        let last = match &mut self.0 {
            Segments::One(segment) => Some(segment),
            Segments::Many(segments) => segments.last_mut(),
        };
        if let Some(Segment { part: Part::Literal(before), span: joined }) = last {
            before.push_str(text);
            joined.end = span.end.max(joined.end);
        } else if !text.is_empty() {
            self.append(Segment { part: Part::Literal(text.to_owned()), span });
        }
    }

    pub(crate) fn push(&mut self, part: Part, span: Range<usize>) {
        match part {
            Part::Literal(text) if text.is_empty() || !self.segments().is_empty() => {
                self.push_text(&text, span)
            }
            part => self.append(Segment { part, span }),
        }
    }

    fn append(&mut self, segment: Segment) {
        self.0 = match std::mem::take(&mut self.0) {
            Segments::Many(segments) if segments.is_empty() => Segments::One(segment),
            Segments::One(first) => Segments::Many(vec![first, segment]),
            Segments::Many(mut segments) => {
                segments.push(segment);
                Segments::Many(segments)
            }
        };
    }
}

impl PartialEq for Template {
    fn eq(&self, other: &Self) -> bool {
        self.parts().eq(other.parts())
    }
}

impl Eq for Template {}

impl From<Part> for Template {
    fn from(part: Part) -> Self {
        Self::from_iter([part])
    }
}

impl Extend<Part> for Template {
    fn extend<I: IntoIterator<Item = Part>>(&mut self, parts: I) {
        parts.into_iter().for_each(|part| self.push(part, 0..0));
    }
}

impl FromIterator<Part> for Template {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let mut template = Self::default();
        template.extend(parts);
        template
    }
}

/// Whether `name` matches `[A-Za-z_][A-Za-z0-9_]*`.
pub fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && leading_name(name).len() == name.len()
}

/// The longest variable name that `text` starts with; empty if there is none.
pub(crate) fn leading_name(text: &str) -> &str {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return "";
    }
    &text[..text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count()]
}
