//! Why a server may not work in a client, as far as files and values show it. Nothing is started.

mod hidden;
mod launchers;
pub(crate) mod starts;
mod trust;
mod unset;

use std::collections::{HashMap, HashSet};

use mcp_env_translate::Template;
use mcp_model::pin::Request;
use mcp_model::{Code, Diagnostic, Endpoint, Server, Severity};
use mcpsync_adapters_core::{Os, Scope};

use crate::base::keys::is_private_key;
use crate::{Action, Error, FileReport, Project, Source, SyncOptions};

impl Project<'_> {
    /// Warnings about `servers`, which are some of the source's: those of a sync, and drift, trust,
    /// floating versions, relative paths, and values that a client would damage or not get.
    ///
    /// `environment` gives the variables that clients would be started with. `is_stored` says
    /// whether a session has a variable. No warning shows a value. An entry that cannot start on
    /// this machine, or would keep its client from starting, is an error.
    ///
    /// # Errors
    /// As [`sync`](Self::sync), but that no client need be chosen.
    #[doc(hidden)]
    pub fn diagnose(
        &self,
        source: &Source,
        options: &SyncOptions<'_>,
        servers: &[&Server],
        environment: &dyn Fn(&str) -> Option<String>,
        is_stored: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Diagnostic>, Error> {
        let report = match self.sync(source, &SyncOptions { dry_run: true, ..options.clone() }) {
            Err(error) if error.is(Code::NO_TARGETS) => {
                crate::Report { diagnostics: source.diagnostics.clone(), ..Default::default() }
            }
            other => other?,
        };
        let index = source.manifest.index();
        let known: HashSet<_> =
            source.manifest.servers.iter().map(|server| server.name.as_str()).collect();
        let asked: HashMap<_, _> = servers
            .iter()
            .map(|server| (server.name.as_str(), index.without_prompts(server)))
            .collect();
        let mut switched_on = source.manifest.servers.iter().filter(|server| server.enabled);
        let asks_for_all = switched_on.all(|server| asked.contains_key(server.name.as_str()));
        let is_relevant = |found: &Diagnostic| {
            let is_asked_for =
                found.server().is_none_or(|name| asked.contains_key(name) || !known.contains(name));
            // A server that the person switched off may still be started by a client.
            found.severity() > Severity::Note
                && (is_asked_for || (asks_for_all && found.code() == Code::NOT_PLACED))
        };
        let mut stopped = HashSet::new();
        for file in &report.files {
            for entry in file.entries.iter().filter(|entry| entry.stops_client) {
                stopped.extend(file.clients.iter().map(|id| (id.as_str(), entry.name.as_str())));
            }
        }
        let launchers = launchers::Launchers::find(self, environment);
        // What a sync could not do is a warning here, unless a client breaks or starts the
        // wrong server for it.
        let soften = |found: Diagnostic| {
            let stops_client =
                found.client().zip(found.server()).is_some_and(|pair| stopped.contains(&pair));
            if self.host.os() == Os::Windows
                && found.code() == Code::POSIX_ONLY
                && !launchers.has_sh
            {
                return found.with_severity(Severity::Error);
            }
            if stops_client
                || [Code::POLICY, Code::NOT_PLACED, Code::DAMAGED_VALUE].contains(&found.code())
            {
                found
            } else {
                found.with_severity(Severity::Warning)
            }
        };
        let mut found: Vec<_> =
            report.diagnostics.into_iter().filter(is_relevant).map(soften).collect();
        found.extend(servers.iter().filter_map(|server| floating(server)));

        let mut placed_privately = HashSet::new();
        for file in report.files.iter().filter(|file| is_private_key(&file.path)) {
            for entry in file.entries.iter().filter(|entry| entry.rung.is_some()) {
                placed_privately
                    .extend(file.clients.iter().map(|id| (id.clone(), entry.name.clone())));
            }
        }
        let mut check = FileCheck {
            project: self,
            source,
            asked: &asked,
            launchers,
            environment,
            is_stored: &|name| options.secrets.is_none() && is_stored(name),
            may_start_elsewhere: HashMap::new(),
            placed_privately,
            warnings: found,
        };
        for file in &report.files {
            check.file(file);
        }
        let FileCheck { may_start_elsewhere, mut warnings, .. } = check;
        for server in servers {
            if let Some(clients) = may_start_elsewhere.get(server.name.as_str()) {
                warnings.extend(self.relative_path(server, clients));
            }
        }
        source.manifest.drop_allowed(&mut warnings);
        Ok(warnings)
    }

    fn relative_path(&self, server: &Server, clients: &[&str]) -> Option<Diagnostic> {
        let Endpoint::Stdio(stdio) = &server.endpoint else { return None };
        let is_relative = |word: &&str| {
            let path = camino::Utf8Path::new(word);
            *word == "."
                || word.starts_with("./")
                || word.starts_with("../")
                || (path.is_relative()
                    && word.contains(['/', '.'])
                    && self.reader.exists(&self.workspace().join(path)))
        };
        let args = stdio
            .args
            .iter()
            .filter_map(Template::as_literal)
            .map(|arg| arg.rsplit_once('=').map_or(arg, |(_, value)| value));
        let command = stdio.command.as_literal().filter(|command| command.contains('/'));
        let path = command.into_iter().chain(args).find(is_relative)?;
        if stdio.cwd.is_some() {
            return None;
        }
        let message = format!(
            "`{path}` is relative, and is not found if {} is started in a subfolder",
            clients.join(" or ")
        );
        Some(
            Diagnostic::warning(Code::RELATIVE_PATH, message)
                .with_server(&server.name)
                .with_hint(r#"set `"cwd": "."`, or start the path with `${workspaceFolder}/`"#),
        )
    }
}

/// Looks at each client's file for what would keep a server from working there.
struct FileCheck<'c> {
    project: &'c Project<'c>,
    source: &'c Source,
    /// The servers to look at, by name, with variables in place of their prompts.
    asked: &'c HashMap<&'c str, Server>,
    environment: &'c dyn Fn(&str) -> Option<String>,
    launchers: launchers::Launchers,
    is_stored: &'c dyn Fn(&str) -> bool,
    /// By server, the clients that may start it outside the project's root.
    may_start_elsewhere: HashMap<&'c str, Vec<&'static str>>,
    /// Each client and server for which the client's private place overrules its project file.
    placed_privately: HashSet<(String, String)>,
    warnings: Vec<Diagnostic>,
}

