//! Named sets of variables, in the user's own store.

pub(crate) mod dotenv;
mod stored;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic, did_you_mean};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::system::files;
pub use dotenv::Dotenv;
pub use stored::Stored;

const VERSION: u64 = 1;

/// A named set of variables.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Session {
    /// Its UUID.
    pub id: String,
    /// Its name.
    pub name: String,
    /// Its variables, by name.
    pub variables: BTreeMap<String, Stored>,
}

impl Session {
    /// The session that fills whatever the environment lacks.
    pub const DEFAULT: &str = "default";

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
}

impl Store {
    pub(crate) fn new(data_dir: &Utf8Path) -> Self {
        Self { path: data_dir.join("mcpsync/sessions.json") }
    }

    /// Every session.
    pub fn sessions(&self) -> Result<Vec<Session>, Diagnostic> {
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
        let mut sessions = self.sessions()?;
        Ok(sessions.swap_remove(position(&sessions, name_or_id)?))
    }

    /// Sets variables, and creates the session if its name is new. A secret stays one.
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
                });
            }
            let at = position(sessions, session)?;
            for (name, stored) in variables {
                let stored = stored.checked(&name, sessions[at].variables.get(&name))?;
                sessions[at].variables.insert(name, stored);
            }
            Ok(sessions[at].clone())
        })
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
        let turn = files::lock_file(&self.path.with_extension("lock"))?;
        turn.lock().map_err(|error| files::failure("lock", &self.path, &error))?;
        let mut content = Content { version: VERSION, sessions: self.sessions()? };
        let outcome = change(&mut content.sessions)?;
        let text = serde_json::to_string_pretty(&content)
            .map_err(|error| files::failure("write", &self.path, &error))?;
        files::write(
            &self.path.canonicalize_utf8().unwrap_or_else(|_| self.path.clone()),
            &(text + "\n"),
            true,
        )?;
        Ok(outcome)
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
