//! Step 2: turns the manifest's layers, or a client's file that stands in for them, into servers.

mod pins;

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::layer::{Files, Layers};
use mcp_model::{AutoApprove, Code, Diagnostic, Manifest, ManifestIndex, Server, Severity};
use mcpsync_adapters_core::Scope;

use crate::import::{Reading, drop_secret_default, drop_secret_extras, has_secret_default};
use crate::project::{FALLBACK, MANIFEST_NAMES};
use crate::read::client_file::ClientFile;
use crate::read::{Reader, io_failure};
use crate::records::Records;
use crate::{Error, Project, Tracking};

/// The servers that the clients should have, and where they came from.
#[derive(Debug, Clone)]
pub struct Source {
    pub(crate) manifest: Manifest,
    /// The servers as they are written, if pins may have changed those in `manifest`.
    pub(crate) declared: Option<Vec<Server>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) path: Utf8PathBuf,
    pub(crate) extended: Vec<Utf8PathBuf>,
    /// The name of each `forEach` server, with that of each of its projects' servers.
    pub(crate) instances: Vec<(String, String)>,
    /// The client by whose rules it was read; `None` for a manifest.
    pub(crate) client: Option<&'static str>,
    /// What the records call it; `None` for the project's own source.
    pub(crate) label: Option<String>,
    /// Whether the lock may name it and its servers, which it may only if teammates have it too.
    pub(crate) is_shared: bool,
    /// It is built on first use, which is after the pins have been applied.
    index: OnceLock<Index>,
}

#[derive(Debug, Clone, Default)]
struct Index {
    declarations: ManifestIndex,
    /// Where each server stands in the manifest.
    places: HashMap<String, usize>,
    /// The names of the servers that each `forEach` server stands for.
    instances: HashMap<String, Vec<String>>,
}

impl Source {
    /// The servers as they are written: not pinned, and one for each `forEach`.
    pub fn declared(&self) -> &[Server] {
        self.declared.as_ref().unwrap_or(&self.manifest.servers)
    }

    /// The servers that clients get for one that is [declared](Self::declared).
    pub fn servers_of(&self, declared: &Server) -> Vec<&Server> {
        let index = self.index();
        let server = |name: &String| self.manifest.servers.get(*index.places.get(name)?);
        match declared.for_each {
            None => server(&declared.name).into_iter().collect(),
            Some(_) => index
                .instances
                .get(&declared.name)
                .into_iter()
                .flatten()
                .filter_map(server)
                .collect(),
        }
    }

    /// The inputs and variables that `server` uses.
    pub(crate) fn declarations_for(&self, server: &Server) -> Manifest {
        if self.manifest.inputs.is_empty() && self.manifest.variables.is_empty() {
            return Manifest::default();
        }
        self.index().declarations.declarations_for(server)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index { declarations: self.manifest.index(), ..Index::default() };
            for (place, server) in self.manifest.servers.iter().enumerate() {
                index.places.insert(server.name.clone(), place);
            }
            for (declared, instance) in &self.instances {
                index.instances.entry(declared.clone()).or_default().push(instance.clone());
            }
            index
        })
    }

    /// The server with exactly this name that clients get.
    ///
    /// # Errors
    /// If there is none. The hint names the nearest.
    pub fn server(&self, name: &str) -> Result<&Server, Diagnostic> {
        match self.index().places.get(name).and_then(|place| self.manifest.servers.get(*place)) {
            Some(server) => Ok(server),
            None => Err(unknown_server(&self.manifest.servers, name)),
        }
    }

    /// The [declared](Self::declared) servers of these names; with no names, all that are switched on.
    /// The name of a project's server stands for its `forEach` server.
    ///
    /// # Errors
    /// As [`server`](Self::server).
    pub fn choose(&self, names: &[String]) -> Result<Vec<&Server>, Diagnostic> {
        if names.is_empty() {
            return Ok(self.declared().iter().filter(|server| server.enabled).collect());
        }
        let mut declared_as = HashMap::new();
        for server in self.declared() {
            declared_as.insert(&server.name, &server.name);
        }
        for (declared, instance) in &self.instances {
            declared_as.insert(instance, declared);
        }
        let mut chosen = HashSet::new();
        for name in names {
            chosen.insert(
                *declared_as.get(name).ok_or_else(|| unknown_server(self.declared(), name))?,
            );
        }
        Ok(self.declared().iter().filter(|server| chosen.contains(&server.name)).collect())
    }

    /// Its settings, and the servers as clients get them.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The warnings from reading it. A sync's report repeats them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Its file, then the others that it depends on.
    pub fn files(&self) -> impl Iterator<Item = &Utf8Path> {
        std::iter::once(&self.path).chain(&self.extended).map(Utf8PathBuf::as_path)
    }
}

