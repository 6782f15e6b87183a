//! From changes to splices, including the making and unmaking of the container.

use std::ops::Range;

use super::YamlFile;
use super::printer::{self, Style};
use super::tree::{Level, Member};
use crate::backend::{Action, Change};
use crate::splice::Splices;
use crate::text::{has_open_line, line_ending, line_start, skip_newline_back, slice};
use crate::{Error, ErrorKind, Scaffold};

const EMPTY: &str = " {}";
/// YAML looks no further than this many characters for the `:` after a key.
const MAX_KEY: usize = 1024;

pub(super) fn plan(
    file: &YamlFile<'_>,
    changes: &[Change<'_>],
    scaffold: &mut Scaffold,
) -> Result<Splices, Error> {
    let mut splices = Splices::default();
    if changes.is_empty() {
        return Ok(splices);
    }
    let (text, depth) = (file.text, file.layout.path.len());
    let root = file.tree.levels.first();
    let holder = root.and_then(|root| {
        root.members.iter().find(|member| file.layout.path.first() == Some(&member.name.as_ref()))
    });
    let braces = empty_braces(file)?;
    let siblings = file.container().map_or(&[][..], |container| &container.members);
    let margin =
        root.and_then(|root| root.members.first()).map_or(0, |first| file.indent_of(first));
    let indent = siblings.first().map_or(margin + 2 * depth, |first| file.indent_of(first));
    let style = Style { newline: line_ending(text), step: indent.saturating_sub(margin).max(2) };

    let mut replaced: Vec<(Range<usize>, String)> = Vec::new();
    let mut added = String::new();
    for change in changes {
        if !matches!(change.action, Action::Remove)
            && printer::text(change.name).chars().count() > MAX_KEY
        {
            let message = format!("a name is longer than YAML's limit of {MAX_KEY} characters");
            return Err(Error::new(ErrorKind::Unsupported, message).with_hint("shorten it"));
        }
        let mut new = String::new();
        match &change.action {
            Action::Remove => {}
            Action::Add(text) => new.push_str(text),
            Action::Restore { fragment, .. }
                if fragment.len() - fragment.trim_start_matches(' ').len() == indent =>
            {
                new.extend([*fragment, if has_open_line(fragment) { style.newline } else { "" }]);
            }
            Action::Restore { value, .. } => style.member(&mut new, change.name, value, indent),
            Action::Put(value) => style.member(&mut new, change.name, value, indent),
        }
        match change.slot.and_then(|slot| siblings.get(slot)) {
            Some(member) => replaced.push((file.lines_of(member), new)),
            None => added.push_str(&new),
        }
    }

    let is_emptied = added.is_empty()
        && replaced.iter().filter(|(_, new)| new.is_empty()).count() == siblings.len();
    if is_emptied && let Some(holder) = holder {
        let start = line_start(text, holder.start);
        let header = slice(text, start..).split_inclusive('\n').next().unwrap_or_default();
        if scaffold.made.is_some() && !header.contains('#') {
            replaced.push((start..start + header.len(), String::new()));
        } else if let Some(colon) = header.find(':')
            && scaffold.spread.is_some()
        {
            splices.insert(start + colon + 1, EMPTY);
        }
    }
    if !added.is_empty() {
        if let Some(key) = file.layout.path.first()
            && holder.is_none()
        {
            added =
                format!("{}{}:{}{added}", " ".repeat(margin), printer::text(key), style.newline);
            scaffold.made = Some(depth);
        }
        if let Some(at) = braces {
            splices.remove(at..at + EMPTY.len());
            scaffold.spread = Some(depth);
        }
        let last = siblings.last().or(holder).or(root.and_then(|root| root.members.last()));
        let end = last.map_or(file.tree.end, |last| file.lines_of(last).end);
        if end == text.len()
            && has_open_line(text)
            && replaced.iter().all(|(lines, _)| lines.end < end)
        {
            if last.is_some_and(|last| last.block_end == Some(end)) {
                let message = "it ends inside a block of text, which a line break would change";
                return Err(Error::new(ErrorKind::Unsupported, message)
                    .at(end)
                    .with_hint("end the file with a line break"));
            }
            added.insert_str(0, style.newline);
            scaffold.newline = true;
        }
        replaced.push((end..end, added));
    }
    if is_emptied {
        let first = replaced.iter().map(|(lines, _)| lines.start).min().unwrap_or_default();
        let reach_the_end =
            replaced.iter().map(|(lines, _)| lines.len()).sum::<usize>() == text.len() - first;
        if scaffold.newline
            && reach_the_end
            && let Some(at) = skip_newline_back(text, first)
        {
            replaced.push((at..first, String::new()));
        }
        *scaffold = Scaffold::default();
    } else if scaffold.newline
        && let Some(at) = start_of_removed_tail(text, &replaced)
    {
        replaced.extend(skip_newline_back(text, at).map(|end| (end..at, String::new())));
        scaffold.newline = false;
    }
    replaced.into_iter().for_each(|(lines, new)| splices.replace(lines, new));
    Ok(splices)
}

/// Where the removed lines start that run to the end of the text, if nothing is put there.
fn start_of_removed_tail(text: &str, replaced: &[(Range<usize>, String)]) -> Option<usize> {
    let mut sorted: Vec<_> = replaced.iter().collect();
    sorted.sort_by_key(|(lines, _)| std::cmp::Reverse((lines.start, lines.end)));
    let mut start = text.len();
    for (lines, new) in sorted {
        if lines.end != start || !new.is_empty() {
            break;
        }
        start = lines.start;
    }
    (start < text.len()).then_some(start)
}

/// Where the container is written as ` {}`, if it is. Anything else but a block cannot be edited.
fn empty_braces(file: &YamlFile<'_>) -> Result<Option<usize>, Error> {
    let text = file.text;
    let starts_line = |member: &Member| {
        member.is_simple
            && slice(text, line_start(text, member.start)..member.start)
                .bytes()
                .all(|byte| byte == b' ')
    };
    let mut braces = None;
    for (depth, Level { members, inline }) in file.tree.levels.iter().enumerate() {
        let empty = inline.and_then(|at| at.checked_sub(1)).filter(|at| {
            slice(text, ..*at).ends_with(':') && slice(text, *at..).starts_with(EMPTY)
        });
        braces = if depth > 0 { empty } else { None };
        let first_on_shared_line = match *inline {
            Some(at) if braces.is_none() => Some(at),
            _ => members.iter().find(|member| !starts_line(member)).map(|member| member.start),
        };
        if let Some(at) = first_on_shared_line {
            let message = format!(
                "{} is not written one key a line, so it cannot be edited",
                file.layout.describe(depth)
            );
            return Err(Error::new(ErrorKind::Unsupported, message)
                .at(at)
                .with_hint("write each key at the start of a line, with no braces, tag or `?`"));
        }
    }
    Ok(braces)
}
