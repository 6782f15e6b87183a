//! Where the work is done: a root folder, a scope, a machine and the known clients.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic, did_you_mean};
use mcpsync_adapters_core::{Host, Scope, TargetAdapter};

use super::Reader;
use crate::base::fingerprint;
use crate::base::keys::{FALLBACK, MANIFEST_NAMES, PERSONAL};
use crate::{Error, LocalStore, VersionControl};

/// A project's clients, or the user's. Every operation of this crate starts here.
///
/// ```
/// use mcpsync_engine::{Host, Os, Project, TargetAdapter, Utf8Path};
///
/// let scratch = tempfile::tempdir()?;
/// let folder = Utf8Path::from_path(scratch.path()).unwrap();
/// let adapters: [&dyn TargetAdapter; 1] = [&mcpsync_adapters_toml::CODEX];
/// let project = Project::discover(folder, Host::new(Os::CURRENT, folder.join("home")), &adapters)?;
/// assert_eq!(project.manifest_path(), None);
/// assert!(project.into_user_scope().root().ends_with(".config/mcpsync"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Project<'a> {
    pub(crate) root: Utf8PathBuf,
    pub(crate) scope: Scope,
    pub(crate) host: Host,
    pub(crate) adapters: &'a [&'a dyn TargetAdapter],
    /// In user scope, the project in which the user stands.
    pub(crate) nearby: Option<Utf8PathBuf>,
    pub(crate) reader: Reader<'a>,
    pub(crate) store: Option<&'a dyn LocalStore>,
    /// Whether the user chose the personal layer: edits go there, and a client's private place
    /// may be written for the first time.
    pub(crate) edits_personal_layer: bool,
    /// By client id, why its profile cannot be used.
    profile_faults: Vec<(String, Diagnostic)>,
}

