//! Puts secrets into the user's store just before a change is written.

use std::collections::{BTreeMap, HashMap};

use mcp_model::secret::Lifted;
use mcp_model::{Code, Diagnostic};
use mcpsync_engine::{DisplacedSecret, SecretKeeper};
use mcpsync_runtime::{Store, Stored};

/// No server reads this session unless it is named. In `default`, a value from a cloned
/// repository's files would reach the user's other projects.
const REPLACED: &str = "replaced";

#[derive(Debug)]
pub(crate) struct Keeper<'a> {
    pub(crate) store: Store,
    /// The session that `--store` names, and the pasted secrets that go there.
    pub(crate) asked: Option<(&'a str, &'a [Lifted])>,
}

impl SecretKeeper for Keeper<'_> {
    fn keep(&self, secrets: &[DisplacedSecret]) -> Result<Vec<Diagnostic>, Diagnostic> {
        if let Some((session, pasted)) = self.asked {
            store_pasted(&self.store, session, pasted)?;
        }
        if secrets.is_empty() {
            return Ok(Vec::new());
        }
        rescue(&self.store, secrets)
    }
}

/// Keeps pasted secrets in a session. It refuses if that would lose any value, old or new.
pub(crate) fn store_pasted(
    store: &Store,
    session: &str,
    secrets: &[Lifted],
) -> Result<(), Diagnostic> {
    if secrets.is_empty() {
        return Ok(());
    }
    let existing = store.sessions()?.into_iter().find(|known| known.is_called(session));
    let mut kept = existing.map(|known| known.variables).unwrap_or_default();
    let mut new = Vec::new();
    for secret in secrets {
        let name = secret.variable();
        let value = Stored::value(secret.expose(), true);
        if kept.entry(name.to_owned()).or_insert(value.clone()).expose() != value.expose() {
            let message = format!("{name} would have two values in the session `{session}`");
            return Err(Diagnostic::error(Code::USAGE, message)
                .with_hint("leave `--store` out, or name another session, as in `--store=other`"));
        }
        new.push((name.to_owned(), value));
    }
    store.set(session, new)?;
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
