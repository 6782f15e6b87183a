//! The parts that every command's outcome has, as text or as one JSON object.

use mcpsync::ops::{Changes, Outcome, Status};
use serde::Serialize;

use super::text::printable_json;
use super::{CYAN, DIM, Output, Stream, printable};

impl Output {
    /// `show_report` prints the command's own report, and is called only for text.
    pub(crate) fn show<T: Serialize>(
        &mut self,
        outcome: Outcome<T>,
        show_report: impl FnOnce(&T, &mut Self),
    ) -> Status {
        let outcome = outcome.in_scope(&self.scope);
        if !self.is_json() {
            self.as_text(&outcome, show_report);
            return outcome.status;
        }
        self.problems_of(&outcome);
        match serde_json::to_string_pretty(&outcome) {
            Ok(object) => self.push(Stream::Stdout, printable_json(&object)),
            Err(error) => self.check_stdout(Err(error.into())),
        }
        outcome.status
    }

    pub(crate) fn show_changes(&mut self, outcome: Outcome<Changes>) -> Status {
        self.show(outcome, |changes, output| output.changes(changes))
    }

    /// One project of several, whose commands name its folder already.
    pub(crate) fn show_part(&mut self, outcome: &Outcome<Changes>) {
        let outer = std::mem::take(&mut self.scope);
        self.as_text(outcome, |changes, output| output.changes(changes));
        self.scope = outer;
    }

    fn as_text<T>(&mut self, outcome: &Outcome<T>, show_report: impl FnOnce(&T, &mut Self)) {
        if let Some(report) = &outcome.report {
            show_report(report, self);
        }
        self.problems_of(outcome);
        for step in std::mem::take(&mut self.steps).iter().chain(&outcome.next) {
            self.sentence(format_args!("{CYAN}next{CYAN:#}: {}", printable(step.as_str())));
        }
    }

    fn problems_of<T>(&mut self, outcome: &Outcome<T>) {
        self.diagnostics(&outcome.diagnostics);
        for log in &outcome.logs {
            self.remark(format_args!("the end of the stderr of `{}`:", printable(&log.server)));
            for line in &log.lines {
                self.remark(format_args!("  {DIM}|{DIM:#} {}", printable(line)));
            }
        }
        if let Some(advice) = &outcome.advice {
            self.tell(format_args!("{CYAN}hint{CYAN:#}: {}", advice.as_str()));
        }
    }
}
