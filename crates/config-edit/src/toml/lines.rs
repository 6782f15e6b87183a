//! Inserting and removing whole lines, with the blank lines that set tables apart.
//!
//! A new table brings one blank line before it, unless it opens the file or the fenced block. A
//! removed table takes that line away, or the one after it if it was first.

use std::ops::Range;

use crate::Scaffold;
use crate::splice::Splices;
use crate::text::{
    content_start, has_open_line, is_whitespace, skip_newline, skip_newline_back, slice,
};

pub(super) struct Lines<'a> {
    text: &'a str,
    newline: &'static str,
    /// The end of the begin marker, if that stays.
    pub(super) block_start: Option<usize>,
    removals: Vec<(Range<usize>, Spacing)>,
    insertions: Vec<(usize, String, Spacing)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spacing {
    /// Set apart by a blank line, like a table.
    Apart,
    /// Directly next to its neighbours, like a key.
    Tight,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str, newline: &'static str) -> Self {
        Self { text, newline, block_start: None, removals: Vec::new(), insertions: Vec::new() }
    }

    pub(super) fn remove(&mut self, lines: Range<usize>, spacing: Spacing) {
        self.removals.push((lines, spacing));
    }

    pub(super) fn insert(&mut self, offset: usize, lines: String, spacing: Spacing) {
        if !lines.is_empty() {
            self.insertions.push((offset, lines, spacing));
        }
    }

    /// `keeps_ours` says whether any of the caller's entries will be left in the file.
    pub(super) fn finish(
        mut self,
        keeps_ours: bool,
        scaffold: &mut Scaffold,
        splices: &mut Splices,
    ) {
        let (text, newline) = (self.text, self.newline);
        let mut runs = self.runs();
        let is_end_removed = runs.last().is_some_and(|run| run.end == text.len());
        let appends = self.insertions.iter().any(|(offset, ..)| *offset == text.len());
        if appends && has_open_line(text) && !is_end_removed {
            splices.insert(text.len(), newline);
            scaffold.newline = true;
        } else if !keeps_ours
            && std::mem::take(&mut scaffold.newline)
            && is_end_removed
            && self.insertions.is_empty()
            && let Some(run) = runs.last_mut()
        {
            run.start = skip_newline_back(text, run.start).unwrap_or(run.start);
        }

        let mut previous = None;
        for (offset, mut lines, spacing) in std::mem::take(&mut self.insertions) {
            // An offset in removed text stands for the place where that text was.
            let run = runs.get(runs.partition_point(|run| run.end < offset));
            let place = run.map_or(offset, |run| run.start.min(offset));
            let is_first = previous.replace(place) != Some(place) && self.opens_section(place);
            if spacing == Spacing::Apart && !is_first {
                lines.insert_str(0, newline);
            } else if spacing == Spacing::Apart && run.is_none_or(|run| run.start > offset) {
                let precedes_table = slice(text, offset..).starts_with('[');
                lines.push_str(if precedes_table { newline } else { "" });
            }
            splices.insert(place, lines);
        }
        for run in runs {
            splices.remove(run);
        }
    }

    fn opens_section(&self, offset: usize) -> bool {
        offset == content_start(self.text) || Some(offset) == self.block_start
    }

    /// The ranges to remove, in order: neighbours joined, and with their blank line.
    fn runs(&mut self) -> Vec<Range<usize>> {
        let text = self.text;
        self.removals.sort_unstable_by_key(|(lines, _)| lines.start);
        self.removals.dedup_by(|(next, _), (run, _)| {
            let is_neighbour = is_whitespace(slice(text, run.end..next.start));
            if is_neighbour {
                run.end = next.end;
            }
            is_neighbour
        });
        let widened = self.removals.iter().map(|(run, spacing)| {
            let blank_before = skip_newline_back(text, run.start).filter(|&start| {
                start == content_start(text) || skip_newline_back(text, start).is_some()
            });
            match (spacing, blank_before) {
                (Spacing::Apart, Some(start)) => start..run.end,
                (Spacing::Apart, None) if self.opens_section(run.start) => {
                    run.start..skip_newline(text, run.end).unwrap_or(run.end)
                }
                _ => run.clone(),
            }
        });
        widened.collect()
    }
}
