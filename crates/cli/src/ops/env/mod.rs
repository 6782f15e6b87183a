//! `mcpsync env`, and its commands for the user's store.

mod deliver;
mod exec;
mod unread;
mod upkeep;

use std::collections::BTreeMap;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, did_you_mean, shell_word};
use mcpsync_runtime::{Dotenv, Session, Stored, VariableNeed};
use serde::Serialize;

use super::machine::store;
use super::serve::declared_secrets;
use super::{Context, Failure, Outcome, Status};
pub use exec::exec;
pub use upkeep::{PurgeReport, decrypt, purge};

/// The variables that a project needs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Needs {
    /// By name.
    pub variables: Vec<VariableNeed>,
    /// Whether stored values, logins and `undo` are encrypted; `None` if no value is stored.
    pub encrypted: Option<bool>,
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
    let store = context.machine().store();
    let encrypted = (!store.listing()?.is_empty()).then(|| store.vault().is_on());
    Ok(outcome.map(|()| Needs { variables, encrypted }))
}

fn how_to_set(need: &VariableNeed) -> String {
    let name = shell_word(&need.name);
    if let Some(session) = &need.withheld_by {
        let allow = format!("mcpsync env allow {}", shell_word(session));
        return format!("run `{allow}`, to let this project read the session that has {name}");
    }
    match (need.session.as_deref(), &need.dotenv) {
        (Some(session), _) if session != Session::DEFAULT => {
            format!("run `mcpsync env set {name} --session {}`", shell_word(session))
        }
        (None, Some(file)) => format!("put {name} in {file}"),
        _ => format!("run `mcpsync env set {name}`"),
    }
}

/// The project, or the user where the command was not given in one.
pub(super) fn here<'a>(context: &Context<'a>) -> Result<Context<'a>, Failure> {
    if context.project.is_a_project() { Ok(context.clone()) } else { context.of_user() }
}

/// Whose the variables are: the user's if only the user's manifest uses them, and else as [`here`].
fn owner_of<'a>(context: &Context<'a>, keys: &[String]) -> Result<Context<'a>, Failure> {
    let here = here(context)?;
    let uses_any = |context: &Context<'_>| {
        let Ok(source) = context.project.source() else { return false };
        let needs = context.machine().variable_needs(source.manifest(), source.declared(), None);
        needs.unwrap_or_default().iter().any(|need| keys.contains(&need.name))
    };
    let store = here.machine().store();
    let has_any = store.listing()?.iter().any(|session| {
        session.name == store.own_session()
            && keys.iter().any(|key| session.variables.contains_key(key))
    });
    if has_any || uses_any(&here) {
        return Ok(here);
    }
    let user = context.of_user()?;
    Ok(if uses_any(&user) { user } else { here })
}

/// The context in which `keys` are stored, and the name of their session.
fn place_of<'a>(
    context: &Context<'a>,
    session: Option<&str>,
    keys: &[String],
) -> Result<(Context<'a>, String), Failure> {
    if let Some(session) = session {
        return Ok((here(context)?, session.to_owned()));
    }
    let owner = owner_of(context, keys)?;
    let session = owner.machine().store().own_session().to_owned();
    Ok((owner, session))
}

/// What was stored.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SetReport {
    /// The session's name. That of a project's own values is the project's path.
    pub session: String,
    /// Its UUID.
    pub session_id: String,
    /// The variables' names.
    pub keys: Vec<String>,
    /// Whether they are encrypted.
    pub encrypted: bool,
    /// The private files that were rewritten, so that their servers get the values.
    pub synced: Vec<String>,
    /// Lines of a file were skipped, so a name may be a piece of a secret that only looks like one.
    #[serde(skip)]
    pub has_doubtful_keys: bool,
}

