//! Questions for the person at the terminal.

use std::io::{self, IsTerminal};

use super::{BOLD, Output, Stream, wrap};

impl Output {
    pub(crate) fn is_interactive(&self) -> bool {
        self.may_ask && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Asks a question of yes or no. With no terminal, the answer is no.
    pub(crate) fn confirm(&mut self, question: &str) -> bool {
        matches!(self.ask(question, "y/N").to_lowercase().as_str(), "y" | "yes")
    }

    /// Asks for a number from 1 to `count`, and returns its index. `default` says what no answer
    /// means.
    pub(crate) fn choose(&mut self, question: &str, count: usize, default: &str) -> Option<usize> {
        loop {
            let answer = self.ask(question, default);
            if answer.is_empty() {
                return None;
            }
            match answer.parse::<usize>() {
                Ok(number) if (1..=count).contains(&number) => return Some(number - 1),
                _ => self.remark(format_args!("type a number from 1 to {count}")),
            }
        }
    }

    /// Asks for a value, which is not shown if it is a secret. An empty answer skips it.
    pub(crate) fn ask_value(&mut self, question: &str, is_secret: bool) -> String {
        if !is_secret || !self.is_interactive() {
            return self.ask(question, "skip");
        }
        self.tell(format_args!("{BOLD}{question}{BOLD:#} [skip]"));
        self.flush();
        rpassword::prompt_password("Value (hidden): ").unwrap_or_default()
    }

    /// The answer is empty if there is no terminal, or no more input.
    fn ask(&mut self, question: &str, default: &str) -> String {
        if !self.is_interactive() {
            return String::new();
        }
        // The answer is typed on the same line, and needs some room there.
        let width = self.stderr_width.map(|width| width.saturating_sub(" yes".len()));
        let question = wrap::sentence(&format!("{BOLD}{question}{BOLD:#} [{default}]"), width);
        self.push(Stream::Stderr, format_args!("{question} "));
        self.pending.pop();
        self.flush();
        let mut answer = String::new();
        match io::stdin().read_line(&mut answer) {
            Ok(_) => answer.trim().to_owned(),
            Err(_) => String::new(),
        }
    }
}
