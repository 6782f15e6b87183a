//! What a command printed, to be printed again.

use serde::{Deserialize, Serialize};

use super::{Output, Stream};

/// Its lines still have their colours, which are taken out only as they are written.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Transcript(pub(super) Vec<(Stream, String)>);

impl Output {
    /// What `work` would print. Nothing is printed.
    pub(crate) fn transcribe(&self, work: impl FnOnce(&mut Self)) -> Transcript {
        let mut recorder = Self { transcript: Some(Transcript::default()), ..self.like_this() };
        work(&mut recorder);
        recorder.transcript.unwrap_or_default()
    }

    pub(crate) fn replay(&mut self, transcript: Transcript) {
        for (stream, line) in transcript.0 {
            self.push(stream, line);
        }
    }

    /// All that a transcript's lines depend on.
    pub(crate) fn style(&self) -> String {
        format!("{:?}", [self.stdout_width, self.stderr_width])
    }
}
