//! Cuts a stream into messages, one a line, in bounded memory.

use serde_json::Value;

use super::{MAX_MESSAGE, Message};

/// How much of each end of an overlong line is searched for its id.
const END: usize = 256;

pub(crate) enum Line {
    Message(Message),
    /// Not JSON-RPC.
    Junk,
    /// With its id, or `null` if that stands at neither end.
    TooLong(Value),
}

#[derive(Default)]
pub(crate) struct Lines {
    line: Vec<u8>,
    is_too_long: bool,
}

impl Lines {
    /// The lines that `chunk` completes. An empty chunk is the end of the stream.
    pub(crate) fn push(&mut self, chunk: &[u8]) -> Vec<Line> {
        let mut lines = Vec::from_iter(chunk.is_empty().then(|| self.finish()).flatten());
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            self.is_too_long |= self.line.len() > MAX_MESSAGE + "\r\n".len();
            if self.is_too_long && self.line.len() > 2 * END {
                self.line.drain(END..self.line.len() - END);
            }
            if piece.ends_with(b"\n") {
                lines.extend(self.finish());
            }
        }
        lines
    }

    fn finish(&mut self) -> Option<Line> {
        let Self { line, is_too_long } = std::mem::take(self);
        match is_too_long {
            true => {
                Some(Line::TooLong(outer_id(&String::from_utf8_lossy(&line)).unwrap_or_default()))
            }
            false if line.trim_ascii().is_empty() => None,
            false => Some(Message::parse(line).map_or(Line::Junk, Line::Message)),
        }
    }
}

/// An `id` that no bracket separates from the start or from the end is the message's own.
fn outer_id(ends: &str) -> Option<Value> {
    let brackets = |text: &str| text.matches(['{', '}', '[', ']']).count();
    let (at, key) = ends
        .match_indices("\"id\"")
        .find(|(at, _)| brackets(&ends[..*at]) == 1 || brackets(&ends[*at..]) == 1)?;
    let value = ends[at + key.len()..].trim_start().strip_prefix(':')?;
    serde_json::Deserializer::from_str(value).into_iter().next()?.ok()
}
