//! `mcpsync env`

mod needs;

use std::io::{IsTerminal, Read};

use anstyle::Style;
use mcp_model::{Code, Diagnostic};
use mcpsync_engine::Project;
use mcpsync_runtime::{Session, Store, Stored, read_dotenv};
use serde_json::{Value, json};

use crate::args::{EnvArgs, EnvCommand, SetArgs};
use crate::clients;
use crate::failure::{Failure, Status};
use crate::output::{BOLD, DIM, Output, printable};

pub(super) fn run(
    project: &Project<'_>,
    args: &EnvArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let machine = clients::machine(project.host());
    let (store, named) = (machine.store(), args.session.as_deref());
    let session = named.unwrap_or(Session::DEFAULT);
    let result = match &args.command {
        None => return needs::run(project, &machine, named, output),
        Some(EnvCommand::Set(args)) => set(&store, session, vec![variable(args)?], output)?,
        Some(EnvCommand::Import { file, secret }) => set(
            &store,
            session,
            read_dotenv(file)?
                .into_iter()
                .map(|(key, value)| (key, Stored::value(value, *secret)))
                .collect(),
            output,
        )?,
        Some(EnvCommand::Get { key }) => {
            let session = store.session(session)?;
            let Some(stored) = session.variables.get(key) else {
                let hint =
                    mcp_model::did_you_mean(key, session.variables.keys().map(String::as_str))
                        .unwrap_or_else(|| "`mcpsync env list` shows what is".into());
                output.conclude(
                    Status::Incomplete,
                    &[Diagnostic::error(
                        Code::UNSET_VARIABLE,
                        format!("{key} is not in the session `{}`", session.name),
                    )
                    .with_hint(hint)],
                    || Value::Null,
                );
                return Ok(Status::Incomplete);
            };
            let value = stored.fetch(key, project.host().home())?;
            output.verbatim(&value);
            json!({ "session_id": session.id, "key": key, "value": value })
        }
        Some(EnvCommand::List) => list(
            project,
            named.map_or_else(|| store.sessions(), |name| Ok(vec![store.session(name)?]))?,
            output,
        ),
        Some(EnvCommand::Unset { keys }) => {
            let removed = store.unset(session, keys)?;
            output.line(if removed.is_empty() {
                "nothing to remove".into()
            } else {
                format!("removed {}", removed.join(", "))
            });
            json!({ "removed": removed })
        }
        Some(EnvCommand::Delete { name }) => {
            let deleted = store.delete(name.as_deref().unwrap_or(session))?;
            output.line(format_args!("deleted the session `{}`", deleted.name));
            json!({ "session": deleted.name, "session_id": deleted.id })
        }
    };
    output.conclude(Status::Done, &[], || result);
    Ok(Status::Done)
}

fn variable(args: &SetArgs) -> Result<(String, Stored), Failure> {
    let (key, value) = args
        .key
        .split_once('=')
        .filter(|_| args.value.is_none() && args.command.is_none())
        .map_or((&*args.key, args.value.as_deref()), |(key, value)| (key, Some(value)));
    let stored = match (value, &args.command) {
        (Some(value), _) => Stored::value(value, args.secret),
        (None, Some(command)) => Stored::command(command),
        (None, None) => Stored::value(ask(key)?, true),
    };
    Ok((key.to_owned(), stored))
}

fn ask(key: &str) -> Result<String, Failure> {
    let mut text = String::new();
    let outcome = if std::io::stdin().is_terminal() {
        rpassword::prompt_password(format!("{}: ", printable(key)))
    } else {
        std::io::stdin().take(1 << 24).read_to_string(&mut text).map(|_| text)
    };
    let text = outcome.map_err(|error| {
        Failure::usage(format!("cannot read the value: {error}"), "give it as UTF-8 text")
    })?;
    match text.strip_suffix('\n').map_or(&*text, |line| line.strip_suffix('\r').unwrap_or(line)) {
        "" => Err(Failure::usage(
            "no value was given",
            "for an empty one, write `mcpsync env set KEY ''`",
        )),
        value => Ok(value.to_owned()),
    }
}

fn set(
    store: &Store,
    session: &str,
    variables: Vec<(String, Stored)>,
    output: &mut Output,
) -> Result<Value, Failure> {
    let keys: Vec<_> = variables.iter().map(|(key, _)| key.clone()).collect();
    let session = store.set(session, variables)?;
    output.line(format_args!(
        "set {} in the session `{}`",
        if keys.is_empty() { "nothing".into() } else { keys.join(", ") },
        session.name
    ));
    Ok(json!({ "session": session.name, "session_id": session.id, "keys": keys }))
}

fn list(project: &Project<'_>, sessions: Vec<Session>, output: &mut Output) -> Value {
    let declared = super::serve::declared_secrets(project).ok();
    let mut listed = Vec::new();
    for session in &sessions {
        let shown = |name: &String, stored: &Stored| match stored.expose() {
            None => "(from a command)".to_owned(),
            Some(_) if stored.is_secret(name, declared.as_deref()) => "***".to_owned(),
            Some(value) => value.to_owned(),
        };
        let pairs: Vec<_> =
            session.variables.iter().map(|(name, stored)| (name, shown(name, stored))).collect();
        output.line(format_args!(
            "{BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}",
            printable(&session.name),
            session.id
        ));
        output.table(
            pairs
                .iter()
                .map(|(name, value)| {
                    vec![(Style::new(), format!("  {name}")), (Style::new(), value.clone())]
                })
                .collect(),
        );
        listed.push(json!({ "name": session.name, "id": session.id, "vars": pairs.into_iter().collect::<Value>() }));
    }
    if sessions.is_empty() {
        output.line("no sessions; `mcpsync env set KEY` creates one");
    }
    json!({ "sessions": listed })
}
