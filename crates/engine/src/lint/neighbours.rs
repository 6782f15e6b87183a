//! Warnings about what a client makes of files other than the one that is written for it.
//!
//! Each check gives up on a file that it cannot read, since that file is not ours to report.

use std::collections::HashSet;

use mcp_env_translate::Dialect;
use mcp_model::{Code, Diagnostic, Field, Launcher};
use mcpsync_adapters_core::{AlsoReads, Context, Profile, Rung, Scope, TargetAdapter, Trap};
use serde_json::Value;

use crate::base::plan::Plan;
use crate::read::client_file::ClientFile;
use crate::render::Job;
use crate::render::targets::Target;
use crate::{Action, FileReport, FileStatus};

pub(super) fn warnings(job: Job<'_>, target: &Target<'_>, plan: &Plan) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let report = plan.report.files.iter().find(|file| file.path == target.key);
    if let Some(report) =
        report.filter(|file| target.is_wanted && file.status != FileStatus::Failed)
    {
        for adapter in target.adapters.iter().copied() {
            let mut check = Check { job, plan, adapter, report, warnings: &mut warnings };
            if report.status == FileStatus::Source {
                check.source_read_as_it_is();
            }
            if job.project.scope == Scope::Project {
                for borrowed in adapter.profile().borrowed_files() {
                    check.other_clients_file(borrowed);
                }
                check.hidden_file();
            }
        }
    }
    warnings
}

/// One client, and the report on its own file.
struct Check<'a> {
    job: Job<'a>,
    plan: &'a Plan,
    adapter: &'a dyn TargetAdapter,
    report: &'a FileReport,
    warnings: &'a mut Vec<Diagnostic>,
}

