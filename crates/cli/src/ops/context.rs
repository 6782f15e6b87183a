//! Where a command works, and how it reaches the user.

use std::fmt;

use camino::Utf8Path;
use mcp_model::{CommandScope, Server, Variable};
use mcpsync_adapters_core::Scope;
use mcpsync_engine::{Disagreement, Project, Source};
use mcpsync_runtime::{Machine, ProjectContext};

use super::machine::git::Git;
use super::machine::registry::Registry;
use super::machine::store::{UserStore, machine_of};
use super::machine::system;
use super::{Failure, Settings};

/// Which manifest the commands work on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// The project's.
    Team,
    /// The project's, but edits go to the personal layer, and a client's private place may be
    /// written.
    Personal,
    /// The user's own, with the clients' user files.
    User,
    /// The user's own, but edits go to the layer for this machine.
    UserOnThisMachine,
}

/// A question of yes or no.
#[derive(Debug, Clone, Copy)]
pub enum Question<'a> {
    /// No client is chosen. Shall these, which are installed, be written?
    WriteClients(&'a [String]),
    /// May the pasted secrets in these entries go? Each is a server's name and a file.
    ReplaceSecrets(&'a [(&'a str, &'a str)]),
    /// Shall the user's clients be adopted?
    Adopt {
        /// What would be written.
        plan: &'a super::Outcome<super::Changes>,
        /// The variables in which the pasted secrets would be stored.
        secrets: &'a [String],
    },
}

/// The person who gave a command. By default there is nobody, and every answer is no.
pub trait Ui {
    /// Whether anyone would answer. If not, a command skips the work of preparing its questions.
    fn is_interactive(&self) -> bool {
        false
    }

    /// Asks a question of yes or no.
    fn confirm(&self, _question: Question<'_>) -> bool {
        false
    }

    /// The index of the version that every client is to get; `None` if each keeps its own.
    fn choose_version(&self, _disagreement: &Disagreement) -> Option<usize> {
        None
    }

    /// A value to store for a variable that has none.
    fn ask_value(&self, _variable: &Variable) -> Option<String> {
        None
    }

    /// Tells of a step that may take a while.
    fn show_progress(&self, _step: &str) {}

    /// Shows a server that is about to be added, and that the user has not seen.
    fn show_server(&self, _server: &Server) {}

    /// Shows or opens the address at which the user is to log in.
    fn show_login(&self, _address: &str) {}
}

struct Nobody;

impl Ui for Nobody {}

/// A project or the user's manifest on this machine, with every client that is known here.
#[derive(Clone)]
pub struct Context<'a> {
    pub(super) project: Project<'a>,
    pub(super) ui: &'a dyn Ui,
    pub(super) scope: CommandScope,
}

impl<'a> Context<'a> {
    /// The project that holds `folder`. The home folder and the clients' folders are taken from
    /// this process's environment.
    ///
    /// # Errors
    /// If `folder` does not exist, or the home folder is not known.
    pub fn open(folder: &Utf8Path, layer: Layer) -> Result<Self, Failure> {
        let mut host = system::host()?;
        if matches!(layer, Layer::User | Layer::UserOnThisMachine) {
            host = system::with_own_path(host);
        }
        let mut registry = Registry::built_in().with_own_clients(&host);
        let faults = std::mem::take(&mut registry.faults);
        let host = registry.with_client_variables(host);
        let project = Project::discover(folder, host, registry.into_adapters())?;
        let mut project = project.with_version_control(&Git).with_store(&UserStore);
        for (id, error) in faults {
            project = project.with_faulty_profile(&id, error);
        }
        Ok(Self::of(match layer {
            Layer::Team => project,
            Layer::Personal => project.into_personal_layer(),
            Layer::User => project.into_user_scope(),
            Layer::UserOnThisMachine => project.into_user_scope().into_personal_layer(),
        }))
    }

    pub(super) fn of(project: Project<'a>) -> Self {
        let is_users = project.scope() == Scope::User;
        let scope = if is_users { CommandScope::User } else { CommandScope::Here };
        Self { project, ui: &Nobody, scope }
    }

    /// The user's own manifest, for a command that was given in a project.
    pub(super) fn of_user(&self) -> Result<Self, Failure> {
        Ok(Self::open(self.project.workspace(), Layer::User)?.with_ui(self.ui))
    }

    /// Lets the commands ask and tell `ui`.
    #[must_use]
    pub fn with_ui(self, ui: &'a dyn Ui) -> Self {
        Self { ui, ..self }
    }

    /// Says where the user would paste a command that a report names.
    #[must_use]
    pub fn with_scope(self, scope: CommandScope) -> Self {
        Self { scope, ..self }
    }

    /// The engine's view of it.
    pub fn project(&self) -> &Project<'a> {
        &self.project
    }

    /// Each call reads the store and the environment afresh.
    pub(super) fn machine(&self) -> Machine {
        machine_of(&self.project)
    }

    /// Calls `work` with what the runtime needs to start or pin the servers of `source`.
    pub(super) fn with_runtime<T>(
        &self,
        source: &Source,
        work: impl FnOnce(ProjectContext<'_>) -> T,
    ) -> T {
        let (machine, timeout) = (self.machine(), Settings::read().timeout());
        let show_step = |step: &str| self.ui.show_progress(step);
        let mut runtime =
            ProjectContext::new(&machine, source.manifest(), self.project.root(), timeout);
        runtime.progress = &show_step;
        work(runtime)
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("root", &self.project.root()).finish_non_exhaustive()
    }
}
