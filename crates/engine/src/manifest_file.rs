//! Edits the manifest, and keeps its comments and layout.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use mcp_model::{Diagnostic, Input};
use mcpsync_adapters_core::Os;
use mcpsync_config_edit::{Document, Edit, Encoding, Layout, Scaffold, Syntax};
use serde_json::{Value, json};

use crate::apply::Write;
use crate::client_file::{invalid, looks_like_a_server};
use crate::disk::{self, Content};
use crate::displaced::Overwritten;
use crate::journal::{Owner, Replaced};
use crate::ledger::Kind;
use crate::plan::Plan;
use crate::project::MANIFEST_NAMES;
use crate::{Action, EntryReport, Error, FileReport, FileStatus, Project, Source, fingerprint};

const TOP: Layout<'static> = Layout::map(Syntax::Json, &[]);
pub(crate) const INPUTS: Layout<'static> = Layout::list(Syntax::Json, &["inputs"], "id");

/// Where a manifest with this text has its servers.
pub(crate) fn servers_layout(text: &str) -> Layout<'static> {
    let usual = Layout::map(Syntax::Json, &["mcpServers"]);
    match Document::parse(text, TOP) {
        Ok(top) if top.contains("mcpServers") => usual,
        Ok(top) if top.contains("servers") => Layout::map(Syntax::Json, &["servers"]),
        Ok(top)
            if top
                .names()
                .filter_map(|name| top.get(name))
                .any(|entry| looks_like_a_server(&entry)) =>
        {
            TOP
        }
        _ => usual,
    }
}

/// The manifest as edits are applied to it. Nothing is written until its plan is.
pub(crate) struct ManifestFile {
    path: Utf8PathBuf,
    key: String,
    old: Option<Content>,
    text: String,
    replaced: Vec<Replaced>,
    /// The names of the servers among `replaced`.
    edited_servers: HashSet<String>,
}

impl ManifestFile {
    /// `targets` are for a manifest that does not exist yet.
    pub(crate) fn open(project: &Project<'_>, targets: &[String]) -> Result<Self, Diagnostic> {
        let path = project.manifest_path().unwrap_or_else(|| project.root.join(MANIFEST_NAMES[0]));
        let key = project.key_of(&path);
        let old = disk::read(&path).map_err(|error| disk::failure("read", &key, &error))?;
        let text = old
            .as_ref()
            .map_or_else(|| template(targets, project.host.os()), |old| old.text.clone());
        Ok(Self { path, key, old, text, replaced: Vec::new(), edited_servers: HashSet::new() })
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn exists(&self) -> bool {
        self.old.is_some()
    }

    pub(crate) fn has_edited(&self, server: &str) -> bool {
        self.edited_servers.contains(server)
    }

    /// The servers that stand in this file itself.
    pub(crate) fn servers(&self) -> Result<Document<'_>, Diagnostic> {
        Document::parse(&self.text, servers_layout(&self.text))
            .map_err(|error| invalid(&self.key, &self.text, &error))
    }

    /// A value of `None` removes the server.
    pub(crate) fn set_servers(
        &mut self,
        entries: Vec<(String, Option<Value>)>,
    ) -> Result<(), Diagnostic> {
        self.set(Kind::Server, servers_layout(&self.text), entries)
    }

    pub(crate) fn add_inputs(&mut self, inputs: &[Input]) -> Result<(), Diagnostic> {
        self.set(
            Kind::Input,
            INPUTS,
            inputs.iter().map(|input| (input.id.clone(), Some(input.to_json()))).collect(),
        )
    }

