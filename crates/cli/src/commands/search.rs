//! `mcpsync search`, and the registry's part in `mcpsync add`.

use mcp_model::{Code, Diagnostic, shell_word};
use mcpsync_runtime::{Registry, RegistryEntry};

use crate::args::{RegistryArgs, SearchArgs};
use crate::failure::{Failure, Status};
use crate::output::{BOLD, DIM, Output, PLAIN, printable};
use crate::system;

const MOST_CANDIDATES: usize = 10;

fn registry(args: &RegistryArgs) -> Result<Registry, Diagnostic> {
    let variable = |name| system::variable(name).filter(|value| !value.trim().is_empty());
    let address = args.registry.clone().or_else(|| variable("MCPSYNC_REGISTRY"));
    // The token is for a private registry, and must not reach the official one when none is named.
    let token = address.as_ref().and_then(|_| variable("MCPSYNC_REGISTRY_TOKEN"));
    Registry::new(address.as_deref().unwrap_or(Registry::OFFICIAL), token)
}

pub(super) fn run(args: &SearchArgs, output: &mut Output) -> Result<Status, Failure> {
    let entries = registry(&args.registry)?.search(&args.text)?;
    for entry in &entries {
        let status = if entry.status == "active" { "" } else { &entry.status };
        output.table(vec![vec![
            (BOLD, entry.name.clone()),
            (DIM, entry.version.clone()),
            (PLAIN, status.to_owned()),
        ]]);
        output.table(vec![vec![(PLAIN, String::new()), (PLAIN, entry.description.clone())]]);
    }
    let flag = args.registry.registry.as_ref().map(|_| " --registry URL").unwrap_or_default();
    match &entries[..] {
        [] => output.line("no server's name has that text"),
        [only] => output
            .step(format_args!("run `mcpsync add {}{flag}`", printable(&shell_word(&only.name)))),
        _ => output.step(format_args!("run `mcpsync add NAME{flag}`")),
    }
    Ok(output.succeed(serde_json::json!({ "servers": entries })))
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
pub(super) fn entry(word: &str, args: &RegistryArgs) -> Result<RegistryEntry, Diagnostic> {
    let registry = registry(args)?;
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
