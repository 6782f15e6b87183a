//! Chooses the clients, and the file of each.

use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Location, Profile, Scope, TargetAdapter, Trap};

use super::Job;
use crate::base::records::Records;
use crate::{Error, Project};

/// A file to bring in step.
#[derive(Clone)]
pub(crate) struct Target<'a> {
    pub(crate) key: String,
    /// The clients that use it, the one to serve first in front. Never empty.
    pub(crate) adapters: Vec<&'a dyn TargetAdapter>,
    /// Whether it should have the servers. If not, it loses ours.
    pub(crate) is_wanted: bool,
}

impl<'a> Target<'a> {
    pub(crate) fn profiles(&self) -> Vec<&'a Profile> {
        self.adapters.iter().map(|adapter| adapter.profile()).collect()
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        self.adapters.iter().map(|adapter| adapter.profile().id().to_owned()).collect()
    }
}

fn is_among(adapter: &dyn TargetAdapter, ids: &[String]) -> bool {
    ids.iter().any(|id| id == adapter.profile().id())
}

impl<'a> Job<'a> {
    /// The files of the chosen clients, and then those that lose our entries.
    ///
    /// The clients are those of `--target`, else those of the manifest, else those that have a
    /// file.
    pub(crate) fn targets(
        self,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Target<'a>>, Error> {
        let project = self.project;
        let declared = self.source.manifest.targets.as_deref();
        let named = self.options.targets.as_deref().or(declared);
        let chosen = named.map_or_else(|| project.clients_in_use(self.records), <[_]>::to_vec);
        project.refuse_unknown_clients(&chosen)?;

        let mut targets: Vec<Target<'a>> = Vec::new();
        for adapter in project.adapters.iter().copied() {
            if !is_among(adapter, &chosen) {
                continue;
            }
            match project.file_of(adapter, self.records, &targets) {
                Some(key) if targets.iter().any(|target| target.key == key) => {}
                Some(key) => targets.push(Target { key, adapters: vec![adapter], is_wanted: true }),
                None => diagnostics.push(no_file(project, adapter.profile())),
            }
            for key in project.other_installations(adapter) {
                if targets.iter().all(|target| target.key != key) {
                    targets.push(Target { key, adapters: vec![adapter], is_wanted: true });
                }
            }
        }
        for target in &targets {
            if declared.is_some_and(|declared| !is_among(target.adapters[0], declared)) {
                diagnostics.push(not_a_target(target.adapters[0].profile()));
            }
        }
        self.add_clients_that_share_a_file(&mut targets, &chosen);
        let is_the_source =
            |target: &Target<'_>| project.root.join(&target.key) == self.source.path;
        if named.is_none() && targets.iter().all(is_the_source) {
            return Err(no_targets(project).into());
        }
        self.add_dropped_files(&mut targets, &chosen);
        Ok(targets)
    }

