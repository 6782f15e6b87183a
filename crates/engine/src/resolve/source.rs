//! The result of this step, and how a server is looked up in it.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::layer::Origins;
use mcp_model::{Code, Diagnostic, Manifest, ManifestIndex, Server};

use crate::base::keys::PERSONAL;
use crate::base::secrets::Secret;

/// The servers that the clients should have, and where they came from.
#[derive(Debug, Clone)]
pub struct Source {
    pub(crate) manifest: Manifest,
    /// The servers as they are written, if pins may have changed those in `manifest`.
    pub(crate) declared: Option<Vec<Server>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) path: Utf8PathBuf,
    /// The other files that it depends on: bases, the personal layer and pins.
    pub(crate) extended: Vec<Utf8PathBuf>,
    /// The name of each `forEach` server, with that of each of its projects' servers.
    pub(crate) instances: Vec<(String, String)>,
    /// The client by whose rules it was read; `None` for a manifest.
    pub(crate) client: Option<&'static str>,
    /// What the records call it; `None` for the project's own source.
    pub(crate) label: Option<String>,
    /// Whether the lock may name it and its servers, which it may only if teammates have it too.
    pub(crate) is_shared: bool,
    /// The same source without the personal layer; `None` if there is no such layer.
    pub(crate) team: Option<Box<Source>>,
    /// The `targets` of the personal layer. They are among those of `manifest`.
    pub(crate) personal_targets: Vec<String>,
    /// By declared server, the values that are or may be secrets.
    pub(super) secrets: HashMap<String, Vec<Secret>>,
    /// Where each value is written. A client's file has none.
    pub(super) origins: Origins,
    /// The file's path from the project root.
    pub(super) key: String,
    /// It is built on first use, which is after the pins have been applied.
    index: OnceLock<Index>,
}

#[derive(Debug, Clone, Default)]
struct Index {
    declarations: ManifestIndex,
    /// Where each server stands in the manifest.
    places: HashMap<String, usize>,
    for_each_servers: HashSet<String>,
    /// The names of the servers that each `forEach` server stands for.
    instances: HashMap<String, Vec<String>>,
    /// The `forEach` server that each of those names comes from.
    declared_as: HashMap<String, String>,
}

impl Source {
    /// The project's own source, read from the file at `path`, which messages call `key`.
    pub(super) fn new(
        path: &Utf8Path,
        key: String,
        manifest: Manifest,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        Self {
            manifest,
            declared: None,
            diagnostics,
            path: path.to_owned(),
            extended: Vec::new(),
            instances: Vec::new(),
            client: None,
            label: None,
            is_shared: true,
            team: None,
            personal_targets: Vec::new(),
            secrets: HashMap::new(),
            origins: Origins::default(),
            key,
            index: OnceLock::new(),
        }
    }

    /// The file that defines the server, then each file that patches it, as paths from the project
    /// root. It is empty if there is no such server. A project's server has those of its `forEach`
    /// server.
    #[doc(hidden)]
    pub fn files_of(&self, server: &str) -> Vec<String> {
        let index = self.index();
        if !index.places.contains_key(server) && !index.for_each_servers.contains(server) {
            return Vec::new();
        }
        let declared = index.declared_as.get(server).map_or(server, String::as_str);
        let files = self.origins.files_of(declared);
        if files.is_empty() {
            return vec![self.key.clone()];
        }
        files.iter().map(|file| file.as_str().replace(std::path::MAIN_SEPARATOR, "/")).collect()
    }

    /// The values of a server that are or may be secrets, each with the file that it stands in.
    pub(crate) fn secrets_of(&self, server: &str) -> &[Secret] {
        if self.secrets.is_empty() {
            return &[];
        }
        let declared = self.index().declared_as.get(server).map_or(server, String::as_str);
        self.secrets.get(declared).map_or(&[], Vec::as_slice)
    }

    /// What a teammate gets: this source without the personal layer.
    pub(crate) fn without_personal_layer(&self) -> &Self {
        self.team.as_deref().unwrap_or(self)
    }

    /// Whether a base defines the declared server of this name.
    pub(crate) fn is_inherited(&self, server: &str) -> bool {
        self.origins
            .files_of(server)
            .first()
            .is_some_and(|file| **file != self.key && **file != PERSONAL)
    }

    /// The servers as they are written: not pinned, and one for each `forEach`.
    #[doc(hidden)]
    pub fn declared(&self) -> &[Server] {
        self.declared.as_ref().unwrap_or(&self.manifest.servers)
    }

    /// The servers that clients get for one that is [declared](Self::declared).
    #[doc(hidden)]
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
            for server in self.declared().iter().filter(|server| server.for_each.is_some()) {
                index.for_each_servers.insert(server.name.clone());
            }
            for (declared, instance) in &self.instances {
                index.instances.entry(declared.clone()).or_default().push(instance.clone());
                index.declared_as.insert(instance.clone(), declared.clone());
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
            None => {
                let is_its_violation = |found: &&Diagnostic| {
                    found.code() == Code::POLICY && found.server() == Some(name)
                };
                let violation = self.diagnostics.iter().find(is_its_violation).cloned();
                Err(violation.unwrap_or_else(|| unknown_server(&self.manifest.servers, name)))
            }
        }
    }

    /// The [declared](Self::declared) servers of these names; with no names, all that are switched
    /// on. The name of a project's server stands for its `forEach` server.
    ///
    /// # Errors
    /// As [`server`](Self::server).
    #[doc(hidden)]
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

    /// Forgets every `allow`, so that a later report has all its warnings.
    #[doc(hidden)]
    pub fn accept_no_warnings(&mut self) {
        self.manifest.allow.clear();
        for server in &mut self.manifest.servers {
            server.allow.clear();
        }
        if let Some(team) = &mut self.team {
            team.accept_no_warnings();
        }
    }

    /// The warnings from reading it. A sync's report repeats them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Its file, then the others that it depends on.
    #[doc(hidden)]
    pub fn files(&self) -> impl Iterator<Item = &Utf8Path> {
        std::iter::once(&self.path).chain(&self.extended).map(Utf8PathBuf::as_path)
    }
}

fn unknown_server(servers: &[Server], name: &str) -> Diagnostic {
    let hint = mcp_model::did_you_mean(name, servers.iter().map(|server| server.name.as_str()));
    Diagnostic::error(Code::UNKNOWN_SERVER, format!("there is no server `{}`", name.escape_debug()))
        .with_hint(hint.unwrap_or_else(|| "`mcpsync list` shows the servers".into()))
}
