//! One message, kept as the text that it came as.

use serde::Deserialize;
use serde_json::{Value, json};

use super::surrogates;

/// The longest message in either direction, in bytes.
pub(crate) const MAX_MESSAGE: usize = 64 << 20;
pub(crate) const TOO_LONG: &str = "a message is over mcpsync's limit of 64 MiB";
pub(crate) const PARSE_ERROR: i64 = -32700;
pub(crate) const INVALID_REQUEST: i64 = -32600;
/// The code of every error that stands for a failure between mcpsync and the server.
pub(crate) const TRANSPORT_FAILED: i64 = -32050;

#[derive(Clone)]
pub(crate) struct Message {
    /// JSON on one line.
    text: String,
    /// One, unless it is a batch.
    heads: Vec<Head>,
}

#[derive(Clone, Default, Deserialize)]
struct Head {
    #[serde(rename = "jsonrpc")]
    _version: String,
    #[serde(default)]
    id: Value,
    method: Option<String>,
}

impl Message {
    /// `None` if it is not JSON-RPC.
    pub(crate) fn parse(bytes: Vec<u8>) -> Option<Self> {
        let mut text = String::from_utf8(bytes).ok()?;
        text.truncate(text.trim_end().len());
        text.drain(
            ..text.len() - text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']).len(),
        );
        let heads = if text.starts_with("[") {
            serde_json::from_str(&text).ok()?
        } else {
            vec![serde_json::from_str(&text).ok()?]
        };
        // In valid JSON a line break is only ever spacing.
        if text.contains('\n') || text.contains('\r') {
            text = text.replace(['\n', '\r'], " ");
        }
        Some(Self { text, heads }).filter(|message| !message.heads.is_empty())
    }

    pub(crate) fn of(value: &Value) -> Self {
        Self { text: value.to_string(), heads: vec![Head::deserialize(value).unwrap_or_default()] }
    }

    pub(crate) fn error(id: &Value, code: i64, message: &str) -> Self {
        Self::of(
            &json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }),
        )
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_line(self) -> String {
        self.text + "\n"
    }

    /// Builds the whole value, which costs several times the text's size.
    pub(crate) fn to_value(&self) -> Value {
        serde_json::from_str(&self.text)
            .or_else(|_| serde_json::from_str(&surrogates::hide(&self.text)))
            .unwrap_or_default()
    }

    /// This message, after its [value](Self::to_value) has been edited.
    pub(crate) fn changed_to(&self, value: &Value) -> Self {
        let mut changed = Self::of(value);
        if self.text.contains("\\u") && surrogates::hide(&self.text) != self.text {
            changed.text = surrogates::restore(&changed.text);
        }
        changed
    }

    pub(crate) fn is_batch(&self) -> bool {
        self.text.starts_with('[')
    }

    /// `""` for a reply or a batch.
    pub(crate) fn method(&self) -> &str {
        if self.is_batch() {
            return "";
        }
        self.heads.first().and_then(|head| head.method.as_deref()).unwrap_or_default()
    }

    pub(crate) fn request_ids(&self) -> impl Iterator<Item = &Value> {
        self.heads
            .iter()
            .filter(|head| head.method.is_some() && !head.id.is_null())
            .map(|head| &head.id)
    }

    pub(crate) fn reply_ids(&self) -> impl Iterator<Item = &Value> {
        self.heads
            .iter()
            .filter(|head| head.method.is_none() && !head.id.is_null())
            .map(|head| &head.id)
    }
}
