//! Makes a source of a manifest and the files that it extends.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_env_translate::{Part, Template};
use mcp_model::layer::{Files, Layers, Resolved, ValuePath};
use mcp_model::{Diagnostic, Manifest, Severity};
use mcpsync_adapters_core::Scope;

use super::Source;
use super::located::locate;
use crate::{Error, Project};

impl Project<'_> {
    /// The source that the manifest at `path` gives if it has this `text`. No pin is read.
    pub(crate) fn source_of_text(&self, path: &Utf8Path, text: &str) -> Result<Source, Error> {
        self.guard(self.merge_layers(path, text), path)
    }

    fn merge_layers(&self, path: &Utf8Path, text: &str) -> Result<Source, Error> {
        let key = self.key_of(path);
        let mut bases = Bases { project: self, paths_read: Vec::new() };
        let Resolved { manifest, mut diagnostics, origins, .. } =
            Layers::load(key.as_str().into(), text, &mut bases).resolve()?;
        diagnostics.extend(locate(&origins, self.unknown_clients(&manifest)));
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error(diagnostics));
        }
        let mut source = Source::new(path, key, manifest, diagnostics);
        source.extended = bases.paths_read;
        source.origins = origins;
        Ok(source)
    }

    /// An unknown id is an error in `targets`, and a warning in `extra`.
    fn unknown_clients(&self, manifest: &Manifest) -> Vec<(ValuePath, Diagnostic)> {
        let mut findings = Vec::new();
        for (index, id) in manifest.targets.iter().flatten().enumerate() {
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
                    let warning = error.with_severity(Severity::Warning).with_server(name);
                    findings.push((ValuePath::in_server(name, &["extra", id]), warning));
                }
            }
        }
        findings
    }
}

/// The files that a manifest extends, as they are on disk.
struct Bases<'a> {
    project: &'a Project<'a>,
    paths_read: Vec<Utf8PathBuf>,
}

impl Files for Bases<'_> {
    fn read(&mut self, path: &Utf8Path) -> io::Result<String> {
        let path = self.project.root.join(path);
        let Some(content) = self.project.reader.read(&path)? else {
            return Err(io::Error::new(io::ErrorKind::NotFound, "there is no such file"));
        };
        self.paths_read.push(path);
        Ok(content.text)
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
