//! Reads the script of `sh -c` word by word, as the shell will.

use std::ops::Range;

use super::shape::HOLE;

/// One word of a script, as the program receives it.
#[derive(Default)]
pub(super) struct Word {
    pub(super) text: String,
    /// One item for each byte of `text`.
    origins: Vec<Origin>,
}

#[derive(Clone)]
struct Origin {
    /// The character's bytes in the script, with its backslash if it has one.
    range: Range<usize>,
    /// The quote that it stands in.
    quote: Option<char>,
}

/// The quotes that a reference must close before it and open again after it.
#[derive(Clone, Copy)]
pub(super) struct Quotes {
    close: Option<char>,
    reopen: Option<char>,
}

impl Quotes {
    /// The shell's reference to `variable`, which keeps any value one piece of text.
    pub(super) fn around(self, variable: &str) -> String {
        let mut reference = String::from_iter(self.close);
        reference.push_str(&format!("\"${variable}\""));
        reference.extend(self.reopen);
        reference
    }
}

impl Word {
    fn push(&mut self, c: char, range: Range<usize>, quote: Option<char>) {
        self.text.push(c);
        self.origins.resize(self.text.len(), Origin { range, quote });
    }

    /// The bytes of `script` that a reference to `part` of this word replaces. `part` is not empty.
    pub(super) fn locate(&self, script: &str, part: &Range<usize>) -> (Range<usize>, Quotes) {
        let (first, last) = (&self.origins[part.start], &self.origins[part.end - 1]);
        let mut range = first.range.start..last.range.end;
        let mut quotes = Quotes { close: first.quote, reopen: last.quote };
        // A quote that would be left empty goes too.
        let follows_text = part.start > 0 && self.origins[part.start - 1].range.end == range.start;
        if !follows_text && first.quote.is_some_and(|quote| script[..range.start].ends_with(quote))
        {
            range.start -= 1;
            quotes.close = None;
        }
        if last.quote.is_some_and(|quote| script[range.end..].starts_with(quote)) {
            range.end += 1;
            quotes.reopen = None;
        }
        (range, quotes)
    }
}

/// The words of `script`. There are none if it has a construct with quoting rules of its own.
pub(super) fn split(script: &str) -> Option<Vec<Word>> {
    if ["<<", "`", "$(", "$'"].iter().any(|construct| script.contains(construct)) {
        return None;
    }
    let (mut words, mut word, mut quote) = (Vec::new(), Word::default(), None);
    let mut chars = script.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map(|(_, next)| *next);
        match (quote, c, next) {
            (Some(open), ..) if c == open => quote = None,
            (None, '"' | '\'', _) => quote = Some(c),
            (None | Some('"'), '\\', Some(next)) if quote.is_none() || "$\"\\\n".contains(next) => {
                chars.next();
                if next != '\n' {
                    word.push(next, at..at + 1 + next.len_utf8(), quote);
                }
            }
            (None | Some('"'), '$', Some(next))
                if next.is_ascii_alphanumeric() || "_{@*".contains(next) =>
            {
                while chars.next_if(|(_, c)| c.is_ascii_alphanumeric() || *c == '_').is_some() {}
                word.push(HOLE, at..at + 1, quote);
            }
            (None, ..) if c.is_ascii_whitespace() || ";&|()<>".contains(c) => {
                if !word.text.is_empty() {
                    words.push(std::mem::take(&mut word));
                }
            }
            _ => word.push(c, at..at + c.len_utf8(), quote),
        }
    }
    words.push(word);
    quote.is_none().then_some(words)
}
