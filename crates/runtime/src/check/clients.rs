//! Starts what each client would start, each distinct thing once.

use mcp_env_translate::Template;
use mcp_model::{Code, Diagnostic, Endpoint, Invocation, Server};

use super::CheckStatus;
use crate::launch::wire::ToolFilter;
use crate::{Launch, Probe, ProjectContext};

/// One way in which a server is started.
pub(super) struct Way<'a> {
    /// The clients that start it so. It is empty for the server as the manifest has it.
    pub(super) clients: Vec<&'static str>,
    pub(super) start: Option<&'a Server>,
    pub(super) problems: Vec<Diagnostic>,
    pub(super) probe: Option<Probe>,
}

impl<'a> Way<'a> {
    pub(super) fn of_manifest() -> Self {
        Self { clients: Vec::new(), start: None, problems: Vec::new(), probe: None }
    }

    pub(super) fn all_of(starts: &'a [(&'static str, Server)]) -> Vec<Self> {
        let mut ways: Vec<Self> = Vec::new();
        for (client, start) in starts {
            let is_same = |known: &Server| {
                known.endpoint == start.endpoint && known.startup_timeout == start.startup_timeout
            };
            match ways.iter_mut().find(|way| way.start.is_some_and(is_same)) {
                Some(way) => way.clients.push(client),
                None => ways.push(Self {
                    clients: vec![client],
                    start: Some(start),
                    ..Self::of_manifest()
                }),
            }
        }
        ways
    }

    /// Whether `mcpsync run` stands in front of the server, and so may hide some of its tools.
    pub(super) fn is_through_launcher(&self) -> bool {
        let Some(Endpoint::Stdio(stdio)) = self.start.map(|start| &start.endpoint) else {
            return false;
        };
        Invocation::is_spelled_by(&Vec::from_iter(
            stdio.args.iter().take(2).filter_map(Template::as_literal),
        ))
    }

    /// `meant` is the server as the manifest has it, whose name, values to mask and tool filter count.
    pub(super) fn prepare(
        &mut self,
        context: &ProjectContext<'_>,
        server: &Server,
        meant: Option<&Launch>,
    ) -> Option<Launch> {
        let prepared = context.machine.prepare_as_client(self.start?, context.workspace);
        let mut launch = prepared
            .map_err(|problems| self.problems = problems.into_iter().map(in_entry).collect())
            .ok()?;
        launch.name.clone_from(&server.name);
        launch.startup_timeout = launch.startup_timeout.or(server.startup_timeout);
        let unfiltered = Server::new("", server.endpoint.clone());
        launch.filter =
            ToolFilter::of(if self.is_through_launcher() { &unfiltered } else { server });
        if let Some(meant) = meant {
            launch.mask.add_all(&meant.mask);
        }
        Some(launch)
    }

    pub(super) fn has_answered(&self) -> bool {
        self.probe.as_ref().is_some_and(|probe| probe.handshake.is_some())
    }

    /// What went wrong. An error is said of each client.
    pub(super) fn diagnostics(&self, server: &str) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        for found in
            self.problems.iter().chain(self.probe.iter().flat_map(|probe| &probe.diagnostics))
        {
            let found = found.clone().with_server(server);
            if found.is_error() && !self.clients.is_empty() {
                all.extend(self.clients.iter().map(|client| found.clone().with_client(*client)));
            } else {
                all.push(found);
            }
        }
        all
    }

    pub(super) fn status(&self) -> CheckStatus {
        super::status_of(&self.diagnostics(""))
    }
}

/// The manifest's own server has been found, so it is the entry that is out of date.
fn in_entry(problem: Diagnostic) -> Diagnostic {
    if problem.code() != Code::NOT_FOUND {
        return problem;
    }
    problem.with_hint(
        "if an upgrade has moved it, run `mcpsync sync`; if the entry was edited, add `--force`",
    )
}
