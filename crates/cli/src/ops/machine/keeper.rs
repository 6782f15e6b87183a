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
        let mut notes = Vec::new();
        if let Some((session, values)) = self.asked {
            notes = store_values(self.project, session, values)?;
        }
        if !secrets.is_empty() {
            notes.extend(rescue(&store::for_writing(self.project)?, secrets)?);
        }
        Ok(notes)
    }
}

pub(crate) fn values_of(secrets: &[Lifted]) -> Vec<(String, Stored)> {
    let value_of = |it: &Lifted| (it.variable().to_owned(), Stored::value(it.expose(), true));
    secrets.iter().map(value_of).collect()
}

/// Keeps `values` in a session, where `default` means the project's own. Each value that they
/// overwrite goes to `replaced`, and gets a note.
pub(crate) fn store_values(
    project: &Project<'_>,
    session: &str,
    values: &[(String, Stored)],
) -> Result<Vec<Diagnostic>, Diagnostic> {
    if values.is_empty() {
        return Ok(Vec::new());
    }
    let store = store::for_writing(project)?;
    let session = if session == Session::DEFAULT { store.own_session() } else { session };
    let all = store.listing()?;
    let variables_of = |name: &str| {
        all.iter().find(|known| known.is_called(name)).map(|known| known.variables.clone())
    };
    let mut before = variables_of(session).unwrap_or_default();
    let mut taken = variables_of(REPLACED).unwrap_or_default();
    let mut overwritten = Vec::new();
    let mut notes = Vec::new();
    for (name, new) in values {
        let Some(old) = before.remove(name).map(|old| store.open(old)).transpose()? else {
            continue;
        };
        if old.expose() != new.expose() {
            let kept_as = free_name(name, &mut 1, &taken);
            let message =
                format!("the old value of {name} is kept as {kept_as} in the session `{REPLACED}`");
            notes.push(
                Diagnostic::note(Code::PASTED_SECRET, message).with_hint(how_to_print(&kept_as)),
            );
            taken.insert(kept_as.clone(), old.clone());
            overwritten.push((kept_as, old));
        }
    }
    if !overwritten.is_empty() {
        store.set(REPLACED, overwritten)?;
    }
    store.set(session, values.iter().cloned())?;
    Ok(notes)
}

fn how_to_print(name: &str) -> String {
    format!("`mcpsync env get {name} --session {REPLACED}` prints it")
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
            let hint = how_to_print(name);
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
