//! One life of a server's process: its start, its catching up, and its end.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::Launcher;
use crate::launch::wire::{self, Ending, Message, Stderr, TRANSPORT_FAILED};

/// How long a server has for the replayed handshake, unless the manifest says.
const START_LIMIT: Duration = Duration::from_secs(60);
/// After this many failures in a row, the server is left alone for a while.
const MOST_FAILURES: u32 = 5;
const PAUSE_AFTER_FAILURES: Duration = Duration::from_secs(60);

pub(super) struct Process {
    /// `None` once its input has been closed.
    pub(super) to_server: Option<mpsc::UnboundedSender<Message>>,
    pub(super) from_server: mpsc::Receiver<Message>,
    ending: JoinHandle<Ending>,
    /// While the handshake is replayed, when it must be over, and the client's messages that wait for that.
    pub(super) opening: Option<(Instant, Vec<Message>)>,
    /// By id, the requests that it has yet to answer.
    pub(super) pending: HashMap<Value, Pending>,
    /// Its own open requests to the client: the id that the client sees, and its own.
    pub(super) asked: HashMap<Value, Value>,
    /// It ends the processes that have left the server's group, once its input closes.
    sweeper: Option<tokio::process::Child>,
    /// Whether a call may have changed its lists, which then hold for this session alone.
    pub(super) is_used: bool,
}

pub(super) enum Pending {
    /// The client's, of which nothing is kept.
    Call,
    /// The client's too, but it does not count as use.
    Ping,
    /// The client's, with its question if its answer is cached.
    Noted(Value, Option<String>),
    /// The client's `initialize`, sent again.
    Handshake,
    /// A list that is asked for again before any call, by its question.
    Refresh(String),
    /// A setting that is made again.
    Setting,
}

impl Pending {
    pub(super) fn is_clients(&self) -> bool {
        matches!(self, Self::Call | Self::Ping | Self::Noted(..))
    }
}

/// The failures since the server last answered a call.
pub(super) struct Failures {
    count: u32,
    last: Instant,
    cause: String,
}

impl Process {
    /// Notes a request to the client. It gets another id if the client may still answer an earlier process under this one.
    pub(super) fn note_request(
        &mut self,
        message: Message,
        abandoned: &std::collections::HashSet<Value>,
    ) -> Message {
        if let Some(id) =
            message.request_ids().find(|id| abandoned.contains(id) && !message.is_batch())
        {
            let mut request = message.to_value();
            request["id"] = own_id();
            self.asked.insert(request["id"].clone(), id.clone());
            return message.changed_to(&request);
        }
        self.asked.extend(message.request_ids().map(|id| (id.clone(), id.clone())));
        message
    }

    /// Passes on the client's reply, unless it is to an earlier process.
    pub(super) fn send_reply(&mut self, message: Message) {
        let ids: Vec<_> =
            message.reply_ids().filter_map(|id| self.asked.remove_entry(id)).collect();
        match &ids[..] {
            [] => {}
            [(shown, own)] if shown != own && !message.is_batch() => {
                let mut reply = message.to_value();
                reply["id"] = own.clone();
                self.send(message.changed_to(&reply));
            }
            _ => self.send(message),
        }
    }

    pub(super) fn send(&self, message: Message) {
        // A server that is gone closes its output too, and that is where its end is handled.
        let _ = self.to_server.as_ref().map(|server| server.send(message));
    }
}

