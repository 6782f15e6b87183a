//! JSON with comments and trailing commas, and nothing looser.

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::node::Reader;
use crate::{Code, Diagnostic};

const MAX_DEPTH: usize = 128;

const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn parse<'a>(text: &'a str, reader: &mut Reader) -> Option<Node<'a>> {
    let too_deep = || {
        Diagnostic::error(Code::LIMIT, format!("nesting is deeper than the limit of {MAX_DEPTH}"))
            .with_hint("flatten this value")
    };
    let (offset, error) = match parse_to_ast(text, &CollectOptions::default(), &JSONC)
        .map(|parsed| parsed.value)
    {
        Ok(Some(root)) => match first_too_deep(&root, 0) {
            None => return Some(root),
            Some(offset) => (offset, too_deep()),
        },
        // Taking this for "no servers" would empty every client while an editor is saving the file.
        Ok(None) => (
            0,
            Diagnostic::error(Code::SYNTAX, "the file is empty")
                .quoting(&[])
                .with_hint(r#"write `{ "mcpServers": {} }` for no servers"#),
        ),
        Err(error) if error.kind().to_string().contains("depth") => {
            (error.range().start, too_deep())
        }
        Err(error) => {
            let at = error.range().start;
            let hint = match text.get(at..).unwrap_or("") {
                rest if ["<<<<", "====", ">>>>"].iter().any(|marker| rest.starts_with(marker)) => {
                    "resolve the merge conflict"
                }
                rest if rest.starts_with('\\') => "write a backslash as `\\\\`",
                _ => "the file is JSON, with comments and trailing commas allowed",
            };
            (
                at,
                Diagnostic::error(Code::SYNTAX, lower_first(&error.kind().to_string()))
                    .quoting(&[])
                    .with_hint(hint),
            )
        }
    };
    reader.report(offset, error);
    None
}

fn first_too_deep(node: &Node<'_>, depth: usize) -> Option<usize> {
    match node {
        Node::Object(_) | Node::Array(_) if depth == MAX_DEPTH => Some(node.start()),
        Node::Object(object) => {
            object.properties.iter().find_map(|member| first_too_deep(&member.value, depth + 1))
        }
        Node::Array(array) => {
            array.elements.iter().find_map(|element| first_too_deep(element, depth + 1))
        }
        _ => None,
    }
}

fn lower_first(message: &str) -> String {
    let mut chars = message.chars();
    chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect()
}