    fn set(
        &mut self,
        kind: Kind,
        layout: Layout<'static>,
        entries: Vec<(String, Option<Value>)>,
    ) -> Result<(), Diagnostic> {
        let refuse = |error| invalid(&self.key, &self.text, &error);
        let document = Document::parse(&self.text, layout).map_err(refuse)?;
        let mut edits = Vec::new();
        for (name, value) in
            entries.into_iter().filter(|(name, value)| document.get(name) != *value)
        {
            let before = document.fragment(&name).map(Into::into);
            self.replaced.push(Replaced(
                kind,
                name.as_str().into(),
                before,
                value.as_ref().map(fingerprint::of_value),
            ));
            if kind == Kind::Server {
                self.edited_servers.insert(name.clone());
            }
            edits.push(match value {
                Some(value) => Edit::Put(name, value),
                None => Edit::Remove(name),
            });
        }
        if let Some(edited) =
            document.apply(&edits, &|_| true, &mut Scaffold::default()).map_err(refuse)?
        {
            self.text = edited.into_text();
        }
        Ok(())
    }

    /// What the manifest says as it is now, before its pins count.
    pub(crate) fn source(&self, project: &Project<'_>) -> Result<Source, Error> {
        project.source_of_text(&self.path, &self.text)
    }

    /// Puts its write in front of the plan's others.
    pub(crate) fn join(
        self,
        project: &Project<'_>,
        plan: &mut Plan,
        details: bool,
    ) -> Result<(), Diagnostic> {
        let status = match &self.old {
            None => FileStatus::Created,
            Some(old) if old.text == self.text => FileStatus::Unchanged,
            Some(_) => FileStatus::Updated,
        };
        let old_text = self.old.as_ref().map_or("", |old| &old.text);
        let documents =
            [old_text, &self.text].map(|text| Document::parse(text, servers_layout(text)).ok());
        let report = |Replaced(_, name, before, after): &Replaced| {
            let action = match (before, after) {
                (None, _) => Action::Added,
                (_, None) => Action::Removed,
                _ => Action::Updated,
            };
            let [before, after] = documents.each_ref().map(|document| {
                let entry = document.as_ref()?.get(name)?;
                Some(mcpsync_config_edit::print(
                    TOP,
                    name,
                    &crate::plan::mask::entry(&entry, Some(&entry)),
                ))
            });
            EntryReport::new(
                name,
                action,
                None,
                details.then_some(crate::report::Shown { before, after, reason: None }),
            )
        };
        let entries =
            self.replaced.iter().filter(|entry| entry.0 == Kind::Server).map(report).collect();
        plan.report
            .files
            .insert(0, FileReport { path: self.key.clone(), clients: Vec::new(), status, entries });
        if status.is_change() {
            let path = project.destination(&self.key)?;
            disk::refuse_read_only(&path, &self.key)?;
            plan.report.diagnostics.extend(disk::warn_of_hard_links(&path, &self.key));
            for Replaced(_, name, ..) in &self.replaced {
                let [old, new] = documents.each_ref().map(|document| document.as_ref()?.get(name));
                if let Some(old) = old {
                    let entry =
                        Overwritten { name: name.to_string(), old, new: new.unwrap_or_default() };
                    plan.displaced.extend(entry.secrets(&self.key, None));
                }
            }
            drop(documents);
            let encoding = self.old.as_ref().map_or(Encoding::Utf8, |old| old.encoding);
            let write = Write::new(
                Owner::Manifest,
                &self.key,
                path,
                self.old,
                Some(Content { text: self.text, encoding }),
            );
            plan.writes.insert(0, Write { entries: self.replaced, ..write });
        }
        Ok(())
    }
}

fn template(targets: &[String], os: Os) -> String {
    let ids: Vec<_> = targets.iter().map(|id| json!(id).to_string()).collect();
    let targets = if ids.is_empty() {
        String::new()
    } else {
        format!("  \"targets\": [{}],\n", ids.join(", "))
    };
    let launcher = if os == Os::Windows { "  \"launcher\": \"mcpsync\",\n" } else { "" };
    format!(
        "// Edit the servers here, then run `mcpsync sync`.\n{{\n{targets}{launcher}  \"mcpServers\": {{}}\n}}\n"
    )
}
