//! Text in columns.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, Format, Output, printable};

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
        let mut columns = vec![Column::default(); rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &rows {
            for (column, (_, text)) in columns.iter_mut().zip(row) {
                column.fit(&printable(text));
            }
        }
        for mut row in rows {
            // Empty cells at the end would leave spaces at the end of the line.
            while row.last().is_some_and(|(_, text)| text.is_empty()) {
                row.pop();
            }
            let mut line = String::new();
            for (index, (style, text)) in row.iter().enumerate() {
                let text = printable(text);
                line.push_str(&format!("{style}{text}{style:#}"));
                if index + 1 < row.len() {
                    line.push_str(&columns[index].padding_after(&text));
                }
            }
            self.line(line);
        }
    }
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
