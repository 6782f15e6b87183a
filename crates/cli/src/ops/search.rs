//! `mcpsync search`, and the registry's part in `mcpsync add`.

use mcp_model::{Code, Diagnostic, shell_word};
use mcpsync_runtime::{Registry, RegistryEntry};
use serde::Serialize;

use super::machine::system;
use super::{Failure, Outcome};

/// What to look for, and where.
#[derive(Debug, Clone, Default)]
pub struct SearchOptions {
    /// A part of the server's name.
    pub text: String,
    /// The registry's address, in place of `MCPSYNC_REGISTRY` or the official one.
    pub registry: Option<String>,
}

/// What a search found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SearchReport {
    /// The registry's entries.
    pub servers: Vec<RegistryEntry>,
}

/// Finds servers in an MCP registry, best first. `progress` is told while the registry is slow.
///
/// # Errors
/// If the registry cannot be reached.
pub fn search(
    options: &SearchOptions,
    progress: &dyn Fn(&str),
) -> Result<Outcome<SearchReport>, Failure> {
    let (servers, shortfall) =
        registry(options.registry.as_deref())?.search_with_progress(&options.text, progress)?;
    let flag = if options.registry.is_some() { " --registry URL" } else { "" };
    let step = match &servers[..] {
        [] => None,
        [only] => Some(format!("run `mcpsync add {}{flag}`", shell_word(&only.name))),
        _ => Some(format!("run `mcpsync add NAME{flag}`")),
    };
    let mut outcome = Outcome::new(SearchReport { servers }, shortfall.into_iter().collect());
    outcome.next.extend(step.map(Into::into));
    Ok(outcome)
}

const MOST_CANDIDATES: usize = 10;

fn registry(address: Option<&str>) -> Result<Registry, Diagnostic> {
    let variable = |name| system::variable(name).filter(|value| !value.trim().is_empty());
    let address = address.map(str::to_owned).or_else(|| variable("MCPSYNC_REGISTRY"));
    // The token is for a private registry, and must not reach the official one when none is named.
    let token = address.as_ref().and_then(|_| variable("MCPSYNC_REGISTRY_TOKEN"));
    Registry::new(address.as_deref().unwrap_or(Registry::OFFICIAL), token)
}

/// Whether a word has the form `NAMESPACE/NAME[@VERSION]`, or is the short `NAME`.
pub(super) fn may_be_in_registry(word: &str) -> bool {
    let name = word.split('@').next().unwrap_or_default();
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let is_file_name = [".json", ".jsonc", ".toml", ".yaml", ".yml", ".md", ".txt"]
        .iter()
        .any(|end| word.ends_with(end));
    name.splitn(2, '/').all(is_part) && !is_file_name
}

/// A short name is never guessed, even if only one server has it: anyone can publish that name.
pub(super) fn entry(word: &str, address: Option<&str>) -> Result<RegistryEntry, Diagnostic> {
    let registry = registry(address)?;
    let (name, version) =
        word.split_once('@').map_or((word, None), |(name, version)| (name, Some(version)));
    if name.contains('/') {
        return registry.entry(name, version)?.ok_or_else(|| {
            let hint = format!(
                "look for it with `mcpsync search {}`",
                name.rsplit('/').next().unwrap_or(name)
            );
            Diagnostic::error(
                Code::REGISTRY,
                format!("there is no file {word}, and the registry has no such server or version"),
            )
            .with_hint(hint)
        });
    }
    let mut candidates: Vec<_> =
        registry.search(name)?.into_iter().map(|entry| entry.name).collect();
    candidates.sort_by_key(|candidate| !candidate.ends_with(&format!("/{name}")));
    candidates.truncate(MOST_CANDIDATES);
    let found =
        if candidates.is_empty() { "nothing like it".to_owned() } else { candidates.join(", ") };
    Err(Diagnostic::error(
        Code::USAGE,
        format!("`{name}` is not a full name, and the registry has {found}"),
    ))
}
