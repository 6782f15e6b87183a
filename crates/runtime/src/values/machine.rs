//! Where variables get their values: the store, the environment, and `.env` files.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_env_translate::Template;
use mcp_model::pin::Runtime;
use mcp_model::{Diagnostic, Invocation, Server, Severity};

use super::dotenv_files::{DotenvFile, DotenvFiles, InFile, Pipes};
use super::sessions::{self, Session, Store, Stored};

/// This user's folders, sessions and environment. The store and the environment are read once,
/// when first needed, and each stored command is run at most once.
pub struct Machine {
    pub(crate) home: Utf8PathBuf,
    pub(crate) data_dir: Utf8PathBuf,
    pub(crate) project: Option<Utf8PathBuf>,
    store: Store,
    /// The root of a linked worktree, and that of its main checkout.
    worktree: Option<(Utf8PathBuf, Utf8PathBuf)>,
    sessions: OnceCell<Result<Vec<Session>, Diagnostic>>,
    /// The system goes through the whole environment for each name, so a copy is kept by name.
    environment: OnceCell<HashMap<String, String>>,
    fetched: RefCell<HashMap<(Origin, String), Result<String, Diagnostic>>>,
    pub(crate) dotenv_files: DotenvFiles,
}

/// Where one server's variables are looked for, besides the environment.
pub(crate) struct Sources<'a> {
    pub(crate) session: Option<&'a str>,
    pub(crate) files: Vec<DotenvFile>,
    pub(crate) pipes: Pipes,
    /// The client turns an unset variable into an empty one.
    pub(crate) empty_is_unset: bool,
}

/// A variable that has a value, or may have.
pub(crate) struct Found {
    pub(crate) origin: Origin,
    /// `None` if it would come from a pipe that was left closed.
    pub(crate) stored: Option<Stored>,
}

/// Where a variable's value comes from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// This process's environment.
    Environment,
    /// The session of this name.
    Session(String),
    /// The project's own stored values.
    Project,
    /// A file in `dotenv`, by its path as the manifest writes it.
    File(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Environment => f.write_str("environment"),
            Self::Session(name) => write!(f, "session {name}"),
            Self::Project => f.write_str("stored for this project"),
            Self::File(path) => write!(f, "file {path}"),
        }
    }
}

impl Machine {
    /// `data_dir` is `$XDG_DATA_HOME`, or `.local/share` in `home`. It serves the user's own servers,
    /// which may read every session, until it is [limited](Self::limited_to) to a project.
    pub fn new(home: impl Into<Utf8PathBuf>, data_dir: impl Into<Utf8PathBuf>) -> Self {
        let data_dir = data_dir.into();
        Self {
            home: home.into(),
            store: Store::new(&data_dir),
            worktree: None,
            data_dir,
            project: None,
            sessions: OnceCell::new(),
            environment: OnceCell::new(),
            fetched: RefCell::default(),
            dotenv_files: DotenvFiles::default(),
        }
    }

    /// Makes [`variable_needs`](Self::variable_needs) look in the `dotenv` files of the project at
    /// `root`.
    #[must_use]
    pub fn in_project(self, root: impl Into<Utf8PathBuf>) -> Self {
        Self { project: Some(root.into()), ..self }
    }

    /// Gives servers only the values that were stored for the repository at this real path, and the
    /// sessions that it is allowed to read.
    #[must_use]
    pub fn limited_to(mut self, repository: &Utf8Path) -> Self {
        self.store.project = Some(repository.to_string());
        self
    }

    /// Takes each `dotenv` file that the worktree at `root` lacks from the checkout at `main_root`.
    #[must_use]
    #[doc(hidden)]
    pub fn in_worktree(self, root: Utf8PathBuf, main_root: Utf8PathBuf) -> Self {
        Self { worktree: Some((root, main_root)), ..self }
    }

    pub(crate) fn folder_of(&self, runtime: &Runtime) -> Utf8PathBuf {
        self.data_dir.join(Runtime::BASE).join(runtime.as_str())
    }

