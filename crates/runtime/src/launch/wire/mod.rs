//! JSON-RPC messages on their way between a client and a server.

mod child;
mod filter;
mod lines;
mod message;
mod surrogates;

use tokio::sync::mpsc;

pub(crate) use child::{Ending, Group, Stderr, attend, start, sweep_after};
pub(crate) use filter::ToolFilter;
pub(crate) use lines::{Line, Lines};
pub(crate) use message::{
    INVALID_REQUEST, MAX_MESSAGE, Message, PARSE_ERROR, TOO_LONG, TRANSPORT_FAILED,
};

/// A connection to a server. Dropping `to_server` ends it, and `from_server` then closes.
pub(crate) struct Link {
    pub(crate) to_server: mpsc::UnboundedSender<Message>,
    pub(crate) from_server: mpsc::Receiver<Message>,
}

impl Link {
    /// Also returns the ends for the transport. A server that is faster than its client is made to wait.
    pub(crate) fn new() -> (Self, mpsc::UnboundedReceiver<Message>, mpsc::Sender<Message>) {
        let ((to_server, outgoing), (incoming, from_server)) =
            (mpsc::unbounded_channel(), mpsc::channel(8));
        (Self { to_server, from_server }, outgoing, incoming)
    }
}
