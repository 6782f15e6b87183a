//! What a server really runs or contacts, in words that hold no secret.

use super::subject::{self, Subject};
use crate::command::CommandLine;
use crate::{Endpoint, Server};

const SCRIPT_ENDINGS: [&str; 9] =
    [".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".jar", ".rb", ".dll"];

/// What a server really runs or contacts.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Footprint {
    /// Each package, image, program and origin, as `allowServers` writes it.
    pub runs: Vec<String>,
    /// The file that an interpreter is given.
    pub script: Option<String>,
    /// A package or an image that has no exact version.
    pub floating: Option<String>,
    /// Whether it downloads something, and all of that has an exact version.
    pub is_pinned: bool,
    /// Why this may not be all.
    pub doubt: Option<String>,
}

impl Footprint {
    /// Reads the server's command or address as a policy does.
    pub fn of(server: &Server) -> Self {
        let found = subject::of(server, None, &|_| String::new());
        let downloads = found
            .subjects
            .iter()
            .any(|subject| !matches!(subject, Subject::Url { .. } | Subject::Command(_)));
        let describe = |subject: &Subject| match subject {
            Subject::Url { url, .. } => url.origin().ascii_serialization(),
            other => other.to_string(),
        };
        let mut script = None;
        if let Endpoint::Stdio(stdio) = &server.endpoint
            && !downloads
        {
            let is_script = |word: &String| {
                SCRIPT_ENDINGS.iter().any(|end| word.ends_with(end)) && !word.contains(['=', '\n'])
            };
            script = CommandLine::of(stdio).args.iter().map(ToString::to_string).find(is_script);
        }
        Self {
            runs: found.subjects.iter().map(describe).collect(),
            script: script.map(|path| crate::secret::redact("", &path)),
            is_pinned: downloads && found.floating.is_none() && !found.hides_version,
            floating: found.floating,
            doubt: found.doubt,
        }
    }
}
