//! One module for each command.

mod add;
mod check;
mod env;
mod explain;
mod generate;
mod import;
mod list;
mod pin;
pub(crate) mod run;
mod serve;
mod sync;
mod targets;
mod write;

use mcpsync_engine::Project;

use crate::args::{Cli, Command};
use crate::clients;
use crate::failure::{Failure, Status};
use crate::git::Git;
use crate::output::{Output, Tense};

pub(crate) fn run(cli: &Cli, output: &mut Output) -> Result<Status, Failure> {
    if let Some(folder) = &cli.directory {
        std::env::set_current_dir(folder).map_err(|error| {
            Failure::usage(
                format!("cannot change to {folder}: {error}"),
                "check the path after `-C`",
            )
        })?;
    }
    let project = || project(cli.user);
    match &cli.command {
        Command::Init(args) => import::init(&project()?, args, output),
        Command::Import(args) => import::run(&project()?, args, output),
        Command::Sync(args) => sync::run(&project()?, args, output),
        Command::Add(args) => add::run(&project()?, args, output),
        Command::Remove(args) => {
            let project = project()?;
            write::run(&project, &args.write, false, output, |options| {
                project.remove(&args.names, options)
            })
        }
        Command::Undo => {
            let project = project()?;
            let report = project.undo()?;
            let status = Status::incomplete_if(report.has_errors());
            output.report(&project, &report, Tense::Undone, status);
            Ok(status)
        }
        Command::List(args) => list::run(&project()?, args, output),
        Command::Explain(args) => explain::run(&project()?, args, output),
        Command::Targets => targets::run(&project()?, output),
        Command::Check(args) => check::run(&project()?, args, output),
        Command::Run { name } => run::named(&project()?, name, output),
        Command::Env(args) => env::run(&project()?, args, output),
        Command::Pin(args) => pin::run(&project()?, args, output),
        Command::Serve(args) => serve::run(project()?, args),
        Command::Schema => Ok(output.document(&generate::schema())),
        Command::Completions { shell } => Ok(output.document(&generate::completions(*shell))),
        Command::Man => Ok(output.document(&generate::man_page())),
    }
}

fn project(user: bool) -> Result<Project<'static>, Failure> {
    let host = clients::host()?;
    let host = match user.then(clients::own_path).flatten() {
        Some(path) => host.with_program(path),
        None => host,
    };
    let project = Project::discover(".".into(), host, &clients::ALL)?.with_version_control(&Git);
    Ok(if user { project.into_user_scope() } else { project })
}
