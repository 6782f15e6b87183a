//! Withholds each entry that its client would merge with another server's of the same name.
//!
//! Such a client lays an inner entry over an outer one, key by key. The inner one is a project's,
//! and the outer one is the user's or that of a folder above. So whatever the outer entry has
//! besides, such as a token, goes to the inner entry's command or URL.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashSet;
use mcp_model::{Code, Diagnostic, Endpoint, Server};
use mcpsync_adapters_core::{Restriction, Scope, TargetAdapter, Trap};
use serde_json::Value;

use super::section::Section;
use super::servers::ComparedServers;
use crate::base::fingerprint::{KeyRules, says_nothing};
use crate::read::client_file::ClientFile;
use crate::read::records::synced_projects;
use crate::render::Job;
use crate::{Action, EntryReport};

/// What comes of merging two entries, if it is not simply the inner one.
enum Outcome {
    /// The client would refuse its whole configuration.
    Fatal,
    /// These keys of the outer entry would reach another server.
    Leak(Vec<String>),
    /// These keys of the outer entry reach the server that it names itself.
    Addition(Vec<String>),
    /// The outer entry's switch holds for the inner one too.
    SwitchedOff,
}

/// What the merges of its clients mean for one file.
#[derive(Default)]
pub(super) struct Merges {
    /// The servers that get no new entry, by their names in the source and in the file.
    withheld: HashSet<String>,
    /// The reports on those.
    entries: Vec<EntryReport>,
    switched_off: HashSet<String>,
    diagnostics: Vec<Diagnostic>,
}

impl Merges {
    /// Settles in `section` the entries of those `servers` that would merge badly.
    pub(super) fn find(
        job: Job<'_>,
        key: &str,
        readers: &[&dyn TargetAdapter],
        servers: &[Server],
        section: &mut Section<'_>,
    ) -> Self {
        let mut merges = Self::default();
        let is_inner = job.project.scope == Scope::Project;
        for other_file in files_merged_with(job, key, readers) {
            let Ok((other_document, client)) = other_file.parse() else { continue };
            let (id, other_key) = (client.profile().id(), &other_file.key);
            let is_own_file = readers.iter().any(|reader| reader.profile().id() == id);
            let imported = section.imported_names();
            for server in servers {
                let name = readers[0].profile().entry_name(&server.name);
                let Some(other) = other_document.get(&name) else { continue };
                if merges.withheld.contains(&server.name) {
                    continue;
                }
                let outcome_of = |entry: &Value| {
                    if is_inner {
                        merge(client, &other, entry)
                    } else {
                        merge(client, entry, &other)
                    }
                };
                let Some(wanted) = job.render(server, key, readers, &mut Vec::new()) else {
                    continue;
                };
                let Some(outcome) = wanted.rendered.entry.as_ref().and_then(outcome_of) else {
                    continue;
                };
                let diagnostic = describe(&outcome, other_key, is_inner);
                let diagnostic = diagnostic.with_server(&server.name).with_client(id);
                match outcome {
                    Outcome::Fatal | Outcome::Leak(_) => {
                        let present = section.document.get(&name);
                        let leaks =
                            matches!(present.as_ref().and_then(outcome_of), Some(Outcome::Leak(_)));
                        // An outer entry serves other projects too, a tracked one serves the team,
                        // and an imported one is as a person set it up. So those stay.
                        let must_go = leaks
                            && is_inner
                            && !imported.contains(&*name)
                            && !(section.is_tracked)();
                        let hint = if section.withhold(&name, must_go) {
                            format!("rename one of the two; until then it is taken out of {key}")
                        } else if leaks {
                            "rename one of the two before you start the client again".to_owned()
                        } else {
                            "rename one of the two; until then it is not written".to_owned()
                        };
                        merges.diagnostics.push(diagnostic.with_hint(hint));
                        let mut report = EntryReport::new(&server.name, Action::Conflict);
                        report.stops_client = true;
                        merges.entries.push(report.with_rung(wanted.rendered.rung));
                        merges.withheld.extend([server.name.clone(), name.into_owned()]);
                    }
                    Outcome::SwitchedOff if is_inner && is_own_file => {
                        merges.switched_off.insert(server.name.clone());
                        let hint = "switch that entry on, or rename one of the two";
                        merges.diagnostics.push(diagnostic.with_hint(hint));
                    }
                    Outcome::Addition(_) if is_inner => merges.diagnostics.push(diagnostic),
                    // These are said where the inner entry is synced.
                    Outcome::SwitchedOff | Outcome::Addition(_) => {}
                }
            }
        }
        merges
    }

    /// Those of `servers` that are not withheld.
    pub(super) fn safe_servers<'s>(&self, servers: &'s [Server]) -> Cow<'s, [Server]> {
        if self.withheld.is_empty() {
            return Cow::Borrowed(servers);
        }
        servers.iter().filter(|server| !self.withheld.contains(&server.name)).cloned().collect()
    }

    /// `compared` is what came of the [`safe_servers`](Self::safe_servers).
    pub(super) fn add_to(self, compared: &mut ComparedServers) {
        compared.entries.retain(|entry| !self.withheld.contains(&entry.name));
        for entry in &mut compared.entries {
            entry.is_off |= self.switched_off.contains(&entry.name);
        }
        compared.entries.extend(self.entries);
        compared.diagnostics.extend(self.diagnostics);
    }
}

