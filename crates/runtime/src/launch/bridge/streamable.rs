//! Streamable HTTP: a POST for each message, and a GET for what the server sends by itself.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, Response};
use serde_json::Value;
use tokio::task::AbortHandle;

use super::events::{Cursor, Events};
use super::failure::Failure;
use super::{Bridge, http, initialized};
use crate::launch::wire::Message;

const SESSION_ID: &str = "mcp-session-id";
pub(super) const PROTOCOL_VERSION: &str = "mcp-protocol-version";
const RETRY: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How many connections in a row may fail before a request's stream is given up.
const RESUMPTIONS: u32 = 6;

/// A server may forget the new session too before a waiting request has its turn.
const MOST_SESSIONS_TRIED: u32 = 5;

/// What `initialize` settled.
#[derive(Default)]
pub(super) struct Session {
    headers: HeaderMap,
    listener: Option<AbortHandle>,
}

impl Session {
    pub(super) fn note_version(&mut self, reply: &Value) {
        let version = reply["result"]["protocolVersion"]
            .as_str()
            .and_then(|version| HeaderValue::from_str(version).ok());
        if let Some(version) = version {
            self.headers.insert(PROTOCOL_VERSION, version);
        }
    }
}

impl Bridge {
    pub(super) async fn post(self: &Arc<Self>, message: &Message) -> Result<Response, Failure> {
        if message.method() == "initialize" {
            return self.initialize(message).await;
        }
        let mut sessions_tried = 0;
        loop {
            // A new session takes no request until its handshake is over.
            drop(self.opening.lock().await);
            let session = self.state().session.headers.get(SESSION_ID).cloned();
            let failure = match self.post_once(message).await {
                Err(failure) if session.is_some() => failure,
                outcome => return outcome,
            };
            sessions_tried += 1;
            // Some libraries answer an unknown session with 401, which also means that nothing ran.
            let may_be_lost =
                failure.has_lost_session() || (failure.status == Some(401) && sessions_tried == 1);
            if !may_be_lost || sessions_tried == MOST_SESSIONS_TRIED {
                return Err(failure);
            }
            match self.renew(session).await {
                Err(failure) if !failure.has_lost_session() => return Err(failure),
                _ => {}
            }
        }
    }

    async fn post_once(self: &Arc<Self>, message: &Message) -> Result<Response, Failure> {
        let headers = {
            let state = self.state();
            state.mirrored.headers(message).unwrap_or_else(|| state.session.headers.clone())
        };
        let response =
            self.http.send(self.http.post(&self.remote.url, message).headers(headers)).await?;
        if message.method() == "notifications/initialized" {
            let listener = self.spawn(Arc::clone(self).listen());
            self.state().session.listener.replace(listener).inspect(|old| old.abort());
        }
        Ok(response)
    }

    async fn initialize(&self, message: &Message) -> Result<Response, Failure> {
        let response = self.http.send(self.http.post(&self.remote.url, message)).await?;
        let mut state = self.state();
        state.initialize = Some(message.clone());
        let session = &mut state.session;
        match response.headers().get(SESSION_ID) {
            Some(id) => session.headers.insert(SESSION_ID, id.clone()),
            None => session.headers.remove(SESSION_ID),
        };
        Ok(response)
    }

    /// Opens a session in place of `lost`, unless another request has done so. The client sees none of it.
    async fn renew(self: &Arc<Self>, lost: Option<HeaderValue>) -> Result<(), Failure> {
        let _turn = self.opening.lock().await;
        let initialize = {
            let state = self.state();
            let is_still_lost = state.session.headers.get(SESSION_ID) == lost.as_ref();
            if is_still_lost { state.initialize.clone() } else { None }
        };
        if let Some(initialize) = initialize {
            let reply = self.reply_in(self.initialize(&initialize).await?).await?;
            self.state().session.note_version(&reply.to_value());
            self.post_once(&initialized()).await?;
        }
        Ok(())
    }