/// Stores variables in a session, or else for the project or the user, and syncs the private files
/// that need them.
///
/// # Errors
/// If a name or a value is invalid, or the store is damaged.
pub fn set(
    context: &Context<'_>,
    session: Option<&str>,
    variables: Vec<(String, Stored)>,
) -> Result<Outcome<SetReport>, Failure> {
    let keys: Vec<_> = variables.iter().map(|(key, _)| key.clone()).collect();
    let (owner, session) = place_of(context, session, &keys)?;
    let store = store::for_writing(&owner.project)?;
    let session = store.set(&session, variables)?;
    let mut outcome = deliver::to_readers(&owner, &session.name, &keys)?;
    // Values can be stored anywhere, so a missing or broken manifest is not this command's concern.
    if let Ok(source) = owner.project.source()
        && let Ok(mut needs) =
            owner.machine().variable_needs(source.manifest(), source.declared(), None)
    {
        needs.retain(|need| keys.contains(&need.name));
        outcome.diagnostics.extend(unread::of_new_values(
            &owner.project,
            &source,
            &needs,
            &session.name,
        ));
    }
    let (session, session_id, encrypted) = (session.name, session.id, store.vault().is_on());
    Ok(outcome.map(|synced| SetReport {
        session,
        session_id,
        keys,
        encrypted,
        synced,
        has_doubtful_keys: false,
    }))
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
    let (owner, name) = place_of(context, session, &[key.to_owned()])?;
    let store = owner.machine().store();
    let all = store.listing()?;
    let mut places: Vec<_> = all.iter().filter(|known| known.is_called(&name)).collect();
    if session.is_none() {
        places.extend(all.iter().filter(|it| it.name == Session::DEFAULT && store.may_read(it)));
    } else if places.is_empty() {
        store.session(&name)?;
    }
    let found = places.iter().find_map(|place| Some((*place, place.variables.get(key)?)));
    let Some((session, stored)) = found else {
        let names = places.iter().flat_map(|place| place.variables.keys().map(String::as_str));
        let hint = did_you_mean(key, names).unwrap_or_else(|| {
            "`mcpsync env list` shows what is; `--user` or `--session` reads another place".into()
        });
        let error = Diagnostic::error(Code::UNSET_VARIABLE, format!("{key} is not stored here"));
        return Ok(Outcome::without_report(Status::Incomplete, vec![error.with_hint(hint)]));
    };
    let value = store.open(stored.clone())?.fetch(key, context.project.host().home())?;
    Ok(Outcome::done(GetReport { session_id: session.id.clone(), key: key.to_owned(), value }))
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
    let (owner, name) = place_of(context, session, keys)?;
    let store = owner.machine().store();
    if session.is_none() && store.listing()?.iter().all(|known| known.name != name) {
        return Ok(Outcome::done(UnsetReport { removed: Vec::new() }));
    }
    let removed = store.unset(&name, keys)?;
    Ok(deliver::to_readers(&owner, &name, &removed)?.map(|_| UnsetReport { removed }))
}

/// Whether a project may read a session.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AllowReport {
    /// The session's name.
    pub session: String,
    /// The project's path.
    pub project: String,
    /// Whether it may.
    pub allowed: bool,
}

/// Lets the project read a session, or stops it.
///
/// # Errors
/// Outside a project, and as [`list`].
pub fn allow(
    context: &Context<'_>,
    session: &str,
    allowed: bool,
) -> Result<Outcome<AllowReport>, Failure> {
    let Some(project) = context.project.owner_of_values() else {
        let hint = "give the command in a project, without `--user`";
        return Err(Failure::usage("your own servers may read every session", hint));
    };
    let session = context.machine().store().allow(session, allowed)?;
    let keys: Vec<_> = session.variables.into_keys().collect();
    let outcome = deliver::to_readers(context, &session.name, &keys)?;
    Ok(outcome.map(|_| AllowReport { session: session.name, project: project.into(), allowed }))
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
    let keys: Vec<_> = deleted.variables.into_keys().collect();
    let outcome = deliver::to_readers(&here(context)?, &deleted.name, &keys)?;
    Ok(outcome.map(|_| DeleteReport { session: deleted.name, session_id: deleted.id }))
}
