//! What a command printed, to be printed again.

use serde::{Deserialize, Serialize};

use super::{Output, Stream};

/// Its lines still have their colours, which are taken out only as they are written.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Transcript(pub(super) Vec<(Stream, String)>);

impl Output {
    pub(crate) fn transcribe(&mut self, work: impl FnOnce(&mut Self)) -> Transcript {
        self.transcript = Some(Transcript::default());
        work(self);
        self.transcript.take().unwrap_or_default()
    }

    pub(crate) fn replay(&mut self, transcript: Transcript) {
        for (stream, line) in transcript.0 {
            self.push(stream, line);
        }
    }

    /// All that a transcript's lines depend on.
    pub(crate) fn widths(&self) -> [Option<usize>; 2] {
        [self.stdout_width, self.stderr_width]
    }
}