    pub(super) async fn receive(&self, sent: &Message, response: Response) -> Result<(), Failure> {
        if response.status() == 202 {
            // A request that is only accepted gets its reply on the server's own stream.
            self.until_answered(sent).await;
            return Ok(());
        }
        if http::is_event_stream(&response) {
            return tokio::select! { biased; () = self.until_answered(sent) => Ok(()), failure = self.follow(response) => Err(failure) };
        }
        let Some(reply) = Message::parse(http::body(response).await?) else {
            return Err(Failure::new("the server's answer is not JSON-RPC; check its `url`"));
        };
        if reply.reply_ids().next().is_none() {
            return Err(Failure::of_reply(&reply.to_value()));
        }
        self.deliver(reply).await;
        // This counts only for requests that are still pending.
        Err(Failure::new("the server answered another request"))
    }

    /// Delivers a stream's messages, and takes it up again where it breaks, until that fails. A server
    /// may close the stream as often as it likes, so only failed connections count.
    async fn follow(&self, mut response: Response) -> Failure {
        let mut cursor = Cursor::default();
        loop {
            if let Err(failure) = self.drain(response, &mut cursor).await {
                return failure;
            }
            if cursor.last_id.is_none() {
                return Failure::new("the server closed the stream before it answered");
            }
            let mut failures = 0;
            response = loop {
                tokio::time::sleep(pause(&cursor, failures)).await;
                match self.get(&cursor).await {
                    Ok(response) => break response,
                    Err(failure) if !failure.may_pass() || failures == RESUMPTIONS => {
                        return failure;
                    }
                    Err(_) => failures += 1,
                }
            };
        }
    }

    /// The server's own stream. One that it does not offer is done without.
    async fn listen(self: Arc<Self>) {
        let (mut cursor, mut failures) = (Cursor::default(), 0);
        loop {
            match self.get(&cursor).await {
                Ok(response) => {
                    failures = self.drain(response, &mut cursor).await.map_or(failures + 1, |()| 0)
                }
                // After a 401, the stream comes back with the next login.
                Err(failure) if failure.may_pass() || failure.status == Some(401) => failures += 1,
                Err(_) => return,
            }
            tokio::time::sleep(pause(&cursor, failures)).await;
        }
    }

    async fn get(&self, cursor: &Cursor) -> Result<Response, Failure> {
        let request = self
            .http
            .request(Method::GET, &self.remote.url)
            .headers(self.state().session.headers.clone());
        let response = self
            .http
            .send(
                cursor
                    .last_id
                    .iter()
                    .fold(request, |request, id| request.header("last-event-id", id)),
            )
            .await?;
        if http::is_event_stream(&response) {
            Ok(response)
        } else {
            let mut failure = Failure::new("the server's answer is no stream of events");
            failure.status = Some(response.status().as_u16());
            Err(failure)
        }
    }

    async fn drain(&self, response: Response, cursor: &mut Cursor) -> Result<(), Failure> {
        let mut events = Events::new(response);
        while let Some(message) = events.next_message(cursor).await? {
            self.deliver(message).await;
        }
        Ok(())
    }

    pub(super) async fn end_session(&self) {
        let headers = self.state().session.headers.clone();
        if headers.contains_key(SESSION_ID) {
            // The server ends an idle session by itself, so a failure here harms nothing.
            let request = self.http.request(Method::DELETE, &self.remote.url).headers(headers);
            let _ = tokio::time::timeout(RETRY, self.http.send(request)).await;
        }
    }

    /// The reply in a response, for the bridge to look at. Whatever comes before it is delivered.
    pub(super) async fn reply_in(&self, response: Response) -> Result<Message, Failure> {
        let not_understood = || Failure::new("the server's answer is not understood");
        if !http::is_event_stream(&response) {
            return Message::parse(http::body(response).await?).ok_or_else(not_understood);
        }
        let mut events = Events::new(response);
        while let Some(message) = events.next_message(&mut Cursor::default()).await? {
            if message.method().is_empty() {
                return Ok(message);
            }
            self.deliver(message).await;
        }
        Err(not_understood())
    }
}

/// The server's own wish, doubled for each failure after the first.
fn pause(cursor: &Cursor, failures: u32) -> Duration {
    let wish = cursor.retry.unwrap_or(RETRY).max(RETRY / 20);
    wish.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1)))
        .min(LONGEST_PAUSE.max(wish))
}
