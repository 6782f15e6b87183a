//! Tells whether a client refuses to load an entry, however clear its meaning is.

use mcp_model::{Code, Diagnostic};
use serde_json::Value;

use crate::keypath::Entry;
use crate::{Profile, Trap};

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
