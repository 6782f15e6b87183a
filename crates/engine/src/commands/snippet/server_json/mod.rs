//! Chooses one of the ways to run that a registry's `server.json` offers.

mod entry;
mod schema;

use mcp_model::{Code, Diagnostic, Transport};
use serde::Deserialize;
use serde_json::{Value, json};

use self::entry::Builder;
use self::schema::Description;
use super::{Draft, SnippetOptions};

pub(super) fn describes_a_server(root: &Value) -> bool {
    let root = root.get("server").unwrap_or(root);
    root["name"].is_string()
        && (root["packages"].is_array()
            || root["remotes"].is_array()
            || root["version"].is_string() && root["command"].is_null() && root["url"].is_null())
}

/// Takes the first package whose runner this machine has, else the first remote, else the first package.
pub(super) fn read(root: &Value, options: &SnippetOptions<'_>) -> Result<Draft, Diagnostic> {
    const BY_COMMAND: &str = "add the server by its command, as in `mcpsync add NAME -- COMMAND`";
    let described =
        Description::deserialize(root.get("server").unwrap_or(root)).map_err(|error| {
            let cause = mcp_model::secret::redact("", &error.to_string());
            Diagnostic::error(
                Code::INVALID_VALUE,
                format!("the server.json does not follow its schema: {cause}"),
            )
            .with_hint(BY_COMMAND)
        })?;
    let name = options.name.map_or_else(|| short_name(&described.name), str::to_owned);
    let mut offers = Vec::new();
    for package in described.packages.iter().flatten() {
        let mut builder = Builder::new(&name);
        offers.extend(
            builder.package(package).map(|entry| (package.registry_type.as_str(), entry, builder)),
        );
    }
    for remote in described.remotes.iter().flatten() {
        let mut builder = Builder::new(&name);
        offers.extend(builder.remote(remote).map(|entry| ("remote", entry, builder)));
    }
    let mut kinds: Vec<_> = offers.iter().map(|(kind, ..)| *kind).collect();
    let has_choice = kinds.len() > 1;
    kinds.dedup();
    offers.retain(|(kind, entry, _)| {
        let transport = Transport::from_type(entry["type"].as_str().unwrap_or("stdio"));
        options.via.is_none_or(|via| via == *kind)
            && options.transport.is_none_or(|wanted| transport == Some(wanted))
    });
    let can_run = |entry: &Value| {
        entry["command"].as_str().zip(options.has_program).is_none_or(|(program, has)| has(program))
    };
    let chosen = offers.iter().position(|(_, entry, _)| can_run(entry)).unwrap_or_default();
    let Some((kind, mut entry, Builder { variables, mut notes, .. })) =
        offers.into_iter().nth(chosen)
    else {
        let message =
            "the server.json offers no remote and no npm, PyPI, OCI or NuGet package that fits";
        let hint = if kinds.is_empty() {
            BY_COMMAND.to_owned()
        } else {
            format!("it offers `--via {}`", kinds.join("`, `--via "))
        };
        return Err(Diagnostic::error(Code::TRANSPORT_UNKNOWN, message).with_hint(hint));
    };
    if !can_run(&entry) {
        let message = format!("it needs {}, which this machine lacks", entry["command"]);
        notes.push(
            Diagnostic::warning(Code::NOT_FOUND, message)
                .with_server(&name)
                .with_hint("install that, and run `mcpsync check`"),
        );
    }
    if has_choice {
        let message =
            format!("of the ways that it offers ({}), {kind} was taken", kinds.join(", "));
        notes.push(
            Diagnostic::note(Code::REGISTRY, message)
                .with_server(&name)
                .with_hint("choose another with `--via` or `--transport`, and `--force`"),
        );
    }
    entry["description"] = described.description.into();
    Ok(Draft { manifest: json!({ "mcpServers": { name: entry } }), variables, notes })
}

/// `io.github.acme/next.js` gives `next-js`, and `com.acme/mcp` gives `acme`.
fn short_name(name: &str) -> String {
    let (namespace, own) = name.rsplit_once('/').unwrap_or(("", name));
    let mut candidates = std::iter::once(own).chain(namespace.rsplit(['.', '/']));
    candidates
        .find(|word| !["", "mcp", "server", "mcp-server"].contains(word))
        .unwrap_or("server")
        .replace('.', "-")
}
