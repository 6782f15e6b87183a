//! One module for each command.

mod add;
mod call;
mod check;
mod entry_state;
mod env;
mod explain;
mod fetch;
mod generate;
mod groups;
mod import;
mod inherited;
mod list;
mod local_values;
mod login;
mod missing_values;
mod no_op;
mod offered;
mod outdated;
mod pin;
mod recursive;
pub(crate) mod run;
mod search;
mod serve;
mod sync;
mod targets;
mod tools;
mod user_servers;
mod write;

use mcpsync_engine::Project;

use crate::args::{Cli, Command};
use crate::failure::{Failure, Status};
use crate::git::Git;
use crate::output::{Output, Tense};
use crate::registry::Registry;
use crate::system;

pub(crate) fn run(cli: &Cli, output: &mut Output) -> Result<Status, Failure> {
    if let Some(folder) = &cli.directory {
        std::env::set_current_dir(folder).map_err(|error| {
            Failure::usage(
                format!("cannot change to {folder}: {error}"),
                "check the path after `-C`",
            )
        })?;
    }
    let project = || open_project(cli);
    match &cli.command {
        Command::Init(args) => import::init(&project()?, args, output),
        Command::Import(args) => import::run(&project()?, args, output),
        Command::Sync(args) if args.recursive => recursive::run(&project()?, args, output),
        Command::Sync(args) => sync::run(&project()?, args, output),
        Command::Add(args) => add::run(&project()?, args, output),
        Command::Search(args) => search::run(args, output),
        Command::Remove(args) => {
            let project = project()?;
            write::run(&project, &args.write, false, output, |options| {
                project.remove(&args.names, options)
            })
        }
        Command::Enable(args) => {
            let project = project()?;
            write::run(&project, &args.servers.write, false, output, |options| match &args.tool[..]
            {
                [] => project.enable(&args.servers.names, options),
                tools => project.enable_tools(&args.servers.names, tools, options),
            })
        }
        Command::Disable(args) => {
            let project = project()?;
            write::run(&project, &args.servers.write, false, output, |options| match &args.tool[..]
            {
                [] => project.disable(&args.servers.names, options),
                tools => project.disable_tools(&args.servers.names, tools, options),
            })
        }
        Command::Use(args) => groups::run(&project()?, args, output),
        Command::Tools(args) => tools::run(&project()?, args, output),
        Command::Call(args) => call::run(&project()?, args, output),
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
        Command::Login(args) => login::log_in(&project()?, args, output),
        Command::Logout { server } => login::log_out(&project()?, server, output),
        Command::Env(args) => env::run(&project()?, args, output),
        Command::Pin(args) => pin::run(&project()?, args, output),
        Command::Fetch(args) => fetch::run(&project()?, args, output),
        Command::Outdated(args) => outdated::run(&project()?, args, output),
        Command::Serve(args) => serve::run(project()?, args),
        Command::Schema => Ok(output.document(&generate::schema())),
        Command::Completions { shell } => Ok(output.document(&generate::completions(*shell))),
        Command::Man => Ok(output.document(&generate::man_page())),
    }
}

/// The project in the current folder, or with `--user` the user's own.
fn open_project(cli: &Cli) -> Result<Project<'static>, Failure> {
    if cli.user && cli.is_local() {
        let message = "`--user` has no personal layer, since that manifest is your own";
        return Err(Failure::usage(message, "use either `--user` or `--local`"));
    }
    let mut host = system::host()?;
    // A user's own files are not shared, so their entries can name this program by its path.
    if cli.user
        && let Some(path) = system::own_path()
    {
        host = host.with_program(path);
    }
    let mut registry = Registry::built_in().with_own_clients(&host);
    let faults = std::mem::take(&mut registry.faults);
    let host = registry.with_client_variables(host);
    let project = Project::discover(".".into(), host, registry.into_adapters())?;
    let mut project = project.with_version_control(&Git);
    for (id, error) in faults {
        project = project.with_faulty_profile(&id, error);
    }
    if cli.is_local() {
        return Ok(project.into_personal_layer());
    }
    Ok(if cli.user { project.into_user_scope() } else { project })
}