    pub(crate) fn programs_of(&self, runtime: &Runtime) -> Utf8PathBuf {
        self.folder_of(runtime).join(runtime.programs(cfg!(windows)))
    }

    /// The user's sessions.
    pub fn store(&self) -> Store {
        self.store.clone()
    }

    /// The variable's value in this process's environment, if it is set and is UTF-8.
    #[doc(hidden)]
    pub fn environment_variable(&self, name: &str) -> Option<&str> {
        self.environment().get(&environment_key(name)).map(String::as_str)
    }

    /// The variables of this process that are UTF-8. On Windows their names are in upper case.
    #[doc(hidden)]
    pub fn environment(&self) -> &HashMap<String, String> {
        self.environment.get_or_init(|| {
            let mut environment = HashMap::new();
            for (name, value) in std::env::vars_os() {
                if let (Some(name), Ok(value)) = (name.to_str(), value.into_string()) {
                    environment.entry(environment_key(name)).or_insert(value);
                }
            }
            environment
        })
    }

    /// Whether a server with this `session` gets the variable from the store. The keychain is not
    /// opened.
    #[doc(hidden)]
    pub fn is_stored(&self, session: Option<&str>, name: &str) -> bool {
        let found = self.find_in(&self.sources(session, &[], None), name);
        matches!(found, Ok(Some(Found { origin: Origin::Session(_) | Origin::Project, .. })))
    }

