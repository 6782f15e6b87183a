//! Finds out why a server does not work: first without starting it, then by a real handshake.

mod clients;
mod report;

use std::collections::HashSet;

use mcp_model::pin::Standing;
use mcp_model::{Code, Diagnostic, Endpoint, ManifestIndex, Server, Severity};

use self::clients::Way;
pub use self::report::{CheckStatus, ProjectCheck, RuntimeCheck, ServerCheck};
use crate::launch::last_failure::FailureFile;
use crate::{LastFailure, Launch, ProjectContext, ProjectProbe, RuntimeStatus, Supervisor};

/// How far a check goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckMode {
    /// Look at variables, commands and runtimes. Start no server, and run no stored command.
    Offline,
    /// Also start or reach each server in which no error was found, and ask for its tools.
    Handshake,
}

/// A server to check.
#[derive(Debug, Clone)]
pub struct ServerToCheck<'a> {
    declared: &'a Server,
    registered: Vec<&'a Server>,
    starts: Vec<(&'static str, Server)>,
}

impl<'a> ServerToCheck<'a> {
    /// `declared` is the server as the manifest has it. `registered` are the servers that clients
    /// get for it: itself with its pin applied, or one for each project of its `forEach`.
    pub fn new(declared: &'a Server, registered: Vec<&'a Server>) -> Self {
        Self { declared, registered, starts: Vec::new() }
    }

    /// Checks what these clients start, in place of the server as the manifest has it. In each, every
    /// placeholder is filled, and `env` is the whole environment.
    #[must_use]
    pub fn started_as(self, starts: Vec<(&'static str, Server)>) -> Self {
        Self { starts, ..self }
    }
}

impl Supervisor {
    /// Checks the servers, and returns a report for each, in their order.
    ///
    /// ```
    /// use std::time::Duration;
    /// use mcpsync_runtime::{CheckMode, CheckStatus, Machine, ProjectContext, ServerToCheck, Supervisor};
    ///
    /// let scratch = tempfile::tempdir()?;
    /// let root = camino::Utf8Path::from_path(scratch.path()).unwrap();
    /// let text = r#"{ "mcpServers": { "api": { "url": "https://${API_HOST}/mcp" } } }"#;
    /// let (manifest, _) = mcp_model::Manifest::parse("mcpsync.jsonc".into(), text)?;
    /// let machine = Machine::new(root, root);
    /// let context = ProjectContext::new(&machine, &manifest, root, Duration::from_secs(60));
    ///
    /// let api = &manifest.servers[0];
    /// let servers = [ServerToCheck::new(api, vec![api])];
    /// let checks = Supervisor::new()?.check(&context, &servers, CheckMode::Offline)?;
    /// assert_eq!(checks[0].status, CheckStatus::Failed);
    /// assert_eq!(checks[0].diagnostics[0].to_string(), "`api`: API_HOST is not set");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a pin is damaged, or a signal came. A server that fails is a report, not an error.
    pub fn check(
        &self,
        context: &ProjectContext<'_>,
        servers: &[ServerToCheck<'_>],
        mode: CheckMode,
    ) -> Result<Vec<ServerCheck>, Diagnostic> {
        let index = context.manifest.index();
        let mut all_findings = Vec::new();
        for server in servers {
            all_findings.push(Findings::without_starting(context, &index, server)?);
        }

        // Servers with no `forEach` are collected first, so that they start side by side.
        let mut launches = Vec::new();
        let mut places = Vec::new();
        for (place, findings) in all_findings.iter_mut().enumerate() {
            let mode = if findings.has_error() { CheckMode::Offline } else { mode };
            if findings.server.declared.for_each.is_some() {
                self.check_projects(context, findings, mode)?;
            } else if !findings.has_error() {
                for (way, launch) in findings.prepare_ways(context, &index, mode) {
                    launches.push(launch);
                    places.push((place, way));
                }
            }
        }
        let probes = self.probe(&launches, context.timeout, context.progress)?;
        for (&(place, way), probe) in places.iter().zip(probes) {
            all_findings[place].ways[way].probe = Some(probe);
        }
        // A server may refuse to run twice at once, so a copy that gave up gets a turn of its own.
        for (&(place, way), launch) in places.iter().zip(&launches) {
            let ways = &mut all_findings[place].ways;
            let gave_up = ways[way].probe.as_ref().is_some_and(|probe| probe.has_ended_early);
            if gave_up && ways.iter().any(Way::has_answered) {
                ways[way].probe = self
                    .probe(std::slice::from_ref(launch), context.timeout, context.progress)?
                    .pop();
            }
        }
        for findings in &mut all_findings {
            let name = &findings.server.declared.name;
            findings
                .add(Vec::from_iter(findings.ways.iter().flat_map(|way| way.diagnostics(name))));
            let mut handshakes =
                findings.ways.iter().filter_map(|way| way.probe.as_ref()?.handshake.as_ref());
            if handshakes.any(|handshake| handshake.repeats_page) {
                let message = "its list of tools never ends, since `nextCursor` does not advance, so a client may hang on it";
                let warning = Diagnostic::warning(Code::TOOL_LIMIT, message).with_server(name);
                findings.add([warning.with_hint("upgrade the server, or tell its author")]);
            }
        }

        let mut checks = Vec::new();
        for mut findings in all_findings {
            // This comes last, since the handshake may have renewed the token.
            let declared = findings.server.declared;
            let declarations = index.declarations_for(declared);
            let login = context.machine.login_state(&declarations, declared, context.workspace);
            let login = login.unwrap_or_else(|error| {
                // The handshake has failed for this very reason, in the bridge's words.
                findings.diagnostics.retain(|found| found.code() != Code::SERVER_FAILED);
                findings.add([error]);
                None
            });
            // A warning about a login can be accepted, but the server has still not answered.
            let status = status_of(&findings.diagnostics);
            index.drop_allowed(&mut findings.diagnostics);
            checks.push(ServerCheck { login, status, ..findings.into_report(mode) });
        }
        Ok(checks)
    }

    fn check_projects(
        &self,
        context: &ProjectContext<'_>,
        findings: &mut Findings<'_>,
        mode: CheckMode,
    ) -> Result<(), Diagnostic> {
        let declared = findings.server.declared;
        let outcome = match mode {
            CheckMode::Handshake => self.probe_projects(
                context.machine,
                context.manifest,
                context.root,
                declared,
                context.timeout,
                context.progress,
            ),
            CheckMode::Offline => {
                self.find_projects(context.root, declared).map_err(|error| vec![error])
            }
        };
        match outcome {
            Ok(projects) => findings.projects = projects,
            Err(problems) => {
                crate::system::supervisor::stop_if_interrupted(&problems)?;
                findings.add(problems);
            }
        }
        findings.compare_projects_with_entries(mode);
        Ok(())
    }
}

/// What is known about one server so far.
struct Findings<'a> {
    server: &'a ServerToCheck<'a>,
    registered_names: HashSet<&'a str>,
    runtime: Option<RuntimeStatus>,
    ways: Vec<Way<'a>>,
    last_failure: Option<LastFailure>,
    projects: Vec<ProjectProbe>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Findings<'a> {
    fn without_starting(
        context: &ProjectContext<'_>,
        index: &ManifestIndex,
        server: &'a ServerToCheck<'a>,
    ) -> Result<Self, Diagnostic> {
        let name = &server.declared.name;
        let runtime = context.machine.runtime_status(context.root, server.declared)?;
        let mut problems = Vec::new();
        for registered in &server.registered {
            let declarations = index.declarations_for(registered);
            problems.extend(context.machine.inspect(&declarations, registered, context.workspace));
        }
        let mentions_pin = problems.iter().any(|problem| problem.code() == Code::NOT_PINNED);
        if !mentions_pin && let Some(RuntimeStatus { problem: Some(problem), .. }) = &runtime {
            let message = format!("its runtime is not ready: {problem}");
            problems.push(
                Diagnostic::warning(Code::NOT_PINNED, message).with_hint("run `mcpsync pin`"),
            );
        }

        let mut findings = Self {
            server,
            registered_names: server.registered.iter().map(|server| server.name.as_str()).collect(),
            runtime,
            ways: Vec::new(),
            last_failure: server
                .registered
                .iter()
                .find_map(|it| FailureFile::of(context.machine, it).read()),
            projects: Vec::new(),
            diagnostics: Vec::new(),
        };
        findings.add(problems.into_iter().map(|problem| problem.with_server(name)));
        Ok(findings)
    }

