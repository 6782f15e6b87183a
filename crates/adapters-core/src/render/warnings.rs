//! The warnings about one server.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic};

/// Collects the warnings about one server, and drops repeats.
pub(super) struct Warnings<'a> {
    server_name: &'a str,
    diagnostics: Vec<Diagnostic>,
    seen: HashSet<Diagnostic>,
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
        self.add(client, Diagnostic::warning(code, message).with_hint(hint));
    }

    pub(super) fn add(&mut self, client: &'static str, warning: Diagnostic) {
        let warning = warning.with_server(self.server_name).with_client(client);
        if self.seen.insert(warning.clone()) {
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
