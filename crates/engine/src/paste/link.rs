//! Decodes the install links of VS Code, Cursor, Kiro and LM Studio. None is ever opened.

use std::collections::BTreeSet;

use base64::Engine;
use mcp_model::secret::is_secret_name;
use mcp_model::{Code, Diagnostic};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::{Draft, UNNAMED, looks_like_a_server};

const APPS: [&str; 6] =
    ["vscode:", "vscode-insiders:", "vsweb+mcp:", "cursor:", "kiro:", "lmstudio:"];
const SITES: [&str; 5] =
    ["vscode.dev", "insiders.vscode.dev", "cursor.com", "kiro.dev", "lmstudio.ai"];
const INSTALL_PATHS: [&str; 5] =
    ["redirect", "redirect/mcp/install", "install-mcp", "launch/mcp/add", "link/mcp/install"];
const JSON_FIELDS: [&str; 5] = ["config", "inputs", "args", "env", "headers"];
const TEXT_FIELDS: [&str; 4] = ["name", "type", "command", "url"];

/// The link that `text` is, or that its Markdown badge leads to.
pub(super) fn find(text: &str) -> Option<&str> {
    let text = text.trim();
    let link = target_of_badge(text).unwrap_or(text);
    let is_for_app = APPS.iter().any(|app| link.starts_with(app));
    (is_for_app || is_install_page(link)).then_some(link)
}

fn target_of_badge(text: &str) -> Option<&str> {
    let (_label, target) = text.strip_prefix('[')?.rsplit_once("](")?;
    target.strip_suffix(')')
}

fn is_install_page(link: &str) -> bool {
    let Some((address, _query)) = link.split_once('?') else { return false };
    let Some(address) = address.strip_prefix("https://") else { return false };
    let Some((host, path)) = address.split_once('/') else { return false };
    SITES.contains(&host.trim_start_matches("www."))
        && INSTALL_PATHS.iter().any(|end| path.trim_end_matches('/').ends_with(end))
}

fn refuse(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::USAGE, format!("the link {cause}"))
        .with_hint("copy the whole link, or the README's JSON snippet")
}

/// The manifest that a link holds.
pub(super) fn read(link: &str) -> Result<Draft, Diagnostic> {
    // A link that was copied from a README's HTML has its signs escaped.
    let link = without_redirect(&link.replace("&amp;", "&"));
    let (address, query) = link.split_once('?').unwrap_or((&link, ""));
    if address.contains(":extension/") {
        return Err(refuse("installs an extension of VS Code, and holds no server"));
    }
    let mut notes = Vec::new();
    let mut fields = match read_json(query) {
        Some(Value::Object(fields)) => fields,
        _ => read_query(query, &mut notes)?,
    };
    if let Some(Value::Object(config)) = fields.shift_remove("config") {
        fields.extend(config);
    }
    let name = fields.shift_remove("name").unwrap_or_default();
    let inputs = fields.shift_remove("inputs");
    fields.retain(|key, _| key != "gallery" && key != "version");
    if fields.is_empty() {
        return Err(refuse("holds no server"));
    }
    // Cursor's documentation also shows the server under its name.
    let servers = if fields.values().all(looks_like_a_server) {
        Value::Object(fields)
    } else {
        json!({ name.as_str().unwrap_or(UNNAMED): fields })
    };
    let manifest = json!({ "mcpServers": servers, "inputs": inputs });
    Ok(Draft { manifest, notes, ..Draft::default() })
}

/// The link that VS Code's redirecting page leads to. Its query may be encoded once or twice.
fn without_redirect(link: &str) -> String {
    let Some((_, inner)) = link.split_once("/redirect?url=") else { return link.to_owned() };
    match inner.split_once('?') {
        Some((address, query)) => format!("{}?{query}", decode(address)),
        None => decode(inner),
    }
}

fn read_query(query: &str, notes: &mut Vec<Diagnostic>) -> Result<Map<String, Value>, Diagnostic> {
    let mut fields = Map::new();
    for (key, text) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        let value = if TEXT_FIELDS.contains(&key) {
            decode(&text.replace('+', " ")).into()
        } else if !JSON_FIELDS.contains(&key) {
            continue;
        } else if let Some(value) = read_json(text) {
            value
        } else if key == "inputs" {
            // A `)` in a description ends a Markdown link early, and the server comes before that.
            let message = "the link is cut off in its `inputs`, so they have no descriptions";
            let warning = Diagnostic::warning(Code::NOT_IMPORTED, message);
            notes.push(warning.with_hint("see the README for what they are"));
            inputs_used_in(&decode(query))
        } else {
            return Err(refuse(&format!("is cut off or damaged in its `{key}`")));
        };
        fields.insert(key.to_owned(), value);
    }
    Ok(fields)
}

fn inputs_used_in(text: &str) -> Value {
    let references = text.split("${input:").skip(1);
    let ids: BTreeSet<_> = references.filter_map(|rest| Some(rest.split_once('}')?.0)).collect();
    ids.iter().map(|id| json!({ "id": id, "password": is_secret_name(id) })).collect()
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
