//! `mcpsync env`, and its commands for the user's store.

mod unread;

use std::collections::BTreeMap;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, did_you_mean, shell_word};
use mcpsync_runtime::{Dotenv, Session, Stored, VariableNeed};
use serde::Serialize;

use super::serve::declared_secrets;
use super::{Context, Failure, Outcome, Status};

/// The variables that a project needs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Needs {
    /// By name.
    pub variables: Vec<VariableNeed>,
}

/// Lists what the project needs, and what is missing. `session` takes the place of each server's.
///
/// # Errors
/// If the manifest is missing or invalid, or the store is damaged.
pub fn needs(context: &Context<'_>, session: Option<&str>) -> Result<Outcome<Needs>, Failure> {
    let source = context.project.source()?;
    let variables =
        context.machine().variable_needs(source.manifest(), source.declared(), session)?;
    let mut outcome = Outcome::new((), unread::warnings(&context.project, &source, &variables));
    for need in variables.iter().filter(|need| need.required && !need.set) {
        outcome.add_step(how_to_set(need));
    }
    Ok(outcome.map(|()| Needs { variables }))
}

fn how_to_set(need: &VariableNeed) -> String {
    let name = shell_word(&need.name);
    match (&need.session, &need.dotenv) {
        (Some(session), _) => {
            format!("run `mcpsync env set {name} --session {}`", shell_word(session))
        }
        (None, Some(file)) => format!("put {name} in {file}"),
        (None, None) => format!("export {name} where your clients start"),
    }
}

/// What was stored.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SetReport {
    /// The session's name.
    pub session: String,
    /// Its UUID.
    pub session_id: String,
    /// The variables' names.
    pub keys: Vec<String>,
    /// Lines of a file were skipped, so a name may be a piece of a secret that only looks like one.
    #[serde(skip)]
    pub has_doubtful_keys: bool,
}

/// Stores variables in a session, or else in the default one.
///
/// # Errors
/// If a name or a value is invalid, or the store is damaged.
pub fn set(
    context: &Context<'_>,
    session: Option<&str>,
    variables: Vec<(String, Stored)>,
) -> Result<Outcome<SetReport>, Failure> {
    let keys: Vec<_> = variables.iter().map(|(key, _)| key.clone()).collect();
    let machine = context.machine();
    let session = machine.store().set(session.unwrap_or(Session::DEFAULT), variables)?;
    let mut warnings = Vec::new();
    // Values can be stored anywhere, so a missing or broken manifest is not this command's concern.
    if let Ok(source) = context.project.source()
        && let Ok(mut needs) =
            machine.variable_needs(source.manifest(), source.declared(), Some(&session.name))
    {
        needs.retain(|need| keys.contains(&need.name));
        warnings = unread::warnings(&context.project, &source, &needs);
    }
    let (session, session_id) = (session.name, session.id);
    Ok(Outcome::new(SetReport { session, session_id, keys, has_doubtful_keys: false }, warnings))
}

/// Stores the variables of a `.env` file, as [`set`] does.
///
/// # Errors
/// If the file cannot be read, and as [`set`].
pub fn import(
    context: &Context<'_>,
    session: Option<&str>,
    file: &Utf8Path,
    are_secret: bool,
) -> Result<Outcome<SetReport>, Failure> {
    let file = Dotenv::read(file)?;
    let mut variables = Vec::new();
    for (key, value) in file.variables {
        variables.push((key, Stored::value(value, are_secret)));
    }
    let has_doubtful_keys = !file.warnings.is_empty();
    let mut outcome = set(context, session, variables)?;
    outcome.diagnostics.splice(..0, file.warnings);
    Ok(outcome.map(|report| SetReport { has_doubtful_keys, ..report }))
}

/// One stored variable. It has no `Debug`, since it holds the value.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct GetReport {
    /// The session's UUID.
    pub session_id: String,
    /// The variable's name.
    pub key: String,
    /// Its value.
    pub value: String,
}

/// Gets a variable's value. A stored command is run for it.
///
/// # Errors
/// If there is no such session, or the command fails.
pub fn get(
    context: &Context<'_>,
    session: Option<&str>,
    key: &str,
) -> Result<Outcome<GetReport>, Failure> {
    let session = context.machine().store().session(session.unwrap_or(Session::DEFAULT))?;
    let Some(stored) = session.variables.get(key) else {
        let message = format!("{key} is not in the session `{}`", session.name);
        let hint = did_you_mean(key, session.variables.keys().map(String::as_str))
            .unwrap_or_else(|| "`mcpsync env list` shows what is".into());
        let error = Diagnostic::error(Code::UNSET_VARIABLE, message).with_hint(hint);
        return Ok(Outcome::without_report(Status::Incomplete, vec![error]));
    };
    let value = stored.fetch(key, context.project.host().home())?;
    Ok(Outcome::done(GetReport { session_id: session.id, key: key.to_owned(), value }))
}

/// The stored variables.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Sessions {
    /// In the order in which they were created.
    pub sessions: Vec<ListedSession>,
}

/// One session.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListedSession {
    /// Its name.
    pub name: String,
    /// Its UUID.
    pub id: String,
    /// The values as they are shown, with secrets masked.
    pub vars: BTreeMap<String, String>,
}

/// Lists one session, or all.
///
/// # Errors
/// If there is no such session, or the store is damaged.
pub fn list(context: &Context<'_>, session: Option<&str>) -> Result<Outcome<Sessions>, Failure> {
    let store = context.machine().store();
    let stored = match session {
        Some(name) => vec![store.session(name)?],
        None => store.sessions()?,
    };
    let declared_secrets = declared_secrets(&context.project).ok();
    let mut sessions = Vec::new();
    for session in stored {
        let mut vars = BTreeMap::new();
        for (name, stored) in &session.variables {
            let shown = match stored.expose() {
                None => "(from a command)",
                Some(_) if stored.is_secret(name, declared_secrets.as_deref()) => "***",
                Some(value) => value,
            };
            vars.insert(name.clone(), shown.to_owned());
        }
        sessions.push(ListedSession { name: session.name, id: session.id, vars });
    }
    Ok(Outcome::done(Sessions { sessions }))
}

/// What was removed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnsetReport {
    /// The names of the variables that were there.
    pub removed: Vec<String>,
}

/// Removes variables.
///
/// # Errors
/// As [`list`].
pub fn unset(
    context: &Context<'_>,
    session: Option<&str>,
    keys: &[String],
) -> Result<Outcome<UnsetReport>, Failure> {
    let removed = context.machine().store().unset(session.unwrap_or(Session::DEFAULT), keys)?;
    Ok(Outcome::done(UnsetReport { removed }))
}

/// The session that was deleted.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DeleteReport {
    /// Its name.
    pub session: String,
    /// Its UUID.
    pub session_id: String,
}

/// Deletes a session and all its variables.
///
/// # Errors
/// As [`list`].
pub fn delete(context: &Context<'_>, session: &str) -> Result<Outcome<DeleteReport>, Failure> {
    let deleted = context.machine().store().delete(session)?;
    Ok(Outcome::done(DeleteReport { session: deleted.name, session_id: deleted.id }))
}
