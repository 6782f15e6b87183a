//! Named sets of variables, in the user's own store.

pub(crate) mod dotenv;
mod encryption;
mod stored;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic, did_you_mean};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::system::files;
use crate::system::vault::Vault;
pub use dotenv::Dotenv;
pub use stored::Stored;

/// Version 2 has `readers`, and values that are encrypted.
const VERSION: u64 = 2;

/// A named set of variables.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Session {
    /// Its UUID.
    pub id: String,
    /// Its name. That of a project's own values is the project's path.
    pub name: String,
    /// Its variables, by name.
    pub variables: BTreeMap<String, Stored>,
    /// The paths of the projects that may read it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readers: Vec<String>,
}

impl Session {
    /// The values of the user's own servers.
    pub const DEFAULT: &str = "default";
    /// The secrets that were overwritten. No server reads them.
    pub const REPLACED: &str = "replaced";

    /// Whether this is its name or its UUID.
    pub fn is_called(&self, name_or_id: &str) -> bool {
        self.name == name_or_id || self.id.eq_ignore_ascii_case(name_or_id)
    }
}

#[derive(Serialize, Deserialize)]
struct Content {
    version: u64,
    sessions: Vec<Session>,
}

/// The file that holds every session. Each change takes a lock, and replaces the file in one step.
///
/// Every method fails if the file is damaged or of a newer version, and then leaves it as it is.
#[derive(Debug, Clone)]
pub struct Store {
    path: Utf8PathBuf,
    vault: Vault,
    /// The project for which it is used; `None` for the user's own servers.
    pub(crate) project: Option<String>,
}

impl Store {
    pub(crate) fn new(data_dir: &Utf8Path) -> Self {
        let path = data_dir.join("mcpsync/sessions.json");
        Self { path, vault: Vault::new(data_dir), project: None }
    }

    /// The encryption of this store, and of the user's other private files.
    #[doc(hidden)]
    pub fn vault(&self) -> &Vault {
        &self.vault
    }

    /// The name of the session that holds the project's own values, or else the user's.
    pub fn own_session(&self) -> &str {
        self.project.as_deref().unwrap_or(Session::DEFAULT)
    }

    /// Whether the servers for which this store is used may have the session's values.
    pub fn may_read(&self, session: &Session) -> bool {
        session.name != Session::REPLACED
            && self.project.as_ref().is_none_or(|project| session.readers.contains(project))
    }

    /// Every session, decrypted.
    pub fn sessions(&self) -> Result<Vec<Session>, Diagnostic> {
        self.listing()?.into_iter().map(|session| self.open_session(session)).collect()
    }

    /// Decrypts a session of the [`listing`](Self::listing).
    #[doc(hidden)]
    pub fn open_session(&self, mut session: Session) -> Result<Session, Diagnostic> {
        for stored in session.variables.values_mut() {
            stored.open(&self.vault, &self.path)?;
        }
        Ok(session)
    }

    /// Decrypts one variable of the [`listing`](Self::listing).
    #[doc(hidden)]
    pub fn open(&self, mut stored: Stored) -> Result<Stored, Diagnostic> {
        stored.open(&self.vault, &self.path)?;
        Ok(stored)
    }

    /// Every session as it is on disk. The names can be read, and the keychain is not opened.
    #[doc(hidden)]
    pub fn listing(&self) -> Result<Vec<Session>, Diagnostic> {
        let Some(text) = files::read(&self.path)? else { return Ok(Vec::new()) };
        let version = serde_json::from_str::<serde_json::Value>(&text)
            .ok()
            .and_then(|content| content["version"].as_u64());
        if version.is_some_and(|version| version > VERSION) {
            return Err(Diagnostic::error(
                Code::NEWER_VERSION,
                format!("{} was written by a newer mcpsync", self.path),
            )
            .with_hint("upgrade mcpsync"));
        }
        // The parser's own message may quote a value.
        serde_json::from_str(&text).map(|Content { sessions, .. }| sessions).map_err(|error| {
            Diagnostic::error(
                Code::DAMAGED_RECORD,
                format!("{} is damaged at line {}, and is left as it is", self.path, error.line()),
            )
            .with_file(&self.path)
            .with_hint("repair it, or move it away to start afresh")
        })
    }

