//! What a client has said and been told, which a server that starts late, or again, must catch up with.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::launch::wire::Message;

/// The requests whose answers do not depend on anything that a call has done, unless the server says so.
const CACHED: [&str; 7] = [
    "initialize",
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "logging/setLevel",
];
const CLIENT_KEYS: [&str; 3] = [
    "io.modelcontextprotocol/protocolVersion",
    "io.modelcontextprotocol/clientCapabilities",
    "io.modelcontextprotocol/clientInfo",
];
const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
pub(super) const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

#[derive(Default)]
pub(super) struct Session {
    /// The client's own `initialize`, once that has succeeded.
    pub(super) initialize: Option<Value>,
    pub(super) initialized: Option<Message>,
    /// The requests that have set something: the level of logging, and each subscription to a resource.
    pub(super) settings: BTreeMap<String, Value>,
    /// The open `subscriptions/listen` requests for changes of lists.
    pub(super) listens: Vec<Value>,
    /// The ids of those among them that the running server is to acknowledge.
    pub(super) awaits_acknowledgement: Vec<Value>,
    /// By question, each request for a list and the answer that the client last got.
    pub(super) told: BTreeMap<String, (Value, Value)>,
}

impl Session {
    /// All that the answer to `request` depends on, besides the program. `None` if it is never cached.
    pub(super) fn question(&self, request: &Value) -> Option<String> {
        let method = request["method"].as_str().filter(|method| CACHED.contains(method))?;
        let mut params = request["params"].as_object().cloned().unwrap_or_default();
        // The rest of `_meta` differs with each request, as a progress token does.
        let meta = params.shift_remove("_meta").unwrap_or_default();
        let handshake = self.initialize.as_ref().filter(|_| method != "initialize").map(|it| {
            ["protocolVersion", "capabilities", "clientInfo"].map(|key| &it["params"][key])
        });
        Some(json!([method, params, CLIENT_KEYS.map(|key| &meta[key]), handshake]).to_string())
    }

    /// `mcpsync check` and its like want to know whether the server itself works.
    pub(super) fn is_probe(&self, request: &Value) -> bool {
        let params = &self.initialize.as_ref().unwrap_or(request)["params"];
        params["clientInfo"]["name"] == "mcpsync"
            || params["_meta"][CLIENT_KEYS[2]]["name"] == "mcpsync"
    }

    /// Takes note of a request that has been answered, from the cache or by the server.
    pub(super) fn note(&mut self, request: Value, question: Option<String>, answer: Value) {
        if !answer["result"].is_object() {
            return;
        }
        let resource = format!("resource {}", request["params"]["uri"]);
        match request["method"].as_str().unwrap_or_default() {
            "initialize" => self.initialize = Some(request),
            "logging/setLevel" => _ = self.settings.insert("level".to_owned(), request),
            "resources/subscribe" => _ = self.settings.insert(resource, request),
            "resources/unsubscribe" => _ = self.settings.remove(&resource),
            _ => self.told.extend(question.map(|question| (question, (request, answer)))),
        }
    }

    /// Acknowledges a request to hear of changed lists, which is no reason to start a server.
    pub(super) fn listen(&mut self, request: Value) -> Option<Message> {
        let wanted = &request["params"]["notifications"];
        if wanted["resourceSubscriptions"].as_array().is_some_and(|resources| !resources.is_empty())
        {
            return None;
        }
        let params =
            json!({ "_meta": { SUBSCRIPTION_ID: request["id"] }, "notifications": wanted });
        self.listens.push(request);
        Some(Message::of(&json!({ "jsonrpc": "2.0", "method": ACKNOWLEDGED, "params": params })))
    }

    /// Whether the client has had this acknowledgement already, from mcpsync or from an earlier process.
    pub(super) fn has_acknowledged(&mut self, notice: &Value) -> bool {
        let id = &notice["params"]["_meta"][SUBSCRIPTION_ID];
        let is_awaited =
            self.awaits_acknowledgement.extract_if(.., |awaited| awaited == id).count() > 0;
        !is_awaited && self.listens.iter().any(|listen| listen["id"] == *id)
    }

    /// What tells the client that the list which `request` asks for has changed.
    pub(super) fn notices_of_change(&self, request: &Value) -> Vec<Message> {
        let method = request["method"].as_str().unwrap_or_default();
        let Some((list, _)) = method.split_once('/').filter(|_| method.ends_with("/list")) else {
            return Vec::new();
        };
        let mut notice =
            json!({ "jsonrpc": "2.0", "method": format!("notifications/{list}/list_changed") });
        if self.initialize.is_some() {
            return vec![Message::of(&notice)];
        }
        let mut notices = Vec::new();
        for listen in self.listens.iter().filter(|listen| {
            listen["params"]["notifications"][format!("{list}ListChanged")] == true
        }) {
            notice["params"] = json!({ "_meta": { SUBSCRIPTION_ID: listen["id"] } });
            notices.push(Message::of(&notice));
        }
        notices
    }
}

/// Whether the session keeps anything of a request with this method. Others are passed on unread.
pub(super) fn is_noted(method: &str) -> bool {
    CACHED.contains(&method) || method == "resources/subscribe" || method == "resources/unsubscribe"
}

/// An error is kept only if it says that the server has no such method.
pub(super) fn is_lasting(request: &Value, answer: &Value) -> bool {
    answer["result"].is_object()
        || answer["error"]["code"] == -32601
        || request["method"] == "server/discover"
}
