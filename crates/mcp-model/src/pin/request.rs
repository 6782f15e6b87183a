//! What a server's `npx` or `uvx` command asks for.

use std::collections::BTreeMap;

use mcp_env_translate::Template;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::command::{CommandLine, Runs};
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
        let line = CommandLine::of(stdio);
        let Runs::Package(package) = line.runs() else { return None };
        if package.as_ref().is_ok_and(|package| !package.can_be_pinned) {
            return None;
        }
        Some(package.and_then(|package| {
            let Some(args) = line.args_behind_only_cmd().filter(|_| !stdio.needs_cmd()) else {
                return Err("a shell or a wrapper starts it, and a pin would leave that out".into());
            };
            if !package.registries.is_empty() {
                return Err("a flag names its registry, which a pin takes only from `env`, as `npm_config_registry` or `UV_INDEX`".into());
            }
            let own_args = &args[args.len() - package.own_args.len()..];
            Ok((package.request.with_settings_of(server)?, own_args))
        }))
    }

    /// Adds what the server's `pin` key says to what its command does.
    pub(crate) fn with_settings_of(mut self, server: &Server) -> Result<Self, String> {
        let mut settings = server.pin.as_deref().cloned().unwrap_or_default();
        settings.with.splice(..0, self.settings.with);
        settings.bin = settings.bin.or(self.settings.bin);
        self.settings = settings;
        let is_in_registry = |spec: &String| split(self.ecosystem, spec).is_some();
        if !self.settings.with.iter().chain([&self.spec]).all(is_in_registry) {
            return Err(
                "a package is a path, a URL or an alias, and not a name in a registry".into()
            );
        }
        Ok(self)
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
    // Both registries take `v1.0.0` and one more `=` for the plain version.
    version = version.trim_start_matches(['=', 'v']);
    let is_plain = version.starts_with(|c: char| c.is_ascii_digit())
        && !version.contains(['*', ',', ' ', '|']);
    // `1.2` is a range to npm, so all three numbers must be there.
    let numbers = version.split(['.', '-', '+']).take(3).filter(|part| part.parse::<u64>().is_ok());
    (is_plain && (ecosystem == Ecosystem::Pypi || numbers.count() == 3)).then_some(version)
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
