//! Hides secrets in an entry that is about to be shown.

use std::collections::HashSet;

use mcp_model::secret::redact;
use serde_json::Value;

use super::displaced::for_each_text;

const MASK: &str = "***";
/// Keys whose text says how to connect, and is never a secret as a whole.
const PLAIN_KEYS: &[&str] = &["type", "transport", "name", "command", "cmd", "cwd"];

/// Text that `from_manifest` has too loses only what looks like a secret. Any
/// other may be a value that the user pasted or that was resolved, so only names and flags stay.
pub(crate) fn entry(entry: &Value, from_manifest: &Value) -> Value {
    let from_manifest = texts_of(from_manifest);
    map_texts("", entry, &|key, previous, text| {
        let is_name = (PLAIN_KEYS.contains(&key) && previous.is_none())
            || (text.starts_with('-') && !text.contains(['=', ' ']) && text.len() < 24);
        if is_name || from_manifest.contains(text) {
            redact(previous.unwrap_or(key), text)
        } else {
            MASK.into()
        }
    })
}

/// `resolved`, with a mask for each text that `public` lacks.
pub(crate) fn values(resolved: &Value, public: &Value) -> Value {
    let public = texts_of(public);
    map_texts("", resolved, &|key, _, text| {
        if key == "type" || public.contains(text) { text.into() } else { MASK.into() }
    })
}

fn texts_of(value: &Value) -> HashSet<String> {
    let mut texts = HashSet::new();
    for_each_text("", value, &mut |_, text| _ = texts.insert(text.to_owned()));
    texts
}

/// `show` gets the key, the item before in a list, and the text.
fn map_texts(key: &str, value: &Value, show: &dyn Fn(&str, Option<&str>, &str) -> String) -> Value {
    match value {
        Value::String(text) => show(key, None, text).into(),
        Value::Array(items) => {
            let mut shown = Vec::new();
            let mut previous: Option<&str> = None;
            for item in items {
                shown.push(match (item, previous) {
                    (Value::String(text), Some(previous)) => {
                        let flag = if previous.starts_with('-') { previous } else { "" };
                        show(key, Some(flag), text).into()
                    }
                    _ => map_texts(key, item, show),
                });
                previous = item.as_str();
            }
            shown.into()
        }
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key, map_texts(key, member, show))).collect()
        }
        Value::Number(_) if mcp_model::secret::is_secret_name(key) => MASK.into(),
        _ => value.clone(),
    }
}
