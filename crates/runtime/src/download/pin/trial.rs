//! Tries a runtime whose install scripts were not run, since its server may need them.

use mcp_model::pin::{Record, Standing};
use mcp_model::{Code, Diagnostic, Server, shell_word};

use crate::{ProjectContext, Supervisor};

pub(super) enum Trial {
    Passed,
    /// The server was started, and gave no handshake for this reason.
    Failed(String),
    /// The server could not be started for this reason, such as a variable that is not set.
    NotStarted(String),
}

impl Supervisor {
    /// Starts `server` from the runtime of `record`. A `forEach` server has to work in one project.
    ///
    /// # Errors
    /// If a signal came, or git cannot list the projects.
    pub(super) fn try_runtime(
        &self,
        context: &ProjectContext<'_>,
        server: &Server,
        record: &Record,
    ) -> Result<Trial, Diagnostic> {
        let pinned = record.apply(server).unwrap_or_else(|| server.clone());
        if server.for_each.is_none() {
            return self.try_server(context, &pinned);
        }
        // With no project it has no entry, and each later project is probed before it gets one.
        let mut trial = Trial::Passed;
        for found in self.find_projects(context.root, server)? {
            if found.project.probe == Standing::Pass {
                trial = self.try_server(context, &found.project.instance_of(&pinned))?;
                if matches!(trial, Trial::Passed) {
                    break;
                }
            }
        }
        Ok(trial)
    }

    fn try_server(
        &self,
        context: &ProjectContext<'_>,
        server: &Server,
    ) -> Result<Trial, Diagnostic> {
        let launch = match context.machine.prepare(context.manifest, server, context.root) {
            Ok(launch) => launch,
            Err(problems) => {
                return Ok(Trial::NotStarted(first_error(&problems).unwrap_or_default()));
            }
        };
        let limit = launch.startup_timeout.unwrap_or_default().max(context.timeout);
        for probe in self.probe_each(vec![(&launch, limit, None)], context.progress)? {
            if let Some(mut reason) = first_error(&probe.diagnostics) {
                // The end of the server's stderr usually names the cause.
                if let Some(line) = probe.stderr.last() {
                    reason = format!("{reason}: {line}");
                }
                return Ok(Trial::Failed(reason));
            }
        }
        Ok(Trial::Passed)
    }
}

fn first_error(problems: &[Diagnostic]) -> Option<String> {
    problems.iter().find(|problem| problem.is_error()).map(|error| error.message().to_owned())
}

impl Trial {
    /// A new pin is refused unless it passed. `scripts` names the packages that have one.
    pub(super) fn judge_new_pin(self, scripts: &str) -> Result<Diagnostic, Diagnostic> {
        let (outcome, hint) = match self {
            Self::Passed => {
                let message = format!("it starts without the install script of {scripts}");
                return Ok(Diagnostic::note(Code::INSTALL_SCRIPT, message));
            }
            Self::Failed(reason) => (
                format!("fails ({reason})"),
                "if it needs the script, give the package an exact version in `args` instead",
            ),
            Self::NotStarted(reason) => (
                format!("has to be tried, but {reason}"),
                "give it what it needs to start, and pin it again",
            ),
        };
        let message = format!(
            "the pin is not kept: without the install script of {scripts}, the server {outcome}"
        );
        Err(Diagnostic::error(Code::INSTALL_SCRIPT, message).with_hint(hint))
    }

    /// A pin that the project has already is the team's, so it is only warned of.
    pub(super) fn judge_recorded_pin(self, scripts: &str, name: &str) -> Option<Diagnostic> {
        let Self::Failed(reason) = self else { return None };
        let message =
            format!("it fails here, and may need the install script of {scripts}: {reason}");
        let hint = format!("if it does, go back with `mcpsync pin --remove {}`", shell_word(name));
        Some(Diagnostic::warning(Code::INSTALL_SCRIPT, message).with_hint(hint))
    }
}
