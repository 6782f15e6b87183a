//! How `list` and `explain` describe a server's entry in one client's file.

use anstyle::Style;
use mcpsync_adapters_core::Rung;
use mcpsync_engine::{Action, EntryReport};
use serde::Serialize;

use crate::output::{CYAN, DIM, GREEN, RED, YELLOW};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum EntryState {
    /// mcpsync did not write the entry, and leaves it alone.
    NotOurs,
    /// The client cannot start the server exactly, so it gets no entry.
    LeftOut,
    /// The entry is kept as it is, because a secret was pasted into it.
    HoldsSecret,
    Conflict,
    /// A sync would change the entry.
    Drifted,
    /// The entry is the team's, and what the personal layer says does not reach the client.
    TeamsVersion,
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

    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::NotOurs => "not ours",
            Self::LeftOut => "left out",
            Self::HoldsSecret => "holds secret",
            Self::Conflict => "conflict",
            Self::Drifted => "drifted",
            Self::TeamsVersion => "team's version",
            Self::InSync => "in sync",
            Self::Launcher => "launcher",
        }
    }

    pub(super) fn style(self) -> Style {
        match self {
            Self::NotOurs => DIM,
            Self::LeftOut | Self::HoldsSecret | Self::Drifted => YELLOW,
            Self::Conflict | Self::TeamsVersion => RED,
            Self::InSync => GREEN,
            Self::Launcher => CYAN,
        }
    }
}
