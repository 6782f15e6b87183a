//! Finds the secrets inside one value.

use std::ops::Range;

use super::judge::{Verdict, judge, judge_password, judge_with_scheme};
use super::labelled::find_labelled;
use super::name::{Meaning, is_one_of, is_secret_name};
use super::shape::{HOLE, has_both_cases, is_path, is_random, is_wordy};
use super::url::find_in_addresses;
use super::vendor::{find_private_keys, find_tokens};

/// A secret inside a value.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// Its bytes.
    pub range: Range<usize>,
    /// The name that it stands under inside the value, if any: `password`, a query key, a JSON key.
    pub label: Option<String>,
    /// Whether it may well be an ordinary value, which should be hidden but not replaced.
    pub is_doubtful: bool,
}

/// The secrets in `text`, doubtful ones included, in order and never overlapping. `name` is what the
/// value stands under: its variable, its header, or the flag before it; `""` for nothing.
///
/// ```
/// use mcp_model::secret::find;
///
/// let text = "postgres://app:hunter2@db/main";
/// let found = find("DATABASE_URL", text);
/// assert_eq!(&text[found[0].range.clone()], "hunter2");
///
/// assert!(find("PASSWORD", "postgres")[0].is_doubtful);
/// assert!(find("PASSWORD_MIN_LENGTH", "12").is_empty());
/// ```
pub fn find(name: &str, text: &str) -> Vec<Found> {
    if !text.contains("${") {
        return find_in_plain(name, text);
    }
    let mut findings = Findings::default();
    let mut plain = String::with_capacity(text.len());
    for piece in text.split_inclusive('}') {
        let start = if piece.ends_with('}') { piece.find("${") } else { None };
        let Some(start) = start else {
            plain.push_str(piece);
            continue;
        };
        if let Some((variable, default)) = piece[start + 2..piece.len() - 1].split_once(":-") {
            let name = if is_secret_name(variable) {
                variable
            } else {
                name_of_default(name, text.len() == piece.len() && start == 0)
            };
            findings.add_all(range_within(text, default).start, find_in_plain(name, default));
        }
        plain.push_str(&piece[..start]);
        plain.extend(std::iter::repeat_n(HOLE, piece.len() - start));
    }
    findings.add_all(0, find_in_plain(name, &plain));
    findings.finish()
}

/// A default stands under the value's name only if its placeholder is the whole value.
pub(super) fn name_of_default(name: &str, is_whole_value: bool) -> &str {
    if is_whole_value { name } else { "" }
}

/// Like [`find`], for text in which [`HOLE`] stands for each placeholder.
pub(super) fn find_in_plain(name: &str, text: &str) -> Vec<Found> {
    let mut findings = Findings::default();
    let is_json = text.trim_start_matches(['"', '\'', ' ']).starts_with(['{', '['])
        && (text.contains(['"', '\'']) || text.trim_end().ends_with(['}', ']']));
    let is_next_flag = name.starts_with('-') && text.starts_with('-') && !is_random(text);
    let (mut verdict, mut scheme_length) = (Verdict::Ordinary, 0);
    if !is_json && !is_next_flag {
        (verdict, scheme_length) = judge_with_scheme(Meaning::of(name), text);
    }
    if verdict != Verdict::Secret && text.len() >= 6 {
        find_private_keys(text, &mut findings);
        find_tokens(text, &mut findings);
        find_in_addresses(text, &mut findings);
        find_labelled(text, is_one_of(name, "-e --env"), &mut findings);
        find_after_terse_flag(name, text, &mut findings);
    }
    findings.add(scheme_length..text.len(), None, verdict);
    findings.finish()
}

/// `-u user:password`, and flags such as `-p`, which mean a password to some programs only.
fn find_after_terse_flag(flag: &str, text: &str, findings: &mut Findings) {
    if is_one_of(flag, "-u --user --proxy-user") {
        // Docker's `--user` takes a user and a group, and `-u` may take a URL.
        if let Some((user, password)) = text.split_once(':')
            && !is_path(text)
            && !password.starts_with('/')
        {
            let verdict = if !is_wordy(password) {
                judge_password(user, password)
            } else if has_both_cases(password) {
                // A group's name has no capitals.
                Verdict::Doubtful
            } else {
                Verdict::Ordinary
            };
            findings.add(range_within(text, password), Some("password"), verdict);
        }
    } else if is_one_of(flag, "-p -k -a") && looks_like_password(text) {
        findings.add(0..text.len(), None, Verdict::Doubtful);
    }
    // MySQL's programs take the password joined to the flag.
    if text.strip_prefix("-p").is_some_and(looks_like_password) {
        findings.add(2..text.len(), Some("password"), Verdict::Secret);
    }
}

fn looks_like_password(text: &str) -> bool {
    has_both_cases(text)
        && !text.contains([' ', '=', '/'])
        && judge(Meaning::PossibleSecret, text) == Verdict::Secret
}

/// Where `part`, which must be a slice of `text`, lies in it.
pub(super) fn range_within(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// What the several searches of one text have found.
#[derive(Default)]
pub(super) struct Findings(Vec<Found>);

impl Findings {
    pub(super) fn add(&mut self, range: Range<usize>, label: Option<&str>, verdict: Verdict) {
        if verdict != Verdict::Ordinary && !range.is_empty() {
            let is_doubtful = verdict == Verdict::Doubtful;
            self.0.push(Found { range, label: label.map(str::to_owned), is_doubtful });
        }
    }

    fn add_all(&mut self, offset: usize, secrets: Vec<Found>) {
        for secret in secrets {
            let range = offset + secret.range.start..offset + secret.range.end;
            self.0.push(Found { range, ..secret });
        }
    }

    /// Joins what overlaps, so that no part of a secret is left behind.
    fn finish(mut self) -> Vec<Found> {
        self.0.sort_by_key(|secret| secret.range.start);
        let mut joined: Vec<Found> = Vec::new();
        for secret in self.0 {
            match joined.last_mut() {
                Some(last) if secret.range.start < last.range.end => {
                    last.range.end = last.range.end.max(secret.range.end);
                    last.is_doubtful &= secret.is_doubtful;
                    last.label = last.label.take().or(secret.label);
                }
                _ => joined.push(secret),
            }
        }
        joined
    }
}
