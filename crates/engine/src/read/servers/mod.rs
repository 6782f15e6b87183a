//! Reads a client's file as servers, and finds out by whose rules.

pub(crate) mod apm;
pub(crate) mod restrictions;
pub(crate) mod rules;

use std::cmp::Reverse;
use std::collections::HashSet;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, Input};
use mcpsync_adapters_core::{Scope, TargetAdapter, ToolRules};
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::Value;

use super::client_file::ClientFile;
use super::entries::Found;
use crate::Project;
use crate::base::content::{Content, io_failure};

/// The servers of one file.
pub(crate) struct Reading<'a> {
    pub(crate) key: String,
    /// `None` for an `apm.yml`.
    pub(crate) adapter: Option<&'a dyn TargetAdapter>,
    /// Whether it stands where its client looks in this scope.
    pub(crate) is_a_clients_own: bool,
    pub(crate) servers: Vec<Found>,
    pub(crate) inputs: Vec<Input>,
    /// The clients that the file itself names.
    pub(crate) targets: Vec<String>,
    pub(crate) is_blank: bool,
}

impl Reading<'_> {
    /// The id of the client by whose rules it was read.
    pub(crate) fn client(&self) -> &'static str {
        self.adapter.map_or("apm", |adapter| adapter.profile().id())
    }

    /// Whether `name` is its file or its client.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.key == name || self.client() == name
    }
}

impl<'a> Project<'a> {
    /// Reads the file that a project has in place of a manifest. What is made from it is shared, so
    /// one person's own settings do not count.
    pub(crate) fn read_stand_in(&self, file: &ClientFile<'a>) -> Result<Reading<'a>, Diagnostic> {
        let mut reading = self.read_entries(file)?;
        let is_shared = |place: &ToolRules| !place.file.contains(".local.");
        self.add_restrictions_from(&mut reading, &file.path, is_shared);
        Ok(reading)
    }

    /// Reads a file that may be anywhere, and may be called anything.
    pub(crate) fn read_any(
        &self,
        path: &Utf8Path,
        client: Option<&str>,
    ) -> Result<Reading<'a>, Diagnostic> {
        self.read_by_any_rules(path, client).map_err(|mut error| {
            // An error with no position is about the path, and quotes nothing.
            if error.position().is_some() {
                self.unquote_private(std::slice::from_mut(&mut error));
            }
            error
        })
    }

