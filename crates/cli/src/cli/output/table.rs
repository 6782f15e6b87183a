//! Text in columns.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, Format, Output, printable, wrap};

/// A wider cell pushes the rest of its own row to the right, and does not widen its column.
/// Otherwise one long name would add its length to every row.
const WIDEST_COLUMN: usize = 80;

/// The spaces between two columns.
const GAP: usize = 2;

/// The style and text of each cell.
pub(crate) type Row = Vec<(Style, String)>;

pub(crate) fn header<const N: usize>(titles: [&str; N]) -> Row {
    titles.into_iter().map(|title| (BOLD, title.to_owned())).collect()
}

impl Output {
    /// Rows of cells, in columns.
    pub(crate) fn table(&mut self, rows: Vec<Row>) {
        if self.format == Format::Json {
            return;
        }
        let columns = columns(&rows);
        for mut row in rows {
            // Empty cells at the end would leave spaces at the end of the line.
            while row.last().is_some_and(|(_, text)| text.is_empty()) {
                row.pop();
            }
            let (last_style, last_text) = row.pop().unwrap_or_default();
            let mut lead = String::new();
            for (column, (style, text)) in columns.iter().zip(&row) {
                let text = printable(text);
                lead.push_str(&format!("{style}{text}{style:#}{}", column.padding_after(&text)));
            }
            let last = format!("{last_style}{}{last_style:#}", printable(&last_text));
            self.line(wrap::last_cell(&lead, &last, self.stdout_width));
        }
    }

    /// A table with any number of columns. Those that a terminal has no room for continue in
    /// another table below, which repeats the first column.
    pub(crate) fn wide_table(&mut self, mut rows: Vec<Row>) {
        while let Some(width) = self.stdout_width {
            let columns = columns(&rows);
            let mut used = 0;
            let mut fitting = 0;
            for column in &columns {
                used += column.width + GAP;
                // Each part needs a column beside the first, or the table would never end.
                if used <= width + GAP || fitting < 2 {
                    fitting += 1;
                }
            }
            if fitting == columns.len() {
                break;
            }
            let mut part = Vec::new();
            for row in &mut rows {
                let rest = row.split_off(fitting.min(row.len()));
                part.push(row.clone());
                row.truncate(1);
                row.extend(rest);
            }
            self.table(part);
            self.line("");
        }
        self.table(rows);
    }
}

fn columns(rows: &[Row]) -> Vec<Column> {
    let mut columns = vec![Column::default(); rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (column, (_, text)) in columns.iter_mut().zip(row) {
            column.fit(&printable(text));
        }
    }
    columns
}

/// A column's width, as a terminal counts it.
#[derive(Clone, Default)]
pub(super) struct Column {
    width: usize,
}

impl Column {
    /// Makes room for a cell, unless that is too wide.
    pub(super) fn fit(&mut self, cell: &str) {
        let width = cell.width();
        if width <= WIDEST_COLUMN {
            self.width = self.width.max(width);
        }
    }

    /// The spaces between a cell and the next column.
    pub(super) fn padding_after(&self, cell: &str) -> String {
        " ".repeat(self.width.saturating_sub(cell.width()) + GAP)
    }
}
