//! Why nothing was done.

use std::fmt;

use mcp_model::{Diagnostic, InvalidManifest};

/// The request, the manifest or a record cannot be used, so nothing was written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Error(pub(crate) Vec<Diagnostic>);

impl Error {
    pub(crate) fn is(&self, code: mcp_model::Code) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.code() == code)
    }
    /// At least one error, and any warnings that were found beside it.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().find(|diagnostic| diagnostic.is_error()).map_or(Ok(()), |first| first.fmt(f))
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<InvalidManifest> for Error {
    fn from(invalid: InvalidManifest) -> Self {
        Self(invalid.into_diagnostics())
    }
}
