//! The project for which servers are checked or pinned.

use std::fmt;
use std::time::Duration;

use camino::Utf8Path;
use mcp_model::Manifest;

use crate::Machine;

/// What [`Supervisor::check`](crate::Supervisor::check) and
/// [`Supervisor::pin_servers`](crate::Supervisor::pin_servers) need to know about a project.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ProjectContext<'a> {
    /// Gives variables their values, and holds the installed runtimes.
    pub machine: &'a Machine,
    /// The project's settings and declarations.
    pub manifest: &'a Manifest,
    /// The folder that holds the manifest and its pins.
    pub root: &'a Utf8Path,
    /// The folder in which `check` starts a server. It is `root` unless it is set.
    pub workspace: &'a Utf8Path,
    /// How long a server may take to start, where the manifest does not say.
    pub timeout: Duration,
    /// Is told of each step that may take a while.
    pub progress: &'a dyn Fn(&str),
}

impl<'a> ProjectContext<'a> {
    /// A context that reports no progress.
    pub fn new(
        machine: &'a Machine,
        manifest: &'a Manifest,
        root: &'a Utf8Path,
        timeout: Duration,
    ) -> Self {
        Self { machine, manifest, root, workspace: root, timeout, progress: &|_| {} }
    }
}

impl fmt::Debug for ProjectContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProjectContext").field("root", &self.root).finish_non_exhaustive()
    }
}
