//! The legacy HTTP+SSE transport: one stream from the server, which names where messages are to be posted.

use std::sync::Arc;

use reqwest::{Method, Url};

use super::events::{Cursor, Events};
use super::failure::Failure;
use super::{Bridge, initialized};
use crate::launch::wire::Message;

const CLOSED: &str = "the server closed its stream";

#[derive(Default)]
pub(super) struct Connection {
    open: Option<Stream>,
    /// How many streams have been opened.
    count: u64,
}

#[derive(Clone)]
pub(super) struct Stream {
    number: u64,
    /// Where the server takes messages while this stream is open.
    endpoint: Url,
}

impl Bridge {
    pub(super) async fn post_legacy(self: &Arc<Self>, message: &Message) -> Result<(), Failure> {
        if message.method() == "initialize" {
            self.state().initialize = None;
        }
        let mut stream = self.open_stream().await?;
        match self.http.send(self.http.post(&stream.endpoint, message)).await {
            // The server has restarted, and the end of its old stream has not been seen yet.
            Err(failure) if failure.has_lost_session() && self.state().initialize.is_some() => {
                self.close(stream.number, &Failure::new(CLOSED)).await;
                stream = self.open_stream().await?;
                self.http.send(self.http.post(&stream.endpoint, message)).await?;
            }
            outcome => drop(outcome?),
        }
        let mut state = self.state();
        if message.method() == "initialize" {
            state.initialize = Some(message.clone());
        }
        let is_open = state.legacy.open.as_ref().is_some_and(|open| open.number == stream.number);
        for id in message.request_ids() {
            match state.pending.get_mut(id) {
                Some(pending) if is_open => pending.stream = Some(stream.number),
                Some(_) => return Err(Failure::new(CLOSED)),
                None => {}
            }
        }
        Ok(())
    }

    /// Returns the open stream, or opens one and repeats the client's handshake on it.
    pub(super) async fn open_stream(self: &Arc<Self>) -> Result<Stream, Failure> {
        let _turn = self.opening.lock().await;
        if let Some(stream) = self.state().legacy.open.clone() {
            return Ok(stream);
        }
        let response = self.http.send(self.http.request(Method::GET, &self.remote.url)).await?;
        let base = response.url().clone();
        let mut events = Events::new(response);
        let endpoint = read_endpoint(&mut events, &base).await?;
        let initialize = self.state().initialize.clone();
        if let Some(initialize) = initialize {
            self.http.send(self.http.post(&endpoint, &initialize)).await?;
            // The client has had its reply, so this one goes no further.
            let mut cursor = Cursor::default();
            while !events
                .next_message(&mut cursor)
                .await?
                .ok_or_else(|| Failure::new(CLOSED))?
                .method()
                .is_empty()
            {}
            self.http.send(self.http.post(&endpoint, &initialized())).await?;
        }
        let stream = {
            let connection = &mut self.state().legacy;
            connection.count += 1;
            connection.open.insert(Stream { number: connection.count, endpoint }).clone()
        };
        self.spawn(Arc::clone(self).read_stream(stream.number, events));
        Ok(stream)
    }

    async fn read_stream(self: Arc<Self>, number: u64, mut events: Events) {
        let failure = loop {
            match events.next_message(&mut Cursor::default()).await {
                Ok(Some(message)) => self.deliver(message).await,
                Ok(None) => break Failure::new(CLOSED),
                Err(failure) => break failure,
            }
        };
        self.close(number, &failure).await;
    }

    /// Fails the requests whose replies would have come on this stream.
    async fn close(&self, number: u64, failure: &Failure) {
        let ids: Vec<_> = {
            let mut state = self.state();
            state.legacy.open.take_if(|open| open.number == number);
            let lost = state.pending.iter().filter(|(_, pending)| pending.stream == Some(number));
            lost.map(|(id, _)| id.clone()).collect()
        };
        for id in ids {
            self.fail(&id, failure).await;
        }
    }
}

async fn read_endpoint(events: &mut Events, base: &Url) -> Result<Url, Failure> {
    while let Some(event) = events.next().await? {
        if event.event.as_deref() == Some("endpoint") {
            let endpoint = base.join(event.data.unwrap_or_default().trim()).ok();
            return endpoint.filter(|endpoint| endpoint.origin() == base.origin()).ok_or_else(|| {
                Failure::new("the server names an endpoint at another origin, where its headers may not go")
            });
        }
    }
    Err(Failure::new(
        "the server named no endpoint, as a legacy SSE server would; check its `type`",
    ))
}
