//! Finds out why a server does not work: first without starting it, then by a real handshake.

mod report;

use std::collections::HashSet;

use mcp_model::pin::Standing;
use mcp_model::{Code, Diagnostic, Endpoint, ManifestIndex, Server, Severity};

pub use self::report::{CheckStatus, ProjectCheck, RuntimeCheck, ServerCheck};
use crate::{Probe, ProjectContext, ProjectProbe, RuntimeStatus, Supervisor};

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
}

impl<'a> ServerToCheck<'a> {
    /// `declared` is the server as the manifest has it. `registered` are the servers that clients
    /// get for it: itself with its pin applied, or one for each project of its `forEach`.
    pub fn new(declared: &'a Server, registered: Vec<&'a Server>) -> Self {
        Self { declared, registered }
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

        // Servers with no `forEach` are collected first, so that several can start at a time.
        let mut launches = Vec::new();
        let mut awaiting_probe = Vec::new();
        for findings in &mut all_findings {
            let mode = if findings.has_error() { CheckMode::Offline } else { mode };
            if findings.server.declared.for_each.is_some() {
                self.check_projects(context, findings, mode)?;
            } else if mode == CheckMode::Handshake
                && let Some(server) = findings.server.registered.first()
            {
                let declarations = index.declarations_for(server);
                match context.machine.prepare(&declarations, server, context.workspace) {
                    Ok(launch) => {
                        launches.push(launch);
                        awaiting_probe.push(findings);
                    }
                    Err(problems) => findings.add(problems),
                }
            }
        }
        let probes = self.probe(&launches, context.timeout, context.progress)?;
        for (findings, probe) in awaiting_probe.into_iter().zip(probes) {
            findings.add(probe.diagnostics.clone());
            findings.probe = Some(probe);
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
            let status = findings.status();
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
    probe: Option<Probe>,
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
            probe: None,
            projects: Vec::new(),
            diagnostics: Vec::new(),
        };
        findings.add(problems.into_iter().map(|problem| problem.with_server(name)));
        Ok(findings)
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
            if uses_oauth && diagnostic.code() == Code::NEEDS_LOGIN {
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

    fn status(&self) -> CheckStatus {
        if self.diagnostics.iter().any(|diagnostic| diagnostic.code() == Code::NEEDS_LOGIN) {
            CheckStatus::NeedsLogin
        } else if self.has_error() {
            CheckStatus::Failed
        } else {
            CheckStatus::Ok
        }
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
        let handshake = self.probe.as_ref().and_then(|probe| probe.handshake.as_ref());
        ServerCheck {
            name: self.server.declared.name.clone(),
            status: self.status(),
            login: None,
            tools: handshake.map(|handshake| handshake.tools.clone()),
            definitions: handshake
                .map(|handshake| handshake.definitions.clone())
                .unwrap_or_default(),
            startup: handshake.map(|handshake| handshake.startup),
            protocol: handshake.map(|handshake| handshake.protocol.clone()),
            projects: self.project_reports(mode),
            stderr: self.probe.map(|probe| probe.stderr),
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
