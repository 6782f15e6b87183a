//! Reports a problem in a file without repeating any of the file's text.

use crate::{Diagnostic, keys};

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
        plain.0.hint.clone_from(&self.0.hint);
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
    diagnostic.quotes().is_some_and(|quotes| quotes.iter().all(|quote| is_ours(quote)))
}
