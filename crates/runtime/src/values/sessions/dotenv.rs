//! Reads a `.env` file. The usual library would cut `pa$word` short, and quote values in its errors.

use std::fmt;

use camino::Utf8Path;
use mcp_env_translate::is_variable_name;
use mcp_model::{Code, Diagnostic};

use crate::system::files;

/// What a `.env` file holds. `Debug` leaves the values out.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Dotenv {
    /// Its variables, in order.
    pub variables: Vec<(String, String)>,
    /// One for each of the first 20 lines that were skipped. It gives the line's number, never its text.
    pub warnings: Vec<Diagnostic>,
}

/// A file of another kind would otherwise give a warning for each of its lines.
const MOST_WARNINGS: usize = 20;

impl Dotenv {
    /// Reads the file. Nothing is expanded.
    ///
    /// A line is `KEY=value`, perhaps after `export`; any other line is skipped. A quoted value may
    /// span lines. Between double quotes `\n`, `\r`, `\"` and `\\` are escapes; any other backslash is
    /// itself. ` #` starts a comment.
    ///
    /// The file may be a pipe. A program then has 5 s to open it for writing, and 60 s to finish.
    ///
    /// # Errors
    /// If the file is missing, is over 16 MiB, does not arrive in time, or has a value whose end is
    /// not clear. The message gives the line's number, never its text.
    pub fn read(path: &Utf8Path) -> Result<Self, Diagnostic> {
        read_dotenv_as(path, path)
    }
}

impl fmt::Debug for Dotenv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dotenv").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}

/// Messages call the file `shown`.
pub(crate) fn read_dotenv_as(path: &Utf8Path, shown: &Utf8Path) -> Result<Dotenv, Diagnostic> {
    let text = if path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
        files::read_stream(path, files::MAX_PROJECT_FILE).map(Some)
    } else {
        files::read_regular(path, files::MAX_PROJECT_FILE)
    };
    let text = text.map_err(|error| {
        let failure = files::failure("read", shown, &error);
        if error.kind() == std::io::ErrorKind::TimedOut {
            failure.with_hint("start or unlock the program that serves it")
        } else {
            failure
        }
    })?;
    let text = text.ok_or_else(|| {
        Diagnostic::error(Code::NOT_FOUND, format!("there is no file {shown}"))
            .with_hint("create it, or correct the path")
    })?;
    let with_advice = |diagnostic: Diagnostic| {
        diagnostic.with_file(shown).with_hint("write it as KEY=value or KEY='value'")
    };
    let Parsed { pairs, skipped_lines } = parse(&text).map_err(|(line, cause)| {
        with_advice(Diagnostic::error(Code::SYNTAX, format!("line {line} of {shown} {cause}")))
    })?;
    let mut warnings = Vec::new();
    for line in skipped_lines {
        let message =
            format!("line {line} of {shown} is skipped, since it does not set a variable");
        warnings.push(with_advice(Diagnostic::warning(Code::SYNTAX, message)));
    }
    Ok(Dotenv { variables: pairs, warnings })
}

#[derive(Debug, Default, PartialEq)]
struct Parsed {
    pairs: Vec<(String, String)>,
    skipped_lines: Vec<usize>,
}

fn parse(text: &str) -> Result<Parsed, (usize, &'static str)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut rest, mut parsed) = (text.trim_start(), Parsed::default());
    while !rest.is_empty() {
        let number = || text[..text.len() - rest.len()].matches('\n').count() + 1;
        let failure = |cause| (number(), cause);
        let line = rest.split('\n').next().unwrap_or(rest);
        if line.starts_with('#') {
            rest = rest[line.len()..].trim_start();
            continue;
        }
        if line.contains('\0') {
            return Err(failure("holds a NUL"));
        }
        // A line without `=` gets an empty name, and is skipped for that.
        let (before, raw) = line.split_once('=').unwrap_or_default();
        let key = before
            .strip_prefix("export")
            .filter(|key| key.starts_with([' ', '\t']))
            .unwrap_or(before)
            .trim();
        let (value, after) = match raw.trim_start().chars().next() {
            Some(quote @ ('"' | '\'')) => {
                quoted(&rest[line.len() - raw.trim_start().len() + 1..], quote)
                    .ok_or_else(|| failure("has a quote that is never closed"))?
            }
            _ => (
                raw[..raw.find(" #").or(raw.find("\t#")).unwrap_or(raw.len())].trim().to_owned(),
                &rest[line.len()..],
            ),
        };
        if !after
            .trim_start_matches([' ', '\t'])
            .chars()
            .next()
            .is_none_or(|next| matches!(next, '\n' | '#'))
        {
            return Err(failure("has more text after its closing quote"));
        }
        if is_variable_name(key) {
            parsed.pairs.push((key.to_owned(), value));
        } else if parsed.skipped_lines.len() < MOST_WARNINGS {
            parsed.skipped_lines.push(number());
        }
        rest = after.trim_start();
    }
    Ok(parsed)
}

/// The value up to the closing quote, and what follows that.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut value, mut chars) = (String::new(), text.chars());
    loop {
        match (chars.next()?, chars.clone().next()) {
            (c, _) if c == quote => return Some((value, chars.as_str())),
            ('\\', Some(escaped @ ('n' | 'r' | '"' | '\\'))) if quote == '"' => {
                value.push(match escaped {
                    'n' => '\n',
                    'r' => '\r',
                    other => other,
                });
                chars.next();
            }
            (c, _) => value.push(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn values_arrive_as_written() {
        let cases = [
            ("A=pa$word${X}", "pa$word${X}"),
            ("export A = b c # note\r\n", "b c"),
            ("# note\n\nA=a#b=c", "a#b=c"),
            (r"A=C:\new", r"C:\new"),
            ("A='x\\n # y\r\nz' # note", "x\\n # y\nz"),
            (r#"A= "a\n\"b\\ \d""#, "a\n\"b\\ \\d"),
            (r#"A="a\rb""#, "a\rb"),
            ("A= # note", ""),
            ("A=é", "é"),
        ];
        for (text, value) in cases {
            assert_eq!(parse(text).unwrap().pairs, [("A".into(), value.into())], "{text:?}");
        }
    }

    #[test]
    fn a_line_that_sets_no_variable_is_skipped_with_its_whole_value() {
        let parsed = parse("NAME\nmy-key='x\nB=inside'\n1B=2\nA=1").unwrap();
        assert_eq!(parsed.pairs, [("A".into(), "1".into())]);
        assert_eq!(parsed.skipped_lines, [1, 2, 4]);
    }

    #[test]
    fn a_bad_line_is_found() {
        for text in ["A=1\nB='open\n", "A=1\nB='a'b"] {
            assert_eq!(parse(text).map_err(|(line, _)| line), Err(2), "{text:?}");
        }
    }
}
