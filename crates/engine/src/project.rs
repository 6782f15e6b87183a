//! Where the work is done: a root folder, a scope, a machine and the known clients.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic, did_you_mean};
use mcpsync_adapters_core::{Host, Scope, TargetAdapter};

use crate::{Error, VersionControl, disk, fingerprint};

pub(crate) const MANIFEST_NAMES: [&str; 2] = ["mcpsync.jsonc", "mcpsync.json"];
/// The source when there is no manifest.
pub(crate) const FALLBACK: &str = ".mcp.json";

/// A project's clients, or the user's.
#[derive(Debug, Clone)]
pub struct Project<'a> {
    pub(crate) root: Utf8PathBuf,
    pub(crate) scope: Scope,
    pub(crate) host: Host,
    pub(crate) adapters: &'a [&'a dyn TargetAdapter],
    /// In user scope, the project in which the user stands.
    pub(crate) nearby: Option<Utf8PathBuf>,
    pub(crate) version_control: Option<&'a dyn VersionControl>,
}

impl<'a> Project<'a> {
    /// The project that holds the folder `start`. Its root is the nearest folder, up to the
    /// repository's root, that has a manifest; else one that has a `.mcp.json`; else the
    /// repository's root; else `start`.
    ///
    /// Of two `adapters` that share a file, the earlier is served first.
    ///
    /// # Errors
    /// If `start` does not exist.
    pub fn discover(
        start: &Utf8Path,
        host: Host,
        adapters: &'a [&'a dyn TargetAdapter],
    ) -> Result<Self, Error> {
        let start =
            disk::real_path(start).ok().filter(|start| start.is_dir()).ok_or_else(|| {
                Diagnostic::error(Code::USAGE, format!("{start} is not a folder"))
                    .with_hint("check the path")
            })?;
        let (mut fallback, mut repository) = (None, None);
        let mut root = None;
        for folder in start.ancestors() {
            // Above a folder that is in no repository, the home folder's files are not a project's.
            if folder == host.home() && folder != start {
                break;
            }
            if MANIFEST_NAMES.iter().any(|name| folder.join(name).exists()) {
                root = Some(folder);
                break;
            }
            fallback = fallback.or_else(|| folder.join(FALLBACK).exists().then_some(folder));
            if folder.join(".git").exists() {
                repository = Some(folder);
                break;
            }
        }
        let root = root.or(fallback).or(repository).unwrap_or(&start).to_owned();
        Ok(Self {
            root,
            scope: Scope::Project,
            host,
            adapters,
            nearby: None,
            version_control: None,
        })
    }

    /// Gives the project a way to ask git. Without one, every file in the repository counts as tracked.
    #[must_use]
    pub fn with_version_control(self, version_control: &'a dyn VersionControl) -> Self {
        Self { version_control: Some(version_control), ..self }
    }

    /// The user's own manifest and the clients' user files, instead of this project's.
    #[must_use]
    pub fn into_user_scope(self) -> Self {
        Self {
            root: self.host.config_dir().join("mcpsync"),
            scope: Scope::User,
            nearby: Some(self.root.clone()),
            ..self
        }
    }

    /// The manifest's folder.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// What `${workspaceFolder}` means here: the root, or in user scope the project in which the user stands.
    pub fn workspace(&self) -> &Utf8Path {
        self.nearby.as_ref().unwrap_or(&self.root)
    }

    /// Whose files it works on.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The machine.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The manifest, if there is one.
    pub fn manifest_path(&self) -> Option<Utf8PathBuf> {
        MANIFEST_NAMES.iter().map(|name| self.root.join(name)).find(|path| path.exists())
    }

    /// The client with this id.
    ///
    /// # Errors
    /// If there is none. The hint names the nearest id.
    pub fn adapter(&self, id: &str) -> Result<&'a dyn TargetAdapter, Diagnostic> {
        let ids = || self.adapters.iter().map(|adapter| adapter.profile().id());
        self.adapters.iter().copied().find(|adapter| adapter.profile().id() == id).ok_or_else(
            || {
                let hint = did_you_mean(id, ids()).unwrap_or_else(|| {
                    format!("the clients are {}", ids().collect::<Vec<_>>().join(", "))
                });
                Diagnostic::error(
                    Code::UNKNOWN_CLIENT,
                    format!("there is no client `{}`", id.escape_debug()),
                )
                .with_hint(hint)
            },
        )
    }

    /// The ids of the clients that seem to be installed for this user and have a file in this scope.
    pub fn installed(&self) -> Vec<&'static str> {
        let shows_use = |path: &Utf8Path| {
            path.exists()
                || path.parent().is_some_and(|folder| folder != self.host.home() && folder.is_dir())
        };
        let installed = self.adapters.iter().filter(|adapter| {
            adapter.locate(Scope::User, &self.host).iter().any(|location| shows_use(&location.path))
                && !adapter.locate(self.scope, &self.host).is_empty()
        });
        installed.map(|adapter| adapter.profile().id()).collect()
    }

    /// How a path is shown and recorded: from the root in a project, with `/` on every system.
    pub(crate) fn key_of(&self, path: &Utf8Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if self.scope == Scope::Project => {
                inside.iter().collect::<Vec<_>>().join("/")
            }
            _ => path.to_string(),
        }
    }

    /// The manifest, or else the file that stands in for one.
    pub(crate) fn own_source_path(&self) -> Utf8PathBuf {
        self.manifest_path().unwrap_or_else(|| self.root.join(FALLBACK))
    }

    pub(crate) fn all_state(&self) -> Utf8PathBuf {
        self.host.state_dir().join("mcpsync")
    }

    /// This machine's record of the project, and what `undo` needs.
    pub(crate) fn state_dir(&self) -> Utf8PathBuf {
        match self.scope {
            Scope::Project => self
                .all_state()
                .join(format!("projects/{:016x}", fingerprint::of_text(self.root.as_str()))),
            _ => self.all_state().join("user"),
        }
    }
}
