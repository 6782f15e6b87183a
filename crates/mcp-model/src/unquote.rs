//! Reports a problem in a file without repeating any of the file's text.

use crate::{Code, Diagnostic, keys};

/// Messages with these codes hold a file's text only between backticks.
const QUOTES_IN_BACKTICKS: [Code; 5] = [
    Code::APPROVAL_IGNORED,
    Code::INVALID_VALUE,
    Code::MISPLACED_KEY,
    Code::SYNTAX,
    Code::TRANSPORT_UNKNOWN,
];

impl Diagnostic {
    /// The same problem with the file's name, line and column, but none of its text.
    ///
    /// This is for a file that a project names but does not own, which may be a list of passwords.
    #[must_use]
    pub fn without_quotes(&self) -> Self {
        let message =
            if says_only_our_words(self) { self.message() } else { self.code().meaning() };
        let message = match self.file() {
            Some(file) => format!("in {file}, which is not quoted here: {message}"),
            None => message.to_owned(),
        };
        let mut plain = Self::error(self.code(), message).with_severity(self.severity());
        if let Some(hint) = self.hint() {
            plain = plain.with_hint(hint);
        }
        if let Some(file) = self.file() {
            plain = plain.with_file(file);
        }
        if let Some(position) = self.position() {
            plain = plain.with_position(position.without_excerpt());
        }
        plain
    }
}

fn says_only_our_words(diagnostic: &Diagnostic) -> bool {
    let is_ours = |word: &str| keys::TOP.iter().chain(keys::SERVER).any(|key| key.name == word);
    let mut quoted = diagnostic.message().split('`').skip(1).step_by(2);
    QUOTES_IN_BACKTICKS.contains(&diagnostic.code()) && quoted.all(is_ours)
}
