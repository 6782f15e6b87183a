//! From changes to splices, for each way that an entry can be spelled.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

use super::lines::{Lines, Spacing};
use super::outline::{Piece, Spelling};
use super::tree::Node;
use super::{Fragment, TomlFile, fence, printer};
use crate::backend::{Action, Change};
use crate::splice::Splices;
use crate::text::{skip_newline_back, slice};
use crate::{Error, ErrorKind, Scaffold, value};

pub(super) fn plan(
    file: &TomlFile<'_>,
    changes: &[Change<'_>],
    ours: &dyn Fn(&str) -> bool,
    scaffold: &mut Scaffold,
) -> Result<Splices, Error> {
    if let Some((depth, offset)) = file.outline.inline
        && !changes.is_empty()
    {
        let message =
            format!("{} is written inline, so it cannot be edited", file.layout.describe(depth));
        return Err(Error::new(ErrorKind::Unsupported, message).at(offset).with_hint(
            "give each of its entries a `[header]` of its own, or delete it if it is empty",
        ));
    }
    let mut planner = Planner {
        file,
        splices: Splices::default(),
        lines: Lines::new(file.text, file.newline),
        removed: HashSet::new(),
        our_tables: Vec::new(),
        other_tables: Vec::new(),
    };
    for change in changes {
        let pieces = change.slot.map_or(&[][..], |slot| file.pieces(slot));
        match &change.action {
            Action::Remove => pieces.iter().for_each(|piece| planner.remove(piece)),
            Action::Put(value) => planner.put(change, pieces, value)?,
            Action::Add(table) => planner.append((*table).to_owned(), true),
            Action::Restore { fragment, value } => {
                let fragment = TomlFile::parse(fragment, file.layout)?.extract(0);
                planner.restore(change.name, pieces, fragment, value, ours(change.name));
            }
        }
    }
    Ok(planner.finish(ours, scaffold))
}

struct Planner<'f> {
    file: &'f TomlFile<'f>,
    splices: Splices,
    lines: Lines<'f>,
    /// The starts of the pieces that go.
    removed: HashSet<usize>,
    our_tables: Vec<String>,
    /// Restored tables that are not the caller's, and so do not belong in its fence.
    other_tables: Vec<String>,
}

