//! From changes to splices, including the making and unmaking of containers.

use std::collections::HashSet;

use serde_json::Value;

use super::JsonFile;
use super::collection::{Item, NewItem, Site};
use super::printer::Style;
use super::walker::Walker;
use crate::backend::{Action, Change};
use crate::splice::Splices;
use crate::text::{has_open_line, indent_before, skip_newline, skip_newline_back, slice};
use crate::{Error, Scaffold, value};

pub(super) fn plan(
    file: &JsonFile<'_>,
    changes: &[Change<'_>],
    scaffold: &mut Scaffold,
) -> Result<Splices, Error> {
    let mut planner = Planner { file, style: Style::of(file), splices: Splices::default() };
    let container = planner.site(file.layout.path.len());
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for change in changes {
        let existing = container.as_ref().zip(change.slot.and_then(|slot| file.item(slot)));
        match (&change.action, existing) {
            (Action::Remove, _) => removed.extend(change.slot),
            (Action::Put(value), Some((site, item))) => planner.update(site, item, value)?,
            (Action::Put(value), None) => {
                let key = file.layout.key_field.is_none().then_some(change.name);
                added.push(NewItem::Value(key, value));
            }
            (Action::Restore { fragment, .. }, Some((_, item))) => {
                planner.splices.replace(item.start..item.end, fragment.trim_ascii());
            }
            (Action::Add(text), _) => added.push(NewItem::Verbatim(text)),
            (Action::Restore { fragment, .. }, None) => {
                added.push(NewItem::Verbatim(fragment.trim_ascii()));
            }
        }
    }
    removed.sort_unstable();
    if added.is_empty() {
        planner.shrink(removed, scaffold);
    } else {
        planner.grow(&removed, added, scaffold);
    }
    Ok(planner.splices)
}

/// The indentation that a new entry will get, unless it stays on the line.
pub(super) fn indent_of_new(file: &JsonFile<'_>, style: Style<'_>) -> Option<String> {
    let planner = Planner { file, style, splices: Splices::default() };
    let outer = match file.levels.len().checked_sub(1) {
        Some(deepest) => planner.site(deepest)?.place_for_new().1?,
        None => "".into(),
    };
    Some(format!("{outer}{}", style.step.repeat(file.layout.path.len() + 1 - file.levels.len())))
}

struct Planner<'f> {
    file: &'f JsonFile<'f>,
    style: Style<'f>,
    splices: Splices,
}

