//! Refuses runaway nesting before the parser sees it.
//!
//! The parser has a limit too, but first it stores every token of the file, which can take fifty
//! times the text. Its lexer alone stores nothing, and knows what is a string or a comment.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::Error;
use crate::error::MAX_DEPTH;

pub(super) fn check(text: &str) -> Result<(), Error> {
    let mut open_brackets = 0;
    // Each dot in a key such as `a.b.c` is one more table.
    let mut dots = 0;
    for token in Source::new(text).lex() {
        let offset = token.span().start();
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
