//! JSON string literals: finding their end, decoding and writing them.

use std::borrow::Cow;
use std::fmt::Write;

use crate::text::slice;
use crate::{ESCAPED_BRACE, Error};

/// Checks the literal whose opening quote is at `start`, and returns the offset past its end.
pub(super) fn skip(text: &str, start: usize) -> Result<usize, Error> {
    let bytes_from = |offset| text.as_bytes().get(offset..).unwrap_or_default();
    let mut offset = start + 1;
    loop {
        offset += bytes_from(offset)
            .iter()
            .position(|byte| matches!(byte, b'"' | b'\\' | ..0x20))
            .ok_or_else(|| Error::syntax("a string is never closed", start))?;
        offset += match bytes_from(offset) {
            [b'"', ..] => return Ok(offset + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', ..] if code_unit(slice(text, offset..)).is_some() => 6,
            [b'\\', ..] => {
                return Err(Error::syntax("a string has an invalid escape", offset)
                    .with_hint("write a backslash as `\\\\`"));
            }
            _ => {
                return Err(Error::syntax(
                    "a string has a line break or control character",
                    offset,
                ));
            }
        };
    }
}

/// Decodes what stands between the quotes of a literal that [`skip`] accepted.
pub(super) fn decode(raw: &str, escapes_braces: bool) -> Cow<'_, str> {
    if raw.bytes().all(|byte| byte != b'\\') {
        return Cow::Borrowed(raw);
    }
    let mut decoded = String::with_capacity(raw.len());
    let mut rest = raw;
    while let Some(backslash) = rest.find('\\') {
        decoded.push_str(slice(rest, ..backslash));
        let (character, len) = unescape(slice(rest, backslash..));
        rest = slice(rest, backslash + len..);
        let is_guard = escapes_braces && character == '{' && starts_substitution(rest);
        decoded.push(if is_guard { ESCAPED_BRACE } else { character });
    }
    decoded.push_str(rest);
    Cow::Owned(decoded)
}

pub(super) fn write(out: &mut String, string: &str, escapes_braces: bool) {
    if string.bytes().all(|byte| (b' '..0x80).contains(&byte) && !matches!(byte, b'"' | b'\\')) {
        return out.extend(["\"", string, "\""]);
    }
    out.push('"');
    for (offset, character) in string.char_indices() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            ..' ' => _ = write!(out, "\\u{:04x}", u32::from(character)),
            ESCAPED_BRACE
                if escapes_braces
                    && starts_substitution(slice(string, offset + character.len_utf8()..)) =>
            {
                out.push_str("\\u007b");
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}

fn starts_substitution(text: &str) -> bool {
    text.starts_with("env:") || text.starts_with("file:")
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn unescape(text: &str) -> (char, usize) {
    if let Some(first) = code_unit(text) {
        let units = [Some(first), code_unit(slice(text, 6..))];
        return match char::decode_utf16(units.into_iter().flatten()).next() {
            Some(Ok(character)) => (character, 6 * character.len_utf16()),
            _ => (char::REPLACEMENT_CHARACTER, 6),
        };
    }
    let character = match text.chars().nth(1) {
        Some('b') => '\u{8}',
        Some('f') => '\u{c}',
        Some('n') => '\n',
        Some('r') => '\r',
        Some('t') => '\t',
        other => other.unwrap_or('\\'),
    };
    (character, 2)
}

fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4)?;
    // Rust's parser would take a sign, which JSON does not allow.
    if digits.starts_with('+') {
        return None;
    }
    u16::from_str_radix(digits, 16).ok()
}
