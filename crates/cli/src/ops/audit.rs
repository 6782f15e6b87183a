//! `mcpsync audit`

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::Severity;
use mcpsync_engine::{Audit, Finding, Rule};
use serde_json::{Value, json};
use url::Url;

use super::{Context, Failure, Outcome, Status};

/// What to audit.
#[derive(Debug, Clone, Default)]
pub struct AuditOptions {
    /// Only these folders, at any depth. With none, the whole machine.
    pub folders: Vec<Utf8PathBuf>,
    /// A manifest whose `policy` judges each server.
    pub policy: Option<Utf8PathBuf>,
}

/// Lists every server with what is wrong with it. It needs no manifest, and starts, contacts and writes nothing.
///
/// # Errors
/// If a folder or the policy cannot be read.
pub fn audit(context: &Context<'_>, options: &AuditOptions) -> Result<Outcome<Audit>, Failure> {
    let audit = context.project.audit(&options.folders, options.policy.as_deref())?;
    let status = Status::incomplete_if(
        audit.findings.iter().any(|finding| finding.severity == Severity::Error),
    );
    let mut outcome = Outcome::done(audit);
    outcome.status = status;
    Ok(outcome)
}

/// The findings as SARIF 2.1.0. A file in the project is named from its root, as code scanning needs.
pub fn sarif_of(context: &Context<'_>, audit: &Audit) -> Value {
    let rules = [
        (Rule::Secret, "A secret stands in plain text"),
        (Rule::Policy, "A server breaks the policy"),
        (Rule::Unreadable, "A file cannot be read"),
        (Rule::Approved, "Every tool of a server runs without asking"),
        (Rule::Floating, "A package or an image has no exact version"),
    ];
    let rules = rules.map(|(id, text)| json!({ "id": id, "shortDescription": { "text": text } }));
    let results: Value =
        audit.findings.iter().map(|finding| result(finding, context.project.workspace())).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": { "name": "mcpsync", "version": env!("CARGO_PKG_VERSION"), "rules": rules } }, "results": results }],
    })
}

fn result(finding: &Finding, root: &Utf8Path) -> Value {
    let address = |path: &str| Url::from_file_path(path).map(String::from).unwrap_or_default();
    // A URL may leave these as they are, and a URI may not.
    let escape = |uri: &str| {
        uri.replace('[', "%5B").replace(']', "%5D").replace('|', "%7C").replace('^', "%5E")
    };
    let (file, root) = (address(&finding.file), address(root.as_str()) + "/");
    let subject = finding.server.as_ref().map(|name| format!("`{name}`: ")).unwrap_or_default();
    // SARIF would take `[text](address)` in a name for a link, and `{0}` for a placeholder.
    let text = format!("{subject}{}; {}", finding.message, finding.cure);
    let text = text
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": { "text": text },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": escape(file.strip_prefix(&root).unwrap_or(&file)) },
            "region": { "startLine": finding.line.unwrap_or(1) },
        } }],
    })
}
