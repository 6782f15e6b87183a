//! Edits the manifest, and keeps its comments and layout.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use mcp_model::{Diagnostic, Input};
use mcpsync_adapters_core::Os;
use mcpsync_config_edit::{Document, Edit, Layout, Scaffold, Syntax};
use serde_json::{Value, json};

use crate::base::change::{FileChange, Replaced, Role};
use crate::base::content::{Content, io_failure};
use crate::base::displaced::Overwritten;
use crate::base::keys::{MANIFEST_NAMES, PERSONAL};
use crate::base::layouts::{INPUTS, TOP, servers_layout};
use crate::base::plan::Plan;
use crate::base::records::Kind;
use crate::base::report::Shown;
use crate::base::{fingerprint, mask};
use crate::read::client_file::invalid;
use crate::{EntryReport, Error, FileReport, FileStatus, Project, Source, SyncOptions};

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
    /// The file that the user chose to edit: the manifest, or the personal file.
    /// `targets` are for a manifest that does not exist yet.
    pub(crate) fn open(project: &Project<'_>, targets: &[String]) -> Result<Self, Diagnostic> {
        if project.edits_personal_layer {
            return Self::open_personal(project);
        }
        let path = project.manifest_path().unwrap_or_else(|| project.root.join(MANIFEST_NAMES[0]));
        let key = project.key_of(&path);
        let old = project.reader.read(&path).map_err(|error| io_failure("read", &key, &error))?;
        let text = old.as_ref().map_or_else(|| template(targets, project), |old| old.text.clone());
        Ok(Self::new(path, key, old, text))
    }

    /// The personal file, which need not exist.
    pub(crate) fn open_personal(project: &Project<'_>) -> Result<Self, Diagnostic> {
        let path = project.personal_path();
        let old = project.read_personal_file()?;
        if old.is_none() {
            // Git may still track a file that was deleted, and a link may lead to nothing yet.
            project.refuse_foreign_personal_file(&path)?;
        }
        let text = old.as_ref().map_or_else(|| personal_template(&[]), |old| old.text.clone());
        Ok(Self::new(path, PERSONAL.to_owned(), old, text))
    }

    fn new(path: Utf8PathBuf, key: String, old: Option<Content>, text: String) -> Self {
        Self { path, key, old, text, replaced: Vec::new(), edited_servers: HashSet::new() }
    }

    /// A copy on which to try an edit.
    pub(crate) fn draft(&self) -> Self {
        Self::new(self.path.clone(), self.key.clone(), None, self.text.clone())
    }

    pub(crate) fn is_personal(&self) -> bool {
        self.key == PERSONAL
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

    pub(crate) fn set_targets(&mut self, ids: &[String]) -> Result<(), Diagnostic> {
        if self.old.is_none() && self.text == personal_template(&[]) {
            self.text = personal_template(ids);
            return Ok(());
        }
        self.set_setting("targets", Some(json!(ids)))
    }

    /// The value of a key at the top of this file.
    pub(crate) fn setting(&self, key: &str) -> Option<Value> {
        Document::parse(&self.text, TOP).ok()?.get(key)
    }

    /// A value of `None` removes the key.
    pub(crate) fn set_setting(
        &mut self,
        key: &str,
        value: Option<Value>,
    ) -> Result<(), Diagnostic> {
        let edit = match value {
            Some(value) => Edit::Put(key.to_owned(), value),
            None => Edit::Remove(key.to_owned()),
        };
        self.apply(TOP, &[edit])
    }

    /// Of two declarations with one name, the first counts.
    pub(crate) fn declare_variables<'v>(
        &mut self,
        variables: impl Iterator<Item = &'v mcp_model::Variable>,
    ) -> Result<(), Diagnostic> {
        let (mut edits, mut seen) = (Vec::new(), HashSet::new());
        for variable in variables.filter(|variable| seen.insert(&variable.name)) {
            let members = [
                ("description", json!(variable.description)),
                ("secret", json!(variable.secret.then_some(true))),
            ];
            edits.push(Edit::Put(
                variable.name.clone(),
                members.into_iter().filter(|(_, value)| !value.is_null()).collect(),
            ));
        }
        if edits.is_empty() {
            return Ok(());
        }
        self.apply(Layout::map(Syntax::Json, &["variables"]), &edits)
    }

    fn apply(&mut self, layout: Layout<'static>, edits: &[Edit]) -> Result<(), Diagnostic> {
        let refuse = |error| invalid(&self.key, &self.text, &error);
        let document = Document::parse(&self.text, layout).map_err(refuse)?;
        if let Some(edited) =
            document.apply(edits, &|_| true, &mut Scaffold::default()).map_err(refuse)?
        {
            self.text = edited.into_text();
        }
        Ok(())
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
            self.replaced.push(Replaced {
                kind,
                name: name.as_str().into(),
                old_text: document.fragment(&name).map(Into::into),
                new_hash: value.as_ref().map(fingerprint::of_value),
            });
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

    /// What this file says as it is now, together with the other layers as they are on disk.
    /// The pins do not count yet.
    pub(crate) fn source(&self, project: &Project<'_>) -> Result<Source, Error> {
        self.source_with(project, None)
    }

    /// What this file and those beneath it say. An edit is decided by this, so that nothing of the
    /// personal layer reaches the manifest.
    pub(crate) fn source_up_to_here(&self, project: &Project<'_>) -> Result<Source, Error> {
        if self.is_personal() {
            return self.source(project);
        }
        project.source_of_text(&self.path, &self.text, None)
    }

    /// Like [`source`](Self::source), with the unsaved text of `other`: the personal file if this
    /// is the manifest, and the other way round.
    pub(crate) fn source_with(
        &self,
        project: &Project<'_>,
        other: Option<&Self>,
    ) -> Result<Source, Error> {
        match (self.is_personal(), other) {
            (true, None) => project.manifest_beneath(Some(&self.text)),
            (true, Some(team)) => project.source_of_text(&team.path, &team.text, Some(&self.text)),
            (false, Some(personal)) => {
                project.source_of_text(&self.path, &self.text, Some(&personal.text))
            }
            (false, None) => {
                let personal = project.read_personal_file()?.map(|content| content.text);
                project.source_of_text(&self.path, &self.text, personal.as_deref())
            }
        }
    }

    /// Puts the manifest in front of the plan's other files, in its report and in its changes.
    /// A personal file is created only if it has something to say.
    pub(crate) fn add_to_plan(
        self,
        project: &Project<'_>,
        plan: &mut Plan,
        options: &SyncOptions<'_>,
    ) -> Result<(), Diagnostic> {
        if self.old.is_none() && self.text == personal_template(&[]) {
            return Ok(());
        }
        let old_text = self.old.as_ref().map_or("", |old| &old.text);
        let mut entries = Vec::new();
        {
            let before = Document::parse(old_text, servers_layout(old_text)).ok();
            let after = self.servers()?;
            for replaced in self.replaced.iter().filter(|entry| entry.kind == Kind::Server) {
                let name = &*replaced.name;
                let old = before.as_ref().and_then(|document| document.get(name));
                let print = |entry: &Value| {
                    mcpsync_config_edit::print(TOP, name, &mask::entry(entry, entry))
                };
                let shown = options.details.then(|| Shown {
                    before: old.as_ref().map(print),
                    after: after.get(name).as_ref().map(print),
                    reason: None,
                });
                entries.push(EntryReport::new(name, replaced.action()).with_shown(shown));
                if let Some(old) = old {
                    let new = after.get(name).unwrap_or_default();
                    let entry = Overwritten { name: name.to_owned(), old, new };
                    plan.displaced.extend(entry.secrets(&self.key, None));
                }
            }
        }
        let mut status = FileStatus::Unchanged;
        if self.old.is_none() || old_text != self.text {
            let path = project.destination(&self.key)?;
            let mut change =
                FileChange::new(Role::Manifest, &self.key, path, self.old, Some(self.text));
            change.entries = self.replaced;
            change.refuse_read_only(project.reader.metadata(&change.path))?;
            status = change.status();
            plan.changes.insert(0, change);
        }
        let report = FileReport { path: self.key, clients: Vec::new(), status, entries };
        plan.report.files.insert(0, report);
        Ok(())
    }
}

fn personal_template(targets: &[String]) -> String {
    let targets = targets_line(targets);
    format!(
        "// Your own servers and changes, for this machine alone. Do not commit this file.\n{{\n{targets}  \"mcpServers\": {{}}\n}}\n"
    )
}

fn targets_line(targets: &[String]) -> String {
    if targets.is_empty() {
        return String::new();
    }
    let ids: Vec<_> = targets.iter().map(|id| json!(id).to_string()).collect();
    format!("  \"targets\": [{}],\n", ids.join(", "))
}

fn template(targets: &[String], project: &Project<'_>) -> String {
    let os = project.host.os();
    let flag = if project.scope == crate::Scope::User { " --user" } else { "" };
    let targets = targets_line(targets);
    let systems = if os == Os::Windows { "  \"systems\": [\"windows\"],\n" } else { "" };
    format!(
        "// Edit the servers here, then run `mcpsync sync{flag}`.\n{{\n{targets}{systems}  \"mcpServers\": {{}}\n}}\n"
    )
}
