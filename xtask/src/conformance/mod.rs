//! Syncs hard cases, starts each real client, and compares what its servers receive with what was
//! meant.

mod cases;
mod drivers;
mod editors;
mod install;
mod lab;
mod model;
mod oauth;
mod recorder;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mcp_model::Server;
use mcpsync_adapters_core::{Host, Os, Profile, Scope, TargetAdapter};
use serde_json::{Value, json};

use self::drivers::{DRIVERS, Driver, Tools};
use self::lab::{Lab, VARIABLES};
pub(crate) use self::oauth::{log_in, play};
pub(crate) use self::recorder::record;
use crate::tools;

/// Every variable's value during the sync. It must reach no file.
const FROZEN: &str = "frozen-at-sync";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these clients
    #[arg(long, value_delimiter = ',')]
    clients: Vec<String>,
    /// The launcher to sync with, in place of the default
    #[arg(long)]
    launcher: Option<String>,
    /// Install and build nothing, and take the clients and mcpsync from PATH
    #[arg(long)]
    from_path: bool,
    /// Install the clients, and stop
    #[arg(long, conflicts_with = "from_path")]
    install_only: bool,
    /// Run the official suite's OAuth scenarios, and no client
    #[arg(long, conflicts_with_all = ["clients", "install_only"])]
    oauth: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Exact,
    /// The server was never reached, and the sync said that it is left out.
    LeftOut,
    /// The server got something else, whatever the sync said, or was lost without a word.
    Wrong,
}

struct Graded {
    case: String,
    verdict: Verdict,
    difference: String,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if options.oauth {
        return oauth::run(options.from_path);
    }
    let ids: Vec<_> = DRIVERS.iter().map(|driver| driver.id).collect();
    ensure!(
        options.clients.iter().all(|id| ids.contains(&id.as_str())),
        "the clients are {}",
        ids.join(", ")
    );
    let mut all = Vec::new();
    let mut failed = Vec::new();
    for driver in DRIVERS {
        if !options.clients.is_empty() && options.clients.iter().all(|id| id != driver.id) {
            continue;
        }
        match try_client(driver, options) {
            Ok(graded) => all.extend(graded),
            Err(error) => {
                println!("{:11} failed: {error:#}", driver.id);
                failed.push(driver.id);
            }
        }
    }
    println!("{:11} {}", "all", summary(&all));
    ensure!(failed.is_empty(), "these clients could not be run: {}", failed.join(", "));
    ensure!(
        all.iter().all(|case| case.verdict != Verdict::Wrong),
        "a server received something else, or was left out without a warning"
    );
    Ok(())
}

fn profile_of(driver: &Driver) -> Option<&'static Profile> {
    crate::docs::profiles().into_iter().find(|profile| profile.id() == driver.id)
}

fn try_client(driver: &Driver, options: &Options) -> Result<Vec<Graded>> {
    let profile = profile_of(driver).context("it has no profile")?;
    let mut folders: Vec<PathBuf> = Vec::new();
    if !options.from_path {
        let release = profile.tested_release().context("its profile names no release")?;
        folders = install::install(driver.id, driver.package, release)?;
        if options.install_only {
            return Ok(Vec::new());
        }
        folders.extend(tools::build("mcpsync", "dev")?.parent().map(Path::to_owned));
    }
    let scratch = tempfile::tempdir()?;
    let base = scratch.path().canonicalize()?;
    let lab = Lab {
        home: base.join("home"),
        project: base.join("project"),
        logs: base.join("logs"),
        path: tools::path_with(&folders.iter().map(PathBuf::as_path).collect::<Vec<_>>())?,
        model: model::Model::start()?,
    };
    let graded = grade(driver, profile, &lab, options.launcher.as_deref())?;
    let tools = match driver.tools {
        Tools::SentToModel => "tools as the model got them",
        Tools::Listed => "tools as it lists them",
        Tools::Counted => "tools as it counts them",
        Tools::NotSeen => "tools not seen",
    };
    println!("{:11} {}; {tools}", driver.id, summary(&graded));
    for Graded { case, verdict, difference } in &graded {
        match verdict {
            Verdict::Exact => {}
            Verdict::LeftOut => println!("  left out {case}"),
            Verdict::Wrong => println!("  WRONG {case}: {difference}"),
        }
    }
    Ok(graded)
}

