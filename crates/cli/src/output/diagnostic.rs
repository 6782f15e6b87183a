//! A diagnostic as people read it.

use mcp_model::{Diagnostic, Severity};

use super::{BOLD, CYAN, DIM, Output, RED, YELLOW, printable};

impl Output {
    pub(crate) fn diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        for (index, diagnostic) in diagnostics.iter().enumerate() {
            let style = match diagnostic.severity() {
                Severity::Error => RED.bold(),
                Severity::Warning => YELLOW.bold(),
                _ => BOLD,
            };
            self.remark(format_args!(
                "{style}{}[{}]{style:#}: {}",
                diagnostic.severity(),
                diagnostic.code(),
                printable(&diagnostic.to_string())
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
                    self.remark(format_args!("{DIM}{number} |{DIM:#} {}", at.excerpt()));
                    self.remark(format_args!(
                        "{gutter} {DIM}|{DIM:#} {}{style}^{style:#}",
                        " ".repeat(at.caret())
                    ));
                }
            }
            // When diagnostics in a row have the same hint, only the last one prints it.
            let is_repeated = diagnostics
                .get(index + 1)
                .is_some_and(|next| next.hint() == diagnostic.hint() && next.position().is_none());
            if let Some(hint) = diagnostic.hint()
                && !is_repeated
            {
                self.remark(format_args!("  {CYAN}hint{CYAN:#}: {}", printable(hint)));
            }
        }
    }
}
