//! Values that have a name of their own inside a text: `name=value`, `Name: value`, `"name": "value"`
//! and `--name value`. That covers queries, connection strings, headers, JSON and command lines.

use super::find::{Findings, range_within};
use super::judge::{Verdict, judge, judge_with_scheme};
use super::name::{Meaning, is_one_of};
use super::shape::is_token_char;

/// An ordinary value is searched again for labels of its own. The limit keeps the search linear.
const DEEPEST: usize = 3;

/// A name, and the text around it.
struct Label<'a> {
    before: &'a str,
    name: &'a str,
    /// `=` or `:`, or a space after a flag.
    separator: char,
    /// The text from the value's start on, with any opening quote.
    rest: &'a str,
}

/// `is_one_pair` says that the text is known to be one name and its value, as after `docker -e`.
pub(super) fn find_labelled(text: &str, is_one_pair: bool, findings: &mut Findings) {
    search(text, text, is_one_pair, 0, findings);
}

fn search(whole: &str, text: &str, is_one_pair: bool, depth: usize, findings: &mut Findings) {
    let mut at = 0;
    while let Some(offset) = text[at..].find(is_token_char) {
        let start = at + offset;
        at = text[start..].find(|c| !is_token_char(c)).map_or(text.len(), |length| start + length);
        let Some(label) = Label::read(&text[..start], &text[start..at], &text[at..]) else {
            continue;
        };
        let meaning = label.meaning();
        if !meaning.is_suspect() {
            let unquoted = label.rest.trim_start_matches(['\\', '"', '\'']);
            let word = unquoted.split(|c| !is_token_char(c) && !"+/".contains(c)).next();
            let word = word.unwrap_or("");
            findings.add(range_within(whole, word), None, judge(meaning, word));
            continue;
        }
        let Some(value) = label.value(is_one_pair) else { continue };
        let (verdict, scheme_length) = judge_with_scheme(meaning, value);
        findings.add(range_within(whole, &value[scheme_length..]), Some(label.name), verdict);
        if verdict != Verdict::Secret && depth < DEEPEST {
            search(whole, value, false, depth + 1, findings);
        }
        at = range_within(text, value).end;
    }
}

impl<'a> Label<'a> {
    fn read(before: &'a str, name: &'a str, after: &'a str) -> Option<Self> {
        let unquoted = after.trim_start_matches('\\').strip_prefix(['"', '\'']).unwrap_or(after);
        let spaced = unquoted.trim_start_matches(' ');
        let is_flag = name.starts_with("--");
        let (separator, rest) = match spaced.chars().next()? {
            sign @ ('=' | ':') => (sign, &spaced[1..]),
            ',' if is_flag && unquoted.len() < after.len() => (' ', &spaced[1..]),
            _ if is_flag && spaced.len() < unquoted.len() => (' ', spaced),
            _ => return None,
        };
        // After `TOKEN= `, the value is empty and the next word is something else.
        let skips_spaces = separator != '=' || spaced.len() < unquoted.len();
        let rest = if skips_spaces { rest.trim_start_matches(' ') } else { rest };
        // A colon also follows a scheme, a host, a user, and an image or a folder in a path.
        let is_address =
            separator == ':' && (rest.starts_with("//") || before.ends_with(['/', '@']));
        let is_version_pin = separator == '=' && rest.starts_with('=');
        let is_next_flag = separator == ' ' && rest.starts_with('-');
        if is_address || is_version_pin || is_next_flag {
            return None;
        }
        Some(Self { before, name, separator, rest })
    }

    fn is_in_query(&self) -> bool {
        self.separator == '='
            && self.before.ends_with(['?', '&', '#'])
            && !self.before.ends_with("&&")
    }

    fn meaning(&self) -> Meaning {
        if self.name == "PWD" {
            // This is ODBC's name for the password, though in an environment it is a folder.
            Meaning::Secret
        } else if self.is_in_query() && is_one_of(self.name, "code appid") {
            Meaning::SecretIfRandom
        } else {
            Meaning::of(self.name)
        }
    }

