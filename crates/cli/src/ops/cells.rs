//! The cells of `check`'s table, each of which is one server in one client.

use std::collections::{BTreeMap, HashMap, HashSet};

use mcp_model::{Code, Diagnostic, Server, Severity};
use mcpsync_adapters_core::NoStart;
use mcpsync_engine::{Source, Start};
use mcpsync_runtime::{CheckStatus, ServerCheck};

use super::{Context, Failure, View};

#[derive(Default)]
pub(super) struct Cells {
    /// In the order of the table's columns.
    pub(super) clients: Vec<&'static str>,
    /// By server, what each client starts.
    starts: HashMap<String, Vec<(&'static str, Server)>>,
    /// By server, the clients for which there is nothing to start.
    settled: HashMap<String, Vec<SettledCell>>,
}

impl Cells {
    pub(super) fn read(
        context: &Context<'_>,
        source: &Source,
        servers: &[&Server],
        view: &View,
    ) -> Result<Self, Failure> {
        let shell = BTreeMap::from_iter(context.machine().environment().clone());
        let all = context.with_options(&view.without_values(), |options| {
            context.project.client_starts(source, &options, servers, &shell)
        })?;
        let mut cells = Self::default();
        for cell in all {
            if !cells.clients.contains(&cell.client) {
                cells.clients.push(cell.client);
            }
            let (status, fault) = match cell.start {
                Start::Server(start) => {
                    cells.starts.entry(cell.server).or_default().push((cell.client, *start));
                    continue;
                }
                Start::None(NoStart::Fault(fault)) => (CheckStatus::Failed, Some(fault)),
                Start::None(NoStart::Off) => (CheckStatus::Off, None),
                Start::None(NoStart::Unknown) => (CheckStatus::NotChecked, None),
                Start::LeftOut => (CheckStatus::LeftOut, None),
                Start::NotSynced => (CheckStatus::NotSynced, None),
            };
            cells.settled.entry(cell.server).or_default().push((cell.client, status, fault));
        }
        Ok(cells)
    }

    pub(super) fn take_starts(&mut self, server: &str) -> Vec<(&'static str, Server)> {
        self.starts.remove(server).unwrap_or_default()
    }

    /// Completes each check's cells, and makes none say `ok` where a diagnostic says otherwise.
    pub(super) fn fill_in(
        &mut self,
        checks: &mut [ServerCheck],
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let mut untrusted = HashSet::new();
        let mut failed = HashSet::new();
        let mut off = HashSet::new();
        for found in diagnostics.iter() {
            let Some(client) = found.client().map(str::to_owned) else { continue };
            if found.code() == Code::UNTRUSTED {
                untrusted.insert(client);
            } else if found.is_error() && found.code() != Code::NEEDS_LOGIN {
                failed.insert((client, found.server().map(str::to_owned)));
            } else if found.code() == Code::SCOPE_MERGE {
                off.insert((client, found.server().map(str::to_owned)));
            }
        }
        for check in checks {
            // The manifest's own server has failed, which says more than each client's echo of that.
            let has_own_error =
                check.diagnostics.iter().any(|it| it.is_error() && it.client().is_none());
            for (client, status, fault) in self.settled.remove(&check.name).unwrap_or_default() {
                if let Some(fault) = fault.filter(|_| !has_own_error) {
                    diagnostics.push(
                        fault
                            .with_severity(Severity::Error)
                            .with_server(&check.name)
                            .with_client(client),
                    );
                }
                check.clients.push((client.to_owned(), status));
            }
            for (client, status) in
                check.clients.iter_mut().filter(|(_, status)| *status == CheckStatus::Ok)
            {
                let cell = (client.clone(), Some(check.name.clone()));
                if failed.contains(&cell) || failed.contains(&(client.clone(), None)) {
                    *status = CheckStatus::Failed;
                } else if off.contains(&cell) {
                    *status = CheckStatus::NotChecked;
                } else if untrusted.contains(client) {
                    *status = CheckStatus::NotTrusted;
                }
            }
            check
                .clients
                .sort_by_key(|(client, _)| self.clients.iter().position(|id| id == client));
            if check.clients.iter().any(|(_, status)| *status == CheckStatus::Failed) {
                check.status = CheckStatus::Failed;
            }
        }
    }
}

/// A client's id, what its cell says, and why.
type SettledCell = (&'static str, CheckStatus, Option<Diagnostic>);
