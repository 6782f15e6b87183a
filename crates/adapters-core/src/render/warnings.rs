//! The warnings about one server.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic};

/// Collects the warnings about one server, and drops repeats.
pub(super) struct Warnings<'a> {
    server_name: &'a str,
    diagnostics: Vec<Diagnostic>,
    /// The client's id and the message of each warning so far.
    seen: HashSet<(&'static str, String)>,
}

impl<'a> Warnings<'a> {
    pub(super) fn new(server_name: &'a str) -> Self {
        Self { server_name, diagnostics: Vec::new(), seen: HashSet::new() }
    }

    pub(super) fn warn(
        &mut self,
        client: &'static str,
        code: Code,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) {
        let warning = Diagnostic::warning(code, message)
            .with_server(self.server_name)
            .with_client(client)
            .with_hint(hint);
        if self.seen.insert((client, warning.message().to_owned())) {
            self.diagnostics.push(warning);
        }
    }

    pub(super) fn append(&mut self, other: Warnings<'_>) {
        self.diagnostics.extend(other.diagnostics);
    }

    pub(super) fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }
}
