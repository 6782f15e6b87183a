//! Decides which file gets the personal layer, and what is left over for each client.
//!
//! The lock, and every file that git tracks or would track, get only what the team's source says.

use std::borrow::Cow;

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic, Server};
use mcpsync_adapters_core::TargetAdapter;

use super::difference::Difference;
use crate::base::records::Kind;
use crate::read::exclude_list::has_line_for;
use crate::render::Job;
use crate::render::targets::{Target, no_file};
use crate::{Error, Source, SyncOptions, Tracking};

/// The files to bring in step, and what each is to hold.
#[derive(Default)]
pub(super) struct Placement<'a> {
    pub(super) files: Vec<PlacedFile<'a>>,
    /// For each client, what its project file does not hold.
    pub(super) left_over: Vec<Difference<'a>>,
}

pub(super) struct PlacedFile<'a> {
    /// The file as a sync without the personal layer sees it, if that sync has it at all.
    pub(super) team: Option<Target<'a>>,
    /// It is `None` if the file holds only what the team's source says.
    pub(super) personal: Option<PersonalFile<'a>>,
}

pub(super) struct PersonalFile<'a> {
    pub(super) target: Target<'a>,
    pub(super) servers: Cow<'a, [Server]>,
    /// The file's real path, if git must be told to ignore it before it is written.
    pub(super) to_exclude: Option<Utf8PathBuf>,
}

impl<'a> PlacedFile<'a> {
    /// The clients that the file is written for.
    pub(super) fn target(&self) -> Option<&Target<'a>> {
        self.personal.as_ref().map(|personal| &personal.target).or(self.team.as_ref())
    }
}

/// Whether a client's project file may hold personal entries.
enum Room {
    None,
    Ignored,
    OnceExcluded(Utf8PathBuf),
}

/// The options of the team's part of a sync: `--target` loses the clients that are only personal.
pub(crate) fn team_options<'o>(job: Job<'o>) -> SyncOptions<'o> {
    let mut options = job.options.clone();
    if let (Some(team), Some(ids)) = (&job.source.team, &mut options.targets) {
        let shared = team_clients(job, team);
        let listed = job.source.manifest.targets.as_deref().unwrap_or_default();
        let is_personal = |id: &String| job.project.edits_personal_layer || listed.contains(id);
        ids.retain(|id| shared.contains(id) || !is_personal(id));
    }
    options
}

fn team_clients(job: Job<'_>, team: &Source) -> Vec<String> {
    team.manifest.targets.clone().unwrap_or_else(|| job.project.clients_in_use(job.records))
}

/// `team` is the same job without the personal layer.
pub(super) fn place<'a>(
    job: Job<'a>,
    team: Job<'a>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Placement<'a>, Error> {
    let team_targets = team.targets(diagnostics);
    let mut placement = Placement::default();
    if job.source.team.is_none() || job.project.scope == crate::Scope::User {
        let files = team_targets?.into_iter();
        placement.files.extend(files.map(|team| PlacedFile { team: Some(team), personal: None }));
        return Ok(placement);
    }
    let shared = team_clients(job, team.source);
    let named = job.options.targets.as_ref().or(job.source.manifest.targets.as_ref());
    let chosen = named.unwrap_or(&shared);
    job.project.refuse_unknown_clients(chosen)?;
    let team_targets = match team_targets {
        Err(error) if error.is(Code::NO_TARGETS) && !chosen.is_empty() => Vec::new(),
        other => other?,
    };
    let personal_targets = with_personal_clients(job, &team_targets, chosen, diagnostics);
    for target in &personal_targets {
        let team_target = team_targets.iter().find(|other| other.key == target.key);
        placement.add(job, team, target, team_target, &shared);
    }
    for dropped in team_targets {
        if personal_targets.iter().all(|target| target.key != dropped.key) {
            placement.files.push(PlacedFile { team: Some(dropped), personal: None });
        }
    }
    Ok(placement)
}

