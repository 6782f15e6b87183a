//! `mcpsync outdated`

use mcp_model::{Code, Diagnostic, GitBase, Manifest, Server, shell_word};
use mcpsync_adapters_core::Scope;
use mcpsync_engine::{BaseCopy, Project};
use mcpsync_runtime::{Fetcher, NewerRelease, ProjectContext, Supervisor};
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
    kind: Kind,
    /// The package, or the repository.
    source: String,
    current: String,
    newest: String,
    command: String,
}

/// What has fallen behind.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    /// The exact version in a server's command.
    Version,
    Pin,
    /// The tag that a base's `ref` names.
    Tag,
    /// The copy of a base that follows a branch.
    Commit,
}

impl Kind {
    /// The others are moved by `pin --update` and `fetch --update`.
    fn is_in_manifest(self) -> bool {
        matches!(self, Self::Version | Self::Tag)
    }
}

/// What was found out about one base or server: `None` if it is up to date.
type Lookup = Result<Option<Outdated>, Diagnostic>;

pub(super) fn run(
    project: &Project<'_>,
    args: &OutdatedArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let source = project.manifest()?;
    let mut copies = project.git_bases()?;
    let mut servers = source.choose(&[])?;
    if !args.names.is_empty() {
        copies.retain(|copy| args.names.contains(&copy.base.name()));
        let mut others = args.names.clone();
        others.retain(|name| copies.iter().all(|copy| copy.base.name() != *name));
        servers = if others.is_empty() { Vec::new() } else { source.choose(&others)? };
    }

    let fetcher = fetcher(project, output)?;
    let mut lookups: Vec<_> =
        copies.iter().map(|copy| look_up_base(project, &fetcher, copy)).collect();
    lookups.extend(look_up_servers(project, source.manifest(), &servers)?);
    let mut found = Vec::new();
    let mut errors = Vec::new();
    for lookup in lookups {
        match lookup {
            Ok(outdated) => found.extend(outdated),
            Err(error) if error.code() == Code::INTERRUPTED => return Err(error.into()),
            Err(error) => errors.push(error),
        }
    }
    if args.update && errors.is_empty() && found.iter().any(|it| it.kind.is_in_manifest()) {
        return update(project, &fetcher, &copies, &found, output);
    }

    if !found.is_empty() {
        show(&found, output);
    } else if errors.is_empty() {
        output.line("no exact version, pin or base has a newer release");
    }
    let status = Status::incomplete_if(!errors.is_empty());
    output.conclude(status, &errors, || serde_json::json!({ "outdated": found }));
    Ok(status)
}

fn show(found: &[Outdated], output: &mut Output) {
    let mut rows = vec![header(["name", "current", "newest", "to move it"])];
    for outdated in found {
        rows.push(vec![
            (BOLD, outdated.name.clone()),
            (PLAIN, outdated.current.clone()),
            (GREEN, outdated.newest.clone()),
            (PLAIN, outdated.command.clone()),
        ]);
    }
    output.table(rows);
}

fn command_to_move(project: &Project<'_>, kind: Kind, name: &str) -> String {
    let flags = if project.scope() == Scope::User { "--user --update" } else { "--update" };
    match kind {
        Kind::Version | Kind::Tag => format!("mcpsync outdated {flags} {}", shell_word(name)),
        Kind::Pin => format!("mcpsync pin {flags} {}", shell_word(name)),
        Kind::Commit => format!("mcpsync fetch {flags}"),
    }
}

fn look_up_base(project: &Project<'_>, fetcher: &Fetcher, copy: &BaseCopy) -> Lookup {
    let base = &copy.base;
    let upstream = fetcher.look_for_newer(base)?;
    let outdated = |kind, current, newest| Outdated {
        name: base.name(),
        kind,
        source: base.url().to_owned(),
        current,
        newest,
        command: command_to_move(project, kind, &base.name()),
    };
    // Only the base that names another can move it to a new tag.
    if copy.is_in_manifest
        && let Some(tag) = upstream.newer_tag
    {
        return Ok(Some(outdated(Kind::Tag, base.reference().to_owned(), tag)));
    }
    let fetched = copy.commit.as_deref().unwrap_or_default();
    let newer_commit = upstream.commit.filter(|commit| commit != fetched);
    Ok(newer_commit.map(|commit| outdated(Kind::Commit, short(fetched), short(&commit))))
}

fn look_up_servers(
    project: &Project<'_>,
    manifest: &Manifest,
    servers: &[&Server],
) -> Result<Vec<Lookup>, Failure> {
    let settings = Settings::read();
    let machine = system::machine(project.host());
    let supervisor = Supervisor::new()?;
    let progress = Progress::new(settings.progress, WithoutTerminal::Silent);
    let show_step = |step: &str| progress.show(step);
    let mut context = ProjectContext::new(&machine, manifest, project.root(), settings.timeout());
    context.progress = &show_step;
    let mut lookups = Vec::new();
    for server in servers {
        lookups.push(match supervisor.newer_release(&context, server) {
            Ok(release) => Ok(release.map(|release| of_release(project, &server.name, release))),
            Err(error) => Err(error.with_server(&server.name)),
        });
    }
    Ok(lookups)
}

fn of_release(project: &Project<'_>, server: &str, release: NewerRelease) -> Outdated {
    let kind = if release.is_named { Kind::Version } else { Kind::Pin };
    Outdated {
        name: server.to_owned(),
        kind,
        source: release.package,
        current: release.current,
        newest: release.newest,
        command: command_to_move(project, kind, server),
    }
}

fn update(
    project: &Project<'_>,
    fetcher: &Fetcher,
    copies: &[BaseCopy],
    found: &[Outdated],
    output: &mut Output,
) -> Result<Status, Failure> {
    let mut bases = Vec::new();
    let mut versions = Vec::new();
    for outdated in found {
        if outdated.kind == Kind::Version {
            versions.push((outdated.name.clone(), outdated.newest.clone()));
        } else if outdated.kind == Kind::Tag
            && let Some(copy) = copies.iter().find(|copy| copy.base.name() == outdated.name)
        {
            let moved =
                GitBase::new(copy.base.url(), Some(&outdated.newest), Some(copy.base.path()))?;
            bases.push(moved);
        }
    }
    write::run(project, &WriteArgs::default(), false, output, |options| {
        let mut report = project.fetch_and_upgrade(&bases, &versions, options, |base| {
            fetcher.fetch(base, None, &|step| Progress::Lines.show(step)).map(drop)
        })?;
        report.diagnostics.extend(fetcher.take_warnings());
        Ok(report)
    })
}
