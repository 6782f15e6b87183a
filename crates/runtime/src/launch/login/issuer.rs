//! Requests to an issuer: where they may go, how long a reply may be, and how a refusal is told.

use std::time::Duration;

use mcp_model::{Code, Diagnostic};
use reqwest::header::{ACCEPT, LOCATION};
use reqwest::{Client, Proxy, RequestBuilder, StatusCode, Url};
use serde_json::Value;

use crate::system::network::{self, is_loopback};

/// How long an issuer has for one request, its whole reply included.
const REPLY_LIMIT: Duration = Duration::from_secs(15);
const MAX_REPLY: usize = 1 << 20;
const MOST_QUOTED_CHARS: usize = 300;
pub(super) const ASK_OWNER: &str = "tell whoever runs the server";

pub(super) fn refusal(message: impl Into<String>, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::LOGIN_FAILED, message).with_hint(hint)
}

/// An issuer's own words, cut short and on one line.
pub(super) fn quoted(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(MOST_QUOTED_CHARS).collect()
}

/// Fails unless a secret may be sent to `address`, which a message calls `what`.
pub(super) fn require_secure(what: &str, address: &str) -> Result<Url, Diagnostic> {
    let hint = "a login needs https, except on this machine; tell whoever runs the server";
    match Url::parse(address) {
        Ok(url) if url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)) => {
            Ok(url)
        }
        Ok(url) if url.scheme() == "http" => {
            let host = url.host_str().unwrap_or_default();
            Err(refusal(format!("{what} uses plain http to {host}, which is not loopback"), hint))
        }
        _ => Err(refusal(format!("{what} is not an http or https address"), hint)),
    }
}

/// A client that never sends plain HTTP beyond this machine.
pub(super) fn http_client(server: &Url) -> Result<Client, Diagnostic> {
    let builder = network::builder(server).timeout(REPLY_LIMIT);
    if !is_loopback(server) {
        return network::with_roots(builder.https_only(true));
    }
    // reqwest cannot allow plain HTTP for some hosts only, so the others get a proxy that cannot be reached.
    let dead_end = Proxy::custom(|url| {
        (url.scheme() == "http" && !is_loopback(url)).then_some("http://127.0.0.1:0")
    });
    network::with_roots(builder.proxy(dead_end))
}

pub(super) struct Reply {
    pub(super) status: StatusCode,
    /// `null` if the body is neither JSON nor a form.
    pub(super) body: Value,
    pub(super) location: Option<Url>,
}

/// Sends a request. `purpose` completes "cannot …" in a message.
pub(super) async fn ask(request: RequestBuilder, purpose: &str) -> Result<Reply, Diagnostic> {
    let failure = |cause: &str| {
        refusal(format!("cannot {purpose}: {cause}"), "check the network, and try again")
    };
    let unreachable = |error| failure(&network::cause(error));
    let mut response =
        request.header(ACCEPT, "application/json").send().await.map_err(unreachable)?;
    let location =
        response.headers().get(LOCATION).and_then(|to| response.url().join(to.to_str().ok()?).ok());
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY {
            return Err(failure("the reply is over the limit of 1 MiB").with_hint(ASK_OWNER));
        }
    }
    let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| form_fields(&bytes));
    Ok(Reply { status: response.status(), body, location })
}

/// Some issuers answer a token request with a form, as OAuth did before it was a standard.
fn form_fields(bytes: &[u8]) -> Value {
    let fields: Value = form_urlencoded::parse(bytes).into_owned().collect();
    if fields["access_token"].is_string() || fields["error"].is_string() {
        fields
    } else {
        Value::Null
    }
}

impl Reply {
    /// The issuer's name for what went wrong, which some send with a status of success.
    pub(super) fn error_code(&self) -> Option<&str> {
        self.body["error"]
            .as_str()
            .or(self.body["error_code"].as_str())
            .filter(|code| !code.is_empty())
    }

    /// Why the issuer refused, in its own words. An issuer may repeat what it was sent, so `secrets` are hidden.
    pub(super) fn words(&self, secrets: &[&str]) -> String {
        let mut words: Vec<&str> = self.error_code().into_iter().collect();
        for key in ["error_description", "message", "msg"] {
            words.extend(self.body[key].as_str());
        }
        if words.is_empty() && self.status.is_success() {
            return "its reply is not understood".to_owned();
        }
        if words.is_empty() {
            return format!("it answered HTTP {}", self.status);
        }
        let mut mask = crate::launch::Mask::default();
        for secret in secrets {
            mask.add(secret);
        }
        quoted(&mask.hide_known(&words.join(": ")))
    }
}

/// The line that cures a refusal with these words, if there is one.
pub(super) fn cure_for(words: &str) -> Option<&'static str> {
    let words = words.to_lowercase();
    if words.contains("invalid_target") || words.contains("resource") {
        Some(
            "add `\"resource\": false` to the server's `oauth`, or name there the resource that the issuer knows",
        )
    } else if words.contains("invalid_scope") {
        Some("list the scopes that this client may have under `\"scopes\"` in the server's `oauth`")
    } else {
        None
    }
}
