//! Programs that download a package and start it, such as `npx` and `uvx`.

use mcp_env_translate::Template;

use crate::pin::{Ecosystem, Request, Settings};

/// What a runner is told to download and start.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Package<'a> {
    /// The packages that the line names. A server's `pin` key is not in it.
    pub request: Request,
    /// The addresses of registries that its flags name.
    pub registries: Vec<String>,
    /// The arguments that the package's program gets.
    pub own_args: &'a [Template],
    /// Whether it would run the same from a pin, with no runner around it.
    pub(crate) can_be_pinned: bool,
}

/// The flags that take no value and do not change what runs.
const SWITCHES: &str = "-- -y --yes -q --quiet --silent --offline --prefer-offline --prefer-online \
    --refresh --isolated -s --no-cache -n --no-progress --no-project --no-config --native-tls --no-install \
    --ignore-scripts --no-audit --no-fund -v --verbose --bun";
/// The starts of Deno's flags that only say what a program may do.
const DENO_SWITCHES: &str = "--allow- --deny- -A -E -N -R -S -W --no-lock --no-prompt --no-check";

/// `None` if `program`, with these arguments, is no runner.
pub(super) fn read<'a>(program: &str, args: &'a [Template]) -> Option<Result<Package<'a>, String>> {
    let has = |flag: &str| {
        args.iter()
            .any(|arg| arg.as_literal().is_some_and(|word| word.split('=').next() == Some(flag)))
    };
    let names_npm = |arg: &Template| arg.as_literal().is_some_and(|word| word.starts_with("npm:"));
    let (ecosystem, choices): (_, &[&[&str]]) = match program {
        "npx" | "bunx" | "pnpx" => (Ecosystem::Npm, &[&[]]),
        "npm" => (Ecosystem::Npm, &[&["exec"], &["x"]]),
        "bun" => (Ecosystem::Npm, &[&["x"]]),
        "pnpm" | "yarn" => (Ecosystem::Npm, &[&["dlx"]]),
        "deno" if args.iter().any(names_npm) => (Ecosystem::Npm, &[&["run"], &["x"], &[]]),
        "uvx" => (Ecosystem::Pypi, &[&[]]),
        "uv" if has("--with") || has("-w") => (Ecosystem::Pypi, &[&["tool", "run"], &["run"]]),
        "uv" => (Ecosystem::Pypi, &[&["tool", "run"]]),
        "pipx" => (Ecosystem::Pypi, &[&["run"]]),
        _ => return None,
    };
    let verbs = *choices.iter().find(|verbs| starts_with_verbs(args, verbs))?;
    let runner = Runner { program, ecosystem, verbs };
    let mut package = runner.read_flags(args);
    if let Ok(package) = &mut package {
        package.can_be_pinned =
            !["deno", "pipx"].contains(&program) && !runner.runs_in_project() && !has("--bun");
    }
    Some(if program == "npm" { package.and_then(|it| after_npms_flags(it, args)) } else { package })
}

/// Whether the verbs come first, but for flags and the words that may be their values.
fn starts_with_verbs(args: &[Template], mut verbs: &[&str]) -> bool {
    let mut follows_flag = false;
    for word in args.iter().map(|arg| arg.as_literal().unwrap_or_default()) {
        let Some((verb, rest)) = verbs.split_first() else { break };
        if word == *verb {
            verbs = rest;
        } else if !word.starts_with('-') && !follows_flag {
            return false;
        }
        follows_flag = word.starts_with('-') && !word.contains('=');
    }
    verbs.is_empty()
}

/// A program, and the words that make it download and start a package.
#[derive(Clone, Copy)]
struct Runner<'r> {
    program: &'r str,
    ecosystem: Ecosystem,
    verbs: &'r [&'r str],
}

