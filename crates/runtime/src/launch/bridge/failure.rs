//! Why a message got no reply, as the error that stands in for one.

use mcp_model::Diagnostic;
use reqwest::Response;
use reqwest::header::RETRY_AFTER;
use serde_json::{Value, json};

use super::http;
use crate::launch::wire::{Message, TRANSPORT_FAILED};
use crate::system::network::{self, CONNECT_LIMIT};

const UNSUPPORTED_VERSION: i64 = -32022;

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) status: Option<u16>,
    /// No connection was made, so the server cannot have acted on the message.
    pub(super) is_unsent: bool,
    error: Value,
    /// The server's answer speaks of a session, or of not being initialized.
    blames_session: bool,
}

impl Failure {
    fn of_error(error: Value) -> Self {
        Self { status: None, is_unsent: false, error, blames_session: false }
    }

    pub(super) fn new(message: impl Into<String>) -> Self {
        Self::of_error(json!({ "code": TRANSPORT_FAILED, "message": message.into() }))
    }

    pub(super) fn of_reply(reply: &Value) -> Self {
        match reply.get("error") {
            Some(error) => Self::of_error(error.clone()),
            None => Self::new("the server's answer is not understood"),
        }
    }

    /// The server refused the credentials. `asks_for_login` is whether it named OAuth's scheme.
    pub(super) fn unauthorized(status: u16, message: String, asks_for_login: bool) -> Self {
        let mut failure = Self::new(message);
        failure.status = Some(status);
        failure.error["data"] = json!({ "httpStatus": status, "needsLogin": asks_for_login });
        failure
    }

    /// The server's own JSON-RPC error if it sent one, and else its status.
    pub(super) async fn of_response(response: Response) -> Self {
        let status = response.status();
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        let retry_after = retry_after.filter(|text| text.len() <= 40).map(str::to_owned);
        let body = tokio::time::timeout(CONNECT_LIMIT, http::body(response)).await;
        let body = body.ok().and_then(Result::ok).unwrap_or_default();

        let own = serde_json::from_slice::<Value>(&body).unwrap_or_default()["error"].clone();
        let mut failure = if own["code"].is_i64() && own["message"].is_string() {
            Self::of_error(own)
        } else {
            let mut failure = Self::new(format!("the server answered HTTP {status}"));
            failure.error["data"] = json!({ "httpStatus": status.as_u16() });
            failure
        };
        if let Some(wait) = retry_after {
            let unit = if wait.parse::<u64>().is_ok() { " s" } else { "" };
            failure.error["message"] =
                format!("{}; retry after {wait}{unit}", failure.message()).into();
            if failure.error["data"].is_object() || failure.error["data"].is_null() {
                failure.error["data"]["retryAfter"] = wait.into();
            }
        }
        let text = String::from_utf8_lossy(&body).to_lowercase();
        failure.blames_session =
            text.trim().is_empty() || text.contains("session") || text.contains("initializ");
        failure.status = Some(status.as_u16());
        failure
    }

    pub(super) fn message(&self) -> &str {
        self.error["message"].as_str().unwrap_or_default()
    }

    pub(super) fn reply_to(&self, id: &Value) -> Message {
        Message::of(&json!({ "jsonrpc": "2.0", "id": id, "error": self.error }))
    }

    fn is_modern(&self) -> bool {
        self.error["code"]
            .as_i64()
            .is_some_and(|code| (UNSUPPORTED_VERSION..=-32020).contains(&code))
    }

    pub(super) fn refuses_initialize(&self) -> bool {
        self.status == Some(400) && self.is_modern()
    }

    pub(super) fn suggests_legacy(&self) -> bool {
        matches!(self.status, Some(400 | 404 | 405)) && !self.is_modern()
    }

    /// The specification asks for 404, but many servers answer 400 once they have restarted.
    pub(super) fn has_lost_session(&self) -> bool {
        match self.status {
            Some(404 | 410) => true,
            Some(400 | 422) => self.blames_session && !self.is_modern(),
            _ => false,
        }
    }

    /// Whether the same request may work in a while.
    pub(super) fn may_pass(&self) -> bool {
        self.status.is_none_or(|status| status >= 500 || status == 408 || status == 429)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let is_unsent = error.is_connect() && !error.is_timeout();
        let message = format!("the connection to the server failed: {}", network::cause(error));
        Self { is_unsent, ..Self::new(message) }
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::new(format!("{}; {}", error.message(), error.hint().unwrap_or("try again")))
    }
}
