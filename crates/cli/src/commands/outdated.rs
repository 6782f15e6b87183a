//! `mcpsync outdated`

use mcp_model::{Code, Diagnostic, GitBase, shell_word};
use mcpsync_engine::{BaseCopy, Project};
use mcpsync_runtime::{Fetcher, ProjectContext, Supervisor};
use serde::Serialize;

use super::fetch::{fetcher, short};
use super::write;
use crate::args::{OutdatedArgs, WriteArgs};
use crate::failure::{Failure, Status};
use crate::output::{BOLD, GREEN, Output, PLAIN, Progress, WithoutTerminal, header};
use crate::settings::Settings;
use crate::system;

#[derive(Serialize)]
struct Outdated {
    name: String,
    /// `version`, `pin`, `tag` or `commit`.
    kind: &'static str,
    /// The package, or the repository.
    source: String,
    current: String,
    newest: String,
    command: String,
}

pub(super) fn run(
    project: &Project<'_>,
    args: &OutdatedArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let source = project.manifest()?;
    let mut copies = project.git_bases()?;
    let mut server_names = args.names.clone();
    server_names.retain(|name| copies.iter().all(|copy| copy.base.name() != *name));
    copies.retain(|copy| args.names.is_empty() || args.names.contains(&copy.base.name()));
    let servers = if server_names.is_empty() && !args.names.is_empty() {
        Vec::new()
    } else {
        source.choose(&server_names)?
    };

    let (fetcher, mut results) = (fetcher(project, output)?, Vec::new());
    for copy in &copies {
        results.push(of_base(&fetcher, copy));
    }
    {
        let (settings, machine, supervisor) =
            (Settings::read(), system::machine(project.host()), Supervisor::new()?);
        let progress = Progress::new(settings.progress, WithoutTerminal::Silent);
        let show_step = |step: &str| progress.show(step);
        let mut context =
            ProjectContext::new(&machine, source.manifest(), project.root(), settings.timeout());
        context.progress = &show_step;
        for server in servers {
            let newer = supervisor
                .newer_release(&context, server)
                .map_err(|error| error.with_server(&server.name));
            results.push(newer.map(|newer| {
                let newer = newer?;
                let (kind, verb) =
                    if newer.is_named { ("version", "outdated") } else { ("pin", "pin") };
                let command = format!("mcpsync {verb} --update {}", shell_word(&server.name));
                Some(Outdated {
                    name: server.name.clone(),
                    kind,
                    source: newer.package,
                    current: newer.current,
                    newest: newer.newest,
                    command,
                })
            }));
        }
    }
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(outdated) => found.extend(outdated),
            Err(error) if error.code() == Code::INTERRUPTED => return Err(error.into()),
            Err(error) => errors.push(error),
        }
    }
    if args.update
        && errors.is_empty()
        && found.iter().any(|outdated| ["version", "tag"].contains(&outdated.kind))
    {
        return update(project, &fetcher, &copies, &found, output);
    }

    let mut rows = vec![header(["name", "current", "newest", "to move it"])];
    for outdated in &mut found {
        if project.workspace() != project.root() {
            outdated.command = outdated.command.replacen("--update", "--user --update", 1);
        }
        let Outdated { name, current, newest, command, .. } = outdated;
        rows.push(vec![
            (BOLD, name.clone()),
            (PLAIN, current.clone()),
            (GREEN, newest.clone()),
            (PLAIN, command.clone()),
        ]);
    }
    if !found.is_empty() {
        output.table(rows);
    } else if errors.is_empty() {
        output.line("no exact version, pin or base has a newer release");
    }
    let status = Status::incomplete_if(!errors.is_empty());
    output.conclude(status, &errors, || serde_json::json!({ "outdated": found }));
    Ok(status)
}

fn of_base(fetcher: &Fetcher, copy: &BaseCopy) -> Result<Option<Outdated>, Diagnostic> {
    let base = &copy.base;
    let (kind, current, newest, command) = match fetcher.look_for_newer(base)? {
        // Only the base that names another can move it to a new tag.
        (_, Some(tag)) if copy.is_in_manifest => (
            "tag",
            base.reference().to_owned(),
            tag,
            format!("mcpsync outdated --update {}", base.name()),
        ),
        (Some(commit), _) if Some(&commit) != copy.commit.as_ref() => (
            "commit",
            short(copy.commit.as_deref().unwrap_or_default()),
            short(&commit),
            "mcpsync fetch --update".to_owned(),
        ),
        _ => return Ok(None),
    };
    Ok(Some(Outdated {
        name: base.name(),
        kind,
        source: base.url().to_owned(),
        current,
        newest,
        command,
    }))
}

fn update(
    project: &Project<'_>,
    fetcher: &Fetcher,
    copies: &[BaseCopy],
    found: &[Outdated],
    output: &mut Output,
) -> Result<Status, Failure> {
    let (mut bases, mut versions) = (Vec::new(), Vec::new());
    for outdated in found {
        if outdated.kind == "version" {
            versions.push((outdated.name.clone(), outdated.newest.clone()));
        } else if outdated.kind == "tag"
            && let Some(BaseCopy { base, .. }) =
                copies.iter().find(|copy| copy.base.name() == outdated.name)
        {
            let moved = GitBase::new(base.url(), Some(&outdated.newest), Some(base.path()))?;
            fetcher.fetch(&moved, None, &|step| Progress::Lines.show(step))?;
            bases.push(moved);
        }
    }
    write::run(project, &WriteArgs::default(), false, output, |options| {
        project.upgrade(&bases, &versions, options)
    })
}
