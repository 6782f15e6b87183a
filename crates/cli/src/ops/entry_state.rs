//! How `list` and `explain` describe a server's entry in one client's file.

use mcpsync_adapters_core::Rung;
use mcpsync_engine::{Action, EntryReport};
use serde::Serialize;

/// How a server's entry stands in one client's file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryState {
    /// mcpsync did not write the entry, and leaves it alone.
    NotOurs,
    /// The client cannot start the server exactly, so it gets no entry.
    LeftOut,
    /// The entry is kept as it is, because a secret was pasted into it.
    HoldsSecret,
    /// It differs, and mcpsync did not write it so.
    Conflict,
    /// A sync would change the entry.
    Drifted,
    /// The entry is the team's, and what the personal layer says does not reach the client.
    TeamsVersion,
    /// It is as the manifest says, in the client's own syntax.
    InSync,
    /// The entry is in sync, and starts the server through `sh` or `mcpsync run`.
    Launcher,
}

impl EntryState {
    /// The state for all the clients of a file. It is that of the one which is worst off.
    pub(super) fn of(entry: &EntryReport) -> Self {
        Self::new(entry, !entry.clients_with_teams_version().is_empty())
    }

    /// The clients of one file differ where the entry is switched off for some of them.
    pub(super) fn in_client(entry: &EntryReport, id: &str) -> Self {
        match Self::new(entry, entry.clients_with_teams_version().contains(&id)) {
            Self::InSync | Self::Launcher if entry.is_left_out_of(id) => Self::LeftOut,
            state => state,
        }
    }

    fn new(entry: &EntryReport, is_the_teams: bool) -> Self {
        match entry.action {
            Action::Foreign => Self::NotOurs,
            Action::LeftOut if !is_the_teams => Self::LeftOut,
            Action::Held => Self::HoldsSecret,
            Action::Conflict => Self::Conflict,
            action if action.is_change() => Self::Drifted,
            _ if is_the_teams => Self::TeamsVersion,
            _ if entry.rung == Some(Rung::Native) => Self::InSync,
            _ => Self::Launcher,
        }
    }
}
