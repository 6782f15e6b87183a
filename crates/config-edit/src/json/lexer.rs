//! Strict JSON tokens, with comments skipped.
//!
//! `jsonc_parser`'s scanner reads numbers, words and comments. In strings and whitespace it would
//! refuse the lone surrogates that JavaScript writes, and let control characters and no-break spaces through.

use jsonc_parser::tokens::Token as Scanned;
use jsonc_parser::{Scanner, ScannerOptions};

use super::string;
use crate::Error;
use crate::text::slice;

const STRICT: ScannerOptions = ScannerOptions {
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    Comma,
    Colon,
    String,
    Number,
    Boolean(bool),
    Null,
    End,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    /// The bounds of the latest token.
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) saw_comment: bool,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, offset: usize) -> Self {
        Self { text, start: offset, end: offset, saw_comment: false }
    }

    pub(super) fn token_text(&self) -> &'a str {
        slice(self.text, self.start..self.end)
    }

    /// What stands between the quotes of the latest token.
    pub(super) fn string_content(&self) -> &'a str {
        slice(self.text, self.start + 1..self.end.saturating_sub(1))
    }

    /// Nearly every token is a string or a sign, so those are read here, and the rest out of line.
    #[inline]
    pub(super) fn next(&mut self) -> Result<Token, Error> {
        loop {
            let bytes = self.text.as_bytes();
            let mut start = self.end;
            while let Some(b' ' | b'\t' | b'\n' | b'\r') = bytes.get(start) {
                start += 1;
            }
            self.start = start;
            let (token, end) = match bytes.get(start) {
                None => (Token::End, start),
                Some(b'"') => (Token::String, string::skip(self.text, start)?),
                Some(b'{') => (Token::OpenBrace, start + 1),
                Some(b'}') => (Token::CloseBrace, start + 1),
                Some(b'[') => (Token::OpenBracket, start + 1),
                Some(b']') => (Token::CloseBracket, start + 1),
                Some(b',') => (Token::Comma, start + 1),
                Some(b':') => (Token::Colon, start + 1),
                Some(_) => match self.scan_other()? {
                    Some(token) => return Ok(token),
                    None => continue,
                },
            };
            self.end = end;
            return Ok(token);
        }
    }

    /// Reads a number or a word, or skips a comment and returns `None`.
    #[cold]
    fn scan_other(&mut self) -> Result<Option<Token>, Error> {
        let rest = slice(self.text, self.start..);
        if !rest.starts_with(|first: char| first.is_ascii_graphic()) {
            return Err(Error::syntax("a character is not allowed here", self.start)
                .with_hint("look for a no-break space or a typographic quote"));
        }
        let mut scanner = Scanner::new(rest, &STRICT);
        let scanned = scanner.scan();
        self.end = self.start + scanner.token_end();
        match scanned {
            Ok(Some(Scanned::Number(_))) => Ok(Some(Token::Number)),
            Ok(Some(Scanned::Boolean(value))) => Ok(Some(Token::Boolean(value))),
            Ok(Some(Scanned::Null)) => Ok(Some(Token::Null)),
            Ok(Some(Scanned::CommentLine(_) | Scanned::CommentBlock(_))) => {
                self.saw_comment = true;
                Ok(None)
            }
            _ => Err(self.invalid_token()),
        }
    }

    fn invalid_token(&self) -> Error {
        let message = match slice(self.text, self.start..).as_bytes() {
            [b'/', b'*', ..] => "a comment is never closed",
            [b'-' | b'+' | b'.' | b'0'..=b'9', ..] => "a number is not valid JSON",
            [b'\'' | b'a'..=b'z' | b'A'..=b'Z', ..] => "keys and strings need double quotes",
            _ => "a character is not allowed here",
        };
        Error::syntax(message, self.start)
    }
}