/// The files that the team wants, with the readers and the files that the other clients add.
fn with_personal_clients<'a>(
    job: Job<'a>,
    team_targets: &[Target<'a>],
    chosen: &[String],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Target<'a>> {
    let mut targets: Vec<_> = team_targets.iter().filter(|file| file.is_wanted).cloned().collect();
    for adapter in job.project.adapters.iter().copied() {
        let id = adapter.profile().id().to_owned();
        if !chosen.contains(&id) || targets.iter().any(|target| target.ids().contains(&id)) {
            continue;
        }
        let Some(key) = job.project.file_of(adapter, job.records, &targets) else {
            let warning = no_file(job.project, adapter.profile());
            if !diagnostics.contains(&warning) {
                diagnostics.push(warning);
            }
            continue;
        };
        match targets.iter_mut().find(|target| target.key == key) {
            Some(target) => target.adapters.push(adapter),
            None => targets.push(Target { key, adapters: vec![adapter], is_wanted: true }),
        }
    }
    targets
}

impl<'a> Placement<'a> {
    /// `target` is the file with all its readers, and `shared` are the ids of the team's clients.
    fn add(
        &mut self,
        job: Job<'a>,
        team: Job<'a>,
        target: &Target<'a>,
        team_target: Option<&Target<'a>>,
        shared: &[String],
    ) {
        let is_source = job.project.root.join(&target.key) == job.source.path;
        let team_target = if is_source { team_target.or(Some(target)) } else { team_target };
        let team_readers = team_target.filter(|file| file.is_wanted).map(|file| &file.adapters[..]);
        let mut differences = Vec::new();
        for adapter in target.adapters.iter().copied() {
            differences.push(Difference::of(job, team, target, team_readers, adapter));
        }
        let differs = differences.iter().any(|difference| !difference.is_empty());
        // Git is asked only if its answer decides something.
        let room = if is_source || (!differs && team_readers.is_some()) {
            Room::None
        } else {
            room_in(job, &target.key, team_readers.is_some(), shared)
        };
        let to_exclude = match room {
            Room::None => {
                self.left_over.extend(differences);
                self.files.push(PlacedFile { team: team_target.cloned(), personal: None });
                return;
            }
            Room::Ignored => None,
            Room::OnceExcluded(path) => Some(path),
        };
        let mut servers = Cow::Borrowed(&job.source.manifest.servers[..]);
        for mut difference in differences {
            // An entry that is in the private place already, as an imported one is, does not move.
            let client = difference.client;
            difference.retain(|name| is_in_private_place(job, client, name));
            if target.adapters.len() == 1 {
                for kept in &difference.servers {
                    let servers = servers.to_mut();
                    servers.retain(|server| server.name != kept.name);
                    servers.extend(team.source.server(&kept.name).ok().cloned());
                }
            }
            self.left_over.push(difference);
        }
        let personal = PersonalFile { target: target.clone(), servers, to_exclude };
        self.files.push(PlacedFile { team: team_target.cloned(), personal: Some(personal) });
    }
}

/// Whether this machine's record has the server's entry in the client's private place.
pub(super) fn is_in_private_place(job: Job<'_>, client: &dyn TargetAdapter, name: &str) -> bool {
    let name = client.profile().entry_name(name);
    let Some(place) = job.project.private_place(client) else { return false };
    let record = job.records.of_file(&place.key).machine;
    record.is_some_and(|record| !record.find(Kind::Server, &name).is_empty())
}

fn room_in(job: Job<'_>, key: &str, is_the_teams: bool, shared: &[String]) -> Room {
    let project = job.project;
    let Ok(path) = project.destination(key) else { return Room::None };
    let record = job.records.of_file(key);
    // A new file at a place where a team's client looks would change which file that client gets.
    let mut team_clients = shared.iter().filter_map(|id| project.adapter(id).ok());
    if !is_the_teams
        && team_clients.any(|client| project.locations(client).iter().any(|at| at.path == key))
    {
        return Room::None;
    }
    // A file that we kept out of git must be committed once the team has its client.
    if is_the_teams && has_line_for(project, &path) {
        return Room::None;
    }
    let is_only_personal = !is_the_teams
        && record.lock.is_none()
        && (!project.reader.exists(&path) || job.records.is_personal(key));
    match project.reader.tracking(&path) {
        Some(Tracking::Ignored | Tracking::NoRepository) => Room::Ignored,
        Some(Tracking::Untracked) if is_only_personal => Room::OnceExcluded(path),
        None if !project.is_in_repository() => Room::Ignored,
        _ => Room::None,
    }
}
