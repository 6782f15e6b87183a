//! Requests with the server's headers and the user's login.

use std::sync::Arc;

use mcp_model::Diagnostic;
use reqwest::header::{
    ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION, WWW_AUTHENTICATE,
};
use reqwest::{Client, Method, Request, RequestBuilder, Response, Url};

use super::failure::Failure;
use crate::launch::Remote;
use crate::launch::login::{Login, challenge};
use crate::launch::wire::{MAX_MESSAGE, Message, TOO_LONG};
use crate::system::network;

const MAX_REDIRECTS: usize = 5;
/// Other bridges may replace the token while a request is on its way, and more than once.
const MOST_TOKENS_TRIED: usize = 5;
const MAX_CHALLENGE: usize = 4096;
pub(super) const EVENT_STREAM: &str = "text/event-stream";

pub(super) struct Http {
    client: Client,
    headers: HeaderMap,
    login: Option<Arc<Login>>,
}

impl Http {
    pub(super) fn new(remote: &Remote) -> Result<Self, Diagnostic> {
        // A load balancer may keep a session on one machine with a cookie. This client never leaves its origin.
        let builder = network::builder(&remote.url).cookie_store(true);
        // Loading the system's roots takes longer than all the rest of a start.
        let client = match remote.url.scheme() {
            "http" => network::build(builder.tls_certs_only([]))?,
            _ => network::with_roots(builder)?,
        };
        Ok(Self { client, headers: remote.headers.clone(), login: remote.login.clone() })
    }

    pub(super) fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        let accept = if method == Method::GET {
            EVENT_STREAM
        } else {
            "application/json, text/event-stream"
        };
        self.client
            .request(method, url.clone())
            .header(ACCEPT, accept)
            .headers(self.headers.clone())
    }

    pub(super) fn post(&self, url: &Url, message: &Message) -> RequestBuilder {
        let json =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        self.request(Method::POST, url).headers(json).body(message.text().to_owned())
    }

    /// A status other than success is a failure. After a 401, the token is renewed once.
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let request = request.build()?;
        let mut token = match &self.login {
            Some(login) => login.access_token().await?,
            None => None,
        };
        let mut response = self.send_with(&request, token.as_deref()).await?;
        let mut has_renewed = false;
        for _ in 1..MOST_TOKENS_TRIED {
            let Some(login) = &self.login else { break };
            if response.status() != 401 {
                break;
            }
            let mut next = login.newer_token(token.as_deref())?;
            if next.is_none() && !has_renewed {
                has_renewed = true;
                let renewal = login.replace(token.clone(), challenge_of(&response)).await;
                next = renewal.map_err(|error| {
                    let (cause, command) = (error.message(), &login.command);
                    Failure::new(format!("{cause}; if that lasts, run `{command}`"))
                })?;
            }
            if next.is_none() {
                break;
            }
            token = next;
            response = self.send_with(&request, token.as_deref()).await?;
        }
        if response.status().is_success() {
            return Ok(response);
        }
        match self.refusal_of_credentials(&response).await {
            Some(failure) => Err(failure),
            None => Err(Failure::of_response(response).await),
        }
    }

    /// Follows redirects within the origin, with the same method and body.
    pub(super) async fn send_with(
        &self,
        request: &Request,
        token: Option<&str>,
    ) -> Result<Response, Failure> {
        let mut url = request.url().clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut copy =
                request.try_clone().ok_or_else(|| Failure::new("a request cannot be repeated"))?;
            *copy.url_mut() = url.clone();
            if let Some(token) = token {
                let mut value = HeaderValue::try_from(format!("Bearer {token}"))
                    .map_err(|_| Failure::new("the issuer's token cannot stand in a header"))?;
                value.set_sensitive(true);
                copy.headers_mut().insert(AUTHORIZATION, value);
            }
            let response = self.client.execute(copy).await?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            let location = response
                .headers()
                .get(LOCATION)
                .and_then(|value| url.join(value.to_str().ok()?).ok());
            match location {
                None => return Ok(response),
                Some(next) if next.origin() == url.origin() => url = next,
                Some(_) => {
                    return Err(Failure::new(
                        "it redirects to another origin, where its headers may not go",
                    ));
                }
            }
        }
        Err(Failure::new("it redirects in a circle"))
    }

    async fn refusal_of_credentials(&self, response: &Response) -> Option<Failure> {
        let (status, challenge) = (response.status().as_u16(), challenge_of(response));
        let asked = |name| challenge::parameter(challenge.as_deref()?, name);
        let names_scope = asked("scope").is_some();
        if status != 401
            && !(status == 403 && asked("error").as_deref() == Some("insufficient_scope"))
        {
            return None;
        }
        let Some(login) = &self.login else {
            let message = format!(
                "the server refused the credentials in its `headers` or `url` (HTTP {status}); correct them, \
                 or take them out and use `mcpsync login`"
            );
            return Some(Failure::unauthorized(status, message, false));
        };
        let asks_for_login = challenge.is_some();
        if let Some(challenge) = challenge
            && names_scope
        {
            login.note_challenge(challenge).await;
        }
        let need = if status == 401 { "login" } else { "a login with a wider scope" };
        let message = format!(
            "the server needs {need} (HTTP {status}): run `{}`, and try again",
            login.command
        );
        Some(Failure::unauthorized(status, message, asks_for_login))
    }
}

/// The `WWW-Authenticate` header that asks for an OAuth token.
pub(super) fn challenge_of(response: &Response) -> Option<String> {
    let mut headers =
        response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    headers
        .find(|text| text.len() <= MAX_CHALLENGE && text.to_lowercase().contains("bearer"))
        .map(str::to_owned)
}

pub(super) async fn body(mut response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_MESSAGE {
            return Err(Failure::new(TOO_LONG));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub(super) fn is_event_stream(response: &Response) -> bool {
    response.headers().get(CONTENT_TYPE).is_some_and(|kind| {
        kind.as_bytes().to_ascii_lowercase().starts_with(EVENT_STREAM.as_bytes())
    })
}
