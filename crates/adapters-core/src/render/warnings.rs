//! The warnings about one server, and the hints that several of them share.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic, Server};

use super::oauth;
use crate::Profile;

pub(super) const USE_MCPSYNC: &str = r#"set `"launcher": "mcpsync"` in the manifest"#;

pub(super) const USE_SESSION: &str = "store the value with `mcpsync env set NAME`, and set \
    `\"session\": \"default\"` so that `mcpsync run` starts the server";

pub(super) const USE_BRIDGE_AND_LOG_IN: &str = "set `\"launcher\": \"mcpsync\"` in the manifest, \
    sync, and log in once with `mcpsync login NAME`";

/// The hint for something that a client cannot do itself.
pub(super) fn workaround_hint(server: &Server) -> &'static str {
    if oauth::of(server).is_some() { USE_BRIDGE_AND_LOG_IN } else { USE_MCPSYNC }
}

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
        client: &Profile,
        code: Code,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) {
        let warning = Diagnostic::warning(code, message)
            .with_server(self.server_name)
            .with_client(client.id)
            .with_hint(hint);
        if self.seen.insert((client.id, warning.message().to_owned())) {
            self.diagnostics.push(warning);
        }
    }

    pub(super) fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }
}
