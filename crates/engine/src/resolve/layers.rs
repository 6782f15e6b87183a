//! Makes a source of a manifest and the files that it extends.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_env_translate::{Part, Template};
use mcp_model::layer::{Files, Layers, Resolved, ValuePath};
use mcp_model::{Code, Diagnostic, GitBase, Manifest};
use mcpsync_adapters_core::Scope;

use super::Source;
use super::located::locate;
use crate::{Error, Project};

impl Project<'_> {
    /// The source that the manifest at `path` gives if it has this `text`, and the personal layer
    /// has the text `personal`. No pin is read.
    pub(crate) fn source_of_text(
        &self,
        path: &Utf8Path,
        text: &str,
        personal: Option<&str>,
    ) -> Result<Source, Error> {
        if let Some(conflict) = crate::base::merge_conflict::refusal(&self.key_of(path), text) {
            return Err(conflict.into());
        }
        let mut bases = Bases::new(self);
        let layers = Layers::load(self.key_of(path).as_str().into(), text, &mut bases);
        let Some(personal) = personal else {
            return self.guard(self.merge_layers(path, layers, bases.paths_read), path);
        };
        let team = self.guard(self.merge_layers(path, layers.clone(), bases.paths_read), path)?;
        self.add_personal_layer(team, layers, Vec::new(), personal)
    }

    pub(super) fn merge_layers(
        &self,
        path: &Utf8Path,
        layers: Layers,
        bases: Vec<Utf8PathBuf>,
    ) -> Result<Source, Error> {
        let Resolved { manifest, mut diagnostics, origins, personal_targets, .. } =
            layers.resolve()?;
        // The team's `targets` were checked before the personal layer was added.
        let targets = if personal_targets.is_empty() {
            manifest.targets.as_deref().unwrap_or_default()
        } else {
            &personal_targets
        };
        diagnostics.extend(locate(&origins, self.unknown_clients(targets, &manifest)));
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error(diagnostics));
        }
        let mut source = Source::new(path, self.key_of(path), manifest, diagnostics);
        source.extended = bases;
        source.origins = origins;
        source.personal_targets = personal_targets;
        Ok(source)
    }

    /// An error for each unknown id in `targets` and `extra`.
    fn unknown_clients(
        &self,
        targets: &[String],
        manifest: &Manifest,
    ) -> Vec<(ValuePath, Diagnostic)> {
        let mut findings = Vec::new();
        for (index, id) in targets.iter().enumerate() {
            if let Err(error) = self.adapter(id) {
                findings.push((ValuePath::at_top(&["targets", &index.to_string()]), error));
            }
        }
        for server in &manifest.servers {
            let name = &server.name;
            for (index, id) in server.targets.iter().flatten().enumerate() {
                if let Err(error) = self.adapter(id) {
                    let value = ValuePath::in_server(name, &["targets", &index.to_string()]);
                    findings.push((value, error.with_server(name)));
                }
            }
            for (id, _) in &server.extra {
                if let Err(error) = self.adapter(id) {
                    let value = ValuePath::in_server(name, &["extra", id]);
                    findings.push((value, error.with_server(name)));
                }
            }
        }
        findings
    }
}

/// The files that a manifest extends, as they are on disk.
pub(super) struct Bases<'a> {
    project: &'a Project<'a>,
    pub(super) paths_read: Vec<Utf8PathBuf>,
    pub(super) copies: Vec<super::BaseCopy>,
}

impl<'a> Bases<'a> {
    pub(super) fn new(project: &'a Project<'a>) -> Self {
        Self { project, paths_read: Vec::new(), copies: Vec::new() }
    }
}

impl Files for Bases<'_> {
    fn read(&mut self, path: &Utf8Path) -> io::Result<String> {
        // As a base, it would reach the team's files.
        if self.project.personal_path() == self.identify(path) {
            return Err(io::Error::other("it is the personal layer, which no file can extend"));
        }
        let path = self.project.root.join(path);
        let Some(content) = self.project.reader.read(&path)? else {
            return Err(io::Error::new(io::ErrorKind::NotFound, "there is no such file"));
        };
        self.paths_read.push(path);
        Ok(content.text)
    }

    fn require_copy(&mut self, base: &GitBase) -> Result<(), Diagnostic> {
        let copy = match self.copies.iter().find(|copy| copy.base.name() == base.name()) {
            Some(copy) if copy.base != *base => {
                let message =
                    format!("{} is named twice, with different `ref`s or addresses", base.url());
                return Err(
                    Diagnostic::error(Code::EXTENDS, message).with_hint("name it in one way")
                );
            }
            Some(copy) => copy.clone(),
            None => {
                let copy = self.project.inspect_copy(base);
                self.copies.push(copy.clone());
                copy
            }
        };
        copy.problem.map_or(Ok(()), Err)
    }

    fn home(&self) -> Option<&Utf8Path> {
        Some(self.project.host.home())
    }

    fn identify(&mut self, path: &Utf8Path) -> Utf8PathBuf {
        let path = self.project.root.join(path);
        self.project.reader.real_path(&path).unwrap_or(path)
    }

    fn folder_of(&mut self, path: &Utf8Path) -> Option<Template> {
        let project = self.project;
        let named = project.root.join(path);
        if project.scope != Scope::Project {
            // In a user's files `${workspaceFolder}` is wherever the client was started.
            let folder = named.parent()?;
            return Some(match folder.strip_prefix(project.host.home()) {
                Ok(inside) => beneath(Part::UserHome, &inside.iter().collect::<Vec<_>>().join("/")),
                Err(_) => Template::literal(folder.as_str()),
            });
        }
        if named == project.own_source_path() {
            return Some(Part::WorkspaceFolder.into());
        }
        let folder = project.reader.real_path(named.parent()?).ok()?;
        let repository = project.repository();
        if !folder.starts_with(repository) || !self.identify(path).starts_with(repository) {
            return None;
        }
        Some(beneath(Part::WorkspaceFolder, &project.label_of(&folder)))
    }
}

fn beneath(start: Part, relative: &str) -> Template {
    match relative.trim_end_matches('/') {
        "" => start.into(),
        relative => Template::from_iter([start, Part::Literal(format!("/{relative}"))]),
    }
}
