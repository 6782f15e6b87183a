//! Warnings about what a client makes of files other than the one that is written for it.

use std::collections::HashMap;

use mcp_env_translate::Dialect;
use mcp_model::{Code, Diagnostic, Field, Launcher};
use mcpsync_adapters_core::{Context, Profile, Rung, Scope, TargetAdapter, Trap};
use serde_json::Value;

use super::{Job, Plan};
use crate::client_file::ClientFile;
use crate::disk::Content;
use crate::fingerprint::KeyRules;
use crate::targets::Target;
use crate::{Action, FileReport, FileStatus};

pub(super) fn warnings(job: Job<'_>, targets: &[Target<'_>], plan: &Plan) -> Vec<Diagnostic> {
    let mut checker = Checker { job, plan, found: Vec::new() };
    for target in targets.iter().filter(|target| target.is_wanted) {
        let Some(report) = plan
            .report
            .files
            .iter()
            .find(|file| file.path == target.key && file.status != FileStatus::Failed)
        else {
            continue;
        };
        for adapter in target.adapters.iter().copied() {
            // Each check gives up on a file that it cannot read: that file is not ours to report.
            if report.status == FileStatus::Source {
                checker.source(adapter, &target.key);
            } else {
                checker.other_scope(adapter, &target.key);
            }
            if job.project.scope == Scope::Project {
                checker.borrowed(adapter.profile(), report);
                checker.hidden(adapter, report);
            }
        }
    }
    checker.found
}

