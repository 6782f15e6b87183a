//! Fits sentences to a terminal. A pipe gets each one on a single line, for programs to read.

use console::Term;
use textwrap::core::{Word, display_width};
use textwrap::{Options, WordSeparator, WordSplitter};

/// The width of a terminal that does not tell its own.
const USUAL_WIDTH: usize = 80;

/// Longer lines are hard to read, however wide the terminal is.
const WIDEST_SENTENCE: usize = 100;

/// With less room than this beside its lead, a text starts on the next line.
const NARROWEST_CELL: usize = 24;

/// The number of columns, if the stream is a terminal.
pub(super) fn width_of(stream: &Term) -> Option<usize> {
    if !stream.is_term() {
        return None;
    }
    Some(stream.size_checked().map_or(USUAL_WIDTH, |(_, columns)| usize::from(columns)))
}

/// Wraps a sentence, and indents its later lines by more than a hint is.
pub(super) fn sentence(text: &str, width: Option<usize>) -> String {
    match width {
        Some(width) => fill(text, width.min(WIDEST_SENTENCE), "", "    "),
        None => text.to_owned(),
    }
}

/// Wraps the last cell of a row within its column. `lead` is the rest of the row.
pub(super) fn last_cell(lead: &str, cell: &str, width: Option<usize>) -> String {
    let start = display_width(lead);
    let Some(width) = width.filter(|width| start + display_width(cell) > *width) else {
        return format!("{lead}{cell}");
    };
    if start == 0 || start + NARROWEST_CELL <= width {
        fill(cell, width, lead, &" ".repeat(start))
    } else {
        format!("{}\n{}", lead.trim_end(), fill(cell, width, "    ", "    "))
    }
}

fn fill(text: &str, width: usize, first_indent: &str, later_indent: &str) -> String {
    let options = Options::new(width)
        .initial_indent(first_indent)
        .subsequent_indent(later_indent)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation)
        .word_separator(WordSeparator::Custom(unbreakable_pieces));
    textwrap::fill(text, options)
}

/// The words of a line. What stands in backticks is one piece, and so is a path with spaces.
fn unbreakable_pieces(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let words: Vec<_> = WordSeparator::AsciiSpace.find_words(line).collect();
    let mut pieces = Vec::new();
    let mut backticks_left = line.matches('`').count();
    let mut is_in_backticks = false;
    let mut start = 0;
    let mut end = 0;
    for (index, word) in words.iter().enumerate() {
        end += word.len() + word.whitespace.len();
        let backticks = word.matches('`').count();
        backticks_left -= backticks;
        if backticks % 2 == 1 {
            is_in_backticks = !is_in_backticks && backticks_left > 0;
        }
        let is_in_path = words.get(index + 1).is_some_and(|next| continues_path(word, next));
        if !is_in_backticks && !is_in_path {
            pieces.push(Word::from(&line[start..end]));
            start = end;
        }
    }
    Box::new(pieces.into_iter())
}

/// Whether the space between two words is part of a path, as in `Library/Application Support/Code`.
fn continues_path(word: &str, next: &str) -> bool {
    let separators = ['/', '\\'];
    word.contains(separators) && next.contains(separators) && !word.ends_with([',', ';', ':'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_paths_and_hyphenated_words_stay_whole() {
        let text = "run `mcpsync sync --force` on ~/Application Support/a.json in claude-desktop";
        assert_eq!(
            fill(text, 10, "", ""),
            "run\n`mcpsync sync --force`\non\n~/Application Support/a.json\nin\nclaude-desktop"
        );
    }

    #[test]
    fn a_lone_backtick_holds_nothing_together() {
        assert_eq!(fill("one ` two three", 5, "", ""), "one `\ntwo\nthree");
    }
}