impl Planner<'_> {
    fn put(&mut self, change: &Change<'_>, pieces: &[Piece], new: &Value) -> Result<(), Error> {
        let (file, name) = (self.file, change.name);
        if !new.is_object() || !printer::is_expressible(new) {
            let message = format!("`{}` cannot be written as a TOML table", name.escape_debug());
            return Err(Error::new(ErrorKind::Unsupported, message)
                .with_hint("TOML has no null, and no integer above 9223372036854775807"));
        }
        let node = change.slot.and_then(|slot| file.node(slot));
        match node.and_then(|node| replacements(node, new)) {
            Some(values) => {
                values.into_iter().for_each(|(span, text)| self.splices.replace(span, text))
            }
            None => self.rewrite(name, pieces, new, true),
        }
        Ok(())
    }

    /// Prints the entry afresh: in place of its first piece and spelled like it, or as a new table.
    fn rewrite(&mut self, name: &str, pieces: &[Piece], new: &Value, is_ours: bool) {
        let TomlFile { layout, newline, .. } = *self.file;
        let text = match pieces.first().map(|piece| piece.spelling) {
            Some(Spelling::Keys { depth }) => {
                let path = [layout.path.get(depth..).unwrap_or_default(), &[name]].concat();
                printer::dotted_entry(&path, new, newline)
            }
            _ => printer::entry(layout, name, new, newline),
        };
        match pieces.first() {
            Some(first) => self.replace(pieces, first, &text),
            None => self.append(text, is_ours),
        }
    }

    fn restore(
        &mut self,
        name: &str,
        pieces: &[Piece],
        saved: Fragment,
        value: &Value,
        is_ours: bool,
    ) {
        let Fragment { keys, depth, tables } = saved;
        let spelled = |spelling| pieces.iter().find(|piece| piece.spelling == spelling);
        let (old_keys, old_table) = (spelled(Spelling::Keys { depth }), spelled(Spelling::Table));
        let is_under_container = depth == self.file.layout.path.len();
        let container_end =
            if is_under_container { self.file.outline.end_of_container_keys() } else { None };

        if keys.is_empty() {
            match old_table {
                Some(piece) => self.replace(pieces, piece, &tables),
                None => {
                    pieces.iter().for_each(|piece| self.remove(piece));
                    self.append(tables, is_ours);
                }
            }
        } else if let Some(piece) = old_keys
            && tables.is_empty()
        {
            self.replace(pieces, piece, &keys);
        } else if let Some(offset) = container_end {
            pieces.iter().for_each(|piece| self.remove(piece));
            self.lines.insert(offset, keys, Spacing::Tight);
            // Sub-tables have to follow the keys that define their parent, so they go last.
            self.other_tables.extend(Some(tables).filter(|tables| !tables.is_empty()));
        } else {
            self.rewrite(name, pieces, value, is_ours);
        }
    }

    /// Puts `text` in place of `kept`, and removes the entry's other pieces.
    fn replace(&mut self, pieces: &[Piece], kept: &Piece, text: &str) {
        // The last line keeps its own ending, or its lack of one.
        let Range { start, end } = kept.lines;
        let end = skip_newline_back(self.file.text, end).unwrap_or(end);
        let len = skip_newline_back(text, text.len()).unwrap_or(text.len());
        self.splices.replace(start..end, slice(text, ..len));
        pieces
            .iter()
            .filter(|piece| piece.lines != kept.lines)
            .for_each(|piece| self.remove(piece));
    }

    fn remove(&mut self, piece: &Piece) {
        let spacing =
            if piece.spelling == Spelling::Table { Spacing::Apart } else { Spacing::Tight };
        self.lines.remove(piece.lines.clone(), spacing);
        self.removed.insert(piece.lines.start);
    }

    fn append(&mut self, table: String, is_ours: bool) {
        if is_ours { &mut self.our_tables } else { &mut self.other_tables }.push(table);
    }

    fn finish(mut self, ours: &dyn Fn(&str) -> bool, scaffold: &mut Scaffold) -> Splices {
        let file = self.file;
        let kept: Vec<_> = (file.outline.slots.iter())
            .filter(|slot| slot.name.as_deref().is_some_and(ours))
            .flat_map(|slot| &slot.pieces)
            .filter(|piece| !self.removed.contains(&piece.lines.start))
            .collect();
        let tables = self.our_tables.join(file.newline);
        let keeps_ours = !kept.is_empty() || !tables.is_empty();
        match file.layout.fence {
            Some(fence) => {
                scaffold.block =
                    fence::arrange(file, fence, &kept, tables, scaffold.block, &mut self.lines);
            }
            None => self.lines.insert(file.text.len(), tables, Spacing::Apart),
        }
        self.lines.insert(file.text.len(), self.other_tables.join(file.newline), Spacing::Apart);
        self.lines.finish(keeps_ours, scaffold, &mut self.splices);
        self.splices
    }
}

/// The inline values to replace so that `node` means `new`, or `None` if lines would come or go.
fn replacements(node: Node<'_>, new: &Value) -> Option<Vec<(Range<usize>, String)>> {
    if value::same(&node.to_json(), new) {
        return Some(Vec::new());
    }
    let by_member = || {
        let (table, members) = (node.as_table()?, new.as_object()?);
        let mut all = Vec::new();
        for (key, new) in members {
            all.extend(replacements(table.get(key)?.into(), new)?);
        }
        (table.len() == members.len()).then_some(all)
    };
    by_member().or_else(|| Some(vec![(node.value_span()?, printer::inline(new))]))
}
