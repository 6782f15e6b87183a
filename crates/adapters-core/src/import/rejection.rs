//! Tells whether an entry cannot work in its client, however clear its meaning is.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic, Server, secret};
use serde_json::Value;

use crate::keypath::Entry;
use crate::{Environment, Profile, Trap};

/// The variables that reach a server even in a client that withholds the rest.
const BASIC_VARIABLES: [&str; 10] =
    ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];

/// The warning for an entry that the client is known to refuse.
pub(super) fn warning(profile: &Profile, entry: &Entry) -> Option<Diagnostic> {
    let (problem, hint) =
        problem_with_type(profile, entry).or_else(|| problem_with_values(profile, entry))?;
    let message = format!("{} cannot load this entry, since {problem}", profile.name);
    Some(Diagnostic::warning(Code::REJECTED_ENTRY, message).with_hint(hint))
}

/// What is wrong, and how to mend it.
fn problem_with_type(profile: &Profile, entry: &Entry) -> Option<(String, String)> {
    let accepted = profile.accepted_types?;
    if let Some(kind) = entry.get("type") {
        if kind.as_str().is_some_and(|kind| accepted.contains(&kind)) {
            return None;
        }
        let hint = format!("its types are {}", accepted.join(", "));
        return Some(("it does not know this `type`".into(), hint));
    }
    let (key, tag) = if entry.contains_key(profile.command_key) {
        if !profile.has(Trap::CommandNeedsType) {
            return None;
        }
        (profile.command_key, profile.stdio_tag?.1)
    } else {
        if !profile.has(Trap::UrlNeedsType) {
            return None;
        }
        let http = profile.http?;
        let key =
            [http.key, "httpUrl", "serverUrl"].into_iter().find(|key| entry.contains_key(*key))?;
        (key, http.tag?.1)
    };
    Some((format!("it has a `{key}` and no `type`"), format!("it needs `\"type\": \"{tag}\"`")))
}

fn problem_with_values(profile: &Profile, entry: &Entry) -> Option<(String, String)> {
    if !profile.has(Trap::ValuesMustBeText) {
        return None;
    }
    let is_not_text = |value: &Value| value.is_number() || value.is_boolean();
    let keys = if entry.contains_key(profile.command_key) {
        vec![profile.command_key, "args", profile.env_key]
    } else {
        vec![profile.headers_key]
    };
    let key = keys.into_iter().find(|key| match entry.get(*key) {
        Some(Value::Array(items)) => items.iter().any(is_not_text),
        Some(Value::Object(members)) => members.values().any(is_not_text),
        _ => false,
    })?;
    Some((format!("`{key}` holds a value that is not text"), "that value needs quotes".into()))
}

/// The variables that the client itself fills or passes on for `server`.
pub(super) fn named_variables(server: &Server) -> HashSet<String> {
    server.variables().into_iter().map(str::to_owned).collect()
}

/// The warning for a program that reads variables, such as mcp-remote or `docker run -e`, in a
/// client that passes on only those which are `named`.
pub(super) fn withheld_variables(
    profile: &Profile,
    server: &Server,
    named: &HashSet<String>,
) -> Option<Diagnostic> {
    let is_withheld = |name: &str| match profile.environment {
        Environment::Listed(_) | Environment::Withheld => !BASIC_VARIABLES.contains(&name),
        Environment::Referenced => secret::is_secret_name(name),
        _ => false,
    };
    let mut withheld = server.variables();
    withheld.retain(|name| !named.contains(*name) && is_withheld(name));
    if withheld.is_empty() {
        return None;
    }
    let message = format!(
        "its program reads {}, which {} does not pass on to this entry",
        withheld.join(", "),
        profile.name
    );
    Some(Diagnostic::warning(Code::REJECTED_ENTRY, message))
}