impl FileCheck<'_> {
    fn file(&mut self, file: &FileReport) {
        let mut delivered = Vec::new();
        let mut drifted = Vec::new();
        for entry in file.entries.iter().filter(|entry| entry.action != Action::LeftOut) {
            if let (Some(server), Some(rung)) = (self.asked.get(entry.name.as_str()), entry.rung) {
                delivered.push((server, rung));
                if entry.action.is_change() {
                    drifted.push(format!("`{}`", server.name));
                }
            }
        }
        if delivered.is_empty() {
            return;
        }
        if !drifted.is_empty() {
            let message = format!("{} is out of step in {}", file.path, drifted.join(", "));
            let warning = Diagnostic::warning(Code::DRIFT, message).with_file(&file.path);
            self.warnings.push(warning.with_hint("run `mcpsync sync`"));
        }
        for adapter in file.clients.iter().filter_map(|id| self.project.adapter(id).ok()) {
            let client = adapter.profile();
            let mut used = delivered.clone();
            used.retain(|(server, _)| server.is_for(client.id()));
            if !is_private_key(&file.path) {
                used.retain(|(server, _)| {
                    !self.placed_privately.contains(&(client.id().to_owned(), server.name.clone()))
                });
                let names: Vec<_> = used.iter().map(|(server, _)| server.name.as_str()).collect();
                self.warnings.extend(self.project.warn_if_untrusted(adapter));
                self.warnings.extend(self.project.find_hidden(self.source, adapter, &names));
            }
            for (server, rung) in &used {
                let mut faults =
                    unset::faults(client, server, *rung, self.environment, self.is_stored);
                faults.extend(self.launchers.missing(*rung));
                for fault in faults {
                    self.warnings.push(fault.with_server(&server.name).with_client(client.id()));
                }
                if self.project.scope == Scope::User || client.may_start_elsewhere() {
                    self.may_start_elsewhere.entry(&server.name).or_default().push(client.id());
                }
            }
        }
    }
}

fn floating(server: &Server) -> Option<Diagnostic> {
    if let mcp_model::Endpoint::Stdio(stdio) = &server.endpoint
        && let Some(image) = stdio.image().filter(|image| !image.contains("@sha256:"))
    {
        let message =
            format!("the image {image} has no digest, so two machines may run different code");
        let warning =
            Diagnostic::warning(Code::FLOATING_VERSION, message).with_server(&server.name);
        return Some(warning.with_hint("add `@sha256:…`, as `docker images --digests` shows it"));
    }
    let (request, _) = Request::of(server)?.ok().filter(|(request, _)| !request.is_exact())?;
    let warning = Diagnostic::warning(
        Code::FLOATING_VERSION,
        format!(
            "{} has no exact version, so a start may download other code, and outlast a client's time limit",
            request.package()
        ),
    ).quoting(&[request.package()]);
    Some(
        warning
            .with_server(&server.name)
            .with_hint("run `mcpsync pin`; or name a version, and set `startupTimeoutSec`"),
    )
}