struct Checker<'a> {
    job: Job<'a>,
    plan: &'a Plan,
    found: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    fn warn(&mut self, code: Code, client: &Profile, server: &str, message: String, hint: &str) {
        self.found.push(
            Diagnostic::warning(code, message)
                .with_server(server)
                .with_client(client.id())
                .with_hint(hint),
        );
    }

    /// The file as the plan leaves it.
    fn planned<'c>(&self, key: &str, adapter: &'c dyn TargetAdapter) -> Option<ClientFile<'c>> {
        let path = self.job.project.root.join(key);
        match self.plan.writes.iter().find(|write| write.key == key) {
            Some(write) => Some(ClientFile {
                key: key.to_owned(),
                path,
                content: Some(Content::clone(write.new.as_ref()?)),
                adapter,
            }),
            None => {
                let file = ClientFile::open(self.job.project, key, adapter).ok()?;
                file.content.is_some().then_some(file)
            }
        }
    }

    /// The client uses the source as it stands.
    fn source(&mut self, adapter: &dyn TargetAdapter, key: &str) -> Option<()> {
        let (client, scope) = (adapter.profile(), self.job.project.scope);
        let owner = self.job.project.adapter(self.job.source.client?).ok()?;
        let file = self.planned(key, adapter)?;
        let (document, _) = file.parse().ok()?;
        self.found.extend(file.rejections(&document, &[client], scope));
        let mut context = Context::new(scope);
        context.launcher = Launcher::None;
        for server in &self.job.source.manifest.servers {
            let Some(entry) = document.get(&server.name) else { continue };
            let rendered = adapter.render(server, &context);
            let mut causes: Vec<_> =
                misread_field(&entry, owner.profile(), |field| client.dialect_of(field, scope))
                    .into_iter()
                    .collect();
            if client.id() != owner.profile().id() {
                causes.extend(entry.get("cwd").map(|_| "`cwd`".to_owned()));
                causes.extend(rendered.reason.filter(|_| {
                    server.enabled
                        && rendered
                            .diagnostics
                            .iter()
                            .any(|found| found.code() == Code::INEXPRESSIBLE)
                }));
            }
            if !server.enabled
                && entry.get("disabled").is_none_or(|_| !client.options().contains(&"enabled"))
            {
                causes.push("the switch, and start the server".into());
            }
            if !causes.is_empty() {
                let message =
                    format!("it reads {key} itself, and will misread {}", causes.join("; "));
                self.warn(
                    Code::SHARED_FILE,
                    client,
                    &server.name,
                    message,
                    "run `mcpsync init`, so that this file can be written too",
                );
            }
            for refusal in
                rendered.diagnostics.iter().filter(|found| found.code() == Code::WITHHELD)
            {
                // Nothing is left out of a file that is not written, so only the cause holds.
                let cause = refusal.message().split(", so ").next().unwrap_or_default();
                self.warn(
                    Code::WITHHELD,
                    client,
                    &server.name,
                    cause.to_owned(),
                    refusal.hint().unwrap_or_default(),
                );
            }
        }
        Some(())
    }

    fn borrowed(&mut self, client: &Profile, own: &FileReport) -> Option<()> {
        let borrowed = client.borrowed_file()?;
        let actions: HashMap<_, _> = own
            .entries
            .iter()
            .filter(|entry| entry.rung.is_some())
            .map(|entry| (entry.name.as_str(), entry))
            .collect();
        let is_missing =
            |name: &str| actions.get(name).is_none_or(|entry| entry.rung == Some(Rung::LeftOut));
        let servers = &self.job.source.manifest.servers;
        if borrowed.own_entry_wins && !servers.iter().any(|server| is_missing(&server.name)) {
            return None;
        }
        let owner = self.job.project.owner_of(borrowed.path)?;
        let file = self.planned(borrowed.path, owner)?;
        let (document, _) = file.parse().ok()?;
        let mut doubled = 0;
        for server in servers {
            let Some(entry) = document.get(&owner.profile().entry_name(&server.name)) else {
                continue;
            };
            let misread = misread_field(&entry, owner.profile(), |_| borrowed.dialect);
            let hint = format!(
                "switch that copy off in the client, or keep the server out of {} with its `targets`",
                borrowed.path
            );
            if is_missing(&server.name) {
                let how = misread.map(|field| format!(", and misread {field}")).unwrap_or_default();
                let message = format!(
                    "it is left out, but {} will pick it up from {}{how}",
                    client.id(),
                    borrowed.path
                );
                self.warn(Code::SHARED_FILE, client, &server.name, message, &hint);
            } else if let Some(field) = misread.filter(|_| !borrowed.own_entry_wins) {
                self.warn(
                    Code::SHARED_FILE,
                    client,
                    &server.name,
                    format!(
                        "it also loads the entry in {}, and will misread {field}",
                        borrowed.path
                    ),
                    &hint,
                );
            } else {
                doubled += usize::from(!borrowed.own_entry_wins);
            }
        }
        if doubled > 0 && own.status.is_change() {
            let message = format!(
                "it also loads {}, so it may list {doubled} server(s) twice",
                borrowed.path
            );
            self.found.push(Diagnostic::note(Code::SHARED_FILE, message).with_client(client.id()));
        }
        Some(())
    }

    fn hidden(&mut self, adapter: &dyn TargetAdapter, own: &FileReport) -> Option<()> {
        let client =
            Some(adapter.profile()).filter(|client| client.has(Trap::FirstFileHidesRest))?;
        let later = self
            .job
            .project
            .locations(adapter)
            .into_iter()
            .skip_while(|location| location.path != own.path)
            .nth(1)?;
        let file = self.planned(later.path.as_str(), adapter)?;
        let (document, _) = file.parse().ok()?;
        for name in document.names().filter(|name| {
            own.entries.iter().all(|entry| entry.name != *name || entry.action == Action::LeftOut)
        }) {
            let message = format!(
                "it does not see this entry of {}, since {} hides that file",
                later.path, own.path
            );
            self.warn(
                Code::SHARED_FILE,
                client,
                name,
                message,
                &format!("run `mcpsync import {}`", later.path),
            );
        }
        Some(())
    }

    /// The client merges a project's entry with the user's of the same name, key by key.
    fn other_scope(&mut self, adapter: &dyn TargetAdapter, key: &str) -> Option<()> {
        let client = adapter.profile();
        let theirs = self.job.file_of_other_scope(adapter, key)?;
        let path = &theirs.path;
        let (theirs, _) = theirs.parse().ok()?;
        let servers = self.job.source.manifest.servers.iter();
        let doubles: Vec<_> = servers
            .filter_map(|server| Some((server, theirs.get(&client.entry_name(&server.name))?)))
            .collect();
        let ours = doubles.first().and_then(|_| self.planned(key, adapter))?;
        let (ours, _) = ours.parse().ok()?;
        let rules = KeyRules::of(client);
        for (server, other) in doubles {
            let Some(own) = ours.get(&client.entry_name(&server.name)) else { continue };
            let (user, in_project) = if self.job.project.scope == Scope::Project {
                (&other, &own)
            } else {
                (&own, &other)
            };
            let leaks =
                |(key, value): &(&String, &Value)| match (in_project.get(key), value.as_object()) {
                    (None, _) => rules.is_launch_key(key) || (*key == "enabled" && *value == false),
                    (Some(over), Some(members)) => {
                        rules.is_launch_key(key)
                            && members.keys().any(|member| over.get(member).is_none())
                    }
                    _ => false,
                };
            let keys: Vec<_> = user
                .as_object()
                .into_iter()
                .flatten()
                .filter(leaks)
                .map(|(key, _)| format!("`{key}`"))
                .collect();
            if !keys.is_empty() && !is_fatal_mix(user, in_project) {
                let message = format!(
                    "it merges this entry with the one in {path}, so the user's {} reach the project's server",
                    keys.join(", ")
                );
                self.warn(
                    Code::SCOPE_MERGE,
                    client,
                    &server.name,
                    message,
                    "rename one of the two",
                );
            }
        }
        Some(())
    }
}