    /// Finds the ways in which the server is started. Returns those to probe, each with its place.
    fn prepare_ways(
        &mut self,
        context: &ProjectContext<'_>,
        index: &ManifestIndex,
        mode: CheckMode,
    ) -> Vec<(usize, Launch)> {
        let Some(server) = self.server.registered.first() else { return Vec::new() };
        let mut meant = None;
        if mode == CheckMode::Handshake {
            match context.machine.prepare(
                &index.declarations_for(server),
                server,
                context.workspace,
            ) {
                Ok(launch) => meant = Some(launch),
                Err(problems) => {
                    self.add(problems);
                    return Vec::new();
                }
            }
        }
        self.ways = Way::all_of(&self.server.starts);
        let mut launches = Vec::new();
        for (place, way) in self.ways.iter_mut().enumerate() {
            launches
                .extend(way.prepare(context, server, meant.as_ref()).map(|launch| (place, launch)));
        }
        let Some(meant) = meant else { return Vec::new() };
        // Only the server itself shows all its tools.
        if self.ways.is_empty()
            || (server.filters_tools() && self.ways.iter().all(Way::is_through_launcher))
        {
            launches.push((self.ways.len(), meant));
            self.ways.push(Way::of_manifest());
        }
        launches
    }

    fn has_error(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The name of the entry that clients get, or would get, for this project.
    fn entry_name(&self, probe: &ProjectProbe) -> String {
        probe.project.instance_of(self.server.declared).name
    }

    fn has_entry(&self, probe: &ProjectProbe) -> bool {
        self.registered_names.contains(self.entry_name(probe).as_str())
    }

    /// Adds each diagnostic that does not repeat an earlier one.
    fn add(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let uses_oauth = match &self.server.declared.endpoint {
            Endpoint::Remote(remote) => remote.oauth.is_some(),
            Endpoint::Stdio(_) => false,
        };
        let mut messages: HashSet<_> = self.diagnostics.iter().map(ToString::to_string).collect();
        for mut diagnostic in diagnostics {
            // The manifest says that there is a login, which the clients may hold by themselves.
            if uses_oauth && diagnostic.client().is_none() && diagnostic.code() == Code::NEEDS_LOGIN
            {
                diagnostic = diagnostic.with_severity(Severity::Warning);
            }
            if messages.insert(diagnostic.to_string()) {
                self.diagnostics.push(diagnostic);
            }
        }
    }

    /// A project whose probe fails is an error only if clients have an entry for it.
    fn compare_projects_with_entries(&mut self, mode: CheckMode) {
        let out_of_date = |message: String| Diagnostic::warning(Code::NOT_PINNED, message);
        let mut problems = Vec::new();
        for probe in &self.projects {
            let file = &probe.project.file;
            let has_entry = self.has_entry(probe);
            match probe.project.probe {
                Standing::Fail if has_entry => {
                    let message = format!("its probe of {file} failed");
                    problems.push(Diagnostic::error(Code::SERVER_FAILED, message));
                }
                Standing::Ambiguous if has_entry => {
                    problems
                        .push(out_of_date(format!("{file} has an entry, but is ambiguous now")));
                }
                Standing::Pass if !has_entry && mode == CheckMode::Handshake => {
                    problems.push(out_of_date(format!("{file} passes, but has no entry")));
                }
                _ => {}
            }
        }
        let present: HashSet<_> =
            self.projects.iter().map(|probe| self.entry_name(probe)).collect();
        for server in &self.server.registered {
            if !present.contains(&server.name) {
                problems.push(out_of_date(format!("the project of `{}` is gone", server.name)));
            }
        }
        let name = &self.server.declared.name;
        let hint = "mend the project if need be, then run `mcpsync pin` and `mcpsync sync`";
        self.add(problems.into_iter().map(|problem| problem.with_server(name).with_hint(hint)));
    }

    fn project_reports(&self, mode: CheckMode) -> Vec<ProjectCheck> {
        // Any error but a failed probe has kept the probes from running.
        let prevents_probes =
            |problem: &Diagnostic| problem.is_error() && problem.code() != Code::SERVER_FAILED;
        let were_probed =
            mode == CheckMode::Handshake && !self.diagnostics.iter().any(prevents_probes);
        let mut reports = Vec::new();
        for probe in &self.projects {
            // A project stands as passed until a probe shows otherwise.
            let standing = probe.project.probe;
            let is_known = were_probed || standing != Standing::Pass;
            reports.push(ProjectCheck {
                file: probe.project.file.clone(),
                probe: is_known.then_some(standing),
                registered: self.has_entry(probe),
                reason: probe.reason.clone(),
            });
        }
        reports
    }

    fn into_report(self, mode: CheckMode) -> ServerCheck {
        let answered = self.ways.iter().filter(|way| way.has_answered());
        let best = answered.min_by_key(|way| way.is_through_launcher());
        let handshake = best.and_then(|way| way.probe.as_ref()?.handshake.as_ref());
        let probes = self.ways.iter().filter_map(|way| way.probe.as_ref());
        let mut clients = Vec::new();
        for (client, _) in &self.server.starts {
            let way = self.ways.iter().find(|way| way.clients.contains(client));
            let status = way.map_or_else(|| status_of(&self.diagnostics), Way::status);
            clients.push(((*client).to_owned(), status));
        }
        ServerCheck {
            name: self.server.declared.name.clone(),
            status: status_of(&self.diagnostics),
            login: None,
            tools: handshake.map(|handshake| handshake.tools.clone()),
            definitions: handshake
                .map(|handshake| handshake.definitions.clone())
                .unwrap_or_default(),
            startup: handshake.map(|handshake| handshake.startup),
            memory: best.and_then(|way| way.probe.as_ref()?.memory),
            protocol: handshake.map(|handshake| handshake.protocol.clone()),
            projects: self.project_reports(mode),
            stderr: probes.map(|probe| probe.stderr.clone()).max_by_key(Vec::len),
            clients,
            last_failure: self.last_failure,
            runtime: self.runtime.map(|status| RuntimeCheck {
                installed: status.problem.is_none(),
                package: status.runtime.package().to_owned(),
                version: status.runtime.version().to_owned(),
                path: status.path,
                reason: status.problem,
            }),
            registered: self.server.registered.iter().map(|server| server.name.clone()).collect(),
            is_per_project: self.server.declared.for_each.is_some(),
            diagnostics: self.diagnostics,
        }
    }
}

fn status_of(diagnostics: &[Diagnostic]) -> CheckStatus {
    if diagnostics.iter().any(|diagnostic| diagnostic.code() == Code::NEEDS_LOGIN) {
        CheckStatus::NeedsLogin
    } else if diagnostics.iter().any(Diagnostic::is_error) {
        CheckStatus::Failed
    } else {
        CheckStatus::Ok
    }
}
