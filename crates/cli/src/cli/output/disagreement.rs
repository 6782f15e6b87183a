//! The versions of a server on which the clients disagree.

use mcpsync_engine::Disagreement;
use similar::{ChangeTag, TextDiff};

use super::{BOLD, DIM, GREEN, Output, RED, printable, short_path};

/// The unchanged lines that are shown around a difference.
const CONTEXT_LINES: usize = 1;

impl Output {
    /// Numbers the versions, and shows how each later one differs from the first.
    pub(crate) fn disagreement(&mut self, disagreement: &Disagreement) {
        let Some(first) = disagreement.versions.first() else { return };
        let server = printable(&disagreement.server);
        self.tell(format_args!("The clients disagree on {BOLD}`{server}`{BOLD:#}:"));
        for (index, version) in disagreement.versions.iter().enumerate() {
            let mut origin = short_path(&version.file);
            if !version.clients.is_empty() {
                origin = format!("{} ({origin})", printable(&version.clients.join(", ")));
            }
            let number = index + 1;
            let comparison = if index == 0 { "" } else { ", compared with 1:" };
            self.tell(format_args!("  {BOLD}{number}{BOLD:#}  {origin}{comparison}"));
            self.differences(&first.text, &version.text);
        }
    }

    fn differences(&mut self, old: &str, new: &str) {
        let diff = TextDiff::from_lines(old, new);
        for operation in diff.grouped_ops(CONTEXT_LINES).iter().flatten() {
            for change in diff.iter_changes(operation) {
                let style = match change.tag() {
                    ChangeTag::Insert => GREEN,
                    ChangeTag::Delete => RED,
                    ChangeTag::Equal => DIM,
                };
                let line = printable(change.value().trim_end());
                self.remark(format_args!("     {style}{}{line}{style:#}", change.tag()));
            }
        }
    }
}
