//! Finds the files to read, and the client by whose rules each is read.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, Input, Manifest, Server};
use mcpsync_adapters_core::{Scope, TargetAdapter};
use mcpsync_config_edit::{Document, Layout, Syntax};

use super::{ImportOptions, apm};
use crate::project::FALLBACK;
use crate::read::client_file::ClientFile;
use crate::read::entries::Found;
use crate::read::{Content, io_failure};
use crate::{Error, Project};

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

impl<'a> Project<'a> {
    pub(super) fn readings(
        &self,
        options: &ImportOptions,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Reading<'a>>, Error> {
        if !options.files.is_empty() {
            return options
                .files
                .iter()
                .map(|path| Ok(self.read_any(path, options.client.as_deref())?))
                .collect();
        }
        let mut readings: Vec<Reading<'a>> = Vec::new();
        let mut seen = Vec::new();
        for adapter in self.adapters.iter().copied() {
            for path in
                self.locations(adapter).into_iter().map(|location| self.root.join(location.path))
            {
                if !seen.contains(&path) && self.reader.exists(&path) {
                    let file = ClientFile::open(self, &self.key_of(&path), adapter);
                    readings.extend(
                        file.and_then(|file| self.read_client(&file))
                            .map_err(|error| diagnostics.push(error)),
                    );
                    seen.push(path);
                }
            }
        }
        // Of versions that are otherwise as good, the first is taken, and this file was the source until now.
        readings.sort_by_key(|reading| reading.key != FALLBACK);
        let apm = self.root.join(apm::FILE);
        if self.scope == Scope::Project && self.reader.exists(&apm) {
            let reading = self.destination(apm::FILE).and_then(|_| self.read_any(&apm, None));
            readings.extend(reading.map_err(|error| diagnostics.push(error)));
        }
        Ok(readings)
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
        let named = match client {
            Some("apm") => return apm::read(&key, &content.text),
            Some(id) => Some(self.adapter(id)?),
            None => self.owner_of(&key).or_else(|| self.client_by_path(&path)),
        };
        match named {
            Some(adapter) => self.read_client(&ClientFile {
                key,
                path,
                content: Some(content),
                metadata: None,
                adapter,
            }),
            None => self.read_by_content(&key, &content),
        }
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
        let outcomes = candidates.into_iter().map(|adapter| {
            self.read_client(&ClientFile::of_content(key, content.clone(), adapter))
        });
        let misfit = |reading: &Reading<'_>| {
            let count = |measure: &dyn Fn(&Found) -> usize| {
                reading.servers.iter().map(measure).sum::<usize>()
            };
            let unknown_keys = |found: &Found| {
                let extra = found.imported.server.iter().flat_map(|server| &server.extra);
                found.imported.unread_keys.len()
                    + extra.map(|(_, keys)| keys.as_map().len()).sum::<usize>()
            };
            (
                Reverse(count(&|found| usize::from(found.imported.server.is_some()))),
                count(&|found| usize::from(!found.is_in_place)),
                count(&|found| found.imported.diagnostics.len()),
                count(&unknown_keys),
            )
        };
        let best = outcomes.min_by_key(|outcome| outcome.as_ref().map(misfit).map_err(drop));
        best.unwrap_or_else(|| {
            Err(Diagnostic::error(Code::INVALID_FILE, format!("no client has a file like {key}"))
                .with_hint("name one with `--client`"))
        })
    }

    fn read_client(&self, file: &ClientFile<'a>) -> Result<Reading<'a>, Diagnostic> {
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
        let names = |(other, keys): &(&str, &[&str])| {
            let other = if other.is_empty() {
                None
            } else {
                self.reader.read(&file.path.with_file_name(other)).ok()?.map(Some)?
            };
            let (list, path) = keys.split_last()?;
            let text = other.as_ref().map_or(file.text(), |content| &content.text);
            serde_json::from_value::<Vec<String>>(
                Document::parse(text, Layout::map(Syntax::Json, path)).ok()?.get(list)?,
            )
            .ok()
        };
        file.adapter.profile().lists_of_servers_off().iter().filter_map(names).flatten().collect()
    }
}

/// Those of `inputs` that `manifest` uses and lacks, each with a variable for the clients that cannot prompt.
pub(crate) fn give_variables<'i>(
    inputs: impl IntoIterator<Item = &'i Input>,
    manifest: &Manifest,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Input> {
    let mut new: Vec<Input> = Vec::new();
    let mut lacking: HashSet<&str> = manifest.servers.iter().flat_map(Server::inputs).collect();
    for known in &manifest.inputs {
        lacking.remove(known.id.as_str());
    }
    let mut taken: HashSet<String> =
        manifest.inputs.iter().filter_map(|known| known.env.clone()).collect();
    // Many ids can give one name, so the search for a free number goes on where it last stopped.
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    for input in inputs {
        if !lacking.remove(input.id.as_str()) {
            continue;
        }
        let mut input = input.clone();
        drop_secret_default(&mut input);
        if input.env.is_none() {
            let stem = variable_for(&input.id);
            let number = last_numbers.entry(stem.clone()).or_insert(1);
            let mut name = stem.clone();
            while taken.contains(&name) {
                *number += 1;
                name = format!("{stem}_{number}");
            }
            input.env = Some(name);
            let message = format!(
                "the input `{}` is the variable {} in clients that cannot prompt",
                input.id,
                input.env.as_deref().unwrap_or_default()
            );
            diagnostics.push(Diagnostic::note(Code::INPUT_UNFILLED, message));
        }
        taken.extend(input.env.clone());
        new.push(input);
    }
    new
}

pub(crate) fn has_secret_default(input: &Input) -> bool {
    let Some(default) = input.prompt.get("default").and_then(|default| default.as_str()) else {
        return false;
    };
    input.prompt.get("password").is_some_and(|hidden| hidden == true)
        || !mcp_model::secret::find(&input.id, default).is_empty()
}

pub(crate) fn drop_secret_default(input: &mut Input) {
    if has_secret_default(input) {
        input.prompt.shift_remove("default");
    }
}

/// `apiKey` and `api-key` give `API_KEY`.
pub(crate) fn variable_for(id: &str) -> String {
    let mut name = String::new();
    let mut previous = ' ';
    for c in id.chars() {
        let starts_word = !previous.is_ascii_alphanumeric()
            || (previous.is_ascii_lowercase() && c.is_ascii_uppercase());
        if c.is_ascii_alphanumeric() {
            name.extend(
                (starts_word && !name.is_empty())
                    .then_some('_')
                    .into_iter()
                    .chain([c.to_ascii_uppercase()]),
            );
        }
        previous = c;
    }
    // These are set everywhere, and would answer the prompt with something else.
    let is_taken = ["HOME", "PATH", "PWD", "SHELL", "USER", "USERNAME"].contains(&name.as_str());
    if mcp_env_translate::is_variable_name(&name) && !is_taken {
        name
    } else {
        format!("INPUT_{name}")
    }
}
