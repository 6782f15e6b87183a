//! Chooses one of the ways to run that a registry's `server.json` offers.

mod package;
mod schema;
mod values;

use mcp_env_translate::Part;
use mcp_model::{Code, Diagnostic, Severity, Transport, Variable, secret};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Draft, SnippetOptions, UNNAMED, not_taken};
use schema::Description;
use values::Values;

const BY_COMMAND: &str = "add the server by its command, as in `mcpsync add NAME -- COMMAND`";

/// One way to run the server.
struct Offer<'a> {
    /// What `--via` calls it.
    via: &'a str,
    entry: Value,
    variables: Vec<Variable>,
    /// Says what the entry leaves out.
    note: Option<Diagnostic>,
}

impl Offer<'_> {
    fn fits(&self, options: &SnippetOptions<'_>) -> bool {
        let transport = Transport::from_type(self.entry["type"].as_str().unwrap_or("stdio"));
        options.via.is_none_or(|via| via == self.via)
            && options.transport.is_none_or(|wanted| transport == Some(wanted))
    }

    fn can_run(&self, options: &SnippetOptions<'_>) -> bool {
        match (self.entry["command"].as_str(), options.has_program) {
            (Some(program), Some(has_program)) => has_program(program),
            _ => true,
        }
    }
}

/// A registry's entry has the `server.json` under the key `server`.
fn unwrap_entry(root: &Value) -> &Value {
    root.get("server").unwrap_or(root)
}

pub(super) fn describes_a_server(root: &Value) -> bool {
    let root = unwrap_entry(root);
    let has_offers = root["packages"].is_array() || root["remotes"].is_array();
    let is_clients_entry = !root["command"].is_null() || !root["url"].is_null();
    root["name"].is_string() && (has_offers || (root["version"].is_string() && !is_clients_entry))
}

/// Takes the first package whose runner this machine has, else the first remote, else the first package.
pub(super) fn read(root: &Value, options: &SnippetOptions<'_>) -> Result<Draft, Diagnostic> {
    let description = Description::deserialize(unwrap_entry(root)).map_err(|error| {
        let cause = secret::redact("", &error.to_string());
        let message = format!("the server.json does not follow its schema: {cause}");
        Diagnostic::error(Code::INVALID_VALUE, message).with_hint(BY_COMMAND)
    })?;
    let name = options.name.map_or_else(|| short_name(&description.name), str::to_owned);
    let mut offers = offers(&description, &name);
    let has_choice = offers.len() > 1;
    let mut ways: Vec<_> = offers.iter().map(|offer| offer.via).collect();
    ways.dedup();
    offers.retain(|offer| offer.fits(options));
    if offers.is_empty() {
        return Err(nothing_fits(&ways));
    }
    let best = offers.iter().position(|offer| offer.can_run(options)).unwrap_or(0);
    let mut offer = offers.swap_remove(best);

    let mut notes = Vec::from_iter(offer.note.take());
    if !offer.can_run(options) {
        let message = format!("it needs {}, which this machine lacks", offer.entry["command"]);
        let warning = Diagnostic::warning(Code::NOT_FOUND, message).with_server(&name);
        notes.push(warning.with_hint("install that, and run `mcpsync check`"));
    }
    if has_choice {
        let message =
            format!("of the ways that it offers ({}), {} was taken", ways.join(", "), offer.via);
        let note = Diagnostic::note(Code::REGISTRY, message).with_server(&name);
        notes.push(note.with_hint("choose another with `--via` or `--transport`, and `--force`"));
    }
    offer.entry["description"] = description.description.as_deref().into();
    let manifest = json!({ "mcpServers": { name: offer.entry } });
    Ok(Draft { manifest, variables: offer.variables, notes })
}

fn offers<'d>(description: &'d Description, name: &str) -> Vec<Offer<'d>> {
    let mut offers = Vec::new();
    for package in description.packages.iter().flatten() {
        let mut values = Values::new(name);
        let mut skipped = Vec::new();
        if let Some(entry) = package::entry(package, &mut values, &mut skipped) {
            let via = &package.registry_type;
            let note = not_taken(name, &skipped);
            offers.push(Offer { via, entry, variables: values.variables, note });
        }
    }
    for remote in description.remotes.iter().flatten() {
        offers.extend(remote_offer(remote, name));
    }
    offers
}

fn remote_offer(remote: &schema::Transport, name: &str) -> Option<Offer<'static>> {
    // An empty header is not an absent one, and an empty `Authorization` would stand in a login's way.
    let may_be_empty =
        |part: &Part| matches!(part, Part::VariableOr(_, default) if default.segments().is_empty());
    let transport = Transport::from_type(&remote.kind)?;
    let mut values = Values::new(name);
    let url = values.fill(remote.url.as_deref()?, &remote.variables, None);
    let mut headers = Map::new();
    let mut skipped = Vec::new();
    for input in remote.headers.iter().flatten() {
        let header = input.name.as_deref()?;
        match values.value(input, values.name_for(header)) {
            Some(value) if !value.contains(may_be_empty) => {
                headers.insert(header.to_owned(), value.to_string().into());
            }
            _ => skipped.push(format!("the optional header `{}`", header.escape_debug())),
        }
    }
    Some(Offer {
        via: "remote",
        entry: json!({ "type": transport.as_str(), "url": url.to_string(), "headers": headers }),
        variables: values.variables,
        note: not_taken(name, &skipped).map(|warning| warning.with_severity(Severity::Note)),
    })
}

fn nothing_fits(ways: &[&str]) -> Diagnostic {
    let message =
        "the server.json offers no remote and no npm, PyPI, OCI or NuGet package that fits";
    let error = Diagnostic::error(Code::TRANSPORT_UNKNOWN, message);
    if ways.is_empty() {
        error.with_hint(BY_COMMAND)
    } else {
        error.with_hint(format!("it offers `--via {}`", ways.join("`, `--via ")))
    }
}

/// `io.github.acme/next.js` gives `next-js`, and `com.acme/mcp` gives `acme`.
fn short_name(name: &str) -> String {
    let (namespace, own) = name.rsplit_once('/').unwrap_or(("", name));
    let mut candidates = std::iter::once(own).chain(namespace.rsplit(['.', '/']));
    candidates
        .find(|word| !["", "mcp", "server", "mcp-server"].contains(word))
        .unwrap_or(UNNAMED)
        .replace('.', "-")
}