fn summary(graded: &[Graded]) -> String {
    let count = |verdict| graded.iter().filter(|case| case.verdict == verdict).count();
    let [exact, left_out, wrong] = [Verdict::Exact, Verdict::LeftOut, Verdict::Wrong].map(count);
    format!("{exact} exact, {left_out} left out, {wrong} wrong")
}

fn grade(
    driver: &Driver,
    profile: &Profile,
    lab: &Lab,
    launcher: Option<&str>,
) -> Result<Vec<Graded>> {
    for folder in [&lab.home, &lab.logs, &lab.project.join("tools")] {
        std::fs::create_dir_all(folder)?;
    }
    tools::output(&mut lab.command("git init --quiet"))?;
    let servers = cases::cases(lab)?;
    let warned = sync(profile, lab, &servers, launcher)?;

    let said = (driver.connect)(lab)?;
    ensure!(lab.logs.join("control").exists(), "it started no server, and said:\n{said}");
    let requests = lab.model.requests();
    let difference_in_tools = |server: &Server| match driver.tools {
        Tools::SentToModel => cases::difference_in_tools(server, &requests),
        Tools::Listed => cases::difference_in_tools(server, &said),
        Tools::Counted => {
            cases::difference_in_count(server, &profile.entry_name(&server.name), &requests)
        }
        Tools::NotSeen => None,
    };
    let mut graded = Vec::new();
    for server in &servers {
        let received = recorder::received(&lab.logs.join(recorder::slug(&server.name)));
        let difference = cases::difference(&cases::meant(server, lab), &received)
            .or_else(|| difference_in_tools(server));
        let verdict = match difference {
            None => Verdict::Exact,
            Some(_) if received.is_null() && warned.contains(&server.name) => Verdict::LeftOut,
            Some(_) => Verdict::Wrong,
        };
        graded.push(Graded {
            case: server.name.clone(),
            verdict,
            difference: difference.unwrap_or_default(),
        });
    }
    Ok(graded)
}

/// Syncs the servers to the client, and returns the names of those that got a warning.
fn sync(
    profile: &Profile,
    lab: &Lab,
    servers: &[Server],
    launcher: Option<&str>,
) -> Result<Vec<String>> {
    let is_user_only = profile.locate(Scope::Project, &Host::new(Os::CURRENT, "/")).is_empty();
    let folder = if is_user_only { lab.home.join(".config/mcpsync") } else { lab.project.clone() };
    let entries: Value = servers.iter().map(|server| (&server.name, server.to_json())).collect();
    tools::write(&folder.join("mcpsync.jsonc"), json!({ "mcpServers": entries }).to_string())?;

    let mut command = lab.command(&format!("mcpsync sync --json --target {}", profile.id()));
    if let Some(launcher) = launcher {
        command.args(["--launcher", launcher]);
    }
    command.args(is_user_only.then_some("--user")).envs(VARIABLES.map(|(name, _)| (name, FROZEN)));
    let report: Value = serde_json::from_slice(&command.output()?.stdout)?;
    let file = report["files"][0]["path"].as_str().context("the sync wrote no file")?;
    ensure!(
        !std::fs::read_to_string(lab.project.join(file))?.contains(FROZEN),
        "a value leaked into {file}"
    );
    let diagnostics = report["diagnostics"].as_array().into_iter().flatten();
    let warnings = diagnostics.filter(|found| found["severity"] == "warning");
    Ok(warnings.filter_map(|found| Some(found["server"].as_str()?.to_owned())).collect())
}

#[cfg(test)]
mod tests {
    use super::DRIVERS;

    #[test]
    fn exactly_the_clients_that_are_said_to_be_run_have_a_driver() {
        let run = crate::docs::profiles()
            .into_iter()
            .filter(|profile| profile.tested_release().is_some());
        let run: Vec<_> = run.map(|profile| profile.id()).collect();
        assert_eq!(run, DRIVERS.iter().map(|driver| driver.id).collect::<Vec<_>>());
    }
}
