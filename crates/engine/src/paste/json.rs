//! Brings the shapes of JSON that READMEs show into the shape of a manifest.

use std::collections::HashMap;

use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::{Map, Value, json};

use super::{Draft, NAME, SnippetOptions, looks_like_a_server, server_json};

/// READMEs often show only the members of an object.
pub(super) fn in_braces(text: &str) -> String {
    if text.starts_with('"') { format!("{{{text}\n}}") } else { text.to_owned() }
}

/// An object, which may have comments.
pub(super) fn parse(text: &str) -> Option<Value> {
    let top = Document::parse(text, Layout::map(Syntax::Json, &[])).ok()?;
    Some(top.names().filter_map(|key| Some((key, top.get(key)?))).collect())
}

pub(super) fn read(text: &str, options: &SnippetOptions<'_>) -> Result<Draft, Diagnostic> {
    let text = in_braces(text);
    let Some(root) = parse(&text) else { return Ok(Draft::default()) };
    if server_json::describes_a_server(&root) {
        return server_json::read(&root, options);
    }
    let needs_tidying = text.contains("\"description\"") || text.contains("\"requestInit\"");
    let manifest = if looks_like_a_server(&root) {
        let Some(name) = options.name.or_else(|| name_of(&root)) else {
            let error = Diagnostic::error(Code::USAGE, format!("{NAME} does not name its server"));
            return Err(error.with_hint("give a name, as in `mcpsync add NAME -`"));
        };
        json!({ "mcpServers": { name: root } })
    } else if root["mcp"]["servers"].is_object() {
        root["mcp"].clone()
    } else if needs_tidying {
        root
    } else {
        Value::Null
    };
    Ok(Draft { manifest, ..Draft::default() })
}

fn name_of(entry: &Value) -> Option<&str> {
    entry["name"].as_str().or_else(|| name_in_url(entry)).or_else(|| name_in_command(entry))
}

/// `https://mcp.acme.com/x` gives `acme`.
fn name_in_url(entry: &Value) -> Option<&str> {
    let url = ["url", "httpUrl", "serverUrl"].iter().find_map(|key| entry[key].as_str())?;
    let authority = url.split(['/', '?', '#']).nth(2)?;
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let label = host.rsplit('.').take(2).last()?;
    let is_name = label.starts_with(char::is_alphabetic)
        && label.chars().all(|c| c.is_alphanumeric() || c == '-');
    is_name.then_some(label)
}

/// `npx -y @acme/db-mcp@1` gives `db-mcp`.
fn name_in_command(entry: &Value) -> Option<&str> {
    let args = entry["args"].as_array().into_iter().flatten();
    for word in std::iter::once(&entry["command"]).chain(args).filter_map(Value::as_str) {
        let file_name = word.rsplit(['/', '\\']).next()?;
        let name = file_name.split(['@', ':', '.']).next()?;
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        if !word.starts_with('-') && is_plain && name.contains("mcp") {
            return Some(name);
        }
    }
    None
}

/// Moves `requestInit.headers` to `headers`, and takes out and returns each server's description.
pub(super) fn tidy_entries(manifest: &mut Value) -> HashMap<String, String> {
    let mut descriptions = HashMap::new();
    for (name, value) in manifest.as_object_mut().into_iter().flatten() {
        if !looks_like_a_server(value) {
            descriptions.extend(tidy_entries(value));
        } else if let Value::Object(entry) = value {
            if let Some(Value::String(description)) = entry.shift_remove("description") {
                descriptions.insert(name.clone(), description);
            }
            move_request_headers(entry);
        }
    }
    descriptions
}

fn move_request_headers(entry: &mut Map<String, Value>) {
    let Some(Value::Object(request)) = entry.get_mut("requestInit") else { return };
    let Some(Value::Object(headers)) = request.shift_remove("headers") else { return };
    if request.is_empty() {
        entry.shift_remove("requestInit");
    }
    if let Value::Object(own) = entry.entry("headers").or_insert(json!({})) {
        own.extend(headers);
    }
}
