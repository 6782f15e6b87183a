//! Calls the function of `ops` that a command stands for, and shows its outcome.

mod audit;
mod call;
mod check;
mod entry_state;
mod env;
mod explain;
mod fetch;
mod generate;
mod list;
mod login;
mod pin;
pub(crate) mod run;
mod sync;
mod targets;
mod tools;

use mcpsync::ops::{self, Changes, CheckOptions, Context, Failure, OutdatedReport, Status, Ui};

use super::args::{AddArgs, Cli, Command, InitArgs};
use super::output::Output;

pub(crate) fn run(cli: &Cli, output: &mut Output) -> Result<Status, Failure> {
    if let Some(folder) = &cli.directory {
        std::env::set_current_dir(folder).map_err(|error| {
            Failure::usage(
                format!("cannot change to {folder}: {error}"),
                "check the path after `-C`",
            )
        })?;
    }
    let terminal = output.terminal(cli);
    let open = || {
        let context = Context::open(".".into(), cli.layer())?;
        Ok::<_, Failure>(context.with_scope(cli.command_scope()).with_ui(&*terminal))
    };
    Ok(match &cli.command {
        Command::Init(args) => init(&open()?, args, cli.user && output.is_interactive(), output)?,
        Command::Eject { dry_run } => output.show_changes(ops::eject(&open()?, *dry_run)?),
        Command::Import(args) => output.show_changes(ops::import(&open()?, &args.options()?)?),
        Command::Sync(args) => sync::run(&open()?, args, output)?,
        Command::Add(args) => add(&open()?, args, output)?,
        Command::Search(args) => {
            let found = ops::search(&args.options(), &|line| terminal.show_progress(line))?;
            output.show(found, fetch::show_search)
        }
        Command::Remove(args) => {
            output.show_changes(ops::remove(&open()?, &args.names, &args.write.options()?)?)
        }
        Command::Enable(args) => output.show_changes(ops::enable(&open()?, &args.options()?)?),
        Command::Disable(args) => output.show_changes(ops::disable(&open()?, &args.options()?)?),
        Command::Use(args) if args.all || !args.groups.is_empty() => {
            let groups = (!args.all).then_some(&args.groups[..]);
            output.show_changes(ops::use_groups(&open()?, groups, &args.write.options()?)?)
        }
        Command::Use(_) => output.show(ops::groups(&open()?)?, list::show_groups),
        Command::Tools(args) => {
            output.show(ops::tools(&open()?, &args.options()?)?, |report, output| {
                tools::show(report, args.names.is_empty(), output);
            })
        }
        Command::Call(args) => call::run(&open()?, args, output)?,
        Command::Undo => {
            output.show(ops::undo(&open()?)?, |changes, output| output.undone(changes))
        }
        Command::List(args) => output.show(ops::list(&open()?, &args.options()?)?, list::show),
        Command::Explain(args) => {
            output.show(ops::explain(&open()?, &args.name, &args.view.options()?)?, explain::show)
        }
        Command::Targets => output.show(ops::targets(&open()?)?, |clients, output| {
            targets::show(clients, cli.user, output);
        }),
        Command::Check(args) => check::run(&open()?, &args.options()?, output)?,
        Command::Run { name } => run::start(ops::run(&open()?, name)?, output),
        Command::Login(args) => {
            output.show(ops::log_in(&open()?, &args.server, std::io::stdin())?, login::show_login)
        }
        Command::Logout { server } => {
            output.show(ops::log_out(&open()?, server)?, login::show_logout)
        }
        Command::Env(args) => env::run(&open()?, args, output)?,
        Command::Pin(args) => {
            output.show(ops::pin(&open()?, &args.options())?, |report, output| {
                pin::show(report, args.remove, output);
            })
        }
        Command::Fetch(args) => {
            let outcome = ops::fetch(&open()?, args.update)?;
            let is_done = outcome.status == Status::Done;
            output.show(outcome, |report, output| fetch::show(report, is_done, output))
        }
        Command::Outdated(args) => {
            let outcome = ops::outdated(&open()?, &args.options())?;
            let is_done = outcome.status == Status::Done;
            output.show(outcome, |report, output| match report {
                OutdatedReport::Found { outdated } => {
                    fetch::show_outdated(outdated, is_done, output)
                }
                OutdatedReport::Updated(changes) => output.changes(changes),
            })
        }
        Command::Audit(args) => audit::run(&open()?, args, output)?,
        Command::Export(args) => {
            output.show(ops::export(&open()?, &args.options())?, |file, output| {
                if !file.text.is_empty() {
                    output.verbatim(file.text.strip_suffix('\n').unwrap_or(&file.text));
                }
            })
        }
        Command::Serve(args) => {
            ops::serve(Context::open(".".into(), cli.layer())?, args.options())?;
            Status::Done
        }
        Command::Schema => output.document(&format!("{:#}", ops::schema())),
        Command::Completions { shell } => output.document(&generate::completions(*shell)),
        Command::Man => output.document(&generate::man_page()),
    })
}

/// With `has_synced`, the user has seen the plan, and is shown what works now.
fn init(
    context: &Context<'_>,
    args: &InitArgs,
    has_synced: bool,
    output: &mut Output,
) -> Result<Status, Failure> {
    let outcome = ops::init(context, &args.options()?)?;
    let has_entries = |changes: &Changes| changes.applied && changes.files.len() > 1;
    if !has_synced
        || outcome.status != Status::Done
        || !outcome.report.as_ref().is_some_and(has_entries)
    {
        return Ok(output.show_changes(outcome));
    }
    let mut checked = ops::check(context, &CheckOptions::default())?;
    checked.diagnostics.retain(|found| found.is_error());
    checked.diagnostics.extend(outcome.diagnostics);
    checked.next.extend(outcome.report.into_iter().flat_map(|changes| changes.steps));
    output.show(checked, |report, output| check::show_cells(report, false, output));
    Ok(Status::Done)
}

fn add(context: &Context<'_>, args: &AddArgs, output: &mut Output) -> Result<Status, Failure> {
    let options = args.options()?;
    let outcome = ops::add(context, &options)?;
    let names: Vec<_> = outcome.report.iter().flat_map(|added| added.to_check.clone()).collect();
    let status = output.show(outcome, |added, output| output.changes(&added.changes));
    if names.is_empty() || !output.confirm("Start it now, to see whether it works?") {
        return Ok(status);
    }
    check::run(context, &CheckOptions { names, offline: false, view: options.write.view }, output)
}
