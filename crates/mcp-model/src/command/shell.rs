//! Scripts that a shell is given on its command line.

use mcp_env_translate::{Part, Template};

use super::{Inner, program_name, wrapper};

const POSIX_SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ash", "ksh"];
/// A shell's options come first. After a file's name, `-c` would be that file's argument.
const MOST_OPTIONS: usize = 6;
const NOT_SIMPLE: &str = "its script does more than start one program";

/// Whether the argument that follows `args` is a script for `command`, a POSIX shell.
pub(crate) fn is_script_after(command: &Template, args: &[Template]) -> bool {
    ends_with_script_flag(args) && POSIX_SHELLS.contains(&program_name(command).as_str())
}

fn ends_with_script_flag(args: &[Template]) -> bool {
    let is_script_flag =
        |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c');
    let is_option = |arg: &Template| {
        arg.as_literal().is_some_and(|arg| arg.starts_with('-') || arg == "pipefail")
    };
    args.len() <= MOST_OPTIONS
        && args.last().and_then(Template::as_literal).is_some_and(is_script_flag)
        && args.iter().all(is_option)
}

pub(super) fn inner<'a>(program: &str, args: &'a [Template]) -> Option<Inner<'a>> {
    if POSIX_SHELLS.contains(&program) || program == "fish" {
        let mut places = 1..args.len().min(MOST_OPTIONS + 1);
        let Some(at) = places.find(|at| ends_with_script_flag(&args[..*at])) else {
            // The flag for a script may stand among others, as in `-cl`.
            let mut flags = args.iter().map_while(Template::as_literal);
            let has_script =
                flags.any(|it| it.starts_with('-') && !it.starts_with("--") && it.contains('c'));
            return has_script.then(|| Inner::unknown("its shell's options are not understood"));
        };
        return Some(of_script(&args[at..=at]));
    }
    if !["powershell", "pwsh"].contains(&program) {
        return None;
    }
    let flag = |arg: &Template| arg.as_literal().unwrap_or_default().to_ascii_lowercase();
    for (at, flag) in args.iter().map(flag).enumerate() {
        // PowerShell takes any start of an option's name.
        if flag.len() > 1 && "-command".starts_with(&flag) {
            return Some(of_script(&args[at + 1..]));
        }
        if flag == "-ec" || (flag.len() > 1 && "-encodedcommand".starts_with(&flag)) {
            return Some(Inner::unknown("its script is encoded"));
        }
    }
    None
}

/// The script is `pieces`, joined by spaces.
fn of_script(pieces: &[Template]) -> Inner<'static> {
    let Some(pieces) = pieces.iter().map(Template::as_literal).collect::<Option<Vec<_>>>() else {
        return Inner::unknown("a placeholder stands in its script");
    };
    let script = pieces.join(" ");
    let script = script.trim().trim_end_matches(';');
    let words = is_one_command(script).then(|| shlex::split(script)).flatten();
    let Some(words) = words.filter(|words| !words.is_empty()) else {
        return Inner::unknown(NOT_SIMPLE);
    };
    let words: Vec<_> = words.iter().map(|word| with_unknown_end(word)).collect();
    let (variables, rest) = wrapper::take_assignments(&words);
    let keywords = ["eval", "source", ".", "!"];
    if rest.first().is_none_or(|first| keywords.contains(&first.as_literal().unwrap_or_default())) {
        return Inner::unknown(NOT_SIMPLE);
    }
    Inner { variables, ..Inner::of(rest.to_vec()) }
}

/// Whether the script joins no commands, and runs none to get a word.
fn is_one_command(script: &str) -> bool {
    let mut quote = None;
    let mut characters = script.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => _ = characters.next(),
            (_, '`') => return false,
            (_, '$') if characters.peek() == Some(&'(') => return false,
            (None, '\'' | '"') => quote = Some(character),
            (None, ';' | '&' | '|' | '(' | ')' | '<' | '>' | '\n') => return false,
            _ => {}
        }
    }
    true
}

/// From its first `$` on, a word is whatever the shell makes of it.
fn with_unknown_end(word: &str) -> Template {
    match word.split_once('$') {
        Some((start, _)) => {
            [Part::Literal(start.to_owned()), Part::Variable("_".to_owned())].into_iter().collect()
        }
        None => Template::literal(word),
    }
}