impl<'f> Planner<'f> {
    fn site(&self, depth: usize) -> Option<Site<'f>> {
        let (text, collection) = (self.file.text, self.file.levels.get(depth)?);
        let indent = match self.holder(depth) {
            Some((_, item)) => self.site(depth - 1)?.indent_of(item),
            None => indent_before(text, collection.open).unwrap_or_default(),
        };
        Some(Site { text, collection, indent, style: self.style })
    }

    /// The member whose value is the collection at `depth`, with its index.
    fn holder(&self, depth: usize) -> Option<(usize, &'f Item<'f>)> {
        let open = self.file.levels.get(depth)?.open;
        let parent = self.file.levels.get(depth.checked_sub(1)?)?;
        parent.items.iter().enumerate().find(|(_, item)| item.value_start == open)
    }

    /// Changes only the members that differ, so that comments and layout elsewhere survive.
    fn update(&mut self, parent: &Site<'_>, item: &Item<'_>, new: &Value) -> Result<(), Error> {
        let (text, indent) = (self.file.text, parent.indent_of(item));
        let object = Walker::new(text, item.value_start, self.file.layout).object()?;
        let (Some(object), Some(members)) = (&object, new.as_object()) else {
            let mut out = String::new();
            self.style.item(&mut out, None, new, indent_before(text, item.start));
            self.splices.replace(item.value_start..item.end, out);
            return Ok(());
        };
        let site = Site { text, collection: object, indent, style: self.style };
        let (mut removed, mut present) = (Vec::new(), HashSet::new());
        for (index, member) in object.items.iter().enumerate() {
            let key = member.name.as_deref().unwrap_or_default();
            present.insert(key);
            match members.get(key) {
                Some(new)
                    if self.file.value_of(member).is_some_and(|old| value::same(&old, new)) => {}
                Some(new) => self.update(&site, member, new)?,
                None => removed.push(index),
            }
        }
        let added: Vec<_> = (members.iter().filter(|(key, _)| !present.contains(key.as_str())))
            .map(|(key, value)| NewItem::Value(Some(key), value))
            .collect();
        site.edit(&removed, &added, &mut self.splices);
        Ok(())
    }

    /// Appends entries, inside whichever collections of the path have yet to be made.
    fn grow(&mut self, removed: &[usize], mut added: Vec<NewItem<'f>>, scaffold: &mut Scaffold) {
        let JsonFile { text, layout, levels, .. } = self.file;
        for depth in (levels.len()..=layout.path.len()).rev() {
            let is_list = depth == layout.path.len() && layout.key_field.is_some();
            let key = depth.checked_sub(1).and_then(|parent| layout.path.get(parent).copied());
            let brackets = if is_list { ['[', ']'] } else { ['{', '}'] };
            added = vec![NewItem::Collection { key, brackets, items: added }];
            scaffold.made = Some(scaffold.made.map_or(depth, |made| made.min(depth)));
        }
        let deepest = levels.len().checked_sub(1);
        if let Some(site) = deepest.and_then(|depth| self.site(depth)) {
            if site.edit(removed, &added, &mut self.splices) {
                scaffold.spread = deepest;
            }
            return;
        }
        *scaffold = Scaffold { made: Some(0), newline: has_open_line(text), ..Scaffold::default() };
        let mut out = String::from(if scaffold.newline { self.style.newline } else { "" });
        for root in &added {
            root.write(&mut out, &self.style, Some(""));
        }
        self.splices.insert(text.len(), out + self.style.newline);
    }

    /// Removes entries, and then each collection that was made for them and is left empty.
    fn shrink(&mut self, mut removed: Vec<usize>, scaffold: &mut Scaffold) {
        for depth in (0..self.file.levels.len()).rev() {
            let Some(site) = self.site(depth) else { break };
            if removed.len() < site.collection.items.len() {
                site.edit(&removed, &[], &mut self.splices);
                // What still stands may be emptied later, by another layout on the same file.
                scaffold.made = scaffold.made.filter(|&made| made <= depth);
                scaffold.spread = scaffold.spread.filter(|&spread| spread <= depth);
                return;
            }
            let holder = self.holder(depth);
            let is_made = scaffold.made.is_some_and(|made| made <= depth);
            if !is_made
                || site.has_comments()
                || holder.is_some_and(|(_, item)| self.is_annotated(item))
            {
                site.edit(&removed, &[], &mut self.splices);
                if scaffold.spread == Some(depth) {
                    site.unspread(&mut self.splices);
                }
                break;
            }
            match holder {
                Some((index, _)) => removed = vec![index],
                None => self.remove_root(&site, scaffold.newline),
            }
        }
        *scaffold = Scaffold::default();
    }

    /// Whether a comment stands between the member's key and its value.
    fn is_annotated(&self, member: &Item<'_>) -> bool {
        let text = self.file.text;
        let key_end = super::string::skip(text, member.start).unwrap_or(member.start);
        slice(text, key_end..member.value_start).contains('/')
    }

    fn remove_root(&mut self, root: &Site<'_>, added_newline: bool) {
        let (text, open, past_close) = (root.text, root.collection.open, root.collection.close + 1);
        let end = skip_newline(text, past_close).unwrap_or(past_close);
        let mut start = open;
        if added_newline && end == text.len() {
            start = skip_newline_back(text, open).unwrap_or(open);
        }
        self.splices.remove(start..end);
    }
}