impl Launcher<'_> {
    /// Starts the server, and replays the handshake if the client has made one. The error is the cause.
    pub(super) fn start(&mut self) -> Result<(), String> {
        if let Some(Failures { count, last, cause }) = &self.failures
            && *count >= MOST_FAILURES
            && last.elapsed() < PAUSE_AFTER_FAILURES
        {
            return Err(format!(
                "it has failed {count} times in a row, and is not started again for a minute; {cause}"
            ));
        }
        let mut command = self.program.command();
        let sweeper = wire::sweep_after(&mut command);
        let (link, ending) = wire::start(command, Stderr::KeepAndShow)
            .map_err(|error| self.launch.cannot_start(&error).message().to_owned())?;
        let opening = self
            .session
            .initialize
            .as_ref()
            .map(|_| (after(self.launch.startup_timeout.unwrap_or(START_LIMIT)), Vec::new()));
        self.process = Some(Process {
            to_server: Some(link.to_server),
            from_server: link.from_server,
            ending,
            opening,
            pending: HashMap::new(),
            asked: HashMap::new(),
            sweeper,
            is_used: false,
        });
        match self.session.initialize.clone() {
            Some(initialize) => self.ask_again(initialize, Pending::Handshake),
            None => self.catch_up(),
        }
        self.cache.sweep();
        Ok(())
    }

    /// Brings a server that is past its handshake to where the client believes it to be.
    pub(super) fn catch_up(&mut self) {
        let Some(process) = &self.process else { return };
        for message in self
            .session
            .initialized
            .iter()
            .cloned()
            .chain(self.session.listens.iter().map(Message::of))
        {
            process.send(message);
        }
        for setting in self.session.settings.clone().into_values() {
            self.ask_again(setting, Pending::Setting);
        }
        let lists: Vec<_> = self
            .session
            .told
            .iter()
            .map(|(question, (request, _))| (question.clone(), request.clone()))
            .collect();
        for (question, request) in lists {
            self.ask_again(request, Pending::Refresh(question));
        }
    }

    /// Sends a request of the client under an id of our own, so that its answer stays here.
    fn ask_again(&mut self, mut request: Value, pending: Pending) {
        let Some(process) = &mut self.process else { return };
        request["id"] = own_id();
        process.pending.insert(request["id"].clone(), pending);
        process.send(Message::of(&request));
    }

    /// Ends the process, and gives each open request an error. A call that may have run is never sent again.
    /// `cause` is `None` if the process ended by itself or was idle.
    pub(super) async fn stop(&mut self, cause: Option<String>) {
        let Some(Process {
            to_server, from_server, ending, opening, pending, asked, sweeper, ..
        }) = self.process.take()
        else {
            return;
        };
        drop((to_server, from_server));
        let ending = ending.await.unwrap_or_default();
        drop(sweeper);
        for id in asked.into_keys() {
            let params = json!({ "requestId": id, "reason": "the server has ended" });
            self.tell(Message::of(
                &json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }),
            ))
            .await;
            self.abandoned.insert(id);
        }
        let has_failed = self.launch.note_ending(&ending) != 0;
        let mut cause = cause.unwrap_or_else(|| {
            ending.status.map_or("it closed its output".to_owned(), |status| {
                format!("it ended with {status}")
            })
        });
        if let Some(last_words) = self.launch.mask.tail(&ending.stderr).pop() {
            cause = format!("{cause}: {last_words}");
        }
        let mut open: Vec<Value> = pending
            .into_iter()
            .filter(|(_, pending)| pending.is_clients())
            .map(|(id, _)| id)
            .collect();
        if let Some((_, waiting)) = opening {
            open.extend(waiting.iter().flat_map(Message::request_ids).cloned());
            // The next client then sees the failure at its handshake, and not only at a call.
            if let Some(question) =
                self.session.initialize.as_ref().and_then(|request| self.session.question(request))
            {
                self.cache.forget(&question);
            }
        }
        for id in &open {
            self.fail(id, &cause).await;
        }
        if has_failed || !open.is_empty() {
            let count =
                self.failures.as_ref().map_or(0, |failures| failures.count).saturating_add(1);
            self.failures = Some(Failures { count, last: Instant::now(), cause });
        }
    }

    pub(super) async fn fail(&self, id: &Value, cause: &str) {
        let message = format!("the server `{}` gave no answer, since {cause}", self.launch.name);
        self.tell(Message::error(id, TRANSPORT_FAILED, &message)).await;
    }
}

/// The moment that lies `wait` ahead, or a year if that is sooner.
pub(super) fn after(wait: Duration) -> Instant {
    Instant::now() + wait.min(Duration::from_secs(365 * 24 * 60 * 60))
}

/// An id that neither the client nor the server uses.
pub(super) fn own_id() -> Value {
    format!("mcpsync-{}", uuid::Uuid::new_v4()).into()
}
