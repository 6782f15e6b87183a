//! A diagnostic as people read it.

use mcp_model::{Diagnostic, Severity};

use super::group::group;
use super::{BOLD, CYAN, DIM, Output, RED, YELLOW, printable};

impl Output {
    pub(crate) fn diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        let groups = group(diagnostics);
        for (index, group) in groups.iter().enumerate() {
            let diagnostic = group.first;
            let style = match diagnostic.severity() {
                Severity::Error => RED.bold(),
                Severity::Warning => YELLOW.bold(),
                _ => BOLD,
            };
            self.tell(format_args!(
                "{style}{}[{}]{style:#}: {}",
                diagnostic.severity(),
                diagnostic.code(),
                printable(&group.text())
            ));
            if let (Some(file), Some(at)) = (diagnostic.file(), diagnostic.position()) {
                let number = at.line();
                let gutter = " ".repeat(number.to_string().len());
                self.remark(format_args!(
                    "{gutter}{DIM}-->{DIM:#} {}:{number}:{}",
                    printable(file.as_str()),
                    at.column()
                ));
                if !at.excerpt().is_empty() {
                    self.remark(format_args!("{DIM}{number} |{DIM:#} {}", printable(at.excerpt())));
                    self.remark(format_args!(
                        "{gutter} {DIM}|{DIM:#} {}{style}^{style:#}",
                        " ".repeat(at.caret())
                    ));
                }
            }
            // When diagnostics in a row have the same hint, only the last one prints it.
            let is_repeated = groups.get(index + 1).is_some_and(|next| {
                next.first.hint() == diagnostic.hint() && next.first.position().is_none()
            });
            if let Some(hint) = diagnostic.clone().in_scope(&self.scope).hint()
                && !is_repeated
            {
                let hint = printable(hint);
                self.tell(format_args!("  {CYAN}hint{CYAN:#}: {hint}"));
            }
        }
    }
}