fn unknown_server(servers: &[Server], name: &str) -> Diagnostic {
    let hint = mcp_model::did_you_mean(name, servers.iter().map(|server| server.name.as_str()));
    Diagnostic::error(Code::UNKNOWN_SERVER, format!("there is no server `{}`", name.escape_debug()))
        .with_hint(hint.unwrap_or_else(|| "`mcpsync list` shows the servers".into()))
}

/// The files that a manifest extends, as they are on disk.
struct Bases<'a> {
    root: &'a Utf8Path,
    reader: &'a Reader<'a>,
    read: Vec<Utf8PathBuf>,
}

impl Files for Bases<'_> {
    fn read(&mut self, path: &Utf8Path) -> io::Result<String> {
        let path = self.root.join(path);
        let content = self
            .reader
            .read(&path)?
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "there is no such file"))?;
        self.read.push(path);
        Ok(content.text)
    }

    fn identify(&mut self, path: &Utf8Path) -> Utf8PathBuf {
        let path = self.root.join(path);
        self.reader.real_path(&path).unwrap_or(path)
    }
}

impl Project<'_> {
    /// Reads the manifest. A project with none has its `.mcp.json` as the source, which is never written.
    ///
    /// # Errors
    /// If there is neither, or it is invalid.
    pub fn source(&self) -> Result<Source, Error> {
        Ok(self.manifest()?.with_pins(self)?)
    }

    /// Like [`source`](Self::source), but the pins are not read.
    ///
    /// # Errors
    /// As [`source`](Self::source).
    pub fn manifest(&self) -> Result<Source, Error> {
        if let Some(path) = self.manifest_path() {
            let key = self.key_of(&path);
            let content =
                self.reader.read(&path).map_err(|error| io_failure("read", &key, &error))?;
            return self
                .source_of_text(&path, &content.map(|content| content.text).unwrap_or_default());
        }
        let fallback = self.root.join(FALLBACK);
        match self.owner_of(FALLBACK) {
            Some(adapter) if self.scope == Scope::Project && self.reader.exists(&fallback) => {
                let file = ClientFile::at(&self.reader, fallback.clone(), FALLBACK, adapter)?;
                let source = self
                    .read_entries(&file)
                    .map_err(Error::from)
                    .and_then(|read| source_of_reading(&fallback, read));
                self.guard(source, &|_| fallback.clone())
            }
            _ => {
                let (place, flag) = match self.scope {
                    Scope::Project => (format!("and no {FALLBACK} here"), ""),
                    _ => (format!("in {}", self.root), " --user"),
                };
                let hint = format!(
                    "run `mcpsync init{flag}` to start one from your clients' files, or `mcpsync add{flag} NAME -- COMMAND`"
                );
                Err(Diagnostic::error(
                    Code::NO_MANIFEST,
                    format!("there is no {} {place}", MANIFEST_NAMES[0]),
                )
                .with_hint(hint)
                .into())
            }
        }
    }

    /// Reads any client's file, an `apm.yml` or another manifest as the source. Entries that are made
    /// from it outlast a sync from any other source.
    ///
    /// `client` says by whose rules to read it. Without that, its path or its content decides.
    ///
    /// # Errors
    /// If the file is missing or invalid, or the client is unknown.
    pub fn source_from(&self, path: &Utf8Path, client: Option<&str>) -> Result<Source, Error> {
        let failure = |error| io_failure("read", path.as_str(), &error).with_hint("check the path");
        let real = self.reader.real_path(path).map_err(failure)?;
        let mut source = if client.is_none()
            && real.file_name().is_some_and(|name| MANIFEST_NAMES.contains(&name))
        {
            let content = self
                .reader
                .read(&real)
                .and_then(|content| content.ok_or(io::ErrorKind::NotFound.into()))
                .map_err(failure)?;
            self.source_of_text(&real, &content.text)?.with_pins(self)?
        } else {
            let mut read = self.read_any(path, client)?;
            let refusals = self.take_resolved_entries(&mut read)?;
            let source = source_of_reading(&self.root.join(&read.key), read);
            let mut source = self.guard(source, &|_| real.clone())?;
            source.diagnostics.extend(refusals);
            source
        };
        if source.path != self.own_source_path() {
            // The lock is committed, so it may name only what every teammate has.
            source.is_shared = self.scope != Scope::Project
                || (real.starts_with(self.repository())
                    && self
                        .reader
                        .tracking(&real)
                        .is_none_or(|tracking| tracking == Tracking::Tracked));
            source.label = Some(self.label_of(&source.path));
        }
        Ok(source)
    }

    /// Inside the repository it is the path from the project's root, which is the same on every machine.
    fn label_of(&self, path: &Utf8Path) -> String {
        if path.starts_with(self.repository()) && self.scope == Scope::Project {
            for (steps_up, folder) in self.root.ancestors().enumerate() {
                if let Ok(inside) = path.strip_prefix(folder) {
                    return "../".repeat(steps_up) + &inside.iter().collect::<Vec<_>>().join("/");
                }
            }
        }
        path.to_string()
    }

    /// Takes out the entries that `--secrets resolve` wrote, whose values must not spread to other files.
    fn take_resolved_entries(&self, read: &mut Reading<'_>) -> Result<Vec<Diagnostic>, Error> {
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

    /// Applies the rule for private files: none is quoted, and no secret of one is copied.
    /// `file_of` gives the file that defines a server.
    fn guard(
        &self,
        source: Result<Source, Error>,
        file_of: &dyn Fn(&str) -> Utf8PathBuf,
    ) -> Result<Source, Error> {
        let mut source = source.map_err(|mut error| {
            self.unquote_private(&mut error.0);
            error
        })?;
        self.unquote_private(&mut source.diagnostics);
        let mut answers = HashMap::new();
        let mut is_private = |file: &Utf8PathBuf| {
            *answers.entry(file.clone()).or_insert_with(|| self.is_private(file))
        };
        // The project's own source is never private, unless it is a link.
        let own = self.reader.real_path(&self.own_source_path()).unwrap_or_default();
        let own = if own == self.own_source_path() { own } else { Utf8PathBuf::new() };
        source.manifest.servers.retain(|server| {
            let file = file_of(&server.name);
            let place = place_of_secret(server);
            // A doubtful value may be a secret too, and the user never chose to share this one.
            let is_doubtful = || file != own && mcp_model::secret::doubts(server).is_some();
            if (place.is_some() || is_doubtful()) && is_private(&file) {
                source.diagnostics.push(secret_from_outside(server, place, &self.label_of(&file)));
                return false;
            }
            if let Some(place) = place {
                source.diagnostics.push(pasted_secret(server, &place, &self.label_of(&file)));
            }
            true
        });
        let has_secret_default = source.manifest.inputs.iter().any(has_secret_default);
        if has_secret_default && source.files().any(|file| is_private(&file.to_owned())) {
            for input in &mut source.manifest.inputs {
                drop_secret_default(input);
            }
        }
        Ok(source)
    }

    pub(crate) fn source_of_text(&self, path: &Utf8Path, text: &str) -> Result<Source, Error> {
        let mut bases = Bases { root: &self.root, reader: &self.reader, read: Vec::new() };
        let layers = Layers::load(self.key_of(path).as_str().into(), text, &mut bases);
        let mut resolved = match layers.resolve() {
            Ok(resolved) => resolved,
            Err(invalid) => return self.guard(Err(invalid.into()), &|_| path.to_owned()),
        };
        let manifest = std::mem::take(&mut resolved.manifest);
        let mut diagnostics = std::mem::take(&mut resolved.diagnostics);
        let named = manifest.targets.iter().flatten().map(|id| (id, None, Severity::Error)).chain(
            manifest.servers.iter().flat_map(|server| {
                let targets = server.targets.iter().flatten().map(|id| (id, Severity::Error));
                targets
                    .chain(server.extra.iter().map(|(id, _)| (id, Severity::Warning)))
                    .map(move |(id, severity)| (id, Some(server), severity))
            }),
        );
        for (id, server, severity) in named {
            let Err(unknown) = self.adapter(id) else { continue };
            let mut unknown = unknown.with_severity(severity).with_file(self.key_of(path));
            if let Some(offset) = text.find(&format!("\"{id}\"")) {
                unknown = unknown.with_position(mcp_model::Position::in_manifest(text, offset));
            }
            diagnostics.push(
                server
                    .into_iter()
                    .fold(unknown, |unknown, server| unknown.with_server(&server.name)),
            );
        }
        let source = if diagnostics.iter().any(Diagnostic::is_error) {
            Err(Error(diagnostics))
        } else {
            Ok(Source {
                manifest,
                diagnostics,
                path: path.to_owned(),
                extended: bases.read,
                declared: None,
                instances: Vec::new(),
                client: None,
                label: None,
                is_shared: true,
                index: OnceLock::new(),
            })
        };
        self.guard(source, &|server| self.root.join(resolved.file_of(server).unwrap_or(path)))
    }
}

