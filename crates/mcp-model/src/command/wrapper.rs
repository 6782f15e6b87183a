//! Programs that start the program which follows their own arguments.

use mcp_env_translate::{Part, Template, is_variable_name};

use super::{Inner, program_name, runner};

/// A program that only changes the circumstances in which the next one runs.
struct Known {
    name: &'static str,
    /// Its options that take the next argument as their value.
    options_with_value: &'static [&'static str],
    /// How many plain arguments of its own come before the program.
    own_arguments: usize,
}

const fn known(name: &'static str, options_with_value: &'static [&'static str]) -> Known {
    Known { name, options_with_value, own_arguments: 0 }
}

const KNOWN: &[Known] = &[
    known("caffeinate", &["-t", "-w"]),
    known("command", &[]),
    known("corepack", &[]),
    known("env", &["-u", "--unset"]),
    known("exec", &["-a"]),
    known("nice", &["-n", "--adjustment"]),
    known("nohup", &[]),
    known("setsid", &[]),
    known("stdbuf", &["-i", "-o", "-e"]),
    known("time", &["-f", "-o"]),
    known("wsl", &["-d", "--distribution", "-u", "--user", "--cd", "--shell-type"]),
    Known { own_arguments: 1, ..known("timeout", &["-s", "--signal", "-k", "--kill-after"]) },
];

/// Beside the runners of packages, these show that an unknown program before them is a wrapper.
const STARTERS: [&str; 7] = ["docker", "podman", "sh", "bash", "zsh", "cmd", "env"];

pub(super) fn inner<'a>(program: &str, args: &'a [Template]) -> Option<Inner<'a>> {
    match KNOWN.iter().find(|known| known.name == program) {
        Some(known) => Some(known.inner(args)),
        None if runner::read(program, args).is_some() || STARTERS.contains(&program) => None,
        None => behind_unknown(args),
    }
}

impl Known {
    fn inner<'a>(&self, mut args: &'a [Template]) -> Inner<'a> {
        while let [first, rest @ ..] = args
            && let Some(option) = first.as_literal().filter(|word| word.starts_with('-'))
        {
            args = rest;
            let hides_program = ["-S", "--split-string", "-C", "--chdir", "-P"];
            if self.name == "env" && hides_program.iter().any(|it| option.starts_with(it)) {
                return Inner::unknown("an option of `env` may change what runs");
            } else if option == "--" {
                break;
            } else if self.options_with_value.contains(&option) {
                args = args.get(1..).unwrap_or_default();
            }
        }
        let (variables, words) =
            take_assignments(args.get(self.own_arguments..).unwrap_or_default());
        if words.is_empty() {
            return Inner::unknown("its command names no program");
        }
        Inner { variables, ..Inner::of(words) }
    }
}

/// Tools such as `op run --` and `mise exec --` are too many to list, but their lines go on with a
/// program that is known.
fn behind_unknown(args: &[Template]) -> Option<Inner<'_>> {
    for at in 0..args.len().saturating_sub(1) {
        let previous = at.checked_sub(1).and_then(|before| args[before].as_literal());
        let is_value = previous
            .is_some_and(|word| word.len() > 2 && word.starts_with("--") && !word.contains('='));
        let name = program_name(&args[at]);
        let starts_program = match name.as_str() {
            "docker" | "podman" => super::Container::read(&name, &args[at + 1..]).is_some(),
            "sh" | "bash" | "zsh" | "cmd" => {
                super::shell::inner(&name, &args[at + 1..]).is_some()
                    || super::cmd::inner(&name, &args[at + 1..]).is_some()
            }
            _ => runner::read(&name, &args[at + 1..]).is_some(),
        };
        // As an option's value, a runner's name is more often a setting, unless its own flags follow.
        let has_flags =
            args[at + 1].as_literal().is_some_and(|word| ["-y", "--yes"].contains(&word));
        if starts_program && (!is_value || has_flags) {
            return Some(Inner { is_known_wrapper: false, ..Inner::of(&args[at..]) });
        }
    }
    None
}

/// The leading words of the form `NAME=value`, and the rest.
pub(super) fn take_assignments(mut words: &[Template]) -> (Vec<(String, Template)>, &[Template]) {
    let mut variables = Vec::new();
    while let [word, rest @ ..] = words
        && let Some(Part::Literal(start)) = word.parts().next()
        && let Some((name, value)) =
            start.split_once('=').filter(|(name, _)| is_variable_name(name))
    {
        let value = std::iter::once(Part::Literal(value.to_owned()));
        variables.push((name.to_owned(), value.chain(word.parts().skip(1).cloned()).collect()));
        words = rest;
    }
    (variables, words)
}
