//! Puts secrets into the user's store just before a change is written.

use std::collections::{BTreeMap, HashMap};

use mcp_model::secret::Lifted;
use mcp_model::{Code, Diagnostic};
use mcpsync_engine::{DisplacedSecret, Project, SecretKeeper};
use mcpsync_runtime::{Session, Store, Stored};

use super::store;

const REPLACED: &str = Session::REPLACED;

#[derive(Debug)]
pub(crate) struct Keeper<'a> {
    pub(crate) project: &'a Project<'a>,
    /// The session that `--store` names, and the values that go there.
    pub(crate) asked: Option<(&'a str, &'a [(String, Stored)])>,
}

impl SecretKeeper for Keeper<'_> {
    fn keep(&self, secrets: &[DisplacedSecret]) -> Result<Vec<Diagnostic>, Diagnostic> {
        if let Some((session, values)) = self.asked {
            store_values(self.project, session, values)?;
        }
        if secrets.is_empty() {
            return Ok(Vec::new());
        }
        rescue(&store::for_writing(self.project)?, secrets)
    }
}

pub(crate) fn values_of(secrets: &[Lifted]) -> Vec<(String, Stored)> {
    let value_of = |it: &Lifted| (it.variable().to_owned(), Stored::value(it.expose(), true));
    secrets.iter().map(value_of).collect()
}

/// What a session holds, where `default` means the project's own. No new secret may take the place of
/// one of these: another manifest may use it, and `undo` could not bring it back.
pub(crate) fn stored_in(project: &Project<'_>, session: &str) -> Result<Vec<Lifted>, Diagnostic> {
    let store = store::machine_of(project).store();
    let session = if session == Session::DEFAULT { store.own_session() } else { session };
    let Some(session) = store.listing()?.into_iter().find(|known| known.is_called(session)) else {
        return Ok(Vec::new());
    };
    let variables = store.open_session(session)?.variables.into_iter();
    Ok(variables
        .map(|(name, stored)| Lifted::stored(name, stored.expose().unwrap_or_default().to_owned()))
        .collect())
}

/// Keeps `values` in a session, where `default` means the project's own.
pub(crate) fn store_values(
    project: &Project<'_>,
    session: &str,
    values: &[(String, Stored)],
) -> Result<(), Diagnostic> {
    if !values.is_empty() {
        let store = store::for_writing(project)?;
        let session = if session == Session::DEFAULT { store.own_session() } else { session };
        store.set(session, values.iter().cloned())?;
    }
    Ok(())
}

/// Stores each secret that no session has yet, and says where.
fn rescue(store: &Store, secrets: &[DisplacedSecret]) -> Result<Vec<Diagnostic>, Diagnostic> {
    let sessions = store.sessions()?;
    // By value: the variable that has it, if that is in the session `replaced`.
    let mut known: HashMap<&str, Option<String>> = HashMap::new();
    let mut taken = BTreeMap::new();
    for session in &sessions {
        for (name, stored) in &session.variables {
            let is_replaced = session.name == REPLACED;
            if is_replaced {
                taken.insert(name.clone(), stored.clone());
            }
            if let Some(value) = stored.expose() {
                known.insert(value, is_replaced.then(|| name.clone()));
            }
        }
    }
    let mut new = Vec::new();
    let mut notes = Vec::new();
    let mut last_numbers = HashMap::new();
    for secret in secrets {
        let name = known.entry(secret.expose()).or_insert_with(|| {
            let last_number = last_numbers.entry(secret.variable()).or_insert(1);
            let name = free_name(secret.variable(), last_number, &taken);
            let value = Stored::value(secret.expose(), true);
            taken.insert(name.clone(), value.clone());
            new.push((name.clone(), value));
            Some(name)
        });
        if let Some(name) = name {
            let message = format!(
                "the secret that stood in {} is kept as {name} in the session `{REPLACED}`",
                secret.file()
            );
            let hint = format!("`mcpsync env get {name} --session {REPLACED}` prints it");
            let note = Diagnostic::note(Code::PASTED_SECRET, message).with_hint(hint);
            notes.push(note.with_server(secret.server()).with_file(secret.file()));
        }
    }
    if !new.is_empty() {
        store.set(REPLACED, new)?;
    }
    Ok(notes)
}

/// `last_number` is the one that was last tried for this name, so that no search starts afresh.
fn free_name(preferred: &str, last_number: &mut usize, taken: &BTreeMap<String, Stored>) -> String {
    let mut name = preferred.to_owned();
    while taken.contains_key(&name) {
        *last_number += 1;
        name = format!("{preferred}_{last_number}");
    }
    name
}
