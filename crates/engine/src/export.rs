//! One client's file as a sync would write it into an empty project, and the managed rules that admit it.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, Endpoint, Footprint, Manifest, Server, Severity};
use mcpsync_adapters_core::{Scope, TargetAdapter};

use crate::base::change::Role;
use crate::base::content::Content;
use crate::base::keys::LOCK;
use crate::base::records::Records;
use crate::read::client_file::ClientFile;
use crate::read::overlay::Overlay;
use crate::render::Job;
use crate::{Error, Project, Source, SyncOptions, gate};

/// Where the servers of an export come from.
#[derive(Debug, Clone, Copy)]
pub enum ExportSource<'a> {
    /// The project's manifest, without the personal layer.
    Manifest,
    /// A manifest or any client's file.
    File(&'a Utf8Path),
    /// The text of either.
    Text(&'a str),
}

/// A file's text, which nothing has written.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Export {
    /// Where the client looks for it.
    pub path: String,
    /// The text.
    pub text: String,
    /// What is left out or at risk.
    pub diagnostics: Vec<Diagnostic>,
}

impl Project<'_> {
    /// The file of the client `id`. One that has no project file gets its user file. `rules` names
    /// the client by whose rules `from` is read.
    ///
    /// # Errors
    /// If the source is missing or invalid, or the client is unknown.
    #[doc(hidden)]
    pub fn export(
        &self,
        id: &str,
        from: ExportSource<'_>,
        rules: Option<&str>,
        options: &SyncOptions<'_>,
    ) -> Result<Export, Error> {
        let adapter = self.adapter(id)?;
        let mut overlay = Overlay { beneath: self.reader.clone(), hidden: Vec::new(), added: None };
        let source = match from {
            ExportSource::Manifest => self.source()?,
            ExportSource::File(path) => self.source_from(path, rules)?,
            ExportSource::Text(text) => {
                let path = self.root.join("standard input");
                overlay.added = Some((path.clone(), text));
                self.seen_through(overlay.reader()).source_of_input(&path, text, rules)?
            }
        };
        let has_project_file = !adapter.locate(Scope::Project, &self.host).is_empty();
        let project = if self.scope == Scope::Project && !has_project_file {
            self.clone().into_user_scope()
        } else {
            self.clone()
        };
        overlay.hidden = vec![project.all_state(), project.root.join(LOCK)];
        for other in project.adapters {
            overlay.hidden.extend(
                project
                    .locations(*other)
                    .into_iter()
                    .map(|location| project.root.join(location.path)),
            );
        }
        let empty = project.seen_through(overlay.reader());
        let options =
            &SyncOptions { targets: Some(vec![id.to_owned()]), dry_run: true, ..options.clone() };
        let records = &Records::load(&empty, &mut Vec::new())?;
        let source =
            if self.scope == Scope::Project { source.without_personal_layer() } else { &source };
        let mut plan = crate::sync::plan(Job { project: &empty, source, options, records })?;
        gate::pass_plan(&empty, &mut plan, records);
        let is_its_file =
            |role: &Role| matches!(role, Role::Clients(ids) if ids.iter().any(|known| known == id));
        let change = plan.changes.into_iter().find(|change| is_its_file(&change.role));
        let (path, text) = change
            .map(|change| (change.key, change.new.map(|new| new.text).unwrap_or_default()))
            .unwrap_or_default();
        plan.report.diagnostics.retain(|found| found.severity() > Severity::Note);
        Ok(Export { path, text, diagnostics: plan.report.diagnostics })
    }

    /// Text has no name to tell its kind by, so it is a manifest if it is a flawless one.
    fn source_of_input(
        &self,
        path: &Utf8Path,
        text: &str,
        rules: Option<&str>,
    ) -> Result<Source, Error> {
        let is_manifest = rules.is_none()
            && Manifest::parse(path, text).is_ok_and(|(manifest, warnings)| {
                warnings.is_empty() && !manifest.servers.is_empty()
            });
        if is_manifest {
            self.source_of_text(path, text, None)
        } else {
            self.source_from(path, rules)
        }
    }

    /// The client's managed settings that admit the entries of `file`, which is an [`export`](Self::export) for it.
    ///
    /// # Errors
    /// If the client has no such settings.
    #[doc(hidden)]
    pub fn allow_list(&self, id: &str, file: Export) -> Result<Export, Error> {
        let adapter = self.adapter(id)?;
        let Some((format, path)) = adapter.profile().managed_rules(self.host.os()) else {
            let has_rules = |other: &&&dyn TargetAdapter| {
                other.profile().managed_rules(self.host.os()).is_some()
            };
            let ids: Vec<_> =
                self.adapters.iter().filter(has_rules).map(|other| other.profile().id()).collect();
            let error = Diagnostic::error(Code::USAGE, format!("{id} has no managed allow-list"));
            return Err(error.with_hint(format!("these have one: {}", ids.join(", "))).into());
        };
        let Export { path: key, text, mut diagnostics } = file;
        let mut admitted = Vec::new();
        for found in ClientFile::of_content(&key, Content::utf8(text), adapter).servers()?.servers {
            let Some(server) = &found.imported.server else { continue };
            let about =
                |diagnostic: Diagnostic| diagnostic.with_server(&found.name).with_client(id);
            if is_bare_launcher(&found.entry) {
                let error = Diagnostic::error(
                    Code::MANAGED_RULE,
                    "it gets no rule, since its program with no argument can run anything",
                );
                diagnostics.push(about(error.with_hint("write out what it runs")));
                continue;
            }
            if let Some(gap) = gap_in_rule(server) {
                let warning = Diagnostic::warning(
                    Code::MANAGED_RULE,
                    format!("its rule cannot confine what it runs, since {gap}"),
                );
                diagnostics
                    .push(about(warning.with_hint(
                        "name an exact version, or a program that users cannot change",
                    )));
            }
            admitted.push((found.name, found.entry));
        }
        let text = format.admitting(&admitted).map_err(|error| {
            Diagnostic::error(Code::MANAGED_RULE, format!("cannot write the rules: {error}"))
        })?;
        Ok(Export { path: path.to_owned(), text, diagnostics })
    }
}

fn is_bare_launcher(entry: &serde_json::Value) -> bool {
    let program = entry["command"]
        .as_str()
        .unwrap_or_default()
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default();
    let launchers = ["sh", "bash", "zsh", "dash", "cmd", "powershell", "pwsh", "mcpsync"];
    launchers.contains(&program.trim_end_matches(".exe"))
        && entry["args"].as_array().is_none_or(Vec::is_empty)
}

/// How a user could change what the server runs or reaches, and still fit a rule for its exact entry.
fn gap_in_rule(server: &Server) -> Option<String> {
    let footprint = Footprint::of(server);
    let is_mcpsync = |run: &String| run.ends_with(":mcpsync") || run.ends_with("/mcpsync");
    let own_program = footprint
        .runs
        .iter()
        .find(|run| run.starts_with("command:.") || run.starts_with("command:~"));
    if footprint.runs.iter().any(is_mcpsync) {
        Some("it reads a manifest that the user can edit".to_owned())
    } else if let Some(file) = footprint.script.as_ref().or(own_program) {
        Some(format!("whoever can edit {} decides that", file.trim_start_matches("command:")))
    } else if matches!(&server.endpoint, Endpoint::Remote(remote) if remote.url.to_string().contains('*'))
    {
        Some("a `*` in its address may stand for any text".to_owned())
    } else {
        footprint
            .doubt
            .or(footprint.floating.map(|floating| format!("{floating} has no exact version")))
    }
}
