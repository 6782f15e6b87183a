//! Starts a server only at the first request that needs it, and again after it has ended.
//!
//! While no process runs, the handshake and the lists are answered from a cache. While one runs,
//! every message is relayed.

mod cache;
mod process;
mod session;

use std::time::Duration;

use camino::Utf8PathBuf;
use mcp_model::Server;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::Program;
use super::wire::Message;
use crate::{Launch, Machine};
use cache::Cache;
use process::{Failures, Pending, Process};
use session::Session;

/// How long a server that is still starting has once its client has gone.
const LAST_CHANCE: Duration = Duration::from_secs(5);

/// A server's `lazy` and `idleTimeoutSec`.
pub(super) struct Settings {
    is_lazy: bool,
    idle_timeout: Option<Duration>,
    cache_folder: Utf8PathBuf,
}

impl Settings {
    /// `None` if the server has neither.
    pub(super) fn of(machine: &Machine, server: &Server) -> Option<Self> {
        server.starts_on_demand().then(|| Self {
            is_lazy: server.lazy == Some(true),
            idle_timeout: server.idle_timeout,
            cache_folder: machine.data_dir.join("mcpsync/lists"),
        })
    }
}

pub(super) struct Launcher<'a> {
    launch: &'a Launch,
    program: &'a Program,
    settings: &'a Settings,
    to_client: mpsc::Sender<Message>,
    cache: Cache,
    session: Session,
    process: Option<Process>,
    failures: Option<Failures>,
    /// The ids of the requests to the client that earlier processes left open.
    abandoned: std::collections::HashSet<Value>,
    /// When the server was last given or last finished a request of the client.
    last_used: Instant,
}

impl<'a> Launcher<'a> {
    pub(super) fn new(
        launch: &'a Launch,
        program: &'a Program,
        settings: &'a Settings,
        to_client: mpsc::Sender<Message>,
    ) -> Self {
        let cache = Cache::new(&settings.cache_folder, &program.identity(), &launch.mask);
        Self {
            launch,
            program,
            settings,
            to_client,
            cache,
            session: Session::default(),
            process: None,
            failures: None,
            abandoned: Default::default(),
            last_used: Instant::now(),
        }
    }

    /// Returns when the client's side has closed, and the server has ended.
    pub(super) async fn serve(mut self, mut from_client: mpsc::UnboundedReceiver<Message>) {
        let mut is_open = true;
        loop {
            let deadline = self.deadline();
            let Some(process) = &mut self.process else {
                let Some(message) = from_client.recv().await else { return };
                self.take_while_stopped(message).await;
                continue;
            };
            if !is_open && process.opening.is_none() {
                process.to_server = None;
            }
            tokio::select! {
                message = from_client.recv(), if is_open => match message {
                    Some(message) if message.method() == "ping" && process.opening.is_some() => self.take_while_stopped(message).await,
                    Some(message) => self.pass_to_server(message),
                    None => {
                        is_open = false;
                        if let Some((deadline, _)) = &mut process.opening {
                            *deadline = process::after(LAST_CHANCE).min(*deadline);
                        }
                    }
                },
                message = process.from_server.recv() => match message {
                    Some(message) => self.pass_to_client(message).await,
                    None => self.stop(None).await,
                },
                () = tokio::time::sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {
                    let cause = process.opening.as_ref().map(|_| "it did not start within `startupTimeoutSec`".to_owned());
                    self.stop(cause).await;
                }
            }
        }
    }

    /// When the process is stopped if nothing happens: for a handshake that hangs, or for being idle.
    fn deadline(&self) -> Option<Instant> {
        let process = self.process.as_ref()?;
        if let Some((deadline, _)) = &process.opening {
            return Some(*deadline);
        }
        let limit = self.settings.idle_timeout?;
        let is_busy =
            !process.asked.is_empty() || process.pending.values().any(Pending::is_clients);
        (!is_busy).then(|| process::after(limit.saturating_sub(self.last_used.elapsed())))
    }

    async fn tell(&self, message: Message) {
        // A client that has gone closes its side too, which ends the work.
        let _ = self.to_client.send(message).await;
    }

    async fn take_while_stopped(&mut self, message: Message) {
        if message.request_ids().next().is_none() {
            return self.note_notification(&message);
        }
        if let Some(reply) = self.answer_alone(&message) {
            return self.tell(reply).await;
        }
        match self.start() {
            Ok(()) => self.pass_to_server(message),
            Err(cause) => {
                for id in message.request_ids() {
                    self.fail(id, &cause).await;
                }
            }
        }
    }