/// The first key of `server` that holds a pasted secret.
fn place_of_secret(server: &Server) -> Option<String> {
    match mcp_model::secret::first_in(server) {
        Some((field, "")) => Some(field.to_string()),
        Some((field, name)) => Some(format!("{field}.{name}")),
        None if server.extra.is_empty() => None,
        None => drop_secret_extras(&mut server.clone()).first().map(|_| "extra".to_owned()),
    }
}

fn pasted_secret(server: &Server, place: &str, key: &str) -> Diagnostic {
    let message = format!("`{place}` in {key} looks like a secret, and is copied to every client");
    Diagnostic::warning(Code::PASTED_SECRET, message)
        .with_server(&server.name)
        .with_file(key)
        .with_hint("write `${NAME}` in its place, and set that variable")
}

/// It is an error, so that a project's `allow` cannot accept it.
fn secret_from_outside(server: &Server, place: Option<String>, key: &str) -> Diagnostic {
    let place = place.map_or("a value".to_owned(), |place| format!("`{place}`"));
    let message = format!(
        "refused, since {place} looks like a secret, and {key} is not one of the repository's files"
    );
    Diagnostic::error(Code::PASTED_SECRET, message)
        .with_server(&server.name)
        .with_file(key)
        .with_hint("if you trust this project, write `${NAME}` in that file, and set the variable")
}

