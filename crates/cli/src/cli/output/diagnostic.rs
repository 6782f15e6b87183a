//! A diagnostic as people read it.

use std::collections::HashMap;

use mcp_model::{Diagnostic, Severity};

use super::group::group;
use super::{BOLD, CYAN, DIM, Output, RED, YELLOW, printable};

impl Output {
    pub(crate) fn diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        let groups = group(diagnostics);
        let last_with_hint: HashMap<_, _> =
            groups.iter().enumerate().map(|(index, group)| (group.first.hint(), index)).collect();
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
            // Of the diagnostics that have the same hint, only the last one prints it.
            let is_repeated = last_with_hint.get(&diagnostic.hint()) != Some(&index)
                && diagnostic.position().is_none();
            if let Some(hint) = diagnostic.clone().in_scope(&self.scope).hint()
                && !is_repeated
            {
                let hint = printable(hint);
                self.tell(format_args!("  {CYAN}hint{CYAN:#}: {hint}"));
            }
        }
    }
}