    /// The reply to a request that needs no server.
    fn answer_alone(&mut self, message: &Message) -> Option<Message> {
        let method = message.method();
        let mut reply = if method == "ping" && self.session.initialize.is_some() {
            json!({ "jsonrpc": "2.0", "result": {} })
        } else if method == "subscriptions/listen" {
            return self.session.listen(message.to_value());
        } else if session::is_noted(method) && self.settings.is_lazy {
            let request = message.to_value();
            let question =
                self.session.question(&request).filter(|_| !self.session.is_probe(&request))?;
            let answer = self.cache.get(&question)?;
            self.session.note(request, Some(question), answer.clone());
            answer
        } else {
            return None;
        };
        reply["id"] = message.request_ids().next()?.clone();
        Some(Message::of(&reply))
    }

    fn note_notification(&mut self, message: &Message) {
        if message.method() == "notifications/initialized" {
            self.session.initialized = Some(message.clone());
        } else if message.method() == "notifications/cancelled" {
            let id = &message.to_value()["params"]["requestId"];
            self.session.listens.retain(|listen| listen["id"] != *id);
            if let Some(process) = &mut self.process {
                process.pending.remove(id);
            }
        }
    }

    fn pass_to_server(&mut self, message: Message) {
        let Some(process) = &mut self.process else { return };
        if message.reply_ids().next().is_some() {
            return process.send_reply(message);
        }
        if let Some((_, waiting)) = &mut process.opening {
            if message.method() == "notifications/cancelled" {
                // A call that is cancelled before it was sent never runs.
                let id = &message.to_value()["params"]["requestId"];
                waiting.retain(|request| {
                    request.is_batch() || request.request_ids().next() != Some(id)
                });
            }
            return waiting.push(message);
        }
        let method = message.method();
        for id in message.request_ids() {
            let pending = if session::is_noted(method) {
                let request = message.to_value();
                let question = self.session.question(&request);
                Pending::Noted(request, question)
            } else if method == "subscriptions/listen"
                && self.session.listen(message.to_value()).is_some()
            {
                // It stays open, and must not keep the server from counting as idle. This server acknowledges it itself.
                self.session.awaits_acknowledgement.push(id.clone());
                continue;
            } else if method == "ping" {
                Pending::Ping
            } else {
                process.is_used = true;
                Pending::Call
            };
            process.pending.insert(id.clone(), pending);
        }
        if message.request_ids().next().is_none() {
            process.send(message.clone());
            return self.note_notification(&message);
        }
        if method != "ping" {
            self.last_used = Instant::now();
        }
        process.send(message);
    }

    async fn pass_to_client(&mut self, message: Message) {
        let Some(process) = &mut self.process else { return };
        let message = process.note_request(message, &self.abandoned);
        if message.method() == session::ACKNOWLEDGED
            && self.session.has_acknowledged(&message.to_value())
        {
            return;
        }
        let is_used = process.is_used;
        let answered: Vec<Pending> =
            message.reply_ids().filter_map(|id| process.pending.remove(id)).collect();
        let answer = || {
            let mut answer = message.to_value();
            answer.as_object_mut().map(|members| members.shift_remove("id"));
            answer
        };
        for pending in answered {
            match pending {
                Pending::Call => (self.failures, self.last_used) = (None, Instant::now()),
                Pending::Ping => {}
                Pending::Noted(request, question) => {
                    let answer = answer();
                    if let Some(question) = question
                        .as_ref()
                        .filter(|_| !is_used && session::is_lasting(&request, &answer))
                    {
                        self.cache.keep(question, &answer);
                    }
                    self.last_used = Instant::now();
                    self.session.note(request, question, answer);
                }
                Pending::Handshake => return self.finish_opening(&answer()).await,
                Pending::Refresh(question) => return self.refresh(&question, answer()).await,
                Pending::Setting => return,
            }
        }
        self.tell(message).await;
    }

    async fn finish_opening(&mut self, answer: &Value) {
        if !answer["result"].is_object() {
            let words =
                self.launch.mask.apply(answer["error"]["message"].as_str().unwrap_or_default());
            return self.stop(Some(format!("it refused the handshake ({words})"))).await;
        }
        if let Some(question) =
            self.session.initialize.as_ref().and_then(|request| self.session.question(request))
        {
            self.cache.keep(&question, answer);
        }
        self.catch_up();
        let waiting = self.process.as_mut().and_then(|process| process.opening.take());
        for message in waiting.into_iter().flat_map(|(_, waiting)| waiting) {
            self.pass_to_server(message);
        }
    }

    /// Keeps a list as the server gives it now, and tells the client if it was given another.
    async fn refresh(&mut self, question: &str, answer: Value) {
        let Some((request, told)) = self.session.told.get(question) else { return };
        if session::is_lasting(request, &answer) {
            self.cache.keep(question, &answer);
        } else {
            self.cache.forget(question);
        }
        if *told != answer {
            for notice in self.session.notices_of_change(request) {
                self.tell(notice).await;
            }
        }
    }
}
