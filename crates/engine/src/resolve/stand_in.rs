//! Makes a source of a client's file, which then stands in for a manifest.

use camino::Utf8Path;
use mcp_model::{AutoApprove, Code, Diagnostic, Manifest};

use mcpsync_config_edit::{Document, Layout, Syntax};

use super::Source;
use crate::base::keys::FALLBACK;
use crate::base::layouts::looks_like_a_server;
use crate::base::records::Records;
use crate::read::servers::Reading;
use crate::{Error, Project};

impl Project<'_> {
    /// Takes out the entries that `--secrets resolve` wrote, whose values must not spread to other files.
    pub(super) fn take_resolved_entries(
        &self,
        read: &mut Reading<'_>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let mut refusals = Vec::new();
        if !read.is_a_clients_own {
            return Ok(refusals);
        }
        let records = Records::load(self, &mut Vec::new())?;
        read.servers.retain(|entry| {
            let is_resolved = records.holds_values(&read.key, &entry.name) == Some(true);
            if is_resolved {
                let message =
                    format!("left out, since its entry in {} holds variables' values", read.key);
                let error =
                    Diagnostic::error(Code::PASTED_SECRET, message).with_server(&entry.name);
                refusals.push(error.with_hint("sync it from the manifest"));
            }
            !is_resolved
        });
        Ok(refusals)
    }
}

pub(super) fn source_of_reading(path: &Utf8Path, read: Reading<'_>) -> Result<Source, Error> {
    let key = read.key;
    if read.is_blank {
        // Taking this for "no servers" would empty every client while an editor is saving the file.
        let error = Diagnostic::error(Code::SYNTAX, format!("{key} is empty or missing"))
            .quoting(&[])
            .with_file(&key);
        return Err(error.with_hint(r#"write `{ "mcpServers": {} }` for no servers"#).into());
    }
    let mut manifest = Manifest::default();
    let mut diagnostics = Vec::new();
    manifest.inputs = read.inputs;
    for mut entry in read.servers {
        diagnostics.extend(
            entry.imported.diagnostics.into_iter().map(|diagnostic| diagnostic.with_file(&key)),
        );
        let Some(mut server) = entry.imported.server else { continue };
        if std::mem::take(&mut server.auto_approve) != AutoApprove::None {
            entry.imported.unread_keys.push("its approvals".into());
        }
        if !entry.imported.unread_keys.is_empty() {
            let message =
                format!("not carried over from {key}: {}", entry.imported.unread_keys.join(", "));
            let hint = "only what its own client acts on and a manifest can say is synced; `mcpsync init` starts a manifest";
            diagnostics.push(
                Diagnostic::warning(Code::NOT_IMPORTED, message)
                    .with_server(&server.name)
                    .with_hint(hint),
            );
        }
        manifest.servers.push(server);
    }
    let mut source = Source::new(path, key, manifest, diagnostics);
    source.client = read.adapter.map(|adapter| adapter.profile().id());
    Ok(source)
}

/// A rule that nothing enforces is worse than none.
pub(super) fn refuse_policy(text: &str) -> Result<(), Diagnostic> {
    if !text.contains("\"policy\"") {
        return Ok(());
    }
    let policy = Document::parse(text, Layout::map(Syntax::Json, &[]))
        .ok()
        .and_then(|top| top.get("policy"));
    if policy.is_none_or(|policy| looks_like_a_server(&policy)) {
        return Ok(());
    }
    let error = Diagnostic::error(
        Code::POLICY,
        format!("{FALLBACK} has a `policy`, which only a manifest can hold"),
    );
    Err(error
        .with_file(FALLBACK)
        .with_hint("run `mcpsync init`, and move `policy` into mcpsync.jsonc"))
}
