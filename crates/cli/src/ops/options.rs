//! The options that the commands which plan or write have in common.

use std::fmt;

use mcp_model::{Launcher, Server, Severity};
use mcpsync_engine::{Action, Error, Questions, Report, Secrets, SyncOptions};

use super::machine::keeper::Keeper;
use super::machine::system;
use super::{Changes, Context, Failure, Outcome, Question, Settings, Status};

/// Whether variables stay references in the clients' files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SecretsMode {
    /// No variable's value is written.
    Reference,
    /// Values are written as they are now, for the clients that cannot take a reference.
    Resolve,
}

/// Which clients a command is about, and how their entries are made.
#[derive(Debug, Clone, Default)]
pub struct View {
    /// Only the clients with these ids.
    pub targets: Option<Vec<String>>,
    /// Overrides the manifest's `launcher`.
    pub launcher: Option<Launcher>,
    /// Overrides `MCPSYNC_SECRETS`.
    pub secrets: Option<SecretsMode>,
}

/// How a command that syncs writes.
#[derive(Debug, Clone, Default)]
pub struct WriteOptions {
    /// Which clients, and how.
    pub view: View,
    /// Write nothing, and report each entry's difference.
    pub dry_run: bool,
    /// On any warning, write nothing and fail.
    pub strict: bool,
    /// Replace entries that mcpsync did not write, or that were edited.
    pub force: bool,
}

impl View {
    /// Resolving secrets would run the stored commands, which some callers must not.
    pub(super) fn without_values(&self) -> Self {
        Self { secrets: Some(SecretsMode::Reference), ..self.clone() }
    }

    pub(super) fn secrets_mode(&self) -> Result<SecretsMode, Failure> {
        if let Some(mode) = self.secrets {
            return Ok(mode);
        }
        match Settings::read().secrets.unwrap_or_default().trim().to_lowercase().as_str() {
            "" | "reference" => Ok(SecretsMode::Reference),
            "resolve" => Ok(SecretsMode::Resolve),
            _ => Err(Failure::usage(
                "MCPSYNC_SECRETS is neither `reference` nor `resolve`",
                "set it to one of the two, or unset it",
            )),
        }
    }
}

impl Context<'_> {
    /// Calls `work` with the engine's options that `view` stands for.
    pub(super) fn with_options<T>(
        &self,
        view: &View,
        work: impl FnOnce(SyncOptions<'_>) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let machine = self.machine();
        let root = self.project.workspace();
        let lookup = |server: &Server, name: &str| machine.value_for(server, root, name);
        let keeper = Keeper { project: &self.project, asked: None };
        let mut options = SyncOptions::default();
        options.keeper = Some(&keeper);
        options.targets.clone_from(&view.targets);
        options.launcher = view.launcher;
        options.is_program_temporary = system::is_temporary();
        if view.secrets_mode()? == SecretsMode::Resolve {
            options.secrets = Some(Secrets::new(&lookup));
        }
        Ok(work(options)?)
    }

    /// Runs `work`, which syncs, and asks what only the user can decide.
    pub(super) fn write(
        &self,
        asked: &WriteOptions,
        work: impl FnOnce(&SyncOptions<'_>) -> Result<Report, Error>,
    ) -> Result<Outcome<Changes>, Failure> {
        // The values that this writes end up in what `undo` keeps.
        if !asked.dry_run && asked.view.secrets_mode()? == SecretsMode::Resolve {
            super::machine::store::for_writing(&self.project)?;
        }
        let questions = ToUser(self);
        let mut report = self.with_options(&asked.view, |options| {
            let mut options: SyncOptions<'_> = options;
            options.dry_run = asked.dry_run;
            options.details = asked.dry_run;
            options.strict = asked.strict;
            options.force = asked.force;
            options.questions = Some(&questions);
            work(&options)
        })?;
        let is_stopped = asked.strict && report.has_warnings();
        // A profile that cannot be read may be why a client has stopped being written.
        for (id, fault) in self.project.faulty_profiles() {
            if report.diagnostics.iter().all(|found| found.client() != Some(id)) {
                let warning = fault.clone().with_severity(Severity::Warning);
                report.diagnostics.push(warning.with_client(id));
            }
        }
        let is_applied = report.applied;
        let mut outcome = self.changes(report);
        if is_stopped {
            outcome.status = Status::Incomplete;
        }
        if asked.strict && !is_applied && !asked.dry_run {
            let advice = "nothing was written, because of `--strict`; mend each warning, or list \
                its code under `allow`";
            outcome.advice = Some(advice.into());
        }
        Ok(outcome)
    }

    /// The installed clients, if the user agrees to write them.
    pub(super) fn offer_installed(&self) -> Option<Vec<String>> {
        let ids: Vec<_> = self.project.installed().into_iter().map(str::to_owned).collect();
        (!ids.is_empty() && self.ui.confirm(Question::WriteClients(&ids))).then_some(ids)
    }
}

/// Passes the engine's questions on.
struct ToUser<'a>(&'a Context<'a>);

impl Questions for ToUser<'_> {
    fn choose_clients(&self) -> Option<Vec<String>> {
        self.0.offer_installed()
    }

    fn may_replace_held(&self, planned: &Report) -> bool {
        let mut held = Vec::new();
        for file in &planned.files {
            for entry in file.entries.iter().filter(|entry| entry.action == Action::Held) {
                held.push((entry.name.as_str(), file.path.as_str()));
            }
        }
        self.0.ui.confirm(Question::ReplaceSecrets(&held))
    }
}

impl fmt::Debug for ToUser<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