impl Job<'_> {
    /// The user's file if a project is synced, and the other way round, for a client that merges the two.
    pub(super) fn file_of_other_scope<'c>(
        self,
        adapter: &'c dyn TargetAdapter,
        key: &str,
    ) -> Option<ClientFile<'c>> {
        if !adapter.profile().has(Trap::MergesScopes) {
            return None;
        }
        let project = self.project;
        let (scope, base) = match &project.nearby {
            Some(root) => (Scope::Project, root),
            None => (Scope::User, &project.root),
        };
        let locations = adapter.locate(scope, &project.host).into_iter();
        let path = locations.map(|location| base.join(location.path)).find(|path| path.exists())?;
        if path == project.root.join(key) {
            return None;
        }
        ClientFile::at(path.clone(), path.as_str(), adapter).ok()
    }
}

/// Whether merging the two gives a command beside a URL, with no `type` to say which counts.
pub(super) fn is_fatal_mix(one: &Value, other: &Value) -> bool {
    let has = |key: &str| one.get(key).is_some() || other.get(key).is_some();
    has("command") && has("url") && !has("type")
}

pub(super) fn fatal_mix(server: &str, client: &str, other_file: &str) -> Diagnostic {
    let message = format!(
        "it merges this entry with the one in {other_file}, and a command beside a URL makes it refuse its whole configuration"
    );
    Diagnostic::error(Code::CONFLICT, message)
        .with_server(server)
        .with_client(client)
        .with_hint("rename one of the two")
}

/// The first field of `owner`'s entry that means something else by the rules of `reader`.
fn misread_field(
    entry: &Value,
    owner: &Profile,
    reader: impl Fn(Field) -> Dialect,
) -> Option<String> {
    let fields = [
        ("command", Field::Command),
        ("args", Field::Arg),
        ("env", Field::Env),
        ("environment", Field::Env),
        ("url", Field::Url),
        ("headers", Field::Header),
    ];
    fields.into_iter().find_map(|(key, field)| {
        let texts: Vec<_> = match entry.get(key)? {
            Value::Array(items) => items.iter().collect(),
            Value::Object(members) => members.values().collect(),
            text => vec![text],
        };
        let (meant, read) = (owner.dialect_of(field, Scope::Project), reader(field));
        let differs = |text: &str| {
            meant != read
                && meant.read(text) != read.read(text)
                && !read.means(text, &meant.read(text).0)
        };
        texts.into_iter().filter_map(Value::as_str).any(differs).then(|| format!("`{key}`"))
    })
}