/// Unlike npx, npm takes flags for itself after the package too, up to a `--`.
fn after_npms_flags<'a>(package: Package<'a>, args: &[Template]) -> Result<Package<'a>, String> {
    let is_divider = |arg: &Template| arg.as_literal() == Some("--");
    let is_plain = |arg: &Template| arg.as_literal().is_some_and(|word| !word.starts_with('-'));
    if args[..args.len() - package.own_args.len()].iter().any(is_divider) {
        return Ok(package);
    }
    match package.own_args {
        [first, own_args @ ..] if is_divider(first) => Ok(Package { own_args, ..package }),
        own_args if own_args.iter().all(is_plain) => Ok(package),
        _ => Err("npm would take the flags after its package for its own, unless `--` stands before them".into()),
    }
}

impl Runner<'_> {
    /// `uv run` adds packages to the project's own, and then starts any program.
    fn runs_in_project(self) -> bool {
        self.program == "uv" && self.verbs == ["run"]
    }

    fn read_flags(self, mut args: &[Template]) -> Result<Package<'_>, String> {
        let Self { program, ecosystem, mut verbs } = self;
        let mut next = || {
            let (word, rest) = args.split_first().ok_or("its command names no package")?;
            args = rest;
            word.as_literal().ok_or("a placeholder stands before or in its package's name")
        };
        let (mut packages, mut with, mut registries) = (Vec::new(), Vec::new(), Vec::new());
        let mut python = None;
        let first = loop {
            let word = next()?;
            let (flag, inline) =
                word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            let mut value = || inline.map_or_else(&mut next, Ok).map(str::to_owned);
            match (ecosystem, flag) {
                _ if verbs.first() == Some(&word) => verbs = &verbs[1..],
                _ if !word.starts_with('-') => break word,
                _ if program == "deno"
                    && DENO_SWITCHES.split(' ').any(|start| flag.starts_with(start)) => {}
                (Ecosystem::Pypi, "-w" | "--with") if self.runs_in_project() => {
                    packages.extend(split_at_commas(&value()?))
                }
                (Ecosystem::Npm, "-p" | "--package") | (Ecosystem::Pypi, "--from" | "--spec") => {
                    packages.push(value()?)
                }
                (Ecosystem::Pypi, "-w" | "--with") => with.extend(split_at_commas(&value()?)),
                (Ecosystem::Npm, "--registry")
                | (
                    Ecosystem::Pypi,
                    "-i" | "--index" | "--default-index" | "--index-url" | "--extra-index-url",
                ) => registries.push(value()?),
                (Ecosystem::Pypi, "-p" | "--python") => python = Some(value()?),
                // To npm, `-n` is another flag, which takes a value.
                (Ecosystem::Npm, "-n") => {
                    return Err("`-n` before its package is not understood".into());
                }
                _ if SWITCHES.split(' ').any(|switch| switch == flag) => {}
                _ => {
                    return Err(format!(
                        "`{}` before its package is not understood",
                        flag.escape_debug()
                    ));
                }
            }
        };
        // After `--package` or `--from`, the first plain word is a program and not a package.
        let bin = (!packages.is_empty()).then(|| first.to_owned());
        let mut spec = if bin.is_some() { packages.remove(0) } else { first.to_owned() };
        if program == "deno" {
            spec = spec
                .strip_prefix("npm:")
                .ok_or("it gives Deno a script of its own, and a package too")?
                .to_owned();
        }
        if ecosystem == Ecosystem::Pypi && !spec.contains(['/', ':']) {
            // uvx takes `name@version`, which pip writes as `name==version`.
            spec = spec.trim_end_matches("@latest").replace('@', "==");
        }
        packages.extend(with);
        let settings = Settings { with: packages, bin, ..Settings::default() };
        Ok(Package {
            request: Request { ecosystem, spec, python, settings },
            registries,
            own_args: args,
            can_be_pinned: true,
        })
    }
}

/// The packages of `a>=1,<2,b[x,y]`. A comma also stands between limits, and between extras.
fn split_at_commas(list: &str) -> Vec<String> {
    let mut specs: Vec<String> = Vec::new();
    for piece in list.split(',').map(str::trim) {
        let starts_with_name = piece.starts_with(|c: char| c.is_ascii_alphanumeric());
        match specs.last_mut() {
            Some(last) if !starts_with_name || last.rfind('[') > last.rfind(']') => {
                last.extend([",", piece])
            }
            _ => specs.push(piece.to_owned()),
        }
    }
    specs
}
