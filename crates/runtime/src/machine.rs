//! Where variables get their values: a session, the environment, and the session `default`.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt;

use camino::Utf8PathBuf;
use mcp_model::{Diagnostic, Invocation, Severity};

use crate::sessions::{self, Session, Store, Stored};

/// This user's folders, sessions and environment. The store and the environment are read once,
/// when first needed, and each stored command is run at most once.
pub struct Machine {
    pub(crate) home: Utf8PathBuf,
    pub(crate) data_dir: Utf8PathBuf,
    sessions: OnceCell<Result<Vec<Session>, Diagnostic>>,
    /// The system goes through the whole environment for each name, so a copy is kept by name.
    environment: OnceCell<HashMap<String, String>>,
    fetched: RefCell<HashMap<(Origin, String), Result<String, Diagnostic>>>,
}

/// Where a variable's value comes from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// This process's environment.
    Environment,
    /// The session of this name.
    Session(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Environment => f.write_str("environment"),
            Self::Session(name) => write!(f, "session {name}"),
        }
    }
}

impl Machine {
    /// `data_dir` is `$XDG_DATA_HOME`, or `.local/share` in `home`.
    pub fn new(home: impl Into<Utf8PathBuf>, data_dir: impl Into<Utf8PathBuf>) -> Self {
        Self {
            home: home.into(),
            data_dir: data_dir.into(),
            sessions: OnceCell::new(),
            environment: OnceCell::new(),
            fetched: RefCell::default(),
        }
    }

    /// The user's sessions.
    pub fn store(&self) -> Store {
        Store::new(&self.data_dir)
    }

    /// The variable's value in this process's environment, if it is set and is UTF-8.
    pub fn environment_variable(&self, name: &str) -> Option<&str> {
        let environment = self.environment.get_or_init(|| {
            let mut environment = HashMap::new();
            for (name, value) in std::env::vars_os() {
                if let (Some(name), Ok(value)) = (name.to_str(), value.into_string()) {
                    environment.entry(environment_key(name)).or_insert(value);
                }
            }
            environment
        });
        environment.get(&environment_key(name)).map(String::as_str)
    }

    /// Where a server with this `session` gets the variable: that session, else the environment,
    /// else the session `default`. No command is run.
    ///
    /// # Errors
    /// If the store is needed, and damaged.
    pub fn find(
        &self,
        session: Option<&str>,
        name: &str,
    ) -> Result<Option<(Origin, Stored)>, Diagnostic> {
        self.find_as(session, name, false)
    }

    /// The value that [`find`](Self::find) leads to. A stored command is run for it.
    ///
    /// # Errors
    /// If the store is damaged, or the command fails.
    pub fn value(&self, session: Option<&str>, name: &str) -> Result<Option<String>, Diagnostic> {
        self.find(session, name)?
            .map(|(origin, stored)| self.fetch(origin, name, &stored))
            .transpose()
    }

    pub(crate) fn fetch(
        &self,
        origin: Origin,
        name: &str,
        stored: &Stored,
    ) -> Result<String, Diagnostic> {
        // A project must not decide what a relative path in the user's command means.
        self.fetched
            .borrow_mut()
            .entry((origin, name.to_owned()))
            .or_insert_with(|| stored.fetch(name, &self.home))
            .clone()
    }

    pub(crate) fn find_as(
        &self,
        session: Option<&str>,
        name: &str,
        empty_is_unset: bool,
    ) -> Result<Option<(Origin, Stored)>, Diagnostic> {
        let stored_in = |wanted: &str, is_default: bool| -> Result<_, Diagnostic> {
            let session = self.sessions()?.iter().find(|session| {
                session.is_called(wanted) && is_default == (session.name == Session::DEFAULT)
            });
            Ok(session.and_then(|session| {
                Some((Origin::Session(session.name.clone()), session.variables.get(name)?.clone()))
            }))
        };
        if let Some(found) = session.map(|session| stored_in(session, false)).transpose()?.flatten()
        {
            return Ok(Some(found));
        }
        match self.inherited(name).filter(|value| !(empty_is_unset && value.is_empty())) {
            Some(value) => Ok(Some((Origin::Environment, Stored::value(value, false)))),
            None => stored_in(Session::DEFAULT, true),
        }
    }

    /// A warning if there is no such session, since the environment then stands in for it.
    pub(crate) fn miss(&self, session: &str) -> Option<Diagnostic> {
        let sessions = self.sessions().ok().filter(|sessions| {
            session != Session::DEFAULT && !sessions.iter().any(|known| known.is_called(session))
        })?;
        Some(sessions::unknown(sessions, session).with_severity(Severity::Warning))
    }

    /// The value that a client passed under an alias, else the one in the environment.
    fn inherited(&self, name: &str) -> Option<&str> {
        let is_filled = |value: &&str| {
            !value.is_empty()
                && *value != format!("${{{name}}}")
                && *value != format!("${{env:{name}}}")
        };
        self.environment_variable(&format!("{}{name}", Invocation::ALIAS_PREFIX))
            .filter(is_filled)
            .or_else(|| self.environment_variable(name))
    }

    fn sessions(&self) -> Result<&[Session], Diagnostic> {
        self.sessions.get_or_init(|| self.store().sessions()).as_deref().map_err(Clone::clone)
    }
}

/// Windows ignores the case of a variable's name.
fn environment_key(name: &str) -> String {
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
