//! `mcpsync run`

use camino::Utf8Path;
use mcp_model::{Diagnostic, Invocation};
use mcpsync_engine::Project;
use mcpsync_runtime::{Launch, Machine};

use super::machine::store::machine_of;
use super::machine::system;
use super::{Context, Failure, Layer, Outcome, Status};

/// Prepares the manifest's server of this name. [`Launch::serve`] then runs it.
///
/// # Errors
/// If there is no such server.
pub fn run(context: &Context<'_>, name: &str) -> Result<Outcome<Launch>, Failure> {
    let source = context.project.source()?;
    let (server, root) = (source.server(name)?, context.project.workspace());
    Ok(outcome_of(context.machine().prepare(source.manifest(), server, root)))
}

/// Prepares the server that the arguments in a client's entry describe. It reads no manifest.
///
/// # Errors
/// If the arguments are not understood.
pub fn run_entry(args: &[String]) -> Result<Outcome<Launch>, Failure> {
    let invocation = Invocation::from_args(args)?;
    Ok(outcome_of(machine_for(&invocation, args)?.prepare_entry(&invocation)))
}

/// The command that starts this program again, if its client has kept from it the way to the keychain.
pub fn restart_for_keychain() -> Option<std::process::Command> {
    let variables = system::machine(&system::host().ok()?).store().vault().lacking_variables()?;
    let mut command = std::process::Command::new(std::env::current_exe().ok()?);
    command.args(std::env::args_os().skip(1)).envs(variables);
    Some(command)
}

/// The machine as the entry's owner sees it: the user, or the project in which the client works.
fn machine_for(invocation: &Invocation, args: &[String]) -> Result<Machine, Failure> {
    let (host, server) = (system::host()?, &invocation.server);
    let variables = server.variables();
    if variables.is_empty() {
        return Ok(system::machine(&host));
    }
    // A client with no folder open leaves its placeholder as text.
    let root = invocation.root.as_deref().map(Utf8Path::new).filter(|root| root.is_dir());
    let folder = root.unwrap_or(".".into());
    let project = Project::discover(folder, host, &[])?;
    if invocation.is_users {
        return Ok(machine_of(&project.into_user_scope()));
    }
    let machine = machine_of(&project);
    let session = server.session.as_deref();
    if variables.iter().any(|name| machine.withholding_session(session, name).is_some()) {
        // The user's entries did not always say whose they are, but the user's record knows them.
        let user = Context::open(folder, Layer::User)?;
        let mut words: Vec<_> = args.iter().map(String::as_str).collect();
        words.retain(|word| !word.starts_with(Invocation::ROOT_FLAG));
        if user.project.has_written_entry(&server.name, &words, "--owner=user") {
            return Ok(user.machine());
        }
    }
    Ok(machine)
}

fn outcome_of(prepared: Result<Launch, Vec<Diagnostic>>) -> Outcome<Launch> {
    match prepared {
        Ok(launch) => {
            let warnings = launch.warnings().to_vec();
            Outcome::new(launch, warnings)
        }
        Err(problems) => Outcome::without_report(Status::Incomplete, problems),
    }
}