impl Check<'_> {
    fn warn(&mut self, code: Code, server: &str, message: String, hint: &str) {
        let warning = Diagnostic::warning(code, message).with_server(server).with_hint(hint);
        self.warnings.push(warning.with_client(self.adapter.profile().id()));
    }

    /// The file as the plan leaves it; `None` if there will be none.
    fn planned<'c>(&self, key: &str, adapter: &'c dyn TargetAdapter) -> Option<ClientFile<'c>> {
        match self.plan.changes.iter().find(|change| change.key == key) {
            Some(change) => Some(ClientFile::of_content(key, change.new.clone()?, adapter)),
            None => {
                let file = ClientFile::open(self.job.project, key, adapter).ok()?;
                file.content.is_some().then_some(file)
            }
        }
    }

    /// The client's file is the source, so nothing in it can be adapted to the client.
    fn source_read_as_it_is(&mut self) -> Option<()> {
        let (client, scope) = (self.adapter.profile(), self.job.project.scope);
        let key = &self.report.path;
        let author = self.job.project.adapter(self.job.source.client?).ok()?.profile();
        let file = self.planned(key, self.adapter)?;
        let (document, _) = file.parse().ok()?;
        self.warnings.extend(file.rejections(&document, &[client], scope));
        let mut context = Context::new(scope);
        context.launcher = Launcher::None;
        for server in &self.job.source.manifest.servers {
            let Some(entry) = document.get(&server.name) else { continue };
            let mut misread = Vec::new();
            misread.extend(misread_field(&entry, author, |field| client.dialect_of(field, scope)));
            if client.id() != author.id() {
                if entry.get("cwd").is_some() {
                    misread.push("`cwd`".to_owned());
                }
                let rendered = self.adapter.render(server, &context);
                if rendered.diagnostics.iter().any(|found| found.code() == Code::INEXPRESSIBLE) {
                    misread.extend(rendered.reason);
                }
            }
            let obeys_switch =
                entry.get("disabled").is_some() && client.options().contains(&"enabled");
            if !server.enabled && !obeys_switch {
                misread.push("the switch, and start the server".into());
            }
            if !misread.is_empty() {
                let message =
                    format!("it reads {key} itself, and will misread {}", misread.join("; "));
                let hint = "run `mcpsync init`, so that this file can be written too";
                self.warn(Code::SHARED_FILE, &server.name, message, hint);
            }
            if server.enabled {
                for refusal in client.refusals(server) {
                    self.warn(Code::WITHHELD, &server.name, refusal.to_string(), refusal.hint());
                }
            }
        }
        Some(())
    }

    /// The client also loads a file that is written for another.
    fn other_clients_file(&mut self, borrowed: AlsoReads) -> Option<()> {
        let client = self.adapter.profile();
        let path = borrowed.path;
        let mut delivered = HashSet::new();
        for entry in &self.report.entries {
            if entry.rung.is_some_and(|rung| rung != Rung::LeftOut) {
                delivered.insert(entry.name.as_str());
            }
        }
        let servers = &self.job.source.manifest.servers;
        // An entry hides only one of the same name, and the client may have needed another name.
        let is_hidden = |name: &str| borrowed.own_entry_wins && client.entry_name(name) == name;
        if servers.iter().all(|server| delivered.contains(&*server.name) && is_hidden(&server.name))
        {
            return None;
        }
        let author = self.job.project.owner_of(path)?;
        let file = self.planned(path, author)?;
        let (document, _) = file.parse().ok()?;
        let mut doubled = 0;
        for server in servers {
            let name = author.profile().entry_name(&server.name);
            let Some(entry) = document.get(&name) else { continue };
            let is_delivered = delivered.contains(&*server.name);
            if is_delivered && is_hidden(&server.name) {
                continue;
            }
            let misread = misread_field(&entry, author.profile(), |_| borrowed.dialect);
            if let Some(field) = misread {
                let message =
                    format!("it also loads the entry in {path}, and will misread {field}");
                let hint = format!("add {} to the server's `targets`", author.profile().id());
                if !self.is_written(path, &server.name) {
                    self.warn(Code::SHARED_FILE, &server.name, message, &hint);
                }
            } else if is_delivered {
                doubled += 1;
            }
        }
        if doubled > 0 && self.report.status.is_change() {
            let message = format!("it also loads {path}, so it may list {doubled} server(s) twice");
            self.warnings
                .push(Diagnostic::note(Code::SHARED_FILE, message).with_client(client.id()));
        }
        Some(())
    }

    /// Whether mcpsync renders the server's entry in the file `key`, and so has seen to its
    /// readers.
    fn is_written(&self, key: &str, server: &str) -> bool {
        let files = &self.plan.report.files;
        let file = files.iter().find(|file| file.path == key && file.status != FileStatus::Source);
        file.is_some_and(|file| {
            file.entries.iter().any(|entry| entry.name == server && entry.rung.is_some())
        })
    }

    /// The client reads only the first of its files that exists.
    fn hidden_file(&mut self) -> Option<()> {
        if !self.adapter.profile().has(Trap::FirstFileHidesRest) {
            return None;
        }
        let own = &self.report.path;
        let locations = self.job.project.locations(self.adapter);
        let position = locations.iter().position(|location| location.path == *own)?;
        let hidden = &locations.get(position + 1)?.path;
        let file = self.planned(hidden.as_str(), self.adapter)?;
        let (document, _) = file.parse().ok()?;
        let in_own_file =
            self.report.entries.iter().filter(|entry| entry.action != Action::LeftOut);
        let visible: HashSet<_> = in_own_file.map(|entry| entry.name.as_str()).collect();
        for name in document.names().filter(|name| !visible.contains(name)) {
            let message =
                format!("it does not see this entry of {hidden}, since {own} hides that file");
            self.warn(Code::SHARED_FILE, name, message, &format!("run `mcpsync import {hidden}`"));
        }
        Some(())
    }
}

/// The first field of `author`'s entry that means something else in the dialects of its reader.
fn misread_field(
    entry: &Value,
    author: &Profile,
    readers_dialect: impl Fn(Field) -> Dialect,
) -> Option<String> {
    let fields = [
        ("command", Field::Command),
        ("args", Field::Arg),
        ("env", Field::Env),
        ("environment", Field::Env),
        ("url", Field::Url),
        ("headers", Field::Header),
    ];
    for (key, field) in fields {
        let (meant, read) = (author.dialect_of(field, Scope::Project), readers_dialect(field));
        let texts: Vec<_> = match entry.get(key) {
            Some(_) if meant == read => continue,
            Some(Value::Array(items)) => items.iter().collect(),
            Some(Value::Object(members)) => members.values().collect(),
            Some(text) => vec![text],
            None => continue,
        };
        for text in texts.into_iter().filter_map(Value::as_str) {
            if meant.read(text) != read.read(text) && !read.means(text, &meant.read(text).0) {
                return Some(format!("`{key}`"));
            }
        }
    }
    None
}
