//! An expression that only one client can evaluate, and its spelling in a manifest.

use std::fmt::{self, Write};

use crate::template::leading_name;
use crate::{Part, Template};

/// How a bracket with no partner is written, and a `%` that would be taken for such an escape.
const ESCAPES: [(char, &str); 5] =
    [('{', "%7B"), ('}', "%7D"), ('<', "%3C"), ('>', "%3E"), ('%', "%25")];

/// An expression that only one client can evaluate, such as Crush's `$(command)`.
///
/// A manifest writes it as `${only:CLIENT:TEXT}`. The text runs to the matching bracket. In it, a
/// bracket with no partner is written `%7B` or `%7D` (`%3C` or `%3E` in `$<only:…>`), and `%25` is `%`.
///
/// ```
/// use mcp_env_translate::{ClientOnly, Part, Template};
///
/// let expression = ClientOnly::new("opencode", "{file:~/.token}");
/// assert_eq!(expression.form(), "{file:…}");
///
/// let template = Template::from(Part::ClientOnly(Box::new(expression)));
/// assert_eq!(template.to_string(), "${only:opencode:{file:~/.token}}");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClientOnly {
    client: String,
    text: String,
}

impl ClientOnly {
    /// `text` as the client with the id `client` reads it. A manifest can spell an id that is made
    /// of ASCII letters, digits, `_`, `.` and `-`, and does not start with `-`.
    pub fn new(client: impl Into<String>, text: impl Into<String>) -> Self {
        Self { client: client.into(), text: text.into() }
    }

    /// The id of the client that can evaluate it.
    pub fn client(&self) -> &str {
        &self.client
    }

    /// The exact text that stands in that client's file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What it means to every other client, if that can be said. A path separator is `/`, which
    /// Windows takes too.
    pub fn portable(&self) -> Option<Template> {
        match self.text.as_str() {
            "${/}" | "${pathSeparator}" => Some(Template::literal("/")),
            "${workspaceRoot}" => Some(Part::WorkspaceFolder.into()),
            _ => None,
        }
    }

    /// The kind of expression, for a message. It leaves out the arguments, which may hold a secret.
    pub fn form(&self) -> String {
        let text = self.text.as_str();
        if text.starts_with("${{") {
            return "${{ … }}".into();
        }
        for opener in ["${", "{"] {
            let Some(body) = text.strip_prefix(opener) else { continue };
            let name = leading_name(body);
            let rest = match &body[name.len()..] {
                "}" => "",
                rest if rest.starts_with(":?") => ":?…",
                rest if rest.starts_with(':') => ":…",
                _ => "…",
            };
            return format!("{opener}{name}{rest}}}");
        }
        if text.starts_with("$(") || text.starts_with('`') { "$(…)" } else { "$…" }.into()
    }

    /// What to write in a manifest so that every client can be given the value.
    pub fn alternative(&self) -> &'static str {
        let text = self.text.as_str();
        if text.starts_with("${workspaceFolder") || text.starts_with("${CLAUDE_PLUGIN_") {
            "write the name or path itself, or one that starts with `${workspaceFolder}`"
        } else {
            "write `${NAME}`, and keep the value in that variable"
        }
    }

    /// Reads from after a placeholder's opening bracket, and returns the length up to and
    /// including its closing one.
    pub(crate) fn parse(body: &str, (open, close): (char, char)) -> Parsed {
        let Some(rest) = body.strip_prefix("only:") else { return Parsed::Other };
        let is_in_id = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
        let (client, rest) = rest.split_at(rest.find(|c| !is_in_id(c)).unwrap_or(rest.len()));
        let Some(rest) = rest.strip_prefix(':') else { return Parsed::Other };
        if client.is_empty() || client.starts_with('-') {
            return Parsed::Other;
        }
        let mut depth = 0_usize;
        for (at, c) in rest.char_indices() {
            if c == open {
                depth += 1;
            } else if c == close && depth > 0 {
                depth -= 1;
            } else if c == close {
                let length = body.len() - rest.len() + at + 1;
                return Parsed::Found(Self::new(client, unescape(&rest[..at])), length);
            }
        }
        Parsed::Unclosed
    }

    pub(crate) fn print(&self, (open, close): (char, char), out: &mut impl Write) -> fmt::Result {
        write!(out, "${open}only:{}:", self.client)?;
        let is_paired = brackets_pair_up(&self.text, open, close);
        for (at, c) in self.text.char_indices() {
            let needs_escape = match c {
                '%' => ESCAPES.iter().any(|(_, escape)| self.text[at..].starts_with(escape)),
                _ => !is_paired && (c == open || c == close),
            };
            match ESCAPES.iter().find(|(plain, _)| needs_escape && *plain == c) {
                Some((_, escape)) => out.write_str(escape)?,
                None => out.write_char(c)?,
            }
        }
        out.write_char(close)
    }
}

pub(crate) enum Parsed {
    Found(ClientOnly, usize),
    Unclosed,
    /// The placeholder is of another kind.
    Other,
}

fn brackets_pair_up(text: &str, open: char, close: char) -> bool {
    let mut depth = 0_usize;
    for c in text.chars() {
        if c == open {
            depth += 1;
        } else if c == close {
            let Some(outer) = depth.checked_sub(1) else { return false };
            depth = outer;
        }
    }
    depth == 0
}

/// `%25` is the last of the escapes, so a `%` that it gives starts no other.
fn unescape(text: &str) -> String {
    let mut text = text.to_owned();
    for (plain, escape) in ESCAPES {
        text = text.replace(escape, &plain.to_string());
    }
    text
}

impl From<ClientOnly> for Part {
    fn from(expression: ClientOnly) -> Self {
        Self::ClientOnly(Box::new(expression))
    }
}

impl Template {
    /// The expressions, at any depth, that only one client can evaluate.
    pub fn client_only(&self) -> Vec<&ClientOnly> {
        let mut found = Vec::new();
        self.walk(&mut |part| {
            if let Part::ClientOnly(expression) = part {
                found.push(&**expression);
            }
        });
        found
    }

    /// A copy without those expressions, by which to judge whether a client can take the rest.
    #[must_use]
    pub fn without_client_only(&self) -> Template {
        self.replace(&mut |part| matches!(part, Part::ClientOnly(_)).then(Template::default))
    }
}
