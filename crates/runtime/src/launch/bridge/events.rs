//! A stream of server-sent events, none of which may pass the limit on a message.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use reqwest::Response;
use sse_stream::{Sse, SseByteStream};

use super::failure::Failure;
use crate::launch::wire::{MAX_MESSAGE, Message, TOO_LONG};

/// Where a stream stands, so that another can take up from there.
#[derive(Default)]
pub(super) struct Cursor {
    pub(super) last_id: Option<String>,
    pub(super) retry: Option<Duration>,
}

pub(super) struct Events {
    stream: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// Bytes since the last event. The parser has no limit of its own.
    unparsed: Arc<AtomicUsize>,
}

impl Events {
    pub(super) fn new(response: Response) -> Self {
        let unparsed = Arc::new(AtomicUsize::new(0));
        let chunks =
            stream::unfold((response, Arc::clone(&unparsed)), async |(mut response, unparsed)| {
                let chunk = response.chunk().await.ok()??;
                let is_within =
                    unparsed.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() <= MAX_MESSAGE;
                is_within.then(|| (Ok::<_, std::convert::Infallible>(chunk), (response, unparsed)))
            });
        Self { stream: SseByteStream::new(chunks).boxed(), unparsed }
    }

    /// `None` when the stream ends or breaks.
    pub(super) async fn next(&mut self) -> Result<Option<Sse>, Failure> {
        let event = self.stream.next().await.and_then(Result::ok);
        if self.unparsed.swap(0, Ordering::Relaxed) > MAX_MESSAGE {
            Err(Failure::new(TOO_LONG))
        } else {
            Ok(event)
        }
    }

    /// Skips events that hold no message, such as the empty one that only sets an id.
    pub(super) async fn next_message(
        &mut self,
        cursor: &mut Cursor,
    ) -> Result<Option<Message>, Failure> {
        while let Some(Sse { event, data, id, retry }) = self.next().await? {
            cursor.last_id = id.or(cursor.last_id.take());
            cursor.retry = retry.map(Duration::from_millis).or(cursor.retry);
            let is_message = event.is_none_or(|kind| kind.is_empty() || kind == "message");
            if is_message
                && let Some(data) = data
                && let Some(message) = Message::parse(data.into_bytes())
            {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }
}
