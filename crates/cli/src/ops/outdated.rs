//! `mcpsync outdated`

use mcp_model::{Code, Diagnostic, GitBase, Server, shell_word};
use mcpsync_adapters_core::Scope;
use mcpsync_engine::{BaseCopy, Project, Source};
use mcpsync_runtime::{Fetcher, NewerRelease, Supervisor};
use serde::Serialize;

use super::fetch::fetcher;
use super::{Changes, Context, Failure, Outcome, WriteOptions};

/// A server or a base that has a newer release.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Outdated {
    /// The server's or the base's name.
    pub name: String,
    /// What has fallen behind.
    pub kind: OutdatedKind,
    /// The package, or the repository.
    pub source: String,
    /// The version, tag or commit in use.
    pub current: String,
    /// The newest one.
    pub newest: String,
    /// The command that moves it.
    pub command: String,
}

/// What has fallen behind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OutdatedKind {
    /// The exact version in a server's command.
    Version,
    /// The version that a server is pinned to.
    Pin,
    /// The tag that a base's `ref` names.
    Tag,
    /// The copy of a base that follows a branch.
    Commit,
}

/// What to look at.
#[derive(Debug, Clone, Default)]
pub struct OutdatedOptions {
    /// Only these servers and bases. With none, all.
    pub names: Vec<String>,
    /// Write the newest exact versions and tags into the manifest, and sync.
    pub update: bool,
}

/// What has a newer release, or what moving to it changed.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum OutdatedReport {
    /// Nothing was written.
    Found {
        /// The bases, and then the servers.
        outdated: Vec<Outdated>,
    },
    /// The manifest was moved on.
    Updated(Changes),
}

impl OutdatedKind {
    /// The others are moved by `pin --update` and `fetch --update`.
    fn is_in_manifest(self) -> bool {
        matches!(self, Self::Version | Self::Tag)
    }
}

/// What was found out about one base or server: `None` if it is up to date.
type Lookup = Result<Option<Outdated>, Diagnostic>;

/// Looks for newer releases of the exact versions, the pins and the bases.
///
/// # Errors
/// If the manifest is missing or invalid, a name is unknown, or a signal comes.
pub fn outdated(
    context: &Context<'_>,
    args: &OutdatedOptions,
) -> Result<Outcome<OutdatedReport>, Failure> {
    let project = &context.project;
    let source = project.manifest()?;
    let mut copies = project.git_bases()?;
    let mut servers = source.choose(&[])?;
    if !args.names.is_empty() {
        copies.retain(|copy| args.names.contains(&copy.base.name()));
        let mut others = args.names.clone();
        others.retain(|name| copies.iter().all(|copy| copy.base.name() != *name));
        servers = if others.is_empty() { Vec::new() } else { source.choose(&others)? };
    }

    let fetcher = fetcher(context)?;
    let mut lookups: Vec<_> =
        copies.iter().map(|copy| look_up_base(project, &fetcher, copy)).collect();
    lookups.extend(look_up_servers(context, &source, &servers)?);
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
        return Ok(update(context, &fetcher, &copies, &found)?.map(OutdatedReport::Updated));
    }
    Ok(Outcome::new(OutdatedReport::Found { outdated: found }, errors))
}

fn short(commit: &str) -> String {
    commit.chars().take(7).collect()
}

fn command_to_move(project: &Project<'_>, kind: OutdatedKind, name: &str) -> String {
    let flags = if project.scope() == Scope::User { "--user --update" } else { "--update" };
    match kind {
        OutdatedKind::Version | OutdatedKind::Tag => {
            format!("mcpsync outdated {flags} {}", shell_word(name))
        }
        OutdatedKind::Pin => format!("mcpsync pin {flags} {}", shell_word(name)),
        OutdatedKind::Commit => format!("mcpsync fetch {flags}"),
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
        return Ok(Some(outdated(OutdatedKind::Tag, base.reference().to_owned(), tag)));
    }
    let fetched = copy.commit.as_deref().unwrap_or_default();
    let newer_commit = upstream.commit.filter(|commit| commit != fetched);
    Ok(newer_commit.map(|commit| outdated(OutdatedKind::Commit, short(fetched), short(&commit))))
}

fn look_up_servers(
    context: &Context<'_>,
    source: &Source,
    servers: &[&Server],
) -> Result<Vec<Lookup>, Failure> {
    let supervisor = Supervisor::new()?;
    let mut lookups = Vec::new();
    context.with_runtime(source, |runtime| {
        for server in servers {
            lookups.push(match supervisor.newer_release(&runtime, server) {
                Ok(release) => Ok(release.map(|it| of_release(&context.project, &server.name, it))),
                Err(error) => Err(error.with_server(&server.name)),
            });
        }
    });
    Ok(lookups)
}

fn of_release(project: &Project<'_>, server: &str, release: NewerRelease) -> Outdated {
    let kind = if release.is_named { OutdatedKind::Version } else { OutdatedKind::Pin };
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
    context: &Context<'_>,
    fetcher: &Fetcher,
    copies: &[BaseCopy],
    found: &[Outdated],
) -> Result<Outcome<Changes>, Failure> {
    let mut bases = Vec::new();
    let mut versions = Vec::new();
    for outdated in found {
        if outdated.kind == OutdatedKind::Version {
            versions.push((outdated.name.clone(), outdated.newest.clone()));
        } else if outdated.kind == OutdatedKind::Tag
            && let Some(copy) = copies.iter().find(|copy| copy.base.name() == outdated.name)
        {
            let moved =
                GitBase::new(copy.base.url(), Some(&outdated.newest), Some(copy.base.path()))?;
            bases.push(moved);
        }
    }
    context.write(&WriteOptions::default(), |options| {
        let mut report = context.project.fetch_and_upgrade(&bases, &versions, options, |base| {
            fetcher.fetch(base, None, &|step| context.ui.show_progress(step)).map(drop)
        })?;
        report.diagnostics.extend(fetcher.take_warnings());
        Ok(report)
    })
}
