//! `mcpsync env`

use std::io::{IsTerminal, Read};
use std::process::Command;

use mcpsync::ops::env::{self, Needs, Sessions, SetReport};
use mcpsync::ops::{Context, Failure, Status};
use mcpsync_runtime::{Session, Stored, VariableNeed};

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
        Some(EnvCommand::Allow { name, remove }) => {
            output.show(env::allow(context, name, !remove)?, |report, output| {
                let may = if report.allowed { "may" } else { "may not" };
                let line =
                    format!("{} {may} read the session `{}`", report.project, report.session);
                output.line(printable(&line));
            })
        }
        Some(EnvCommand::Exec { program, args }) => {
            hand_over(env::exec(context, session, program, args)?).map_err(|error| {
                Failure::usage(format!("cannot start `{program}`: {error}"), "check the program")
            })?
        }
        Some(EnvCommand::Decrypt) => output.show(env::decrypt(context)?, |(), output| {
            output.line(
                "values, logins and undo are plain files now; MCPSYNC_KEYCHAIN=0 keeps them so",
            );
        }),
        Some(EnvCommand::Purge) => output.show(env::purge(context)?, |purged, output| {
            let (values, changes) = (purged.replaced, purged.undo);
            output.line(format_args!(
                "deleted {values} replaced value(s), and the undo of {changes} change(s)"
            ));
        }),
    })
}

/// The command replaces this process, so it has its signals and gives its exit code.
#[cfg(unix)]
fn hand_over(mut command: Command) -> std::io::Result<Status> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn hand_over(mut command: Command) -> std::io::Result<Status> {
    Ok(Status::OfServer(command.status()?.code().unwrap_or(1)))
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
        // The store refuses what is longer than its limit, even less a final line break.
        std::io::read_to_string(std::io::stdin().take(Stored::MAX_SIZE as u64 + 3))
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
    match needs.encrypted {
        Some(true) => output.line(format_args!("{DIM}stored values are encrypted, under a key in your keychain{DIM:#}")),
        Some(false) => output.line(format_args!("{DIM}stored values are not encrypted; where there is a keychain, `env set` encrypts them{DIM:#}")),
        None => {}
    }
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
    let session = printable(&set.session);
    let place = if set.session == Session::DEFAULT {
        "for your own servers".to_owned()
    } else if std::path::Path::new(&set.session).is_absolute() {
        format!("for the project {session}")
    } else {
        format!("in the session `{session}`")
    };
    let how = if set.encrypted { "" } else { " (not encrypted: no keychain is in use)" };
    output.line(format_args!("set {names} {place}{how}"));
    if !set.synced.is_empty() {
        output.line(format_args!(
            "updated {}; restart those clients",
            printable(&set.synced.join(", "))
        ));
    }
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
