//! Checks a new table by the parser's grammar, without the cost of building its tree.
//!
//! The tree would add only a check for repeated keys, which the members of a value cannot have.

use toml_parser::parser::{Event, EventKind, parse_document};
use toml_parser::{ParseError, Source};

pub(super) fn is_valid(text: &str) -> bool {
    let source = Source::new(text);
    let tokens = source.lex().into_vec();
    let mut grammar_error: Option<ParseError> = None;
    let mut token_error: Option<ParseError> = None;
    let mut decode = |event: Event| match (event.kind(), source.get(event)) {
        (EventKind::SimpleKey, Some(key)) => key.decode_key(&mut (), &mut token_error),
        (EventKind::Scalar, Some(scalar)) => _ = scalar.decode_scalar(&mut (), &mut token_error),
        _ => {}
    };
    parse_document(&tokens, &mut decode, &mut grammar_error);
    grammar_error.is_none() && token_error.is_none()
}

#[cfg(test)]
mod tests {
    use super::is_valid;

    #[test]
    fn a_fault_in_the_grammar_a_key_or_a_value_is_found() {
        assert!(is_valid("[a.\"b c\"]\r\nd = [1, \"\\n\", { e = true }]\r\n"));
        for text in ["[a\n", "a = [1\n", "a b = 1\n", "\"\\x\" = 1\n", "a = \"\0\"\n", "a = nul\n"]
        {
            assert!(!is_valid(text), "{text:?}");
        }
    }
}