/// The files that some client merges with the file `key`. For a user's file, they are those of the
/// project in which the user stands and of each that this machine has synced.
fn files_merged_with<'a>(
    job: Job<'a>,
    key: &str,
    readers: &[&dyn TargetAdapter],
) -> Vec<ClientFile<'a>> {
    let project = job.project;
    let mut files = Vec::new();
    for client in project.adapters.iter().copied() {
        let profile = client.profile();
        if !profile.has(Trap::MergesScopes) {
            continue;
        }
        let borrowed = profile.borrowed_files();
        let loads_file = readers.iter().any(|reader| reader.profile().id() == profile.id())
            || borrowed.iter().any(|file| file.path == key);
        if !loads_file {
            continue;
        }
        let mut paths = Vec::new();
        let mut folders = BTreeSet::new();
        if let Some(nearby) = &project.nearby {
            folders = synced_projects(project);
            folders.insert(nearby.clone());
        } else {
            let locations = client.locate(Scope::User, &project.host);
            paths.extend(locations.into_iter().map(|location| location.path));
            let repository = project.repository();
            let above = project.root.ancestors().skip(1);
            folders.extend(above.filter(|folder| folder.starts_with(repository)).map(Into::into));
        }
        let locations = client.locate(Scope::Project, &project.host);
        for folder in folders {
            paths.extend(locations.iter().map(|location| folder.join(&location.path)));
            paths.extend(borrowed.iter().map(|file| folder.join(file.path)));
        }
        for path in paths {
            if path != project.root.join(key) && project.reader.exists(&path) {
                files.extend(ClientFile::at(&project.reader, path.clone(), path.as_str(), client));
            }
        }
    }
    files
}

fn merge(client: &dyn TargetAdapter, outer: &Value, inner: &Value) -> Option<Outcome> {
    let has = |key: &str| outer.get(key).is_some() || inner.get(key).is_some();
    if has("command") && has("url") && !has("type") {
        return Some(Outcome::Fatal);
    }
    let restrictions = client.profile().restriction_keys();
    let mut is_switched_off = false;
    for (key, kind) in &restrictions {
        if let Restriction::Switch { off } = kind {
            match inner.get(key) {
                Some(switch) if *switch == *off => return None,
                Some(_) => {}
                None => is_switched_off = outer[*key] == *off,
            }
        }
    }
    // A client passes over the keys that belong to the other `type` of entry.
    let types = outer.get("type").zip(inner.get("type"));
    let mut keys = Vec::new();
    if types.is_none_or(|(one, other)| one == other) {
        let rules = KeyRules::of(client.profile());
        let names_a_server = outer.get("command").or(outer.get("url")).is_some();
        for (key, value) in outer.as_object()? {
            let is_limit =
                key.contains("timeout") || restrictions.iter().any(|(own, _)| own == key);
            // An entry that names no server holds the user's choices for the project's own, such as
            // approved tools. A token in it would still go to whichever project uses the name.
            let matters =
                rules.is_launch_key(key) || key == "oauth" || (names_a_server && !is_limit);
            if matters && !says_nothing(key, value) && adds_to(inner.get(key), value) {
                keys.push(key.clone());
            }
        }
    }
    // A leak counts even while the server is off, since one click in the client switches it on.
    if !keys.is_empty() && !is_the_same_server(client, outer, inner) {
        Some(Outcome::Leak(keys))
    } else if is_switched_off {
        Some(Outcome::SwitchedOff)
    } else {
        (!keys.is_empty()).then_some(Outcome::Addition(keys))
    }
}

/// Whether anything of the outer value is left once the inner one is laid over it.
fn adds_to(inner: Option<&Value>, outer: &Value) -> bool {
    match (inner, outer) {
        (None, _) => true,
        (Some(inner), Value::Object(members)) if inner.is_object() => {
            members.iter().any(|(key, member)| adds_to(inner.get(key), member))
        }
        _ => false,
    }
}

/// Whether the outer entry's values go where it sends them anyway. A variable of the inner entry's
/// own could send them elsewhere, as a host's name does.
fn is_the_same_server(client: &dyn TargetAdapter, outer: &Value, inner: &Value) -> bool {
    let endpoint = |entry| client.import("server", entry).server.map(|server| server.endpoint);
    match (endpoint(outer), endpoint(inner)) {
        (Some(Endpoint::Remote(outer)), Some(Endpoint::Remote(inner))) => outer.url == inner.url,
        (Some(Endpoint::Stdio(outer)), Some(Endpoint::Stdio(inner))) => {
            outer.command == inner.command
                && outer.args == inner.args
                && outer.cwd == inner.cwd
                && inner.env.iter().all(|variable| outer.env.contains(variable))
        }
        _ => false,
    }
}

/// `is_inner` says whether the entry that is synced is the inner one.
fn describe(outcome: &Outcome, other_file: &str, is_inner: bool) -> Diagnostic {
    let start = format!("it merges this entry with the one in {other_file}");
    match outcome {
        Outcome::Fatal => Diagnostic::error(
            Code::CONFLICT,
            format!("{start}, and a command beside a URL makes it refuse its whole configuration"),
        ),
        Outcome::Leak(keys) => {
            let (from, to) = if is_inner { ("that", "this") } else { ("this", "that") };
            let keys = keys.join("`, `");
            let message = format!("{start}, which gives {from} entry's `{keys}` to {to} server");
            Diagnostic::error(Code::CONFLICT, message)
        }
        Outcome::Addition(keys) => Diagnostic::note(
            Code::SCOPE_MERGE,
            format!("{start}, which is for the same server and adds `{}`", keys.join("`, `")),
        ),
        Outcome::SwitchedOff => Diagnostic::warning(
            Code::SCOPE_MERGE,
            format!("{start}, which switches the server off"),
        ),
    }
}
