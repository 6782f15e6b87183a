//! Writes the manifest's spelling.

use std::fmt::{self, Write};

use crate::{Part, Template};

/// Prints the manifest's spelling, which [`Template::parse`] reads back to an equal template.
/// The alternate form, `{:#}`, uses angle brackets, which no client expands.
///
/// ```
/// let template = mcp_env_translate::Template::parse("${A:-${B}}");
/// assert_eq!(format!("{template:#}"), "$<A:-$<B>>");
/// ```
impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let brackets = if f.alternate() { ('<', '>') } else { ('{', '}') };
        print(self, brackets, Position::TopLevel, f)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    TopLevel,
    InDefault,
}

fn print(
    template: &Template,
    (open, close): (char, char),
    position: Position,
    out: &mut impl Write,
) -> fmt::Result {
    let in_default = position == Position::InDefault;
    let count = template.segments().len();
    for (index, part) in template.parts().enumerate() {
        match part {
            Part::Literal(text) => {
                let bracket_follows = in_default || index + 1 < count;
                literal(text, in_default.then_some(close), bracket_follows, out)
            }
            Part::Variable(name) if name == "workspaceFolder" || name == "userHome" => {
                write!(out, "${open}env:{name}{close}")
            }
            Part::Variable(name) => write!(out, "${open}{name}{close}"),
            Part::VariableOr(name, default) => {
                write!(out, "${open}{name}:-")?;
                print(default, (open, close), Position::InDefault, out)?;
                out.write_char(close)
            }
            Part::WorkspaceFolder => write!(out, "${open}workspaceFolder{close}"),
            Part::UserHome => write!(out, "${open}userHome{close}"),
            Part::Input(id) => write!(out, "${open}input:{id}{close}"),
            Part::ProjectFile => write!(out, "${open}project:file{close}"),
            Part::ManifestDir => write!(out, "${open}manifest:dir{close}"),
            Part::ClientOnly(expression) => expression.print((open, close), out),
            Part::ProjectDir => write!(out, "${open}project:dir{close}"),
        }?;
    }
    Ok(())
}

/// Writes literal text, and doubles each `$` that stands directly before a bracket.
/// `closer` ends the default that the text stands in, if any.
fn literal(
    text: &str,
    closer: Option<char>,
    bracket_follows: bool,
    out: &mut impl Write,
) -> fmt::Result {
    let mut dollars = 0;
    for c in text.chars() {
        if matches!(c, '{' | '<') || (closer.is_some() && matches!(c, '}' | '>')) {
            out.write_str(&"$".repeat(dollars + usize::from(Some(c) == closer)))?;
        }
        dollars = if c == '$' { dollars + 1 } else { 0 };
        out.write_char(c)?;
    }
    if bracket_follows { out.write_str(&"$".repeat(dollars)) } else { Ok(()) }
}
