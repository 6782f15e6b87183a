//! What is going on, for work that takes seconds.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::ProgressBar;

use super::printable;

/// What a command shows where stderr is no terminal, unless `MCPSYNC_PROGRESS` is set.
#[derive(PartialEq, Eq)]
pub(crate) enum WithoutTerminal {
    Silent,
    LineForEachStep,
}

/// Shows the steps of a command. A spinner is cleared when this is dropped.
pub(crate) enum Progress {
    Spinner(ProgressBar),
    Lines,
    Hidden,
}

impl Progress {
    /// `is_wanted` is the user's setting, if there is one.
    pub(crate) fn new(is_wanted: Option<bool>, default: WithoutTerminal) -> Self {
        if is_wanted == Some(false) {
            Self::Hidden
        } else if std::io::stderr().is_terminal() {
            let spinner = ProgressBar::new_spinner();
            spinner.enable_steady_tick(Duration::from_millis(100));
            Self::Spinner(spinner)
        } else if is_wanted == Some(true) || default == WithoutTerminal::LineForEachStep {
            Self::Lines
        } else {
            Self::Hidden
        }
    }

    pub(crate) fn show(&self, step: &str) {
        match self {
            Self::Spinner(spinner) => spinner.set_message(printable(step)),
            Self::Lines => {
                // There is nowhere to report that stderr cannot be written.
                let _ = writeln!(std::io::stderr(), "{}", printable(step));
            }
            Self::Hidden => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Self::Spinner(spinner) = self {
            spinner.finish_and_clear();
        }
    }
}
