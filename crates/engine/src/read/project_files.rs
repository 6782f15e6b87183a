//! Every kind of file from which a client takes a project's servers, whether or not mcpsync writes it.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::Diagnostic;
use mcpsync_adapters_core::{Scope, TargetAdapter, Trap};
use mcpsync_config_edit::{Document, Layout, Syntax};

use super::client_file::{ClientFile, invalid};
use super::entries::Found;
use super::servers::embedded_settings;
use crate::Project;
use crate::base::content::{Content, io_failure};
use crate::base::keys::FALLBACK;

/// The files that hold VS Code's servers among other settings.
const SETTINGS_FILES: [&str; 3] =
    [".vscode/settings.json", ".devcontainer/devcontainer.json", ".devcontainer.json"];

/// One kind of file.
#[derive(Clone)]
pub(crate) struct FileKind<'a> {
    /// From a project's root.
    pub(crate) path: Utf8PathBuf,
    pub(crate) adapter: &'a dyn TargetAdapter,
    pub(crate) form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    ClientsOwn,
    /// The path is a folder, of which the client reads every file.
    Folder,
    AmongSettings,
}

impl FileKind<'_> {
    /// The root of the project to which the file at `path` belongs, if it is of this kind.
    pub(crate) fn root_of<'p>(&self, path: &'p Utf8Path) -> Option<&'p Utf8Path> {
        if self.form == Form::AmongSettings && path.extension() == Some("code-workspace") {
            return path.parent();
        }
        // A repository may have several dev containers, each in a folder of its own.
        if self.form == Form::AmongSettings && path.file_name() == Some("devcontainer.json") {
            return path
                .ancestors()
                .find(|folder| folder.ends_with(".devcontainer"))
                .unwrap_or(path)
                .parent();
        }
        let named = if self.form == Form::Folder { path.parent()? } else { path };
        named
            .ends_with(&self.path)
            .then(|| named.ancestors().nth(self.path.iter().count()))
            .flatten()
    }
}

impl<'a> Project<'a> {
    /// A file that several clients read counts for the first.
    pub(crate) fn file_kinds(&self) -> Vec<FileKind<'a>> {
        let mut kinds: Vec<FileKind<'a>> = Vec::new();
        for adapter in self.adapters.iter().copied() {
            for location in adapter.locate(Scope::Project, &self.host) {
                let mut kind = FileKind { path: location.path, adapter, form: Form::ClientsOwn };
                if adapter.profile().has(Trap::ReadsWholeFolder) {
                    kind.path.pop();
                    kind.form = Form::Folder;
                }
                if kinds.iter().all(|known| known.path != kind.path) {
                    kinds.push(kind);
                }
            }
        }
        if let Ok(adapter) = self.adapter("vscode") {
            kinds.extend(SETTINGS_FILES.map(|path| FileKind {
                path: path.into(),
                adapter,
                form: Form::AmongSettings,
            }));
        }
        kinds
    }

    /// The entries of the file at `path`, and its text. `None` if there is no such file.
    pub(crate) fn entries_at(
        &self,
        path: &Utf8Path,
        mut adapter: &'a dyn TargetAdapter,
        form: Form,
    ) -> Result<Option<(Vec<Found>, String)>, Diagnostic> {
        let key = path.as_str();
        let Some(content) =
            self.reader.read(path).map_err(|error| io_failure("read", key, &error))?
        else {
            return Ok(None);
        };
        let text = content.text;
        let mut servers_text = text.clone();
        if form == Form::AmongSettings {
            let Some(inner) = embedded_settings(&text) else {
                return match Document::parse(&text, Layout::map(Syntax::Json, &[])) {
                    Err(error) if text.contains("\"mcp\"") => Err(invalid(key, &text, &error)),
                    _ => Ok(None),
                };
            };
            servers_text = inner;
        } else if path.extension() == Some("json")
            && adapter.profile().layout().syntax() != Syntax::Json
        {
            // Such a client also takes the usual JSON from its folder, or from a plugin.
            adapter = self
                .adapters
                .iter()
                .copied()
                .find(|other| {
                    other.locate(Scope::Project, &self.host).iter().any(|it| it.path == FALLBACK)
                })
                .unwrap_or(adapter);
        }
        let entries =
            ClientFile::of_content(key, Content::utf8(servers_text), adapter).servers()?;
        Ok(Some((entries.servers, text)))
    }
}
