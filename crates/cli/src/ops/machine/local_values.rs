//! What a sync says about the variables of this machine.

use std::collections::BTreeSet;

use mcp_env_translate::Template;
use mcp_model::{Code, Diagnostic, Server};
use mcpsync_engine::{LocalValues, Project, UsedVariable};
use mcpsync_runtime::Machine;

use super::store::machine_of;

/// A long list helps nobody, and `mcpsync env` has all of it.
const MOST_NAMES: usize = 12;

#[derive(Debug)]
pub(crate) struct ThisMachine(Machine);

impl ThisMachine {
    pub(crate) fn new(project: &Project<'_>) -> Self {
        Self(machine_of(project))
    }

    /// Whether each of `variables` is unset, or has a value that every client passes on as it is.
    pub(crate) fn has_only_plain_values(&self, variables: &[UsedVariable]) -> bool {
        variables.iter().all(|variable| {
            self.0.environment_variable(&variable.name).is_none_or(UsedVariable::is_plain_value)
        })
    }

    /// A note that names those of `variables` which a server needs and which have no value here.
    pub(crate) fn missing(
        &self,
        project: &Project<'_>,
        variables: &[UsedVariable],
    ) -> Option<Diagnostic> {
        let mut names = BTreeSet::new();
        for variable in variables.iter().filter(|variable| variable.is_required) {
            let is_set = match &variable.sources {
                None => {
                    self.0.environment_variable(&variable.name).is_some()
                        || self.0.is_stored(None, &variable.name)
                }
                Some(sources) => {
                    let files: Vec<_> =
                        sources.dotenv.iter().map(|it| Template::parse(it)).collect();
                    let session = sources.session.as_deref();
                    self.0.has_value(session, &files, project.workspace(), &variable.name)
                }
            };
            if !is_set {
                names.insert(variable.name.as_str());
            }
        }
        if names.is_empty() {
            return None;
        }
        let mut list = names.iter().take(MOST_NAMES).copied().collect::<Vec<_>>().join(", ");
        if names.len() > MOST_NAMES {
            list.push_str(&format!(" and {} more", names.len() - MOST_NAMES));
        }
        let note = Diagnostic::note(Code::UNSET_VARIABLE, format!("not set here: {list}"));
        Some(note.with_hint("`mcpsync env` says which servers need them, and how to set them"))
    }
}

impl LocalValues for ThisMachine {
    fn exported(&self, name: &str) -> Option<String> {
        self.0.environment_variable(name).map(str::to_owned)
    }

    fn is_overridden(&self, server: &Server, name: &str) -> bool {
        self.0.is_stored(server.session.as_deref(), name)
    }
}
