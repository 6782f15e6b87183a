//! What a server's `npx` or `uvx` command asks for.

use std::collections::BTreeMap;

use mcp_env_translate::Template;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::command_line::program_name;
use crate::{Endpoint, Server};

/// A server's `pin` key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// More packages to install beside the server's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub with: Vec<String>,
    /// Versions that dependencies are forced to, by package.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub overrides: BTreeMap<String, Value>,
    /// The program to start, of those that the packages have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bin: Option<String>,
    /// The versions of Node that it needs, as npm writes a range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
}

/// Where a package comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ecosystem {
    /// npm, through `npx`.
    Npm,
    /// The Python package index, through `uvx`.
    Pypi,
}

/// The packages that a server's command and its `pin` key ask for.
///
/// ```
/// let entry = serde_json::json!({ "command": "npx", "args": ["-y", "demo@1.2.3", "--port=80"] });
/// let server = mcp_model::Server::from_json("demo", &entry)?.0.unwrap();
/// let (request, own_args) = mcp_model::pin::Request::of(&server).unwrap().unwrap();
/// assert_eq!((request.package(), request.is_exact(), own_args.len()), ("demo", true, 1));
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// Where they come from.
    pub ecosystem: Ecosystem,
    /// The server's package, with any version, as npm or pip writes it.
    pub spec: String,
    /// The version of Python that the command names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python: Option<String>,
    /// What the `pin` key and the command's other flags add.
    #[serde(flatten)]
    pub settings: Settings,
}

impl Request {
    /// Reads the server's command. `None` if that is no runner of packages, such as `npx`, `bunx`,
    /// `pnpm dlx` or `uvx`.
    ///
    /// The error says why it cannot be pinned. Otherwise the server's own arguments come with the request.
    pub fn of(server: &Server) -> Option<Result<(Self, &[Template]), String>> {
        let Endpoint::Stdio(stdio) = &server.endpoint else { return None };
        let program = program_name(stdio.command.as_literal()?);
        let mut registries = Vec::new();
        let read = Self::of_words(server, &program, &stdio.args, &mut registries)?;
        if registries.is_empty() {
            return Some(read);
        }
        Some(Err("a flag names its registry, which a pin takes only from `env`, as `npm_config_registry` or `UV_INDEX`".into()))
    }

