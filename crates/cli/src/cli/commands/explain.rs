//! `mcpsync explain`

use mcpsync::ops::{EntryState, ExplainedFile, Explanation};

use super::entry_state;
use crate::cli::output::{BOLD, DIM, Output, printable, short_path};

pub(super) fn show(explanation: &Explanation, output: &mut Output) {
    let name = printable(&explanation.name);
    let mut title = format!("{BOLD}{name}{BOLD:#}: {}", explanation.transport);
    if !explanation.variables.is_empty() {
        title.push_str(&format!(", using {}", explanation.variables.join(", ")));
    }
    output.sentence(title);
    if let Some(inherited) = &explanation.inherited {
        output.line(format_args!("inherited from {}", printable(&inherited.in_words())));
    }
    for file in &explanation.files {
        print_file(file, output);
    }
}

fn print_file(file: &ExplainedFile, output: &mut Output) {
    let style = entry_state::style(file.state);
    // The next line names the launcher, so the heading need only say that the entry is in sync.
    let state = if file.state == EntryState::Launcher { EntryState::InSync } else { file.state };
    output.line(format_args!(
        "\n{BOLD}{}{BOLD:#}  {}  {style}{}{style:#}",
        file.clients.join(", "),
        short_path(&file.file),
        entry_state::in_words(state)
    ));
    let delivery = file.delivery_in_words;
    match &file.reason {
        Some(reason) => output.sentence(format_args!("  {delivery}, since {}", printable(reason))),
        None => output.line(format_args!("  {delivery}")),
    }
    for line in file.entry.as_deref().unwrap_or_default().lines() {
        output.line(format_args!("  {DIM}|{DIM:#} {}", printable(line)));
    }
}
