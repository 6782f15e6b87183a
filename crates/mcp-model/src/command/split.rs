//! A `command` that holds a whole command line, as some clients allow and many READMEs show.

use mcp_env_translate::{Part, Template};

use super::file_name;
use crate::Stdio;

/// Stands for a placeholder while the text is split. No command can hold it.
const HOLE: char = '\0';
const SEPARATORS: [char; 2] = ['/', '\\'];
/// Programs that do nothing without arguments.
const RUNNERS: &[&str] = &[
    "bash", "bun", "bunx", "cargo", "cmd", "deno", "docker", "dotnet", "go", "java", "node", "npm",
    "npx", "php", "pipx", "pnpm", "pnpx", "podman", "py", "python", "python3", "ruby", "sh", "uv",
    "uvx", "wsl", "yarn",
];

impl Stdio {
    /// Whether `command` holds arguments too. Text that may be a path with spaces does not count.
    #[doc(hidden)]
    pub fn command_holds_arguments(&self) -> bool {
        words_of(&self.command).is_some()
    }

    /// Moves the arguments in `command` to the start of `args`, and returns whether it did. A line
    /// that needs a shell, such as one with `&&`, stays whole.
    ///
    /// ```
    /// use mcp_model::Stdio;
    ///
    /// let mut stdio = Stdio::default();
    /// stdio.command = "npx -y demo 'two words'".into();
    /// assert!(stdio.split_command());
    /// assert_eq!(stdio.args, ["-y".into(), "demo".into(), "two words".into()]);
    ///
    /// stdio.command = "/opt/My Tools/server".into();
    /// assert!(!stdio.split_command());
    /// ```
    #[doc(hidden)]
    pub fn split_command(&mut self) -> bool {
        let Some(words) = words_of(&self.command).filter(|words| !needs_shell(words)) else {
            return false;
        };
        let mut placeholders =
            self.command.parts().filter(|part| !matches!(part, Part::Literal(_))).cloned();
        let mut line = Vec::new();
        for word in words {
            let mut template = Template::default();
            for (index, text) in word.split(HOLE).enumerate() {
                if index > 0 {
                    template.extend(placeholders.next());
                }
                template.extend([Part::Literal(text.to_owned())]);
            }
            line.push(template);
        }
        drop(placeholders);
        self.command = line.remove(0);
        self.args.splice(..0, line);
        true
    }
}

/// The program and at least one argument, or `None` if `command` may be only a program.
fn words_of(command: &Template) -> Option<Vec<String>> {
    if !command.contains(|part| matches!(part, Part::Literal(text) if text.contains(' '))) {
        return None;
    }
    let mut line = String::new();
    for part in command.parts() {
        match part {
            Part::Literal(text) if text.contains(HOLE) => return None,
            Part::Literal(text) => line.push_str(text),
            _ => line.push(HOLE),
        }
    }
    // A backslash before anything but a space or a quote is part of a Windows path.
    let has_escapes = line.contains("\\ ") || line.contains("\\\"") || line.contains('\'');
    if !has_escapes {
        line = line.replace('\\', "\\\\");
    } else if line.contains(":\\") {
        return None;
    }
    // The splitter would drop the rest of the line as a comment.
    if line.contains(" #") {
        return None;
    }
    let words = shlex::split(&line)?;
    let [program, rest @ ..] = &words[..] else { return None };
    let next = rest.first()?;
    let is_flag = next.starts_with('-')
        && next.trim_start_matches('-').starts_with(char::is_alphabetic)
        && !next.split('=').next()?.contains(SEPARATORS);
    let is_runner = RUNNERS.contains(&file_name(program).as_str());
    let rest_may_be_path = rest.iter().any(|word| {
        word.contains(SEPARATORS) || [".exe", ".cmd", ".bat"].iter().any(|end| word.ends_with(end))
    });
    let starts_a_path =
        next.starts_with(['/', HOLE]) || next.starts_with("./") || next.contains(':');
    let holds_arguments = if program.contains(SEPARATORS) || program.contains(HOLE) {
        is_runner && (starts_a_path || !rest_may_be_path)
    } else {
        is_runner || starts_a_path || !rest_may_be_path || program.contains('=')
    };
    (is_flag || holds_arguments || line.starts_with(['"', '\''])).then_some(words)
}

fn needs_shell(words: &[String]) -> bool {
    let is_shell_syntax = |word: &String| {
        ["&", "&&", "|", "||", "<"].contains(&word.as_str())
            || word.trim_start_matches('2').starts_with('>')
            || word.ends_with(';')
            || word.contains("$(")
            || word.contains('`')
    };
    words.first().is_some_and(|program| program.contains('=')) || words.iter().any(is_shell_syntax)
}
