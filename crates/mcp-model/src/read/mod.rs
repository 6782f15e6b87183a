//! Reads one manifest file. It knows nothing of other files, or of what a base may set.
//!
//! The tree of the JSON parser is walked directly, because it has the offset of each value.
//!
//! To add a key, describe it in `keys.rs`, read it in `top.rs` (a setting), `endpoint.rs` (how a
//! server is reached) or `options.rs` (any other key of a server), and write it in `write.rs`.
//! A server's key then works in a patch too. A setting also needs a line in `layer/resolve.rs`.

mod client;
mod cmd;
mod endpoint;
mod node;
mod oauth;
mod options;
mod organisation;
mod outline;
mod runtime;
mod server;
mod syntax;
mod template;
mod top;

use std::ops::Range;

use serde_json::Value;

use crate::{Diagnostic, InvalidManifest, Manifest, Server};
pub(crate) use client::read_client;
use node::{Member, Members, Reader};
pub(crate) use outline::Outline;
pub(crate) use template::ManifestDir;

/// A diagnostic and its byte offset. Lines are counted later, in one pass over the file.
pub(crate) type Problem = (usize, Diagnostic);

/// How one file is read.
#[derive(Debug, Clone)]
pub(crate) struct Rules {
    pub(crate) folder: ManifestDir,
    /// Whether a key that would be passed over is an error.
    pub(crate) is_strict: bool,
}

impl Rules {
    /// For text that was pasted or written for a client, and has no place yet.
    pub(crate) const LENIENT: Self = Self { folder: ManifestDir::Unexpanded, is_strict: false };

    pub(crate) fn strict(folder: ManifestDir) -> Self {
        Self { folder, is_strict: true }
    }
}

/// What one file says by itself.
#[derive(Debug, Clone, Default)]
pub(crate) struct Content {
    /// Its settings, and the servers that have a `command` or a `url`.
    pub(crate) manifest: Manifest,
    pub(crate) patches: Vec<Patch>,
    /// Each item of `extends`, after its offset.
    pub(crate) extends: Vec<(usize, Base)>,
}

#[derive(Debug, Clone)]
pub(crate) enum Base {
    Path(String),
    Git(crate::GitBase),
}

/// An entry with neither `command` nor `url`. Its keys are read once the server beneath it is
/// known, because their meaning depends on that server's transport.
#[derive(Debug, Clone)]
pub(crate) struct Patch {
    pub(crate) name: String,
    /// Where `"name": { … }` stands in the file.
    range: Range<usize>,
    may_be_comment: bool,
}

pub(crate) fn read_file(text: &str, rules: &Rules) -> (Content, Vec<Problem>) {
    let mut reader = Reader::new(rules.clone());
    let content = match syntax::parse(text, &mut reader) {
        Some(root) => reader.top(&root),
        None => Content::default(),
    };
    (content, reader.problems)
}

impl Patch {
    pub(crate) fn offset(&self) -> usize {
        self.range.start
    }

    /// Whether it is only a comment among the servers, if no server has its name.
    pub(crate) fn may_be_comment(&self) -> bool {
        self.may_be_comment
    }

    /// Changes the server `beneath`. With none, only its keys are checked.
    /// `text` and `rules` are those of the patch's file.
    pub(crate) fn apply(
        &self,
        beneath: Option<&mut Server>,
        text: &str,
        rules: &Rules,
    ) -> Vec<Problem> {
        let mut reader = Reader::new(rules.clone());
        let in_braces = format!("{{{}}}", &text[self.range.clone()]);
        let root = syntax::parse(&in_braces, &mut reader);
        if let Some(object) = root.as_ref().and_then(|root| root.as_object())
            && let Some(entry) = Members(&object.properties).iter().next()
        {
            match beneath {
                Some(server) => reader.patch(server, entry),
                None => reader.stray_patch(entry),
            }
        }
        for (offset, _) in &mut reader.problems {
            // The opening brace is not part of the file.
            *offset = self.range.start + offset.saturating_sub(1);
        }
        reader.problems
    }
}

impl Server {
    /// Reads one entry of `mcpServers`. The server is `None` if its transport is unknown.
    /// As in pasted text, an unknown key is only warned of.
    ///
    /// # Errors
    /// If a value has the wrong type or form.
    pub fn from_json(
        name: &str,
        entry: &Value,
    ) -> Result<(Option<Self>, Vec<Diagnostic>), InvalidManifest> {
        let mut reader = Reader::new(Rules::LENIENT);
        let text = entry.to_string();
        let server = syntax::parse(&text, &mut reader)
            .and_then(|node| reader.server(Member { key: name, key_offset: 0, node: &node }));
        let diagnostics: Vec<_> =
            reader.problems.into_iter().map(|(_, diagnostic)| diagnostic).collect();
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(InvalidManifest(diagnostics));
        }
        Ok((server, diagnostics))
    }
}
