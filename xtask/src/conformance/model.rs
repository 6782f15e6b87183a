//! A model that keeps the tools which it was offered, and says "ok" in whichever protocol it is asked.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use mcpsync_mock::Exchange;
use serde_json::{Value, json};

/// Some clients ask the model while their servers are still starting.
const TIME_FOR_SERVERS: Duration = Duration::from_secs(8);

pub(super) struct Model {
    pub(super) origin: String,
    requests: Arc<Mutex<String>>,
}

impl Model {
    pub(super) fn start() -> Result<Self> {
        let requests = Arc::new(Mutex::new(String::new()));
        let (kept, has_stalled) = (Arc::clone(&requests), AtomicBool::new(false));
        let origin = mcpsync_mock::listen(move |exchange| {
            if let Ok(mut kept) = kept.lock() {
                kept.push_str(&exchange.body.to_string());
            }
            if exchange.method != "POST" {
                exchange.start(404, &[]);
            } else if exchange.path.ends_with("/chat/completions") {
                // A call of a tool that does not exist makes the client ask again, with every tool by then.
                if exchange.body["tools"].is_array() && !has_stalled.swap(true, Ordering::Relaxed) {
                    std::thread::sleep(TIME_FOR_SERVERS);
                    let function = json!({ "name": "absent", "arguments": "{}" });
                    let call = json!({ "index": 0, "id": "call_1", "type": "function", "function": function });
                    complete_chat(
                        &exchange,
                        json!({ "role": "assistant", "tool_calls": [call] }),
                        "tool_calls",
                    );
                } else {
                    complete_chat(
                        &exchange,
                        json!({ "role": "assistant", "content": "ok" }),
                        "stop",
                    );
                }
            } else if exchange.path.contains("/models/") {
                let content = json!({ "role": "model", "parts": [{ "text": "ok" }] });
                let reply =
                    json!({ "candidates": [{ "finishReason": "STOP", "content": content }] });
                exchange.start_events();
                exchange.write(&format!("data: {reply}\n\n"));
            } else {
                // The request has been kept, which is all that is needed of any other protocol.
                let error = json!({ "type": "invalid_request_error", "message": "this is a mock" });
                exchange.json(400, &[], &json!({ "type": "error", "error": error }));
            }
        })?;
        Ok(Self { origin, requests })
    }

    /// The address of its chat-completions API.
    pub(super) fn api(&self) -> String {
        format!("{}/v1", self.origin)
    }

    pub(super) fn requests(&self) -> String {
        self.requests.lock().map(|text| text.clone()).unwrap_or_default()
    }
}

fn complete_chat(exchange: &Exchange, said: Value, reason: &str) {
    let choice = json!({ "index": 0, "finish_reason": reason, "message": said, "delta": said });
    let usage = json!({ "prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2 });
    let is_streamed = exchange.body["stream"] == true;
    let object = if is_streamed { "chat.completion.chunk" } else { "chat.completion" };
    let reply = json!({
        "id": "1", "object": object, "created": 0, "model": "mock", "choices": [choice], "usage": usage,
    });
    if is_streamed {
        exchange.start_events();
        exchange.write(&format!("data: {reply}\n\ndata: [DONE]\n\n"));
    } else {
        exchange.json(200, &[], &reply);
    }
}
