//! Lets a client that sends `initialize` use a server that has only revision 2026-07-28.
//!
//! This is the one case in which messages are changed. The client is given out to have no
//! capabilities, so that the server never asks it for input in a way that it would not understand.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Bridge;
use super::failure::Failure;
use super::modern::VERSION_KEY;
use crate::launch::wire::Message;

const MODERN: &str = "2026-07-28";
/// How often a server may ask for one request to be sent again.
const MOST_ROUNDS: u32 = 100;
const BETWEEN_ROUNDS: Duration = Duration::from_millis(50);

impl Bridge {
    pub(super) async fn initialize_modern(
        self: &Arc<Self>,
        initialize: &Message,
    ) -> Result<(), Failure> {
        let request = initialize.to_value();
        let mut meta =
            json!({ VERSION_KEY: MODERN, "io.modelcontextprotocol/clientCapabilities": {} });
        if let Some(client) = request["params"].get("clientInfo") {
            meta["io.modelcontextprotocol/clientInfo"] = client.clone();
        }
        let discover = Message::of(
            &json!({ "jsonrpc": "2.0", "id": request["id"], "method": "server/discover", "params": { "_meta": meta } }),
        );
        let reply = self.reply_in(self.post(&discover).await?).await?.to_value();
        let found = reply.get("result").ok_or_else(|| Failure::of_reply(&reply))?;
        let unnamed = json!({ "name": "unknown", "version": "0" });
        let mut result = json!({
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": served(&found["capabilities"]),
            "serverInfo": found["_meta"].get("io.modelcontextprotocol/serverInfo").unwrap_or(&unnamed),
        });
        if let Some(instructions) = found.get("instructions") {
            result["instructions"] = instructions.clone();
        }
        self.state().translation = Some(meta);
        self.deliver(Message::of(
            &json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }),
        ))
        .await;
        Ok(())
    }

    /// The message as the server must get it; `None` if the newer revision has no such message.
    pub(super) async fn translate(&self, message: Message) -> Option<Message> {
        if message.is_batch() {
            return Some(message);
        }
        let Some(Value::Object(meta)) = self.state().translation.clone() else {
            return Some(message);
        };
        let id = message.request_ids().next()?;
        if ["ping", "logging/setLevel"].contains(&message.method()) {
            self.deliver(Message::of(&json!({ "jsonrpc": "2.0", "id": id, "result": {} }))).await;
            return None;
        }
        let mut request = message.to_value();
        if request.is_null() {
            self.fail(id, &Failure::new("the request is nested too deeply to be translated")).await;
            return None;
        }
        let place = ["params", "_meta"].into_iter().try_fold(&mut request, |parent, key| {
            Some(parent.as_object_mut()?.entry(key).or_insert(json!({})))
        });
        place.and_then(Value::as_object_mut).into_iter().for_each(|own| own.extend(meta.clone()));
        Some(message.changed_to(&request))
    }

    /// Sends a translated request, and again for as long as the server asks for that and no more.
    pub(super) async fn send_translated(
        self: &Arc<Self>,
        message: &Message,
    ) -> Result<(), Failure> {
        let mut request = message.clone();
        for round in 0..MOST_ROUNDS {
            let reply = self.reply_in(self.patiently(|| self.post(&request)).await?).await?;
            let value = if reply.text().contains("input_required") {
                reply.to_value()
            } else {
                Value::Null
            };
            let result = &value["result"];
            if result["resultType"] != "input_required" {
                let failure = Failure::of_reply(&value);
                self.deliver(reply).await;
                // This counts only if that was no reply to this request.
                return Err(failure);
            }
            if result["inputRequests"].as_object().is_some_and(|asked| !asked.is_empty()) {
                return Err(Failure::new(
                    "the server asks for input, which this client's revision cannot give",
                ));
            }
            let mut again = message.to_value();
            if let Some(params) = again["params"].as_object_mut() {
                params.insert("requestState".into(), result["requestState"].clone());
            }
            request = message.changed_to(&again);
            tokio::time::sleep(BETWEEN_ROUNDS * round.min(20)).await;
        }
        Err(Failure::new("the server keeps asking for the request to be sent again"))
    }
}

/// The server's capabilities, less those that need a stream or a request which the bridge does not translate.
fn served(capabilities: &Value) -> Value {
    let mut served = capabilities.as_object().cloned().unwrap_or_default();
    served.shift_remove("logging");
    for capability in served.values_mut().filter_map(Value::as_object_mut) {
        capability.retain(|key, _| key != "listChanged" && key != "subscribe");
    }
    served.into()
}
