//! Decodes the install links of VS Code, Cursor, Kiro and LM Studio. None is ever opened.

use base64::Engine;
use mcp_model::{Code, Diagnostic};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::Draft;

const APPS: [&str; 6] =
    ["vscode:", "vscode-insiders:", "vsweb+mcp:", "cursor:", "kiro:", "lmstudio:"];
const SITES: [&str; 5] =
    ["vscode.dev", "insiders.vscode.dev", "cursor.com", "kiro.dev", "lmstudio.ai"];
const INSTALL_PATHS: [&str; 5] =
    ["redirect", "redirect/mcp/install", "install-mcp", "launch/mcp/add", "link/mcp/install"];

/// The link that `text` is, or that its Markdown badge leads to.
pub(super) fn find(text: &str) -> Option<&str> {
    let text = text.trim();
    let target = text
        .rsplit_once("](")
        .filter(|_| text.starts_with('['))
        .and_then(|(_, rest)| rest.strip_suffix(')'));
    let link = target.unwrap_or(text);
    let is_site = link
        .strip_prefix("https://")
        .and_then(|rest| rest.split_once('?')?.0.split_once('/'))
        .is_some_and(|(host, path)| {
            SITES.contains(&host.trim_start_matches("www."))
                && INSTALL_PATHS.iter().any(|end| path.trim_end_matches('/').ends_with(end))
        });
    (is_site || APPS.iter().any(|app| link.starts_with(app))).then_some(link)
}

/// The manifest that a link holds.
pub(super) fn read(link: &str) -> Result<Draft, Diagnostic> {
    let refuse = |cause: &str| {
        Diagnostic::error(Code::USAGE, format!("the link {cause}"))
            .with_hint("copy the whole link, or the README's JSON snippet")
    };
    let mut link = link.replace("&amp;", "&");
    if let Some((_, inner)) = link.split_once("/redirect?url=") {
        // The inner link's own query may be encoded once or twice.
        let (start, query) = inner.split_once('?').unwrap_or((inner, ""));
        link = if query.is_empty() { decode(start) } else { format!("{}?{query}", decode(start)) };
    }
    let (start, query) = link.split_once('?').unwrap_or((&link, ""));
    if start.contains(":extension/") {
        return Err(refuse("installs an extension of VS Code, and holds no server"));
    }
    let (mut fields, mut notes) = (Map::new(), Vec::new());
    if let Some(Value::Object(whole)) = read_json(query) {
        fields = whole;
    } else {
        for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            if key == "inputs" && read_json(value).is_none() {
                // A `)` in a description ends a Markdown link early, and the server comes before that.
                fields.insert(key.to_owned(), inputs_used_in(&decode(query)));
                let message = "the link is cut off in its `inputs`, so they have no descriptions";
                notes.push(
                    Diagnostic::warning(Code::NOT_IMPORTED, message)
                        .with_hint("see the README for what they are"),
                );
            } else if ["config", "inputs", "args", "env", "headers"].contains(&key) {
                fields.insert(
                    key.to_owned(),
                    read_json(value)
                        .ok_or_else(|| refuse(&format!("is cut off or damaged in its `{key}`")))?,
                );
            } else if ["name", "type", "command", "url"].contains(&key) {
                fields.insert(key.to_owned(), decode(&value.replace('+', " ")).into());
            }
        }
    }
    if let Some(Value::Object(config)) = fields.shift_remove("config") {
        fields.extend(config);
    }
    let (name, inputs) = (fields.shift_remove("name"), fields.shift_remove("inputs"));
    fields.retain(|key, _| key != "gallery" && key != "version");
    let mut servers = Value::Object(fields);
    // Cursor's documentation also shows the server under its name.
    if !servers
        .as_object()
        .into_iter()
        .flatten()
        .all(|(_, entry)| super::looks_like_a_server(entry))
    {
        servers = json!({ name.as_ref().and_then(Value::as_str).unwrap_or("server"): servers });
    }
    if servers == json!({}) {
        return Err(refuse("holds no server"));
    }
    Ok(Draft {
        manifest: json!({ "mcpServers": servers, "inputs": inputs }),
        notes,
        ..Draft::default()
    })
}

fn inputs_used_in(text: &str) -> Value {
    let ids: std::collections::BTreeSet<_> =
        text.split("${input:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).collect();
    ids.iter()
        .map(|id| json!({ "id": id, "password": mcp_model::secret::is_secret_name(id) }))
        .collect()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// JSON that is percent-encoded once or twice, or in Base64.
fn read_json(text: &str) -> Option<Value> {
    let once = decode(text);
    let standard = once.trim_end_matches('=').replace('-', "+").replace('_', "/");
    let bytes =
        base64::engine::general_purpose::STANDARD_NO_PAD.decode(standard).unwrap_or_default();
    let unpacked = String::from_utf8_lossy(&bytes);
    let spellings = [
        once.clone(),
        decode(&once),
        decode(&text.replace('+', " ")),
        unpacked.to_string(),
        decode(&unpacked),
    ];
    spellings.iter().find_map(|spelling| serde_json::from_str(spelling).ok())
}
