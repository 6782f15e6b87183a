//! Refuses runaway nesting and size before the parser sees it.
//!
//! The parser has a limit too, but first it stores every token of the file, which can take fifty
//! times the text. Its lexer alone stores nothing, and knows what is a string or a comment.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::Error;
use crate::error::MAX_DEPTH;

/// Reading takes about 600 bytes for a value, and 1,200 for a table. A client's file has a few
/// hundred, and one with 10,000 servers about 100,000.
const MOST_VALUES: usize = 400_000;
/// Each line and comment is stored as a token, so the text is limited too.
const MOST_BYTES: usize = 8 << 20;

pub(super) fn check(text: &str) -> Result<(), Error> {
    if text.len() > MOST_BYTES {
        return Err(Error::too_large(format!(
            "it is over TOML's limit of {} MiB",
            MOST_BYTES >> 20
        )));
    }
    let mut values = 0;
    let mut open_brackets = 0;
    // Each dot in a key such as `a.b.c` is one more table.
    let mut dots = 0;
    for token in Source::new(text).lex() {
        let offset = token.span().start();
        if let TokenKind::Equals
        | TokenKind::Comma
        | TokenKind::Dot
        | TokenKind::LeftSquareBracket = token.kind()
        {
            values += 1;
        }
        if values > MOST_VALUES {
            let message = format!("it is over TOML's limit of {MOST_VALUES} keys and values");
            return Err(Error::too_large(message));
        }
        match token.kind() {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => open_brackets += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                if open_brackets == 0 {
                    return Err(Error::syntax("a bracket is closed that was not opened", offset));
                }
                open_brackets -= 1;
            }
            TokenKind::Dot => dots += 1,
            TokenKind::Equals | TokenKind::Comma | TokenKind::Newline => dots = 0,
            _ => {}
        }
        if open_brackets > MAX_DEPTH || dots > MAX_DEPTH {
            return Err(Error::too_deep().at(offset));
        }
    }
    Ok(())
}
