//! The headers in which revision 2026-07-28 repeats parts of a request.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::streamable::PROTOCOL_VERSION;
use crate::launch::wire::Message;

pub(super) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const MARK: &str = "x-mcp-header";

/// For each tool, the arguments that its schema wants in headers: a JSON pointer, and the header's name.
#[derive(Default)]
pub(super) struct Mirrored(HashMap<String, Vec<(String, String)>>);

impl Mirrored {
    pub(super) fn note_tools(&mut self, reply: &Message) {
        fn marked(schema: &Value, pointer: &str, found: &mut Vec<(String, String)>) {
            for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
                let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                found.extend(
                    inner[MARK].as_str().map(|name| (pointer.clone(), format!("mcp-param-{name}"))),
                );
                marked(inner, &pointer, found);
            }
        }
        if reply.text().contains(MARK) {
            for tool in reply.to_value()["result"]["tools"].as_array().into_iter().flatten() {
                let found =
                    self.0.entry(tool["name"].as_str().unwrap_or_default().to_owned()).or_default();
                found.clear();
                marked(&tool["inputSchema"], "", found);
            }
        }
    }

    /// `None` for a message of an earlier revision.
    pub(super) fn headers(&self, message: &Message) -> Option<HeaderMap> {
        let request = message.text().contains("/protocolVersion\"").then(|| message.to_value())?;
        let (method, params) = (message.method(), &request["params"]);
        let name = match method.split_once('/') {
            _ if ["tools/call", "prompts/get"].contains(&method) => &params["name"],
            Some(("resources", _)) => &params["uri"],
            Some(("tasks", _)) => &params["taskId"],
            _ => &Value::Null,
        };
        let called_tool = if method == "tools/call" { name.as_str() } else { None };
        let arguments = called_tool.and_then(|tool| self.0.get(tool)).into_iter().flatten();
        let arguments = arguments.filter_map(|(pointer, header)| {
            Some((header.as_str(), params["arguments"].pointer(pointer)?))
        });
        let fixed = [
            (PROTOCOL_VERSION, params["_meta"].get(VERSION_KEY)?),
            ("mcp-method", &request["method"]),
            ("mcp-name", name),
        ];
        Some(
            fixed
                .into_iter()
                .chain(arguments)
                .filter_map(|(name, value)| {
                    Some((HeaderName::try_from(name).ok()?, encode(value)?))
                })
                .collect(),
        )
    }
}

fn encode(value: &Value) -> Option<HeaderValue> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return None,
    };
    let is_safe = text.trim() == text
        && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    HeaderValue::try_from(if is_safe {
        text
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
    })
    .ok()
}