    fn read_by_any_rules(
        &self,
        path: &Utf8Path,
        client: Option<&str>,
    ) -> Result<Reading<'a>, Diagnostic> {
        let failure = |error| io_failure("read", path.as_str(), &error).with_hint("check the path");
        // Hints name a file from the project's root, and the user may stand in a subfolder.
        let from_root = self.root.join(path);
        let is_only_at_root = !self.reader.exists(path) && self.reader.exists(&from_root);
        let path = if is_only_at_root { &from_root } else { path };
        let folder = self
            .reader
            .real_path(path.parent().filter(|folder| *folder != "").unwrap_or(".".into()))
            .map_err(failure)?;
        let path = folder.join(path.file_name().unwrap_or_default());
        let content = self
            .reader
            .read(&path)
            .and_then(|content| content.ok_or(std::io::ErrorKind::NotFound.into()))
            .map_err(failure)?;
        let key = self.key_of(&path);
        if client.is_none()
            && self.owner_of(&key).is_none()
            && let Some(inner) = embedded_settings(&content.text)
        {
            let mut reading = self.read_by_content(&key, &Content::utf8(inner))?;
            reading.is_a_clients_own = false;
            self.add_restrictions(&mut reading, &path);
            return Ok(reading);
        }
        let named = match client {
            Some("apm") => return apm::read(&key, &content.text),
            Some(id) => Some(self.adapter(id)?),
            None => self.owner_of(&key).or_else(|| self.client_by_path(&path)),
        };
        let mut reading = match named {
            Some(adapter) => self.read_client(&ClientFile {
                key,
                path: path.clone(),
                content: Some(content),
                metadata: None,
                adapter,
            })?,
            None => self.read_by_content(&key, &content)?,
        };
        self.add_restrictions(&mut reading, &path);
        Ok(reading)
    }

    fn client_by_path(&self, path: &Utf8Path) -> Option<&'a dyn TargetAdapter> {
        let is_like = |known: &Utf8Path| {
            let name = known.file_name().unwrap_or_default();
            let is_generic = ["mcp.", "settings.", "config.", "mcp_config."]
                .iter()
                .any(|start| name.starts_with(start));
            path.ends_with(name)
                && (!is_generic
                    || known.parent().and_then(Utf8Path::file_name)
                        == path.parent().and_then(Utf8Path::file_name))
        };
        let by_file = self.adapters.iter().copied().find(|adapter| {
            [Scope::Project, Scope::User]
                .into_iter()
                .flat_map(|scope| adapter.locate(scope, &self.host))
                .any(|location| is_like(&location.path))
        });
        by_file.or_else(|| self.adapter(path.parent()?.file_name()?.trim_start_matches('.')).ok())
    }

    /// Takes the client that understands the most of it.
    pub(crate) fn read_by_content(
        &self,
        key: &str,
        content: &Content,
    ) -> Result<Reading<'a>, Diagnostic> {
        if let Some(reading) =
            apm::read(key, &content.text).ok().filter(|reading| !reading.servers.is_empty())
        {
            return Ok(reading);
        }
        let syntax = match Utf8Path::new(key).extension() {
            Some("toml") => Some(Syntax::Toml),
            Some("yaml" | "yml") => Some(Syntax::Yaml),
            Some("json" | "jsonc") => Some(Syntax::Json),
            _ => None,
        };
        let mut candidates: Vec<_> = self
            .adapters
            .iter()
            .copied()
            .filter(|adapter| {
                syntax.is_none_or(|syntax| adapter.profile().layout().syntax() == syntax)
            })
            .collect();
        candidates.sort_by_key(|adapter| {
            (adapter.profile().layout().syntax() == Syntax::Json)
                != content.text.trim_start().starts_with('{')
        });
        let mut readings = Vec::new();
        let mut first_error = None;
        for adapter in candidates {
            match self.read_client(&ClientFile::of_content(key, content.clone(), adapter)) {
                Ok(reading) => readings.push(reading),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        readings.into_iter().min_by_key(Misfit::of).ok_or_else(|| {
            first_error.unwrap_or_else(|| {
                Diagnostic::error(Code::INVALID_FILE, format!("no client has a file like {key}"))
                    .with_hint("name one with `--client`")
            })
        })
    }

    pub(crate) fn read_client(&self, file: &ClientFile<'a>) -> Result<Reading<'a>, Diagnostic> {
        let mut reading = self.read_entries(file)?;
        let off: HashSet<_> = self.switched_off(file).into_iter().collect();
        for server in reading.servers.iter_mut().filter_map(|found| found.imported.server.as_mut())
        {
            server.enabled &= !off.contains(&server.name);
        }
        Ok(reading)
    }

    /// The entries alone, whatever one person has switched off in their own settings.
    pub(crate) fn read_entries(&self, file: &ClientFile<'a>) -> Result<Reading<'a>, Diagnostic> {
        let read = file.servers()?;
        Ok(Reading {
            key: file.key.clone(),
            adapter: Some(file.adapter),
            is_a_clients_own: self
                .locations(file.adapter)
                .iter()
                .any(|location| location.path == file.key),
            servers: read.servers,
            inputs: read.inputs,
            targets: Vec::new(),
            is_blank: read.is_blank,
        })
    }

    /// The servers that the client's settings switch off from outside their entries.
    fn switched_off(&self, file: &ClientFile<'_>) -> Vec<String> {
        let mut names = Vec::new();
        for (other_file, keys) in file.adapter.profile().lists_of_servers_off() {
            if other_file.is_empty() {
                names.extend(texts_at(file.text(), keys));
            } else if let Ok(Some(other)) = self.reader.read(&file.path.with_file_name(other_file))
            {
                names.extend(texts_at(&other.text, keys));
            }
        }
        names
    }
}

/// The MCP settings inside a dev container's file, a workspace's file or an editor's own settings.
pub(crate) fn embedded_settings(json: &str) -> Option<String> {
    let places: [&[&str]; 4] = [
        &["customizations", "vscode"],
        &["customizations", "vscode", "settings"],
        &["settings"],
        &[],
    ];
    for path in places {
        let Ok(document) = Document::parse(json, Layout::map(Syntax::Json, path)) else { continue };
        let Some(settings) = document.get("mcp") else { continue };
        // At the top, OpenCode has the same keys for entries of its own form.
        let is_of_an_editor =
            |entry: &Value| !entry["command"].is_array() && entry["type"] != "remote";
        if settings["servers"]
            .as_object()
            .is_some_and(|servers| servers.values().all(is_of_an_editor))
        {
            return Some(settings.to_string());
        }
    }
    None
}

/// The list of strings that `keys` lead to in JSON. It is empty if there is none.
fn texts_at(json: &str, keys: &[&str]) -> Vec<String> {
    let Some((last, path)) = keys.split_last() else { return Vec::new() };
    let Ok(document) = Document::parse(json, Layout::map(Syntax::Json, path)) else {
        return Vec::new();
    };
    serde_json::from_value(document.get(last).unwrap_or_default()).unwrap_or_default()
}

/// How badly a client's rules fit a file. The fields count in this order, and less is better.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Misfit {
    understood: Reverse<usize>,
    misplaced: usize,
    diagnostics: usize,
    unknown_keys: usize,
}

impl Misfit {
    fn of(reading: &Reading<'_>) -> Self {
        let mut misfit = Self::default();
        for found in &reading.servers {
            misfit.misplaced += usize::from(!found.is_in_place);
            misfit.diagnostics += found.imported.diagnostics.len();
            misfit.unknown_keys += found.imported.unread_keys.len();
            if let Some(server) = &found.imported.server {
                misfit.understood.0 += 1;
                for (_, keys) in &server.extra {
                    misfit.unknown_keys += keys.as_map().len();
                }
            }
        }
        misfit
    }
}
