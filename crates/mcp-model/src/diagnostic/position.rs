//! Turns a byte offset into a line, a column and an excerpt that is safe to show.

use crate::secret::{Masking, mask_line};

/// Characters shown on each side of the place.
const CONTEXT: usize = 60;

/// A place in a file, with the text around it. Secrets in that text are masked.
///
/// ```
/// let position = mcp_model::Position::new("{\n  oops\n}", 4);
/// assert_eq!((position.line(), position.column()), (2, 3));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Position {
    line: usize,
    column: usize,
    excerpt: String,
    caret: usize,
}

impl Position {
    /// The place at byte `offset` of a file that belongs to someone else. Every value in the
    /// excerpt is masked, since nothing is known about which of them are secret.
    pub fn new(text: &str, offset: usize) -> Self {
        Cursor::new(text).position(offset, Masking::EveryValue)
    }

    /// The same line and column with none of the text, for a place that must not be quoted.
    #[must_use]
    pub fn without_excerpt(&self) -> Self {
        Self { line: self.line, column: self.column, excerpt: String::new(), caret: 0 }
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The line's text, cut to the part around the place. It is empty if the file may not be quoted.
    pub fn excerpt(&self) -> &str {
        &self.excerpt
    }

    /// How many characters of the excerpt come before the place.
    pub fn caret(&self) -> usize {
        self.caret
    }
}

/// Remembers how far it has counted and masked, so that a file full of problems stays linear.
pub(crate) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
    column: usize,
    line_start: usize,
    masked_line: Option<Vec<char>>,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        Self { text, offset: start, line: 1, column: 0, line_start: start, masked_line: None }
    }

    pub(crate) fn position(&mut self, offset: usize, masking: Masking) -> Position {
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let offset = self.text.floor_char_boundary(offset).max(self.offset);
        let passed = &self.text[self.offset..offset];
        if let Some(last_break) = passed.rfind('\n') {
            self.line += passed.bytes().filter(|b| *b == b'\n').count();
            self.line_start = self.offset + last_break + 1;
            self.offset = self.line_start;
            self.column = 0;
            self.masked_line = None;
        }
        self.column += self.text[self.offset..offset].chars().count();
        self.offset = offset;

        let rest = &self.text[self.line_start..];
        let masked = self
            .masked_line
            .get_or_insert_with(|| mask_line(rest.lines().next().unwrap_or(""), masking));
        let caret = self.column.min(CONTEXT);
        let excerpt = masked.iter().skip(self.column - caret).take(caret + CONTEXT).collect();
        Position { line: self.line, column: self.column + 1, excerpt, caret }
    }
}
