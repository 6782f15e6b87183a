//! Enforces `enabledTools` and `disabledTools` for a client that cannot.

use mcp_model::Server;
use serde::Deserialize;
use serde_json::Value;

use super::{INVALID_REQUEST, Message, TRANSPORT_FAILED};

const INVALID_PARAMS: i64 = -32602;

#[derive(Clone)]
pub(crate) struct ToolFilter {
    server: Server,
    /// The ids of the `tools/list` requests that are in flight.
    listings: Vec<Value>,
}

/// Unlike a `Value`, this refuses a key that is given twice, of which a server might take the other.
#[derive(Deserialize)]
struct Call {
    params: Named,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl ToolFilter {
    pub(crate) fn of(server: &Server) -> Self {
        Self { server: server.clone(), listings: Vec::new() }
    }

    pub(crate) fn is_active(&self) -> bool {
        self.server.filters_tools()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.server.enabled_tools.iter().flatten().chain(&self.server.disabled_tools)
    }

    pub(crate) fn allows(&self, tool: &str) -> bool {
        self.server.offers_tool(tool)
    }

    /// The replies that stand in for a client's message, if it may not pass.
    pub(crate) fn refuse(&mut self, message: &Message) -> Option<Vec<Message>> {
        let (code, reason) = match message.method() {
            _ if !self.is_active() => return None,
            _ if message.is_batch() => (INVALID_REQUEST, "batches do not pass a tool filter"),
            "tools/list" => {
                self.listings.extend(message.request_ids().cloned());
                return None;
            }
            "tools/call"
                if !serde_json::from_str(message.text())
                    .is_ok_and(|Call { params }| self.allows(&params.name)) =>
            {
                (INVALID_PARAMS, "this tool is switched off in the manifest")
            }
            _ => return None,
        };
        Some(message.request_ids().map(|id| Message::error(id, code, reason)).collect())
    }

    /// A server's message, less the tools that are switched off.
    pub(crate) fn pass(&mut self, message: Message) -> Message {
        if self
            .listings
            .extract_if(.., |listing| message.reply_ids().any(|id| id == listing))
            .count()
            == 0
        {
            return message;
        }
        let mut reply = message.to_value();
        if reply.is_null()
            && let Some(id) = message.reply_ids().next()
        {
            return Message::error(
                id,
                TRANSPORT_FAILED,
                "the list of tools cannot be read, and so not filtered",
            );
        }
        let Some(tools) = reply.pointer_mut("/result/tools").and_then(Value::as_array_mut) else {
            return message;
        };
        tools.retain(|tool| tool["name"].as_str().is_some_and(|name| self.allows(name)));
        message.changed_to(&reply)
    }
}
