//! Finds the files that hold servers: the user's, those of the projects that they remember, and plugins.

use std::collections::{BTreeSet, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use mcpsync_adapters_core::{Scope, TargetAdapter, Trap};
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::Value;

use super::Auditor;
use super::judge::{Owner, Place};
use crate::read::entries::Found;
use crate::read::project_files::{FileKind, Form};

/// Where clients install plugins, from the folder of their user file.
const PLUGIN_FOLDERS: [(&str, &str); 7] = [
    ("claude", ".claude/plugins/cache"),
    ("claude", "plugins/cache"),
    ("codex", "plugins/cache"),
    ("copilot", "installed-plugins"),
    ("cursor", "plugins"),
    ("gemini", "extensions"),
    ("qwen", "extensions"),
];
const PLUGIN_FILES: [&str; 5] =
    [".mcp.json", "mcp.json", "plugin.json", "gemini-extension.json", "qwen-extension.json"];
/// No client takes servers from these, and they hold most of a project's files.
const SKIPPED_FOLDERS: [&str; 4] = [".git", "node_modules", ".venv", "__pycache__"];

impl<'a> Auditor<'_, 'a> {
    pub(super) fn read_machine(&mut self) {
        let user = self.project.clone().into_user_scope();
        let mut roots = BTreeSet::from([self.project.workspace().to_owned()]);
        for adapter in user.adapters.iter().copied() {
            for location in user.locations(adapter) {
                let folder = location.path.parent().unwrap_or(&location.path);
                let mut paths = vec![location.path.clone()];
                if adapter.profile().has(Trap::ReadsWholeFolder) {
                    paths.extend(self.files_beneath(folder));
                }
                for path in &paths {
                    if let Some(text) = self
                        .read_file(Place { path, adapter, owner: Owner::User }, Form::ClientsOwn)
                    {
                        self.read_sections(path, adapter, &text, &mut roots);
                    }
                }
                if adapter.profile().id() == "vscode" {
                    self.read_file(
                        Place { path: &folder.join("settings.json"), adapter, owner: Owner::User },
                        Form::AmongSettings,
                    );
                }
                self.read_plugins(folder, adapter);
            }
            if adapter.profile().id() == "gemini" {
                roots.extend(self.trusted_folders(adapter));
            }
        }
        let kinds = self.project.file_kinds();
        for root in &roots {
            self.read_project(root, &kinds);
        }
    }

    /// Notes the projects that a user file remembers, and reads the servers that it keeps for each.
    fn read_sections(
        &mut self,
        path: &Utf8Path,
        adapter: &'a dyn TargetAdapter,
        text: &str,
        roots: &mut BTreeSet<Utf8PathBuf>,
    ) {
        let client = adapter.profile();
        let Ok(projects) =
            Document::parse(text, Layout::map(client.layout().syntax(), &["projects"]))
        else {
            return;
        };
        for root in projects.names() {
            if Utf8Path::new(root).is_absolute() {
                roots.insert(root.into());
            }
            let Some(["projects", _, key]) = client.private_servers() else { continue };
            let section = projects.get(root).unwrap_or_default();
            let mut entries = Vec::new();
            for (name, entry) in section[*key].as_object().into_iter().flatten() {
                entries.push(Found {
                    name: name.clone(),
                    imported: adapter.import(name, entry),
                    entry: entry.clone(),
                    is_in_place: true,
                });
            }
            self.add_entries(
                Place { path, adapter, owner: Owner::UserInProject(root.into()) },
                entries,
                "",
            );
        }
    }

    fn trusted_folders(&self, adapter: &dyn TargetAdapter) -> Vec<Utf8PathBuf> {
        let mut folders = Vec::new();
        for location in adapter.locate(Scope::User, &self.project.host) {
            if let Ok(Some(content)) =
                self.project.reader.read(&location.path.with_file_name("trustedFolders.json"))
                && let Ok(list) = Document::parse(&content.text, Layout::map(Syntax::Json, &[]))
            {
                folders.extend(
                    list.names().map(Utf8PathBuf::from).filter(|folder| folder.is_absolute()),
                );
            }
        }
        folders
    }

    fn read_plugins(&mut self, beside: &Utf8Path, adapter: &'a dyn TargetAdapter) {
        for (_, folder) in PLUGIN_FOLDERS.iter().filter(|(id, _)| *id == adapter.profile().id()) {
            for path in self.files_beneath(&beside.join(folder)) {
                let name = path.file_name().unwrap_or_default();
                if PLUGIN_FILES.contains(&name)
                    && (name != "plugin.json" || self.has_own_servers(&path))
                {
                    self.read_file(
                        Place { path: &path, adapter, owner: Owner::Plugin },
                        Form::ClientsOwn,
                    );
                }
            }
        }
    }

    /// A plugin's description may hold its servers, or only name the file that does.
    fn has_own_servers(&self, path: &Utf8Path) -> bool {
        let Ok(Some(content)) = self.project.reader.read(path) else { return true };
        serde_json::from_str::<Value>(&content.text)
            .map_or(true, |plugin| plugin["mcpServers"].is_object())
    }

    /// Reads the files at the root of one project.
    fn read_project(&mut self, root: &Utf8Path, kinds: &[FileKind<'a>]) {
        // One listing spares a look for each of the many files that a project does not have.
        let listed = self.project.reader.list(root);
        let names: HashSet<&str> = listed.iter().filter_map(|path| path.file_name()).collect();
        let mut paths: Vec<_> = listed
            .iter()
            .filter(|path| path.extension() == Some("code-workspace"))
            .cloned()
            .collect();
        for kind in kinds
            .iter()
            .filter(|kind| kind.path.iter().next().is_some_and(|first| names.contains(first)))
        {
            match kind.form {
                Form::Folder => paths.extend(self.files_beneath(&root.join(&kind.path))),
                _ => paths.push(root.join(&kind.path)),
            }
        }
        self.read_known(&paths, kinds);
    }

    pub(super) fn read_tree(&mut self, folder: &Utf8Path) {
        self.read_known(&self.files_beneath(folder), &self.project.file_kinds());
    }

    fn read_known(&mut self, paths: &[Utf8PathBuf], kinds: &[FileKind<'a>]) {
        for path in paths {
            if let Some((kind, root)) =
                kinds.iter().find_map(|kind| Some((kind, kind.root_of(path)?)))
            {
                self.read_file(
                    Place { path, adapter: kind.adapter, owner: Owner::Project(root) },
                    kind.form,
                );
            }
        }
    }

    /// The files of settings at any depth, in order. A link to a folder is not followed.
    fn files_beneath(&self, top: &Utf8Path) -> Vec<Utf8PathBuf> {
        let reader = &self.project.reader;
        let mut files = Vec::new();
        let mut folders: Vec<Utf8PathBuf> = reader.real_path(top).into_iter().collect();
        while let Some(folder) = folders.pop() {
            for path in reader.list(&folder) {
                if matches!(
                    path.extension(),
                    Some("json" | "jsonc" | "toml" | "yaml" | "yml" | "code-workspace")
                ) && !reader.is_folder(&path)
                {
                    files.push(path);
                } else if !SKIPPED_FOLDERS.contains(&path.file_name().unwrap_or_default())
                    && reader.is_folder(&path)
                    && reader.real_path(&path).is_ok_and(|real| real == path)
                {
                    folders.push(path);
                }
            }
        }
        files.sort();
        files
    }

    /// Returns the file's text, if it was read for the first time.
    fn read_file(&mut self, place: Place<'_, 'a>, form: Form) -> Option<String> {
        let reader = &self.project.reader;
        if !reader.exists(place.path)
            || !self
                .seen
                .insert(reader.real_path(place.path).unwrap_or_else(|_| place.path.to_owned()))
        {
            return None;
        }
        match self.project.entries_at(place.path, place.adapter, form) {
            Ok(read) => {
                let (entries, text) = read?;
                self.add_entries(place, entries, &text);
                Some(text)
            }
            Err(error) => {
                self.add_unreadable(place.path, &error);
                None
            }
        }
    }
}
