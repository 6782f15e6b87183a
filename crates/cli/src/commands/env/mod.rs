//! `mcpsync env`

mod needs;
mod unread;

use std::collections::BTreeMap;
use std::io::{IsTerminal, Read};

use mcp_model::{Code, Diagnostic, did_you_mean};
use mcpsync_engine::Project;
use mcpsync_runtime::{Dotenv, Session, Store, Stored};
use serde::Serialize;

use crate::args::{EnvArgs, EnvCommand, SetArgs};
use crate::failure::{Failure, Status};
use crate::output::{BOLD, DIM, NoResult, Output, PLAIN, printable};
use crate::system;

/// The most bytes that are read from stdin for one value.
const MAX_VALUE: u64 = 16 << 20;

pub(super) fn run(
    project: &Project<'_>,
    args: &EnvArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let machine = system::machine(project.host()).in_project(project.workspace());
    let store = machine.store();
    let named_session = args.session.as_deref();
    let session = named_session.unwrap_or(Session::DEFAULT);
    match &args.command {
        None => needs::run(project, &machine, named_session, output),
        Some(EnvCommand::Set(args)) => {
            set(project, session, vec![variable_to_set(args)?], Vec::new(), output)
        }
        Some(EnvCommand::Import { file, secret }) => {
            let mut variables = Vec::new();
            let file = Dotenv::read(file)?;
            for (key, value) in file.variables {
                variables.push((key, Stored::value(value, *secret)));
            }
            set(project, session, variables, file.warnings, output)
        }
        Some(EnvCommand::Get { key }) => get(project, &store.session(session)?, key, output),
        Some(EnvCommand::List) => {
            let sessions = match named_session {
                Some(name) => vec![store.session(name)?],
                None => store.sessions()?,
            };
            Ok(list(project, &sessions, output))
        }
        Some(EnvCommand::Unset { keys }) => unset(&store, session, keys, output),
        Some(EnvCommand::Delete { name }) => {
            delete(&store, name.as_deref().unwrap_or(session), output)
        }
    }
}

fn variable_to_set(args: &SetArgs) -> Result<(String, Stored), Failure> {
    if let Some(value) = &args.value {
        return Ok((args.key.clone(), Stored::value(value, args.secret)));
    }
    if let Some(command) = &args.command {
        return Ok((args.key.clone(), Stored::command(command)));
    }
    if let Some((key, value)) = args.key.split_once('=') {
        return Ok((key.to_owned(), Stored::value(value, args.secret)));
    }
    // A value that the user keeps off the command line is taken for a secret.
    let is_secret = true;
    Ok((args.key.clone(), Stored::value(ask_for_value(&args.key)?, is_secret)))
}

fn ask_for_value(key: &str) -> Result<String, Failure> {
    let answer = if std::io::stdin().is_terminal() {
        rpassword::prompt_password(format!("{}: ", printable(key)))
    } else {
        std::io::read_to_string(std::io::stdin().take(MAX_VALUE))
    };
    let text = answer.map_err(|error| {
        Failure::usage(format!("cannot read the value: {error}"), "give it as UTF-8 text")
    })?;
    let value = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text);
    if value.is_empty() {
        let hint = "for an empty one, write `mcpsync env set KEY ''`";
        return Err(Failure::usage("no value was given", hint));
    }
    Ok(value.to_owned())
}

#[derive(Serialize)]
struct SetResult {
    session: String,
    session_id: String,
    keys: Vec<String>,
}

