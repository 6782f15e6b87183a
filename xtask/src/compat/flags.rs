//! Every command, flag and listed value in the released program's help is still accepted.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::Programs;
use super::scratch::Scratch;

pub(super) fn check(programs: &Programs) -> Result<Vec<String>> {
    let released = Scratch::new(&programs.released)?;
    let current = Scratch::new(&programs.current)?;
    let mut broken = Vec::new();
    let mut count = 0;
    for (command, help) in help_pages(&released)? {
        let spellings: Vec<_> = help.lines().flat_map(spellings).collect();
        ensure!(!spellings.is_empty(), "no flag was found in the help of `{command}`");
        for spelling in spellings {
            // The words before `--help` are parsed, and nothing is run. Asking the parser, and not
            // the current help, lets a flag live on as a hidden alias.
            let line = format!("{command} {spelling} --help");
            if !current.run(&line)?.status.success() {
                released.succeed(&line)?;
                broken.push(format!("`mcpsync {command} {spelling}` is not accepted"));
            }
            count += 1;
        }
    }
    println!("tried {count} spellings of flags");
    Ok(broken)
}

/// The short help of each command, such as `env set`. The program's own is under the empty name.
pub(super) fn help_pages(scratch: &Scratch) -> Result<BTreeMap<String, String>> {
    let mut pages = BTreeMap::new();
    let mut pending = vec![String::new()];
    while let Some(command) = pending.pop() {
        let help = scratch.succeed(&format!("{command} -h"))?;
        for name in subcommands(&help) {
            pending.push(format!("{command} {name}").trim_start().to_owned());
        }
        pages.insert(command, help);
    }
    ensure!(pages.len() > 1, "no command was found in the program's help");
    Ok(pages)
}

fn subcommands(help: &str) -> Vec<&str> {
    let section = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = section.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").collect()
}

/// The ways to write what a line of help describes, as in `  -t, --target <CLIENTS>  Only these`.
fn spellings(line: &str) -> Vec<String> {
    let line = line.trim_start();
    let (usage, description) = line.split_once("  ").unwrap_or((line, ""));
    let listed = description.split_once("[possible values: ");
    let values: Vec<_> = match listed.and_then(|(_, rest)| rest.split_once(']')) {
        Some((list, _)) => list.split(", ").collect(),
        // Any flag can take this word, even one that wants a folder.
        None => vec!["."],
    };
    if usage.starts_with('<') && listed.is_some() {
        return values.into_iter().map(str::to_owned).collect();
    }
    if !usage.starts_with('-') {
        return Vec::new();
    }
    let mut spellings = Vec::new();
    for word in usage.split([',', ' ']).filter(|word| word.starts_with('-')) {
        if let Some((flag, _)) = word.split_once("[=") {
            spellings.push(flag.to_owned());
            spellings.extend(values.iter().map(|value| format!("{flag}={value}")));
        } else if usage.contains('<') {
            spellings.extend(values.iter().map(|value| format!("{word} {value}")));
        } else {
            spellings.push(word.to_owned());
        }
    }
    spellings
}

#[cfg(test)]
mod tests {
    use super::{spellings, subcommands};

    #[test]
    fn help_gives_each_spelling_of_a_flag() {
        assert_eq!(spellings("  -n, --dry-run  Like --check"), ["-n", "--dry-run"]);
        assert_eq!(spellings("  -e, --env <KEY[=VALUE]>  A variable"), ["-e .", "--env ."]);
        assert_eq!(spellings("      --store[=<SESSION>]  Keep"), ["--store", "--store=."]);
        assert_eq!(spellings("  --as <KIND>  How [possible values: a, b]"), ["--as a", "--as b"]);
        assert_eq!(spellings("  <SHELL>  Which [possible values: bash, zsh]"), ["bash", "zsh"]);
        assert_eq!(spellings("  mcpsync add memory -- npx -y"), [""; 0]);
    }

    #[test]
    fn help_gives_the_subcommands() {
        let help = "Usage: x\n\nCommands:\n  set   Store\n  help  Print\n\nOptions:\n  -h  Help\n";
        assert_eq!(subcommands(help), ["set"]);
    }
}