    /// The variables that the store has for a server with no `session`, sorted. The keychain is not
    /// opened.
    ///
    /// # Errors
    /// If the store is damaged.
    #[doc(hidden)]
    pub fn stored_names(&self) -> Result<Vec<String>, Diagnostic> {
        let mut names = Vec::new();
        for session in [self.store.own_session(), Session::DEFAULT] {
            names
                .extend(self.readable(session)?.iter().flat_map(|it| it.variables.keys().cloned()));
        }
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// The session that has the variable for a server with this `session`, if the project may not
    /// read it.
    #[doc(hidden)]
    pub fn withholding_session(&self, session: Option<&str>, name: &str) -> Option<&str> {
        let wanted = session.unwrap_or(Session::DEFAULT);
        let session = self.sessions().ok()?.iter().find(|session| session.is_called(wanted))?;
        let could_be_allowed = session.name != Session::REPLACED && !self.store.may_read(session);
        (could_be_allowed && session.variables.contains_key(name)).then_some(session.name.as_str())
    }

    /// The value that the server gets for a variable. Its `dotenv` files are relative to `root`.
    /// A stored command is run for it. A file that is a pipe is not opened, and gives no value.
    ///
    /// # Errors
    /// If the store or one of the files is damaged, or the command fails.
    #[doc(hidden)]
    pub fn value_for(
        &self,
        server: &Server,
        root: &Utf8Path,
        name: &str,
    ) -> Result<Option<String>, Diagnostic> {
        let files = server.dotenv.as_deref().unwrap_or_default();
        match self.find_in(&self.sources(server.session.as_deref(), files, Some(root)), name)? {
            Some(Found { origin, stored: Some(stored) }) => {
                self.fetch(origin, name, &stored).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Whether a server with this `session` and these `dotenv` files may get a value for the
    /// variable. No command is run, and no pipe is opened.
    #[doc(hidden)]
    pub fn has_value(
        &self,
        session: Option<&str>,
        dotenv: &[Template],
        root: &Utf8Path,
        name: &str,
    ) -> bool {
        matches!(self.find_in(&self.sources(session, dotenv, Some(root)), name), Ok(Some(_)))
    }

    pub(crate) fn sources<'a>(
        &self,
        session: Option<&'a str>,
        dotenv: &[Template],
        root: Option<&Utf8Path>,
    ) -> Sources<'a> {
        let files = dotenv.iter().filter_map(|file| DotenvFile::locate(file, root, &self.home));
        let mut files: Vec<_> = files.collect();
        if let Some((root, main_root)) = &self.worktree {
            for file in &mut files {
                file.fall_back(root, main_root);
            }
        }
        Sources { session, files, pipes: Pipes::LeaveClosed, empty_is_unset: false }
    }

    pub(crate) fn fetch(
        &self,
        origin: Origin,
        name: &str,
        stored: &Stored,
    ) -> Result<String, Diagnostic> {
        let stored = self.store.open(stored.clone())?;
        if let Some(value) = stored.expose() {
            return Ok(value.to_owned());
        }
        // A project must not decide what a relative path in the user's command means.
        self.fetched
            .borrow_mut()
            .entry((origin, name.to_owned()))
            .or_insert_with(|| stored.fetch(name, &self.home))
            .clone()
    }

    pub(crate) fn find_in(
        &self,
        sources: &Sources<'_>,
        name: &str,
    ) -> Result<Option<Found>, Diagnostic> {
        let own = self.store.own_session();
        let (first, last): (&[&str], &[&str]) = match sources.session {
            None => (&[own], &[Session::DEFAULT]),
            Some(Session::DEFAULT) => (&[own, Session::DEFAULT], &[]),
            Some(named) => (&[named], &[]),
        };
        if let Some(found) = self.stored_in(first, name)? {
            return Ok(Some(found));
        }
        if let Some(value) = self.inherited(name)
            && !(sources.empty_is_unset && value.is_empty())
        {
            let stored = Some(Stored::value(value, false));
            return Ok(Some(Found { origin: Origin::Environment, stored }));
        }
        for file in sources.files.iter().rev() {
            let stored = match self.dotenv_files.look_up(file, name, sources.pipes)? {
                InFile::Absent => continue,
                InFile::Value(value) => Some(Stored::value(value, false)),
                InFile::Unknown => None,
            };
            return Ok(Some(Found { origin: Origin::File(file.shown.clone()), stored }));
        }
        self.stored_in(last, name)
    }

    fn stored_in(&self, sessions: &[&str], name: &str) -> Result<Option<Found>, Diagnostic> {
        for wanted in sessions {
            if let Some(session) = self.readable(wanted)?
                && let Some(stored) = session.variables.get(name)
            {
                let is_own = self.store.project.as_ref() == Some(&session.name);
                let origin =
                    if is_own { Origin::Project } else { Origin::Session(session.name.clone()) };
                return Ok(Some(Found { origin, stored: Some(stored.clone()) }));
            }
        }
        Ok(None)
    }

    fn readable(&self, wanted: &str) -> Result<Option<&Session>, Diagnostic> {
        let session = self.sessions()?.iter().find(|session| session.is_called(wanted));
        Ok(session.filter(|session| self.store.may_read(session)))
    }

    /// A warning if there is no such session, since the environment then stands in for it.
    pub(crate) fn miss(&self, session: &str) -> Option<Diagnostic> {
        let sessions = self.sessions().ok().filter(|sessions| {
            session != Session::DEFAULT && !sessions.iter().any(|known| known.is_called(session))
        })?;
        Some(sessions::unknown(sessions, session).with_severity(Severity::Warning))
    }

    /// The value in the environment, else the one that a client passed under an alias. The first is
    /// as the user set it, while the client may have expanded the second.
    fn inherited(&self, name: &str) -> Option<&str> {
        let is_filled = |value: &&str| {
            !value.is_empty()
                && *value != format!("${{{name}}}")
                && *value != format!("${{env:{name}}}")
        };
        let own = self.environment_variable(name);
        if own.is_some_and(|value| !value.is_empty()) {
            return own;
        }
        let alias = format!("{}{name}", Invocation::ALIAS_PREFIX);
        self.environment_variable(&alias).filter(is_filled).or(own)
    }

    fn sessions(&self) -> Result<&[Session], Diagnostic> {
        self.sessions.get_or_init(|| self.store.listing()).as_deref().map_err(Clone::clone)
    }
}

/// Windows ignores the case of a variable's name.
pub(crate) fn environment_key(name: &str) -> String {
    if cfg!(windows) { name.to_uppercase() } else { name.to_owned() }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine")
            .field("home", &self.home)
            .field("data_dir", &self.data_dir)
            .finish_non_exhaustive()
    }
}
