//! Which lines of a file belong to which entry.
//!
//! The parser gives a table the span of its header only, and an entry's keys and sub-tables can
//! be anywhere. So every header and key is located, and each entry's neighbouring ones are joined.

use std::borrow::Cow;
use std::ops::Range;

use toml_edit::{Item, Key, Table};

use super::fence::Markers;
use super::tree::Node;
use crate::error::MAX_DEPTH;
use crate::text::{content_start, line_end, line_start, skip_spaces};
use crate::{Error, Layout};

#[derive(Default)]
pub(super) struct Outline {
    pub(super) slots: Vec<Slot>,
    /// In file order. Only comments and blank lines stand between them.
    pub(super) statements: Vec<Statement>,
    pub(super) markers: Markers,
    /// The depth and offset of the container, or of a table around it, if it is written inline.
    pub(super) inline: Option<(usize, usize)>,
    /// The offset of the container's own header, if it has one.
    container_header: Option<usize>,
}

pub(super) struct Slot {
    pub(super) name: Option<Cow<'static, str>>,
    pub(super) offset: usize,
    pub(super) pieces: Vec<Piece>,
}

/// Consecutive lines of one entry, with the comments between them.
pub(super) struct Piece {
    pub(super) lines: Range<usize>,
    pub(super) spelling: Spelling,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// Starts with a header of the entry's own.
    Table,
    /// Keys that a marker has cut off from such a header.
    RestOfTable,
    /// Inline or dotted keys, under the header for the first `depth` keys of the path.
    Keys { depth: usize },
}

/// A header, or a key with its value, as whole lines.
pub(super) struct Statement {
    pub(super) lines: Range<usize>,
    spelling: Spelling,
    slot: Option<usize>,
}

impl Statement {
    pub(super) fn is_header(&self) -> bool {
        self.spelling == Spelling::Table
    }
}

/// Where in the tree the walk is.
#[derive(Clone, Copy)]
struct Position {
    depth: usize,
    is_on_path: bool,
    slot: Option<usize>,
    /// How a key that is found here is spelled.
    spelling: Spelling,
}

impl Outline {
    pub(super) fn new(text: &str, root: &Item, layout: Layout<'_>) -> Result<Self, Error> {
        if Node::from(root).is_deeper_than(MAX_DEPTH) {
            return Err(Error::too_deep());
        }
        let mut outline = Self::default();
        outline.find_slots(root, layout)?;
        if let Some(root) = root.as_table() {
            let spelling = Spelling::Keys { depth: 0 };
            let position = Position { depth: 0, is_on_path: true, slot: None, spelling };
            outline.locate_members(text, layout, root, position);
        }
        outline.statements.sort_unstable_by_key(|statement| statement.lines.start);
        if let Some(fence) = layout.fence {
            let lines = || outline.statements.iter().map(|statement| &statement.lines);
            let starts = std::iter::once(content_start(text)).chain(lines().map(|lines| lines.end));
            let ends = lines().map(|lines| lines.start).chain([text.len()]);
            outline.markers =
                Markers::find(text, fence, starts.zip(ends).map(|(start, end)| start..end));
        }
        outline.join_pieces(text);
        // The parser moves a table that is defined after its sub-tables. A list is in order already.
        outline.slots.sort_by_key(|slot| slot.offset);
        Ok(outline)
    }

    /// The end of the last key under the container's own header.
    pub(super) fn end_of_container_keys(&self) -> Option<usize> {
        let mut section = self.statements_from(self.container_header?).iter();
        let header = section.next()?;
        Some(section.take_while(|key| !key.is_header()).last().unwrap_or(header).lines.end)
    }

    pub(super) fn statements_from(&self, offset: usize) -> &[Statement] {
        let first = self.statements.partition_point(|statement| statement.lines.start < offset);
        self.statements.get(first..).unwrap_or_default()
    }

