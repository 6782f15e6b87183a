//! Carries a stdio client's messages to a remote server and back, as the text that they came as.
//!
//! rmcp's HTTP transport would parse and print each message, and has no legacy SSE.

mod events;
mod failure;
mod http;
mod legacy;
mod modern;
mod streamable;
mod translate;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mcp_model::{Code, Diagnostic};
use serde_json::{Value, json};
use tokio::sync::{Notify, Semaphore, mpsc, oneshot};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::timeout;

use super::Remote;
use super::wire::{Link, Message};
use failure::Failure;
use http::Http;

/// How long a server has to open a session or to take a notification, unless the manifest says.
const OPENING_LIMIT: Duration = Duration::from_secs(30);
/// How long replies are still awaited once the client has closed its side.
const LAST_REPLIES: Duration = Duration::from_secs(2);

/// A server that cannot be reached is tried again after pauses that double, for about 6 s in all.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LAST_PAUSE: Duration = Duration::from_millis(3200);

/// Each request takes a connection, and macOS gives a process 256 open files.
const MOST_AT_ONCE: usize = 128;

/// What to do if the client sends `initialize` to a server that has none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Eras {
    Translate,
    PassThrough,
}

struct Bridge {
    http: Http,
    remote: Remote,
    eras: Eras,
    to_client: mpsc::Sender<Message>,
    state: Mutex<State>,
    /// Told whenever a request is settled.
    settled: Notify,
    /// Held while a session or a stream is opened, so that many requests open one.
    opening: tokio::sync::Mutex<()>,
    /// One permit for each request that may be under way.
    turns: Semaphore,
}

#[derive(Default)]
struct State {
    /// The requests that await a reply, by id.
    pending: HashMap<Value, Pending>,
    tasks: JoinSet<()>,
    is_legacy: bool,
    session: streamable::Session,
    legacy: legacy::Connection,
    /// The client's own, to be sent again if the server forgets the session.
    initialize: Option<Message>,
    mirrored: modern::Mirrored,
    /// The `_meta` for each request, if a client's `initialize` is being translated.
    translation: Option<Value>,
}

struct Pending {
    method: String,
    task: Option<AbortHandle>,
    /// The number of the legacy stream on which the reply will come.
    stream: Option<u64>,
}

/// Ends a bridge's session at once, whatever is still under way.
pub(crate) struct Closer(std::sync::Weak<Bridge>);

impl Closer {
    pub(crate) async fn close(self) {
        if let Some(bridge) = self.0.upgrade() {
            bridge.state().tasks.abort_all();
            bridge.end_session().await;
        }
    }
}

pub(crate) fn connect(remote: &Remote, eras: Eras) -> Result<(Link, Closer), Diagnostic> {
    let (link, outgoing, to_client) = Link::new();
    let state = Mutex::new(State { is_legacy: remote.sse, ..State::default() });
    let bridge = Bridge {
        http: Http::new(remote)?,
        remote: remote.clone(),
        eras,
        to_client,
        state,
        settled: Notify::new(),
        opening: tokio::sync::Mutex::new(()),
        turns: Semaphore::new(MOST_AT_ONCE),
    };
    let bridge = Arc::new(bridge);
    let closer = Closer(Arc::downgrade(&bridge));
    tokio::spawn(bridge.serve(outgoing));
    Ok((link, closer))
}

/// How the server asks someone without a token to log in, if it does. It is empty if the server
/// answers 401 and says no more.
pub(crate) async fn challenge(remote: &Remote) -> Result<Option<String>, Diagnostic> {
    let http = Http::new(remote)?;
    let client = json!({ "name": "mcpsync", "version": env!("CARGO_PKG_VERSION") });
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let request = if remote.sse {
        http.request(reqwest::Method::GET, &remote.url)
    } else {
        let initialize =
            json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello });
        http.post(&remote.url, &Message::of(&initialize))
    };
    let ask = async { http.send_with(&request.timeout(OPENING_LIMIT).build()?, None).await };
    match ask.await {
        Ok(response) if response.status() == 401 => {
            Ok(Some(http::challenge_of(&response).unwrap_or_default()))
        }
        Ok(_) => Ok(None),
        Err(failure) => {
            Err(Diagnostic::error(Code::SERVER_FAILED, failure.message())
                .with_hint("check its `url`"))
        }
    }
}

