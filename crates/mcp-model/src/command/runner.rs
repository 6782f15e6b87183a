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
}

/// The flags that take no value and do not change what runs.
const SWITCHES: &str = "-- -y --yes -q --quiet --silent --offline --prefer-offline --prefer-online \
    --refresh --isolated";

/// `None` if `program`, with these arguments, is no runner.
pub(super) fn read<'a>(program: &str, args: &'a [Template]) -> Option<Result<Package<'a>, String>> {
    let word = |index: usize| args.get(index).and_then(Template::as_literal).unwrap_or_default();
    let (ecosystem, verbs) = match (program, word(0), word(1)) {
        ("npx" | "bunx" | "pnpx", ..) => (Ecosystem::Npm, 0),
        ("npm", "exec" | "x", _) | ("bun", "x", _) | ("pnpm" | "yarn", "dlx", _) => {
            (Ecosystem::Npm, 1)
        }
        ("uvx", ..) => (Ecosystem::Pypi, 0),
        ("uv", "tool", "run") => (Ecosystem::Pypi, 2),
        _ => return None,
    };
    let package = read_flags(ecosystem, &args[verbs..]);
    Some(if program == "npm" { package.and_then(|it| after_npms_flags(it, args)) } else { package })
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

fn read_flags(ecosystem: Ecosystem, mut args: &[Template]) -> Result<Package<'_>, String> {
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
            _ if !word.starts_with('-') => break word,
            (Ecosystem::Npm, "-p" | "--package") | (Ecosystem::Pypi, "--from") => {
                packages.push(value()?)
            }
            (Ecosystem::Pypi, "-w" | "--with") => with.extend(split_at_commas(&value()?)),
            (Ecosystem::Npm, "--registry")
            | (
                Ecosystem::Pypi,
                "-i" | "--index" | "--default-index" | "--index-url" | "--extra-index-url",
            ) => registries.push(value()?),
            (Ecosystem::Pypi, "-p" | "--python") => python = Some(value()?),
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
    })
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