    /// A run with `--target` must not undo what an entry does for the other clients of its file.
    fn add_clients_that_share_a_file(self, targets: &mut [Target<'a>], chosen: &[String]) {
        for index in 0..targets.len() {
            let key = &targets[index].key;
            let mut ids = chosen.to_vec();
            ids.extend(self.source.manifest.targets.iter().flatten().cloned());
            if self.options.targets.is_some() {
                ids.extend_from_slice(self.records.clients_of(key).unwrap_or_default());
            }
            let mut readers = self.project.adapters.to_vec();
            readers.retain(|adapter| {
                is_among(*adapter, &ids)
                    && self.project.file_of(*adapter, self.records, targets).as_ref() == Some(key)
            });
            if !readers.is_empty() {
                targets[index].adapters = readers;
            }
        }
    }

    /// A recorded file loses our entries if the manifest dropped its client, or the client uses
    /// another file now.
    fn add_dropped_files(self, targets: &mut Vec<Target<'a>>, chosen: &[String]) {
        let manifest_decides =
            self.options.targets.is_none() && self.source.manifest.targets.is_some();
        let Records { machine, lock } = self.records;
        for (key, record) in machine.ledger.files.iter().chain(&lock.ledger.files) {
            let is_ours_to_drop = manifest_decides
                || (record.facts.personal
                    && self.options.targets.is_none()
                    && self.source.label.is_none())
                || record.facts.clients.iter().all(|id| chosen.contains(id));
            // A lock comes from anyone, so only a path that some client has counts.
            if is_ours_to_drop
                && targets.iter().all(|target| target.key != *key)
                && let Some(owner) = self.project.owner_of(key)
            {
                targets.push(Target { key: key.clone(), adapters: vec![owner], is_wanted: false });
            }
        }
    }
}

impl<'a> Project<'a> {
    /// The user files of each edition and profile of the client that is on this machine.
    fn other_installations(&self, adapter: &dyn TargetAdapter) -> Vec<String> {
        if self.scope != Scope::User || !adapter.profile().has(Trap::WriteEveryUserFile) {
            return Vec::new();
        }
        let paths = self.locations(adapter).into_iter().map(|location| location.path);
        let present =
            paths.filter(|path| path.parent().is_some_and(|folder| self.reader.is_folder(folder)));
        present.map(String::from).collect()
    }

    /// The file that the client gets; `None` if it has none in this scope.
    pub(crate) fn file_of(
        &self,
        adapter: &dyn TargetAdapter,
        records: &Records,
        planned: &[Target<'_>],
    ) -> Option<String> {
        let locations = self.locations(adapter);
        if let [only] = &locations[..] {
            return Some(only.path.to_string());
        }
        let exists = |location: &Location| self.reader.exists(&self.root.join(&location.path));
        let was_written = |location: &Location| {
            // If the first file hides the rest, an old choice stops counting once that file
            // appears.
            !adapter.profile().has(Trap::FirstFileHidesRest)
                && records.clients_of(location.path.as_str()).is_some()
                && exists(location)
        };
        let will_exist = |location: &Location| {
            planned.iter().any(|target| target.key == location.path) || exists(location)
        };
        let has_folder = |location: &Location| {
            let path = self.root.join(&location.path);
            path.parent().is_some_and(|folder| self.reader.is_folder(folder))
        };
        let may_be_created = |location: &Location| location.may_create_folder;
        let best_first: [&dyn Fn(&Location) -> bool; 4] =
            [&was_written, &will_exist, &has_folder, &may_be_created];
        for fits in best_first {
            if let Some(location) = locations.iter().find(|location| fits(location)) {
                return Some(location.path.to_string());
            }
        }
        None
    }
}

pub(crate) fn no_file(project: &Project<'_>, client: &Profile) -> Diagnostic {
    if let Some(error) = project.fault_of_profile(client.id()) {
        return error.clone().with_client(client.id());
    }
    let (scope, hint) = match project.scope {
        Scope::Project => ("project", "give it servers with `mcpsync sync --user`"),
        _ => ("user", "give it servers in a project"),
    };
    Diagnostic::warning(Code::SCOPE_UNSUPPORTED, format!("skipped, since it has no {scope} file"))
        .with_client(client.id())
        .with_hint(hint)
}

fn no_targets(project: &Project<'_>) -> Diagnostic {
    let user = if project.scope == Scope::User { " --user" } else { "" };
    let installed = project.installed().join(",");
    let hint = if installed.is_empty() {
        format!(
            "name the clients, as in `mcpsync sync{user} --target codex,gemini`; `mcpsync targets` lists them"
        )
    } else {
        format!(
            "for the clients that you have installed, run `mcpsync sync{user} --target {installed}`"
        )
    };
    Diagnostic::error(Code::NO_TARGETS, "no client is named, and none has a file to write")
        .with_hint(hint)
}

fn not_a_target(client: &Profile) -> Diagnostic {
    let message = "it is not among the manifest's `targets`, so a sync without `--target` removes its entries";
    Diagnostic::note(Code::NOT_A_TARGET, message)
        .with_client(client.id())
        .with_hint("add it there to keep them")
}