    fn find_slots(&mut self, root: &Item, layout: Layout<'_>) -> Result<(), Error> {
        let (mut node, mut offset) = (Node::from(root), 0);
        let wrong_type = |depth, expected, offset: usize| {
            Error::wrong_type(&layout.describe(depth), expected).at(offset)
        };
        for (depth, key) in layout.path.iter().enumerate() {
            let table = node.as_table().ok_or_else(|| wrong_type(depth, "a table", offset))?;
            let Some((key, item)) = table.get_key_value(key) else { return Ok(()) };
            (node, offset) = (item.into(), start_of(Some(key)));
            if item.is_value() {
                self.inline.get_or_insert((depth + 1, offset));
            }
        }
        let depth = layout.path.len();
        let slot = |name: Option<&str>, offset| Slot {
            name: name.map(|name| name.to_owned().into()),
            offset,
            pieces: Vec::new(),
        };
        self.slots = if let Some(field) = layout.key_field {
            let elements = node.elements().ok_or_else(|| wrong_type(depth, "an array", offset))?;
            let slots = elements.into_iter().map(|element| {
                let name = element.as_table().and_then(|table| table.get(field)?.as_str());
                slot(name, element.value_span().map_or(0, |span| span.start))
            });
            slots.collect()
        } else {
            let table = node.as_table().ok_or_else(|| wrong_type(depth, "a table", offset))?;
            table.iter().map(|(name, _)| slot(Some(name), start_of(table.key(name)))).collect()
        };
        Ok(())
    }

    fn locate_members(&mut self, text: &str, layout: Layout<'_>, table: &Table, outer: Position) {
        let is_container = outer.is_on_path && outer.depth == layout.path.len();
        for (index, (key, item)) in table.iter().enumerate() {
            let position = Position {
                depth: outer.depth + 1,
                is_on_path: outer.is_on_path && layout.path.get(outer.depth) == Some(&key),
                slot: if is_container { Some(index) } else { outer.slot },
                spelling: outer.spelling,
            };
            match item {
                Item::Value(value) => {
                    let start = line_start(text, start_of(table.key(key)));
                    let lines = start..line_end(text, value.span().map_or(start, |span| span.end));
                    let Position { spelling, slot, .. } = position;
                    self.statements.push(Statement { lines, spelling, slot });
                }
                Item::Table(table) => self.locate_table(text, layout, table, position),
                Item::ArrayOfTables(tables) => {
                    for (index, table) in tables.iter().enumerate() {
                        let slot = if position.is_on_path { Some(index) } else { position.slot };
                        let position = Position { is_on_path: false, slot, ..position };
                        self.locate_table(text, layout, table, position);
                    }
                }
                Item::None => {}
            }
        }
    }

    fn locate_table(
        &mut self,
        text: &str,
        layout: Layout<'_>,
        table: &Table,
        mut position: Position,
    ) {
        if let Some(header) = table.span()
            && !table.is_implicit()
            && !table.is_dotted()
        {
            let lines = line_start(text, header.start)..line_end(text, header.start);
            if position.is_on_path && position.depth == layout.path.len() {
                self.container_header = Some(lines.start);
            }
            self.statements.push(Statement {
                lines,
                spelling: Spelling::Table,
                slot: position.slot,
            });
            position.spelling = match position.slot {
                Some(_) => Spelling::RestOfTable,
                None => Spelling::Keys { depth: position.depth },
            };
        }
        self.locate_members(text, layout, table, position);
    }

    fn join_pieces(&mut self, text: &str) {
        let mut previous_slot = None;
        for Statement { lines, spelling, slot: index } in &self.statements {
            let follows_on = std::mem::replace(&mut previous_slot, *index) == *index;
            let Some(slot) = index.and_then(|index| self.slots.get_mut(index)) else { continue };
            if slot.pieces.is_empty() {
                slot.offset = skip_spaces(text, lines.start);
            }
            let is_keys = |spelling| matches!(spelling, Spelling::Keys { .. });
            match slot.pieces.last_mut() {
                Some(piece)
                    if follows_on
                        && is_keys(piece.spelling) == is_keys(*spelling)
                        && (piece.spelling, *spelling)
                            != (Spelling::RestOfTable, Spelling::Table)
                        && !self.markers.any_within(piece.lines.end..lines.start) =>
                {
                    piece.lines.end = lines.end;
                }
                _ => slot.pieces.push(Piece { lines: lines.clone(), spelling: *spelling }),
            }
        }
    }
}

fn start_of(key: Option<&Key>) -> usize {
    key.and_then(Key::span).map_or(0, |span| span.start)
}