fn source_of_reading(path: &Utf8Path, read: Reading<'_>) -> Result<Source, Error> {
    let key = read.key;
    if read.is_blank {
        // Taking this for "no servers" would empty every client while an editor is saving the file.
        let error =
            Diagnostic::error(Code::SYNTAX, format!("{key} is empty or missing")).with_file(&key);
        return Err(error.with_hint(r#"write `{ "mcpServers": {} }` for no servers"#).into());
    }
    let mut manifest = Manifest::default();
    let mut diagnostics = Vec::new();
    manifest.inputs = read.inputs;
    for mut found in read.servers {
        diagnostics.extend(
            found.imported.diagnostics.into_iter().map(|diagnostic| diagnostic.with_file(&key)),
        );
        let Some(mut server) = found.imported.server else { continue };
        if std::mem::take(&mut server.auto_approve) != AutoApprove::None {
            found.imported.unread_keys.push("its approvals".into());
        }
        if !found.imported.unread_keys.is_empty() {
            let message =
                format!("not carried over from {key}: {}", found.imported.unread_keys.join(", "));
            let hint = "only what its own client acts on and a manifest can say is synced; `mcpsync init` starts a manifest";
            diagnostics.push(
                Diagnostic::warning(Code::NOT_IMPORTED, message)
                    .with_server(&server.name)
                    .with_hint(hint),
            );
        }
        manifest.servers.push(server);
    }
    Ok(Source {
        manifest,
        diagnostics,
        path: path.to_owned(),
        extended: Vec::new(),
        declared: None,
        instances: Vec::new(),
        client: read.adapter.map(|adapter| adapter.profile().id()),
        label: None,
        is_shared: true,
        index: OnceLock::new(),
    })
}
