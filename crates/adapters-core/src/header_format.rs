//! The format in which a client puts one variable into a header, such as `Bearer {token}`.
//! As in Python's `str.format`, a literal brace is doubled.

use mcp_env_translate::{Part, Template};

const TOKEN: &str = "{token}";
pub(crate) const DEFAULT_HEADER: &str = "Authorization";
pub(crate) const DEFAULT_FORMAT: &str = "Bearer {token}";

/// The variable and the format, if `value` is made of text and one variable with no default.
pub(crate) fn write(value: &Template) -> Option<(String, String)> {
    let variable = *value.variables().first()?;
    let mut format = String::new();
    for part in value.parts() {
        match part {
            Part::Literal(text) => format.push_str(&text.replace('{', "{{").replace('}', "}}")),
            Part::Variable(name) if name == variable => format.push_str(TOKEN),
            _ => return None,
        }
    }
    Some((variable.to_owned(), format))
}

/// The header's value, unless `format` has a field other than the token.
pub(crate) fn read(variable: &str, format: &str) -> Option<Template> {
    let mut parts = Vec::new();
    let mut rest = format;
    while let Some(at) = rest.find(['{', '}']) {
        parts.push(Part::Literal(rest[..at].to_owned()));
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            parts.push(Part::Literal(rest[..1].to_owned()));
            rest = &rest[2..];
        } else {
            rest = rest.strip_prefix(TOKEN)?;
            parts.push(Part::Variable(variable.to_owned()));
        }
    }
    parts.push(Part::Literal(rest.to_owned()));
    Some(parts.into_iter().collect())
}