    /// `registries` gets each address that a flag names.
    pub(crate) fn of_words<'a>(
        server: &Server,
        program: &str,
        args: &'a [Template],
        registries: &mut Vec<String>,
    ) -> Option<Result<(Self, &'a [Template]), String>> {
        let word =
            |index: usize| args.get(index).and_then(Template::as_literal).unwrap_or_default();
        let (ecosystem, verbs) = match (program, word(0), word(1)) {
            ("npx" | "bunx" | "pnpx", ..) => (Ecosystem::Npm, 0),
            ("npm", "exec" | "x", _) | ("bun", "x", _) | ("pnpm" | "yarn", "dlx", _) => {
                (Ecosystem::Npm, 1)
            }
            ("uvx", ..) => (Ecosystem::Pypi, 0),
            ("uv", "tool", "run") => (Ecosystem::Pypi, 2),
            _ => return None,
        };
        let settings = server.pin.as_deref().cloned().unwrap_or_default();
        let read = Self::read(ecosystem, &args[verbs..], settings, registries);
        Some(read.and_then(|(request, own)| {
            let is_divider = |arg: &Template| arg.as_literal() == Some("--");
            // Unlike npx, npm takes flags for itself after the package too, up to a `--`.
            if program != "npm" || args[..args.len() - own.len()].iter().any(is_divider) {
                return Ok((request, own));
            }
            match own {
                [first, rest @ ..] if is_divider(first) => Ok((request, rest)),
                _ if own.iter().all(|arg| arg.as_literal().is_some_and(|word| !word.starts_with('-'))) => Ok((request, own)),
                _ => Err("npm would take the flags after its package for its own, unless `--` stands before them".into()),
            }
        }))
    }

    fn read<'a>(
        ecosystem: Ecosystem,
        mut args: &'a [Template],
        mut settings: Settings,
        registries: &mut Vec<String>,
    ) -> Result<(Self, &'a [Template]), String> {
        let mut next = || {
            let (word, rest) = args.split_first().ok_or("its command names no package")?;
            args = rest;
            word.as_literal().ok_or("a placeholder stands before or in its package's name")
        };
        let (mut packages, mut with, mut python) = (Vec::new(), Vec::new(), None);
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
                (
                    _,
                    "--" | "-y" | "--yes" | "-q" | "--quiet" | "--silent" | "--offline"
                    | "--prefer-offline" | "--prefer-online" | "--refresh" | "--isolated",
                ) => {}
                _ => {
                    return Err(format!(
                        "`{}` before its package is not understood",
                        flag.escape_debug()
                    ));
                }
            }
        };
        // After `--package` or `--from`, the first plain word is a program and not a package.
        let names_its_program = !packages.is_empty();
        let mut spec = if names_its_program { packages.remove(0) } else { first.to_owned() };
        if ecosystem == Ecosystem::Pypi && !spec.contains(['/', ':']) {
            // uvx takes `name@version`, which pip writes as `name==version`.
            spec = spec.trim_end_matches("@latest").replace('@', "==");
        }
        settings.with.splice(..0, packages.into_iter().chain(with));
        if names_its_program && settings.bin.is_none() {
            settings.bin = Some(first.to_owned());
        }
        if !settings.with.iter().chain([&spec]).all(|spec| split(ecosystem, spec).is_some()) {
            return Err(
                "a package is a path, a URL or an alias, and not a name in a registry".into()
            );
        }
        Ok((Self { ecosystem, spec, python, settings }, args))
    }

    /// The package's name.
    pub fn package(&self) -> &str {
        split(self.ecosystem, &self.spec).map_or("", |(name, _)| name)
    }

    /// Whether it names one version, and no range or tag.
    pub fn is_exact(&self) -> bool {
        self.exact_version().is_some()
    }

    /// The one version that it names; `None` for a range or a tag.
    pub fn exact_version(&self) -> Option<&str> {
        exact_version(self.ecosystem, &self.spec)
    }
}

pub(crate) fn exact_version(ecosystem: Ecosystem, spec: &str) -> Option<&str> {
    let (_, mut version) = split(ecosystem, spec)?;
    if ecosystem == Ecosystem::Pypi {
        version = version.split_once("==")?.1;
    }
    let is_plain = version.starts_with(|c: char| c.is_ascii_digit())
        && !version.contains(['*', ',', ' ', '|']);
    // `1.2` is a range to npm, so all three numbers must be there.
    let numbers = version.split(['.', '-', '+']).take(3).filter(|part| part.parse::<u64>().is_ok());
    (is_plain && (ecosystem == Ecosystem::Pypi || numbers.count() == 3)).then_some(version)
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

/// The name, and what follows it. `None` for anything but a package in a registry.
pub(crate) fn split(ecosystem: Ecosystem, spec: &str) -> Option<(&str, &str)> {
    let is_name_char = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_name_char)
    };
    let scope = spec
        .strip_prefix('@')
        .and_then(|rest| rest.split_once('/'))
        .filter(|(scope, _)| ecosystem == Ecosystem::Npm && is_name(scope));
    let start = scope.map_or(0, |(scope, _)| scope.len() + 2);
    let (name, rest) = spec
        .split_at(spec[start..].find(|c| !is_name_char(c)).map_or(spec.len(), |end| start + end));
    let version = if ecosystem == Ecosystem::Npm && !rest.is_empty() {
        rest.strip_prefix('@')?
    } else {
        rest
    };
    let is_archive = [".tgz", ".tar.gz", ".whl"].iter().any(|end| spec.ends_with(end));
    let is_address = version.contains(['/', '\\', ':', '@', '\n', '\r']);
    if !is_name(&name[start..]) || is_archive || is_address {
        return None;
    }
    Some((name, version))
}
