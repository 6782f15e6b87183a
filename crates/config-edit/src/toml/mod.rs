//! TOML. `toml_edit` supplies the meaning and the spans; it never prints anything.

mod fence;
mod limits;
mod lines;
mod outline;
mod plan;
mod printer;
mod syntax;
mod tree;

use std::borrow::Cow;

use serde_json::Value;
use toml_edit::Item;

use self::outline::{Outline, Piece, Spelling};
pub(crate) use self::printer::print;
use self::tree::Node;
use crate::backend::{Backend, Change, Witness};
use crate::error::MAX_DEPTH;
use crate::splice::Splices;
use crate::text::{line_ending, slice};
use crate::{Error, ErrorKind, Layout, Scaffold, value};

/// The most levels of an entry that is checked by its syntax alone.
const SHALLOW: usize = 8;

pub(crate) struct TomlFile<'a> {
    text: &'a str,
    layout: Layout<'a>,
    newline: &'static str,
    document: toml_edit::Document<&'a str>,
    outline: Outline,
}

/// An entry's text, apart from any file. Both parts are whole lines, or empty.
struct Fragment {
    /// Keys that stand in the table which the first `depth` keys of the path name.
    keys: String,
    depth: usize,
    tables: String,
}

impl<'a> TomlFile<'a> {
    pub(crate) fn parse(text: &'a str, layout: Layout<'a>) -> Result<Self, Error> {
        if layout.path.is_empty() {
            let message = "TOML entries cannot stand at the top level";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        limits::check(text)?;
        let document = toml_edit::Document::parse(text).map_err(|error| parse_error(&error))?;
        let outline = Outline::new(text, document.as_item(), layout)?;
        Ok(Self { text, layout, newline: line_ending(text), document, outline })
    }

    fn container(&self) -> Option<&Item> {
        self.layout.path.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    fn node(&self, slot: usize) -> Option<Node<'_>> {
        let container = self.container()?;
        match self.layout.key_field {
            Some(_) => container.get(slot).map(Node::from),
            None => container.get(self.name(slot)?.as_ref()).map(Node::from),
        }
    }

    fn pieces(&self, slot: usize) -> &[Piece] {
        self.outline.slots.get(slot).map_or(&[], |slot| &slot.pieces)
    }

    fn extract(&self, slot: usize) -> Fragment {
        let mut fragment = Fragment { keys: String::new(), depth: 0, tables: String::new() };
        for piece in self.pieces(slot) {
            let part = match piece.spelling {
                Spelling::Keys { depth } => {
                    fragment.depth = depth;
                    &mut fragment.keys
                }
                Spelling::Table | Spelling::RestOfTable => &mut fragment.tables,
            };
            if piece.spelling == Spelling::Table && !part.is_empty() {
                part.push_str(self.newline);
            }
            part.push_str(slice(self.text, piece.lines.clone()));
            if !part.ends_with('\n') {
                part.push_str(self.newline);
            }
        }
        fragment
    }
}

/// The parser's own `Display` quotes the offending line, so only its message is used.
fn parse_error(error: &toml_edit::TomlError) -> Error {
    let message = error.message().trim_end();
    let converted = if message.contains("recursion") {
        Error::too_deep()
    } else if message.starts_with("duplicate key") {
        Error::new(ErrorKind::Duplicate, "a key or table is defined twice")
            .with_hint("remove or rename one of the two")
    } else {
        Error::new(ErrorKind::Syntax, message)
    };
    converted.at(error.span().map(|span| span.start))
}

impl<'a> Backend<'a> for TomlFile<'a> {
    fn slot_count(&self) -> usize {
        self.outline.slots.len()
    }

    fn name(&self, slot: usize) -> Option<&Cow<'a, str>> {
        self.outline.slots.get(slot)?.name.as_ref()
    }

    fn offset(&self, slot: usize) -> Option<usize> {
        self.outline.slots.get(slot).map(|slot| slot.offset)
    }

    fn value(&self, slot: usize) -> Option<Value> {
        self.node(slot).map(Node::to_json)
    }

    fn surely_holds(&self, slot: usize, value: &Value) -> bool {
        self.node(slot).is_some_and(|node| node.equals(value))
    }

    /// A fragment is a TOML file of its own, so keys come with the header that they stood under.
    fn fragment(&self, slot: usize) -> Option<String> {
        if self.outline.inline.is_some() {
            return Some(print(self.layout, self.name(slot)?, &self.value(slot)?));
        }
        let Fragment { keys, depth, tables } = self.extract(slot);
        let header = match self.layout.path.get(..depth)? {
            [] => String::new(),
            path => format!("[{}]{}", printer::dotted(path), self.newline),
        };
        Some(header + &keys + &tables)
    }

    fn has_container(&self) -> bool {
        self.container().is_some()
    }

    fn root_keys(&self) -> Vec<&str> {
        self.document.iter().map(|(key, _)| key).collect()
    }

    fn has_comments(&self) -> bool {
        has_comments(self.text)
    }

    fn is_fenced(&self, slot: usize) -> bool {
        self.offset(slot).is_some_and(|offset| self.outline.markers.enclose(offset))
    }

    fn read_fragment(&self, name: &str, fragment: &str) -> Option<Value> {
        let file = TomlFile::parse(fragment, self.layout).ok()?;
        let is_alone = file.slot_count() == 1
            && file.outline.inline.is_none()
            && tree::without(file.document.as_item().into(), self.layout.path).is_none();
        if is_alone && file.name(0).is_some_and(|found| found == name) {
            file.value(0)
        } else {
            None
        }
    }

    fn print_new(&self, name: &str, value: &Value) -> Option<String> {
        // Only the whole parser knows its own limit of nesting, so a deep entry goes the long way.
        let is_deep = value::is_too_deep(value, MAX_DEPTH - SHALLOW);
        if is_deep || !value.is_object() || !printer::is_expressible(value) {
            return None;
        }
        let table = printer::entry(self.layout, name, value, self.newline);
        syntax::is_valid(&table).then_some(table)
    }

    /// Each new table starts with a header for a name of its own, and the file's tree takes twenty times its text.
    fn separator_of_checked(&self) -> Option<&str> {
        Some(self.newline)
    }

    fn plan(
        &self,
        changes: &[Change<'_>],
        ours: &dyn Fn(&str) -> bool,
        scaffold: &mut Scaffold,
    ) -> Result<Splices, Error> {
        plan::plan(self, changes, ours, scaffold)
    }

    fn witness(&self, slot: usize) -> Option<Witness<'a>> {
        self.value(slot).map(Witness::Value)
    }

    fn surroundings(&self) -> Vec<Witness<'a>> {
        let others = tree::without(self.document.as_item().into(), self.layout.path);
        others.map(Witness::Value).into_iter().collect()
    }
}

/// Looks for a `#` outside the strings of a valid file.
fn has_comments(text: &str) -> bool {
    let mut rest = text.as_bytes();
    let mut delimiter: &[u8] = b"";
    while let Some(&byte) = rest.first() {
        let len = match (delimiter, byte) {
            ([], b'#') => return true,
            ([], b'"' | b'\'') => {
                let len = if rest.starts_with(&[byte; 3]) { 3 } else { 1 };
                delimiter = rest.get(..len).unwrap_or_default();
                len
            }
            ([b'"', ..], b'\\') => 2,
            ([_, ..], _) if rest.starts_with(delimiter) => {
                // A multi-line string may end in quotes of its own, just before the delimiter.
                delimiter = b"";
                rest.iter().take_while(|&&next| next == byte).count()
            }
            _ => 1,
        };
        rest = rest.get(len..).unwrap_or_default();
    }
    false
}
