//! `mcpsync env`

use std::io::{IsTerminal, Read};

use mcpsync::ops::env::{self, Needs, Sessions, SetReport};
use mcpsync::ops::{Context, Failure, Status};
use mcpsync_runtime::{Stored, VariableNeed};

use crate::cli::args::{EnvArgs, EnvCommand, SetArgs};
use crate::cli::output::{BOLD, DIM, GREEN, Output, PLAIN, RED, Row, header, printable};

pub(super) fn run(
    context: &Context<'_>,
    args: &EnvArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let session = args.session.as_deref();
    Ok(match &args.command {
        None => output.show(env::needs(context, session)?, show_needs),
        Some(EnvCommand::Set(args)) => {
            output.show(env::set(context, session, vec![variable_to_set(args)?])?, show_set)
        }
        Some(EnvCommand::Import { file, secret }) => {
            output.show(env::import(context, session, file, *secret)?, show_set)
        }
        Some(EnvCommand::Get { key }) => {
            output.show(env::get(context, session, key)?, |got, output| output.verbatim(&got.value))
        }
        Some(EnvCommand::List) => output.show(env::list(context, session)?, show_sessions),
        Some(EnvCommand::Unset { keys }) => {
            output.show(env::unset(context, session, keys)?, |unset, output| {
                if unset.removed.is_empty() {
                    output.line("nothing to remove");
                } else {
                    output.line(format_args!("removed {}", unset.removed.join(", ")));
                }
            })
        }
        Some(EnvCommand::Delete { name }) => {
            let name = name.as_deref().or(session).unwrap_or_default();
            output.show(env::delete(context, name)?, |deleted, output| {
                output.line(format_args!("deleted the session `{}`", printable(&deleted.session)));
            })
        }
    })
}

/// The most bytes that are read from stdin for one value.
const MAX_VALUE: u64 = 16 << 20;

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

fn show_needs(needs: &Needs, output: &mut Output) {
    if needs.variables.is_empty() {
        return output.line("this project needs no variables");
    }
    let mut rows = vec![header(["variable", "value", "used by", "description"])];
    rows.extend(needs.variables.iter().map(row));
    output.table(rows);
}

fn row(need: &VariableNeed) -> Row {
    let value = match &need.from {
        Some(origin) => (GREEN, origin.to_string()),
        None if need.required => (RED, "missing".into()),
        None => (DIM, "optional".into()),
    };
    vec![
        (PLAIN, need.name.clone()),
        value,
        (PLAIN, need.servers.join(", ")),
        (DIM, need.description.clone().unwrap_or_default()),
    ]
}

fn show_set(set: &SetReport, output: &mut Output) {
    let names = match set.keys.len() {
        0 => "nothing".to_owned(),
        count if set.has_doubtful_keys => format!("{count} variable(s)"),
        _ => set.keys.join(", "),
    };
    output.line(format_args!("set {names} in the session `{}`", printable(&set.session)));
}

fn show_sessions(listed: &Sessions, output: &mut Output) {
    for session in &listed.sessions {
        let name = printable(&session.name);
        output.line(format_args!("{BOLD}{name}{BOLD:#}  {DIM}{}{DIM:#}", session.id));
        let row = |(name, shown): (_, &String)| {
            vec![(PLAIN, format!("  {name}")), (PLAIN, shown.clone())]
        };
        output.table(session.vars.iter().map(row).collect());
    }
    if listed.sessions.is_empty() {
        output.line("no sessions; `mcpsync env set KEY` creates one");
    }
}
