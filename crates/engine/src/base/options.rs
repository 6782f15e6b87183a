//! What the caller of a sync chooses, and what it lends to the engine.

use crate::Report;
use crate::SecretKeeper;
use mcp_model::Diagnostic;
use mcp_model::Launcher;
use mcp_model::Server;
use std::fmt;

/// How one sync differs from the default.
///
/// ```
/// let mut options = mcpsync_engine::SyncOptions::default();
/// options.dry_run = true;
/// options.targets = Some(vec!["codex".into()]);
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SyncOptions<'a> {
    /// Only these clients, whatever the manifest names.
    pub targets: Option<Vec<String>>,
    /// Write nothing.
    pub dry_run: bool,
    /// Write nothing if there is a warning.
    pub strict: bool,
    /// Replace entries that are in conflict.
    pub force: bool,
    /// Replace imported entries that still hold a pasted secret. `force` does that too.
    pub replace_held: bool,
    /// Report each entry's text and the reason for its rung.
    pub details: bool,
    /// Overrides the manifest's launcher.
    pub launcher: Option<Launcher>,
    /// Write variables' values, for the clients that cannot take a reference.
    pub secrets: Option<Secrets<'a>>,
    /// Gets each pasted secret before it is overwritten. Without it, only `undo` brings one back.
    pub keeper: Option<&'a dyn SecretKeeper>,
    /// The running mcpsync is not installed, so an entry that starts it gets a warning when it is
    /// written.
    pub is_program_temporary: bool,
    /// Asks the user what only they can decide. Without it, the answer is no.
    pub questions: Option<&'a dyn Questions>,
    /// The variables of this machine. With them, a value that a client would damage is an error,
    /// and the report lists the variables in use. Nothing that is written depends on them.
    pub local_values: Option<&'a dyn crate::LocalValues>,
    /// The variables that `keeper` is about to store.
    #[doc(hidden)]
    pub about_to_be_stored: &'a [String],
    /// Plan entries that work without mcpsync. This gives the values that come from the store.
    pub(crate) ejects_with: Option<Secrets<'a>>,
    /// Plan what every machine would write, which is what the lock describes.
    pub(crate) is_for_lock: bool,
}

/// What a sync may ask the user before it writes. Only a yes makes it plan a second time.
pub trait Questions: fmt::Debug {
    /// No client is named, and none has a file. Returns the ids of those to write, if any.
    fn choose_clients(&self) -> Option<Vec<String>>;

    /// Whether the entries that `planned` reports as [held](crate::Action::Held) may be replaced.
    fn may_replace_held(&self, planned: &Report) -> bool;
}

type Lookup<'a> = dyn Fn(&mcp_model::Server, &str) -> Result<Option<String>, Diagnostic> + 'a;

/// What it takes to write variables' values.
#[derive(Clone, Copy)]
pub struct Secrets<'a> {
    pub(crate) lookup: &'a Lookup<'a>,
}

impl<'a> Secrets<'a> {
    /// `lookup` gives a variable's value for a server; if it fails, the file is not written.
    /// Nor is a file that git tracks or would track.
    pub fn new(lookup: &'a Lookup<'a>) -> Self {
        Self { lookup }
    }
}

impl fmt::Debug for Secrets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// The variables of this machine.
pub trait LocalValues: fmt::Debug {
    /// The value that a client would inherit.
    fn exported(&self, name: &str) -> Option<String>;

    /// Whether `mcpsync run` prefers a stored value to the exported one, for this server.
    fn is_overridden(&self, server: &Server, name: &str) -> bool;
}
