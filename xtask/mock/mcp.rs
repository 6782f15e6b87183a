//! The smallest MCP server that real clients accept.

use std::io;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::{Exchange, listen};

/// The reply of a server that has `initialize` and the tools `read` and `write`, which echo their
/// arguments. `None` for a message that takes no reply.
pub fn answer(message: &Value) -> Option<Value> {
    answer_with_tools(message, &usual_tools())
}

fn usual_tools() -> Vec<String> {
    vec!["read".into(), "write".into()]
}

/// As [`answer`], for a server that has these tools.
pub fn answer_with_tools(message: &Value, tools: &[String]) -> Option<Value> {
    let schema = json!({ "type": "object", "properties": {} });
    let tool = |name| json!({ "name": name, "description": name, "inputSchema": schema });
    let (key, outcome) = match message["method"].as_str()? {
        "initialize" => (
            "result",
            json!({
                "protocolVersion": message["params"]["protocolVersion"],
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "mock", "version": "1" },
            }),
        ),
        "ping" => ("result", json!({})),
        "tools/list" => ("result", json!({ "tools": tools.iter().map(tool).collect::<Value>() })),
        "tools/call" => (
            "result",
            json!({ "content": [{ "type": "text", "text": message["params"]["arguments"].to_string() }] }),
        ),
        _ => ("error", json!({ "code": -32601, "message": "no such method" })),
    };
    Some(json!({ "jsonrpc": "2.0", "id": message.get("id")?, key: outcome }))
}

/// Serves [`answer`] over legacy SSE where the path has `/sse`, and elsewhere over streamable HTTP.
/// `observe` sees each request that opens a connection. Returns the origin.
///
/// # Errors
/// If no loopback port can be bound.
pub fn listen_mcp(observe: impl Fn(&Exchange) + Send + Sync + 'static) -> io::Result<String> {
    listen_mcp_with_tools(observe, |_| usual_tools())
}

/// As [`listen_mcp`], with the tools that `tools_at` gives for the path of each server.
///
/// # Errors
/// If no loopback port can be bound.
pub fn listen_mcp_with_tools(
    observe: impl Fn(&Exchange) + Send + Sync + 'static,
    tools_at: impl Fn(&str) -> Vec<String> + Send + Sync + 'static,
) -> io::Result<String> {
    let streams: Arc<Mutex<Vec<Exchange>>> = Arc::default();
    listen(move |exchange| {
        let Ok(mut streams) = streams.lock() else { return };
        let stream = exchange
            .path
            .strip_prefix("/messages/")
            .and_then(|number| streams.get(number.parse::<usize>().ok()?));
        match (exchange.method.as_str(), exchange.path.contains("/sse"), stream) {
            _ if exchange.path.contains("/.well-known/") => exchange.start(404, &[]),
            ("GET", true, _) => {
                exchange.start_events();
                exchange.write(&format!("event: endpoint\ndata: /messages/{}\n\n", streams.len()));
                streams.push(exchange);
            }
            ("POST", false, Some(stream)) => {
                // Only now, since a client may also open a stream just to see what kind of server this is.
                if exchange.body["method"] == "initialize" {
                    observe(stream);
                }
                exchange.start(202, &[]);
                answer_with_tools(&exchange.body, &tools_at(&stream.path))
                    .inspect(|reply| stream.event(reply));
            }
            ("POST", false, None) => {
                if exchange.body["method"] == "initialize" {
                    observe(&exchange);
                }
                answer_with_tools(&exchange.body, &tools_at(&exchange.path)).map_or_else(
                    || exchange.start(202, &[]),
                    |reply| exchange.json(200, &[], &reply),
                );
            }
            _ => exchange.start(405, &[]),
        }
    })
}