fn initialized() -> Message {
    Message::of(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))
}

fn opens_session(message: &Message) -> bool {
    ["initialize", "server/discover"].contains(&message.method())
}

/// Whether later messages depend on this one, as on a notification or the opening of a session.
fn is_ordered(message: &Message) -> bool {
    let is_notification = message.request_ids().next().is_none() && !message.method().is_empty();
    is_notification || opens_session(message)
}

impl Bridge {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        let mut state = self.state();
        while state.tasks.try_join_next().is_some() {}
        state.tasks.spawn(task)
    }

    async fn serve(self: Arc<Self>, mut outgoing: mpsc::UnboundedReceiver<Message>) {
        let (queue, mut queued) = mpsc::unbounded_channel();
        let this = Arc::clone(&self);
        let mut work = tokio::spawn(async move {
            while let Some(message) = queued.recv().await {
                this.dispatch(message).await;
            }
            this.until(|state| state.pending.is_empty()).await;
        });
        while let Some(message) = outgoing.recv().await {
            for id in message.request_ids() {
                let method = message.method().to_owned();
                self.state()
                    .pending
                    .insert(id.clone(), Pending { method, task: None, stream: None });
            }
            let _ = queue.send(message);
        }
        drop(queue);
        if timeout(LAST_REPLIES, &mut work).await.is_err() {
            work.abort();
            self.fail_all(&Failure::new("the client closed its side before the server answered"))
                .await;
        }
        self.state().tasks.abort_all();
        self.end_session().await;
    }

    /// Starts to send one message. Requests run side by side, but the server must have taken an
    /// [ordered](is_ordered) message before this returns and the next one is sent.
    async fn dispatch(self: &Arc<Self>, message: Message) {
        if message.method() == "notifications/cancelled" {
            self.stop_awaiting(&message.to_value()["params"]["requestId"]);
        }
        let Some(message) = self.translate(message).await else { return };
        let id = message.request_ids().next().cloned();
        let must_wait = is_ordered(&message);
        let (accepted, acceptance) = oneshot::channel();
        let this = Arc::clone(self);
        let task = self.spawn(async move { this.send_or_fail(&message, accepted).await });
        if let Some(pending) = self.state().pending.get_mut(&id.unwrap_or_default()) {
            pending.task = Some(task);
        }
        if must_wait {
            let _ = acceptance.await;
        }
    }

    /// The client has cancelled this request, and expects no reply to it.
    fn stop_awaiting(&self, id: &Value) {
        let cancelled = self.state().pending.remove(id);
        if let Some(task) = cancelled.and_then(|pending| pending.task) {
            task.abort();
        }
        self.settled.notify_waiters();
    }

    /// How long the server may take over `message`; `None` if there is no limit.
    fn time_limit(&self, message: &Message) -> Option<Duration> {
        let method = message.method();
        if method == "tools/call" {
            return self.remote.tool_timeout;
        }
        // Any other request may wait for a person, or last as long as the session.
        let is_quick = opens_session(message)
            || message.request_ids().next().is_none()
            || method == "ping"
            || method.ends_with("/list");
        if is_quick { Some(self.remote.startup_timeout.unwrap_or(OPENING_LIMIT)) } else { None }
    }

    /// If sending fails or takes too long, the client gets an error for each request in `message`.
    async fn send_or_fail(self: &Arc<Self>, message: &Message, accepted: oneshot::Sender<()>) {
        // Replies and notifications never queue, since the calls under way may be waiting for them.
        let queues = message.request_ids().next().is_some()
            && !opens_session(message)
            && message.method() != "ping";
        let _turn = if queues { self.turns.acquire().await.ok() } else { None };
        let limit = self.time_limit(message).unwrap_or(Duration::MAX);
        let outcome = timeout(limit, self.send(message, accepted)).await;
        let is_late = outcome.is_err();
        let failure = match outcome {
            Ok(Ok(())) => return,
            Ok(Err(failure)) => failure,
            Err(_) => {
                let seconds = limit.as_secs_f64();
                Failure::new(format!("the server did not answer within {seconds} s"))
            }
        };
        for id in message.request_ids() {
            if is_late && !opens_session(message) {
                self.cancel(message, id);
            }
            self.fail(id, &failure).await;
        }
    }

    /// Tells the server to stop working on a request that took too long.
    fn cancel(self: &Arc<Self>, request: &Message, id: &Value) {
        // In revision 2026-07-28, closing the request's connection has said so already.
        if self.state().mirrored.headers(request).is_some() {
            return;
        }
        let params = json!({ "requestId": id, "reason": "the time limit has passed" });
        let notice = Message::of(
            &json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }),
        );
        let (this, is_legacy) = (Arc::clone(self), self.state().is_legacy);
        // The client has its error whether or not the server hears of this.
        self.spawn(async move {
            if is_legacy {
                let _ = this.post_legacy(&notice).await;
            } else {
                let _ = this.post(&notice).await;
            }
        });
    }

    /// Waits for a server that is restarting. Only a request that was never sent is tried again.
    async fn patiently<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let has_answered_before = self.state().initialize.is_some();
        let mut pause = FIRST_PAUSE;
        loop {
            match attempt().await {
                Err(failure) if failure.is_unsent && has_answered_before && pause <= LAST_PAUSE => {
                    tokio::time::sleep(pause).await;
                    pause *= 2;
                }
                outcome => return outcome,
            }
        }
    }

    /// Returns once every request in `message` has its reply. `accepted` is dropped when the server has taken it.
    async fn send(
        self: &Arc<Self>,
        message: &Message,
        accepted: oneshot::Sender<()>,
    ) -> Result<(), Failure> {
        if self.state().translation.is_some() && !message.is_batch() {
            drop(accepted);
            return self.send_translated(message).await;
        }
        if !self.state().is_legacy {
            match self.patiently(|| self.post(message)).await {
                Ok(response) => {
                    drop(accepted);
                    return self.receive(message, response).await;
                }
                Err(failure) if message.method() != "initialize" => return Err(failure),
                Err(failure) if self.eras == Eras::Translate && failure.refuses_initialize() => {
                    return self.initialize_modern(message).await;
                }
                Err(failure) if failure.suggests_legacy() && self.open_stream().await.is_ok() => {
                    self.state().is_legacy = true
                }
                Err(failure) => return Err(failure),
            }
        }
        self.patiently(|| self.post_legacy(message)).await?;
        drop(accepted);
        self.until_answered(message).await;
        Ok(())
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        loop {
            let settled = self.settled.notified();
            if holds(&self.state()) {
                return;
            }
            settled.await;
        }
    }

    async fn until_answered(&self, message: &Message) {
        self.until(|state| message.request_ids().all(|id| !state.pending.contains_key(id))).await;
    }

    /// Passes a server's message on, but for a reply that nobody awaits any more.
    async fn deliver(&self, message: Message) {
        // Waiting comes first: a task may be stopped as soon as its request is settled.
        let Ok(place) = self.to_client.reserve().await else { return };
        let mut state = self.state();
        let answered: Vec<_> =
            message.reply_ids().filter_map(|id| state.pending.remove(id)).collect();
        for Pending { method, .. } in &answered {
            match method.as_str() {
                "initialize" => state.session.note_version(&message.to_value()),
                "tools/list" => state.mirrored.note_tools(&message),
                _ => {}
            }
        }
        if !answered.is_empty() || message.reply_ids().next().is_none() {
            place.send(message);
        }
        self.settled.notify_waiters();
    }

    async fn fail(&self, id: &Value, failure: &Failure) {
        self.deliver(failure.reply_to(id)).await;
    }

    async fn fail_all(&self, failure: &Failure) {
        let ids: Vec<_> = self.state().pending.keys().cloned().collect();
        for id in ids {
            self.fail(&id, failure).await;
        }
    }
}
