//! Lines that go through Windows' `cmd /c`.

use mcp_env_translate::{Part, Template};

use super::{Inner, percent_variables, program_name};
use crate::Stdio;

const MORE_COMMANDS: &str = "cmd may take its arguments for more commands";

impl Stdio {
    /// Whether the server's own `command` is `cmd /c`.
    #[doc(hidden)]
    pub fn starts_cmd(&self) -> bool {
        self.line_of_cmd().is_some()
    }

    /// Whether its `cmd /c` does more than start a program: it joins commands, or expands a name.
    #[doc(hidden)]
    pub fn needs_cmd(&self) -> bool {
        let is_operator = |text: &str| {
            ["&", "&&", "|", "||", "<"].contains(&text)
                || text.trim_start_matches('2').starts_with('>')
                || text.contains("^&")
        };
        texts(self.line_of_cmd().unwrap_or_default()).any(is_operator)
            || !self.variables_of_cmd().is_empty()
    }

    /// Each `%NAME%` that its `cmd /c` expands.
    #[doc(hidden)]
    pub fn variables_of_cmd(&self) -> Vec<&str> {
        texts(self.line_of_cmd().unwrap_or_default()).flat_map(percent_variables).collect()
    }

    fn line_of_cmd(&self) -> Option<&[Template]> {
        line(&program_name(&self.command), &self.args)
    }
}

pub(super) fn inner<'a>(program: &str, args: &'a [Template]) -> Option<Inner<'a>> {
    let line = line(program, args)?;
    let is_plain = |word: &str| !word.contains(['&', '|', '%', '\n']);
    let are_plain = line.iter().all(|word| word.as_literal().is_some_and(is_plain));
    let doubt = (!are_plain).then_some(MORE_COMMANDS);
    // Some clients give cmd the whole line as one argument.
    if let [only] = line
        && let Some(text) = only.as_literal().filter(|text| text.contains(' '))
    {
        if text.contains(['"', '^']) {
            return Some(Inner::unknown(MORE_COMMANDS));
        }
        let words: Vec<_> = text.split_whitespace().map(Template::literal).collect();
        return Some(Inner { doubt, ..Inner::of(words) });
    }
    Some(Inner { doubt, ..Inner::of(line) })
}

/// What follows `/c` or `/k`, which may stand after switches such as `/d` and `/s`.
fn line<'a>(program: &str, args: &'a [Template]) -> Option<&'a [Template]> {
    if program != "cmd" {
        return None;
    }
    let words = args.iter().map_while(Template::as_literal);
    let mut switches = words.take_while(|word| word.starts_with('/'));
    let at = switches.position(|word| matches!(word, "/c" | "/C" | "/k" | "/K"))?;
    Some(&args[at + 1..])
}

fn texts(line: &[Template]) -> impl Iterator<Item = &str> {
    line.iter().flat_map(Template::parts).filter_map(|part| match part {
        Part::Literal(text) => Some(text.as_str()),
        _ => None,
    })
}
