//! Gives diagnostics about a manifest's values their file and line.

use mcp_model::layer::{Origins, ValuePath};
use mcp_model::{Code, Diagnostic};

/// Points each diagnostic at its value. One whose value has no known origin stays as it is.
pub(super) fn locate(origins: &Origins, findings: Vec<(ValuePath, Diagnostic)>) -> Vec<Diagnostic> {
    let (values, diagnostics): (Vec<_>, Vec<_>) = findings.into_iter().unzip();
    let mut located = Vec::with_capacity(diagnostics.len());
    for (mut diagnostic, origin) in diagnostics.into_iter().zip(origins.locate(&values)) {
        if let Some(origin) = origin {
            // An excerpt is masked line by line, and the name that marks a secret may be a line above.
            let position = if diagnostic.code() == Code::PASTED_SECRET {
                origin.position.without_excerpt()
            } else {
                origin.position
            };
            diagnostic = diagnostic.with_file(origin.file).with_position(position);
        }
        located.push(diagnostic);
    }
    located
}