    /// The value, without quotes. There is none if a list or an object follows.
    fn value(&self, is_one_pair: bool) -> Option<&'a str> {
        let rest = self.rest;
        let escapes = rest.len() - rest.trim_start_matches('\\').len();
        if rest[escapes..].starts_with(['"', '\'']) {
            let (quote, inside) = rest.split_at(escapes + 1);
            return Some(until_quote(inside, quote));
        }
        if self.separator == '=' && rest.starts_with('{') && is_one_of(self.name, "pwd password") {
            let inside = &rest[1..];
            return Some(if inside.starts_with('{') {
                until_space(rest)
            } else {
                until_quote(inside, "}")
            });
        }
        if rest.starts_with(['{', '[']) {
            return None;
        }
        let is_first = self.before.is_empty();
        let value = if self.is_in_query() {
            // People paste passwords unescaped, so in one a `#` starts no fragment.
            let is_password = is_one_of(self.name, "password pass pwd");
            until(rest, |c| c.is_whitespace() || "&\"'\\".contains(c) || (c == '#' && !is_password))
        } else if is_first && (is_one_pair || self.separator == ':' || self.is_joined_flag()) {
            rest
        } else if self.before.ends_with('"') && self.separator != ' ' {
            until(rest, |c| c == '"' || c == ';' || (self.separator == ':' && ",}".contains(c)))
                .trim_end_matches('\\')
        } else if self.before.ends_with('\'') && self.separator != ' ' {
            until(rest, |c| c == '\'')
        } else if self.is_in_connection_string() {
            until(rest, |c| c == ';' || c == '"').trim_end_matches('\\')
        } else {
            let scheme = ["Bearer ", "Basic "].iter().find(|scheme| rest.starts_with(**scheme));
            let scheme_length = scheme.map_or(0, |scheme| scheme.len());
            &rest[..scheme_length + until_space(&rest[scheme_length..]).len()]
        };
        Some(value.trim_end())
    }

    fn is_joined_flag(&self) -> bool {
        self.name.starts_with('-') && self.separator == '='
    }

    /// Such pairs end at `;` and may hold spaces, unlike the assignment in `cd x; TOKEN=a run`.
    fn is_in_connection_string(&self) -> bool {
        let is_variable = !self.name.contains(|c: char| c.is_ascii_lowercase());
        self.separator == '='
            && (self.before.ends_with(';')
                || (self.before.ends_with("; ") && !is_variable)
                || (self.before.is_empty() && !is_variable && self.rest.contains(';')))
    }
}

fn until(text: &str, is_end: impl Fn(char) -> bool) -> &str {
    text.split(is_end).next().unwrap_or(text)
}

/// Up to a space, a quote, the end of a command, or the comma before the next pair.
fn until_space(text: &str) -> &str {
    for (at, c) in text.char_indices() {
        let after = &text[at + c.len_utf8()..];
        let is_end = match c {
            '"' | ';' => true,
            '&' | '\\' => after.starts_with(['&', '"']),
            '\'' | '}' => after.is_empty() || after.starts_with([' ', ',']),
            ',' => {
                after.starts_with(' ') || after.trim_start_matches(is_token_char).starts_with('=')
            }
            _ => c.is_whitespace(),
        };
        if is_end {
            return &text[..at];
        }
    }
    text
}

/// Up to the closing `quote`. One that is escaped or doubled does not close.
fn until_quote<'a>(text: &'a str, quote: &str) -> &'a str {
    let mut at = 0;
    while let Some(offset) = text[at..].find(quote) {
        let end = at + offset;
        let backslashes = text[at..end].bytes().rev().take_while(|byte| *byte == b'\\').count();
        at = end + quote.len();
        if backslashes % 2 == 1 {
            continue;
        }
        if !text[at..].starts_with(quote) {
            return &text[..end];
        }
        at += quote.len();
    }
    text
}