impl<'a> Project<'a> {
    /// The project that holds the folder `start`. Its root is the nearest folder, up to the
    /// repository's root, that has a manifest; else one that has a `.mcp.json` or a personal layer; else the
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
        Self::discover_with(Reader::of_real_disk(), start, host, adapters)
    }

    pub(crate) fn discover_with(
        reader: Reader<'a>,
        start: &Utf8Path,
        host: Host,
        adapters: &'a [&'a dyn TargetAdapter],
    ) -> Result<Self, Error> {
        let Some(start) = reader.real_path(start).ok().filter(|real| reader.is_folder(real)) else {
            let error = Diagnostic::error(Code::USAGE, format!("{start} is not a folder"));
            return Err(error.with_hint("check the path").into());
        };
        let root = find_root(&reader, &start, host.home()).to_owned();
        Ok(Self {
            root,
            scope: Scope::Project,
            host,
            adapters,
            nearby: None,
            reader,
            store: None,
            edits_personal_layer: false,
            profile_faults: Vec::new(),
        })
    }

    /// The project whose root is the folder `root`, with this one's clients and settings.
    ///
    /// # Errors
    /// If the folder cannot be followed.
    pub fn at(&self, root: &Utf8Path) -> Result<Self, Error> {
        let root = self
            .reader
            .real_path(root)
            .map_err(|error| crate::base::content::io_failure("follow", root.as_str(), &error))?;
        Ok(Self { root, ..self.clone() })
    }

    /// This project, as `reader` shows it.
    pub(crate) fn seen_through<'r>(&self, reader: Reader<'r>) -> Project<'r>
    where
        'a: 'r,
    {
        Project { reader, ..self.clone() }
    }

    /// Gives the project a way to ask git. Without one, every file in the repository counts as tracked.
    #[must_use]
    pub fn with_version_control(mut self, version_control: &'a dyn VersionControl) -> Self {
        self.reader.version_control = Some(version_control);
        self
    }

    /// Says that the profile of the client `id` cannot be used. An adapter with no files stands in
    /// for it, so that a sync reports `error` for that client and goes on with the others.
    #[must_use]
    #[doc(hidden)]
    pub fn with_faulty_profile(mut self, id: &str, error: Diagnostic) -> Self {
        self.profile_faults.push((id.to_owned(), error));
        self
    }

    /// Each client whose profile cannot be used, and why.
    #[doc(hidden)]
    pub fn faulty_profiles(&self) -> impl Iterator<Item = (&str, &Diagnostic)> {
        self.profile_faults.iter().map(|(id, error)| (id.as_str(), error))
    }

    /// Why the client's profile cannot be used, if that was said.
    #[doc(hidden)]
    pub fn fault_of_profile(&self, id: &str) -> Option<&Diagnostic> {
        self.profile_faults.iter().find(|(faulty, _)| faulty == id).map(|(_, error)| error)
    }

    /// Calls `work`, and also returns the files that it read and the paths at which it found nothing.
    /// If none of them changes, `work` gives the same again, so these are the paths to watch.
    #[doc(hidden)]
    pub fn with_inputs<T>(&self, work: impl FnOnce(&Self) -> T) -> (T, Vec<Utf8PathBuf>) {
        let project = Self { reader: self.reader.recording(), ..self.clone() };
        (work(&project), project.reader.inputs())
    }

    /// The user's own manifest and the clients' user files, instead of this project's.
    #[must_use]
    pub fn into_user_scope(self) -> Self {
        Self {
            root: self.host.config_dir().join("mcpsync"),
            scope: Scope::User,
            nearby: Some(self.root.clone()),
            edits_personal_layer: false,
            ..self
        }
    }

    /// Makes the commands that edit a manifest edit `mcpsync.local.jsonc`, and lets a sync write
    /// a client's private place for this project. That file is read with or without this call.
    #[must_use]
    #[doc(hidden)]
    pub fn into_personal_layer(self) -> Self {
        Self { edits_personal_layer: true, ..self }
    }

    /// The manifest's folder.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// What `${workspaceFolder}` means here: the root, or in user scope the project in which the user stands.
    #[doc(hidden)]
    pub fn workspace(&self) -> &Utf8Path {
        self.nearby.as_ref().unwrap_or(&self.root)
    }

    /// Whose files it works on.
    #[doc(hidden)]
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The machine.
    #[doc(hidden)]
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The manifest, if there is one.
    pub fn manifest_path(&self) -> Option<Utf8PathBuf> {
        MANIFEST_NAMES.iter().map(|name| self.root.join(name)).find(|path| self.reader.exists(path))
    }

    /// The client with this id.
    ///
    /// # Errors
    /// If there is none. The hint names the nearest id.
    #[doc(hidden)]
    pub fn adapter(&self, id: &str) -> Result<&'a dyn TargetAdapter, Diagnostic> {
        if let Some(adapter) = self.adapters.iter().find(|adapter| adapter.profile().id() == id) {
            return Ok(*adapter);
        }
        let ids: Vec<_> = self.adapters.iter().map(|adapter| adapter.profile().id()).collect();
        let hint = did_you_mean(id, ids.iter().copied())
            .unwrap_or_else(|| format!("the clients are {}", ids.join(", ")));
        let message = format!("there is no client `{}`", id.escape_debug());
        Err(Diagnostic::error(Code::UNKNOWN_CLIENT, message).with_hint(hint))
    }

    pub(crate) fn refuse_unknown_clients(&self, ids: &[String]) -> Result<(), Diagnostic> {
        for id in ids {
            self.adapter(id)?;
        }
        Ok(())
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

fn find_root<'p>(reader: &Reader<'_>, start: &'p Utf8Path, home: &Utf8Path) -> &'p Utf8Path {
    let mut nearest_fallback = None;
    for folder in start.ancestors() {
        // Above a folder that is in no repository, the home folder's files are not a project's.
        if folder == home && folder != start {
            break;
        }
        if reader.has_manifest(folder) {
            return folder;
        }
        if nearest_fallback.is_none()
            && [FALLBACK, PERSONAL].iter().any(|name| reader.exists(&folder.join(name)))
        {
            nearest_fallback = Some(folder);
        }
        if reader.exists(&folder.join(".git")) {
            return nearest_fallback.unwrap_or(folder);
        }
    }
    nearest_fallback.unwrap_or(start)
}
