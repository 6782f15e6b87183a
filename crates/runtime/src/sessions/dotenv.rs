//! Reads a `.env` file. The usual library would cut `pa$word` short, and quote values in its errors.

use camino::Utf8Path;
use mcp_env_translate::is_variable_name;
use mcp_model::{Code, Diagnostic};

use crate::files;

/// The variables of a `.env` file, in order. Nothing is expanded.
///
/// A line is `KEY=value`, perhaps after `export`. A quoted value may span lines. Between double
/// quotes `\n`, `\"` and `\\` are escapes; any other backslash is itself. ` #` starts a comment.
///
/// The file may be a pipe. A program then has 5 s to open it for writing, and 60 s to finish.
///
/// # Errors
/// If the file is missing, is over 16 MiB, does not arrive in time, or has a line that is not
/// understood. The message gives the line's number, never its text.
pub fn read_dotenv(path: &Utf8Path) -> Result<Vec<(String, String)>, Diagnostic> {
    read_dotenv_as(path, path)
}

/// Messages call the file `shown`.
pub(crate) fn read_dotenv_as(
    path: &Utf8Path,
    shown: &Utf8Path,
) -> Result<Vec<(String, String)>, Diagnostic> {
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
    parse(&text).map_err(|(line, cause)| {
        Diagnostic::error(Code::SYNTAX, format!("line {line} of {shown} {cause}"))
            .with_file(shown)
            .with_hint("write it as KEY=value or KEY='value'")
    })
}

fn parse(text: &str) -> Result<Vec<(String, String)>, (usize, &'static str)> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (mut rest, mut pairs) = (text.trim_start(), Vec::new());
    while !rest.is_empty() {
        let failure = |cause| (text[..text.len() - rest.len()].matches('\n').count() + 1, cause);
        let line = rest.split('\n').next().unwrap_or(rest);
        if line.starts_with('#') {
            rest = rest[line.len()..].trim_start();
            continue;
        }
        let (before, raw) = line.split_once('=').ok_or_else(|| failure("has no `=`"))?;
        let key = before
            .strip_prefix("export")
            .filter(|key| key.starts_with([' ', '\t']))
            .unwrap_or(before)
            .trim();
        if !is_variable_name(key) || line.contains('\0') {
            return Err(failure("does not start with a variable's name, or holds a NUL"));
        }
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
        pairs.push((key.to_owned(), value));
        rest = after.trim_start();
    }
    Ok(pairs)
}

/// The value up to the closing quote, and what follows that.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut value, mut chars) = (String::new(), text.chars());
    loop {
        match (chars.next()?, chars.clone().next()) {
            (c, _) if c == quote => return Some((value, chars.as_str())),
            ('\\', Some(escaped @ ('n' | '"' | '\\'))) if quote == '"' => {
                value.push(if escaped == 'n' { '\n' } else { escaped });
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
            ("\u{feff}export A = b c # note\r\n", "b c"),
            ("# note\n\nA=a#b=c", "a#b=c"),
            (r"A=C:\new", r"C:\new"),
            ("A='x\\n # y\r\nz' # note", "x\\n # y\nz"),
            (r#"A= "a\n\"b\\ \d""#, "a\n\"b\\ \\d"),
            ("A= # note", ""),
            ("A=é", "é"),
        ];
        for (text, value) in cases {
            assert_eq!(parse(text), Ok(vec![("A".into(), value.into())]), "{text:?}");
        }
    }

    #[test]
    fn a_bad_line_is_found() {
        for text in ["A=1\nsecret", "A=1\n1B=2", "A=1\nB='open\n", "A=1\nB='a'b"] {
            assert_eq!(parse(text).map_err(|(line, _)| line), Err(2), "{text:?}");
        }
    }
}