fn set(
    project: &Project<'_>,
    session: &str,
    variables: Vec<(String, Stored)>,
    mut warnings: Vec<Diagnostic>,
    output: &mut Output,
) -> Result<Status, Failure> {
    let keys: Vec<_> = variables.iter().map(|(key, _)| key.clone()).collect();
    let names = match keys.len() {
        0 => "nothing".to_owned(),
        // Lines were skipped, so a name may be a piece of a secret that only looks like one.
        count if !warnings.is_empty() => format!("{count} variable(s)"),
        _ => keys.join(", "),
    };
    let machine = system::machine(project.host()).in_project(project.workspace());
    let session = machine.store().set(session, variables)?;
    // Values can be stored anywhere, so a missing or broken manifest is not this command's concern.
    if let Ok(source) = project.source()
        && let Ok(mut needs) =
            machine.variable_needs(source.manifest(), source.declared(), Some(&session.name))
    {
        needs.retain(|need| keys.contains(&need.name));
        warnings.extend(unread::warnings(project, &source, &needs));
    }
    output.line(format_args!("set {names} in the session `{}`", session.name));
    let result = SetResult { session: session.name, session_id: session.id, keys };
    output.conclude(Status::Done, &warnings, || result);
    Ok(Status::Done)
}

#[derive(Serialize)]
struct GetResult<'a> {
    session_id: &'a str,
    key: &'a str,
    value: String,
}

fn get(
    project: &Project<'_>,
    session: &Session,
    key: &str,
    output: &mut Output,
) -> Result<Status, Failure> {
    let Some(stored) = session.variables.get(key) else {
        let message = format!("{key} is not in the session `{}`", session.name);
        let hint = did_you_mean(key, session.variables.keys().map(String::as_str))
            .unwrap_or_else(|| "`mcpsync env list` shows what is".into());
        let error = Diagnostic::error(Code::UNSET_VARIABLE, message).with_hint(hint);
        output.conclude(Status::Incomplete, &[error], || NoResult {});
        return Ok(Status::Incomplete);
    };
    let value = stored.fetch(key, project.host().home())?;
    output.verbatim(&value);
    Ok(output.succeed(GetResult { session_id: &session.id, key, value }))
}

#[derive(Serialize)]
struct ListResult<'a> {
    sessions: Vec<ListedSession<'a>>,
}

#[derive(Serialize)]
struct ListedSession<'a> {
    name: &'a str,
    id: &'a str,
    /// The values as they are shown, with secrets masked.
    vars: BTreeMap<&'a str, &'a str>,
}

fn list(project: &Project<'_>, sessions: &[Session], output: &mut Output) -> Status {
    let declared_secrets = super::serve::declared_secrets(project).ok();
    let mut listed = Vec::new();
    for session in sessions {
        let mut vars = BTreeMap::new();
        let mut rows = Vec::new();
        for (name, stored) in &session.variables {
            let shown = match stored.expose() {
                None => "(from a command)",
                Some(_) if stored.is_secret(name, declared_secrets.as_deref()) => "***",
                Some(value) => value,
            };
            vars.insert(name.as_str(), shown);
            rows.push(vec![(PLAIN, format!("  {name}")), (PLAIN, shown.to_owned())]);
        }
        let name = printable(&session.name);
        output.line(format_args!("{BOLD}{name}{BOLD:#}  {DIM}{}{DIM:#}", session.id));
        output.table(rows);
        listed.push(ListedSession { name: &session.name, id: &session.id, vars });
    }
    if sessions.is_empty() {
        output.line("no sessions; `mcpsync env set KEY` creates one");
    }
    output.succeed(ListResult { sessions: listed })
}

#[derive(Serialize)]
struct UnsetResult {
    removed: Vec<String>,
}

fn unset(
    store: &Store,
    session: &str,
    keys: &[String],
    output: &mut Output,
) -> Result<Status, Failure> {
    let removed = store.unset(session, keys)?;
    if removed.is_empty() {
        output.line("nothing to remove");
    } else {
        output.line(format_args!("removed {}", removed.join(", ")));
    }
    Ok(output.succeed(UnsetResult { removed }))
}

#[derive(Serialize)]
struct DeleteResult {
    session: String,
    session_id: String,
}

fn delete(store: &Store, session: &str, output: &mut Output) -> Result<Status, Failure> {
    let deleted = store.delete(session)?;
    output.line(format_args!("deleted the session `{}`", deleted.name));
    Ok(output.succeed(DeleteResult { session: deleted.name, session_id: deleted.id }))
}