    /// The session with this name or UUID. It is an error if there is none.
    pub fn session(&self, name_or_id: &str) -> Result<Session, Diagnostic> {
        let mut sessions = self.listing()?;
        self.open_session(sessions.swap_remove(position(&sessions, name_or_id)?))
    }

    /// Sets variables, and creates the session if its name is new. A secret stays one.
    /// The project for which this store is used may read the session from then on.
    pub fn set(
        &self,
        session: &str,
        variables: impl IntoIterator<Item = (String, Stored)>,
    ) -> Result<Session, Diagnostic> {
        self.change(|sessions| {
            let is_a_name = !session.trim().is_empty()
                && !session.contains(char::is_control)
                && Uuid::try_parse(session).is_err();
            if is_a_name && position(sessions, session).is_err() {
                sessions.push(Session {
                    id: Uuid::new_v4().to_string(),
                    name: session.to_owned(),
                    variables: BTreeMap::new(),
                    readers: Vec::new(),
                });
            }
            let at = position(sessions, session)?;
            for (name, stored) in variables {
                let stored = stored.checked(&name, sessions[at].variables.get(&name))?;
                sessions[at].variables.insert(name, stored);
            }
            self.set_reader(&mut sessions[at], true);
            Ok(sessions[at].clone())
        })
    }

    /// Lets the project for which this store is used read a session, or stops it.
    pub fn allow(&self, session: &str, is_allowed: bool) -> Result<Session, Diagnostic> {
        self.change(|sessions| {
            let at = position(sessions, session)?;
            if sessions[at].name == Session::REPLACED {
                return Err(Diagnostic::error(Code::SESSION, "no server may read `replaced`")
                    .with_hint("store the value that you need with `mcpsync env set KEY`"));
            }
            self.set_reader(&mut sessions[at], is_allowed);
            Ok(sessions[at].clone())
        })
    }

    fn set_reader(&self, session: &mut Session, may_read: bool) {
        let Some(project) = &self.project else { return };
        session.readers.retain(|reader| reader != project);
        if may_read && session.name != Session::REPLACED {
            session.readers.push(project.clone());
        }
    }

    /// Removes variables, and returns the names of those that were there.
    pub fn unset(&self, session: &str, names: &[String]) -> Result<Vec<String>, Diagnostic> {
        self.change(|sessions| {
            let at = position(sessions, session)?;
            Ok(names
                .iter()
                .filter(|name| sessions[at].variables.remove(*name).is_some())
                .cloned()
                .collect())
        })
    }

    /// Deletes a session, and returns it.
    pub fn delete(&self, session: &str) -> Result<Session, Diagnostic> {
        self.change(|sessions| Ok(sessions.remove(position(sessions, session)?)))
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut Vec<Session>) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let _turn = self.take_turn()?;
        let mut sessions = self.listing()?;
        let outcome = change(&mut sessions)?;
        self.save(sessions)?;
        Ok(outcome)
    }

    fn take_turn(&self) -> Result<std::fs::File, Diagnostic> {
        files::lock(&self.path.with_extension("lock"))
    }

    /// The caller holds the lock.
    fn save(&self, mut sessions: Vec<Session>) -> Result<(), Diagnostic> {
        if let Some(key) = self.vault.public_key()? {
            for stored in sessions.iter_mut().flat_map(|session| session.variables.values_mut()) {
                stored.seal(&key)?;
            }
        }
        let content = Content { version: VERSION, sessions };
        let text = serde_json::to_string_pretty(&content)
            .map_err(|error| files::failure("write", &self.path, &error))?;
        files::write(
            &self.path.canonicalize_utf8().unwrap_or_else(|_| self.path.clone()),
            &(text + "\n"),
            true,
        )
    }
}

fn position(sessions: &[Session], name_or_id: &str) -> Result<usize, Diagnostic> {
    sessions
        .iter()
        .position(|session| session.is_called(name_or_id))
        .ok_or_else(|| unknown(sessions, name_or_id))
}

pub(crate) fn unknown(sessions: &[Session], name: &str) -> Diagnostic {
    let hint = did_you_mean(name, sessions.iter().map(|session| session.name.as_str()));
    Diagnostic::error(Code::SESSION, format!("there is no session `{}`", name.escape_debug()))
        .with_hint(
            hint.unwrap_or_else(|| "`mcpsync env set KEY --session NAME` creates one".into()),
        )
}
