//! Hides secrets in text that is about to be shown.

use super::find;

/// `text`, with `***` for each secret that [`find`] sees in it, doubtful ones included.
pub fn redact(name: &str, text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut done = 0;
    for secret in find(name, text) {
        shown.push_str(&text[done..secret.range.start]);
        shown.push_str("***");
        done = secret.range.end;
    }
    shown.push_str(&text[done..]);
    shown
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Masking {
    Secrets,
    EveryValue,
}

/// Masks a line of JSON, TOML or YAML that may be broken. One character stands for each, so that
/// columns stay where they were.
pub(crate) fn mask_line(line: &str, masking: Masking) -> Vec<char> {
    let mut shown = Vec::with_capacity(line.len());
    let mut previous = "";
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let quoted = matches!(first, '"' | '\'');
        if quoted || is_punctuation(first) {
            shown.push(if first.is_control() { ' ' } else { first });
            rest = &rest[first.len_utf8()..];
            if !quoted {
                continue;
            }
        }
        let length = if quoted {
            closing_quote(rest, first)
        } else {
            rest.find(|c| is_punctuation(c) || c == '"')
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        rest = if quoted { after.strip_prefix(first).unwrap_or(after) } else { after };
        let is_key = rest.trim_start().starts_with([':', '=']) && !super::is_secret_name(previous);
        let hide_all = !is_key && (masking == Masking::EveryValue || looks_opaque(token));
        let secrets =
            if hide_all { Vec::new() } else { find(if is_key { "" } else { previous }, token) };
        let mut secrets = secrets.iter().peekable();
        for (at, c) in token.char_indices() {
            secrets.next_if(|secret| secret.range.end <= at);
            let hidden =
                hide_all || secrets.peek().is_some_and(|secret| secret.range.contains(&at));
            shown.push(if hidden || c.is_control() { '*' } else { c });
        }
        shown.extend((rest.len() < after.len()).then_some(first));
        previous = token;
    }
    shown
}

fn is_punctuation(c: char) -> bool {
    c.is_whitespace() || c.is_control() || "{}[],:=".contains(c)
}

fn closing_quote(text: &str, quote: char) -> Option<usize> {
    let mut escaped = false;
    text.find(|c| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    })
}

/// An argument on a line of its own has lost the flag that would give it away.
fn looks_opaque(token: &str) -> bool {
    token.len() >= 8
        && token.contains(|c: char| c.is_ascii_digit())
        && !token.contains([' ', '/', '@', '$', '.'])
}
