//! The words and colours of an entry's state.

use anstyle::Style;
use mcpsync::ops::EntryState;

use crate::cli::output::{CYAN, DIM, GREEN, RED, YELLOW};

pub(super) fn in_words(state: EntryState) -> &'static str {
    match state {
        EntryState::NotOurs => "not ours",
        EntryState::LeftOut => "left out",
        EntryState::HoldsSecret => "holds secret",
        EntryState::Conflict => "conflict",
        EntryState::Drifted => "drifted",
        EntryState::TeamsVersion => "team's version",
        EntryState::InSync => "in sync",
        EntryState::Launcher => "launcher",
    }
}

pub(super) fn style(state: EntryState) -> Style {
    match state {
        EntryState::NotOurs => DIM,
        EntryState::LeftOut | EntryState::HoldsSecret | EntryState::Drifted => YELLOW,
        EntryState::Conflict | EntryState::TeamsVersion => RED,
        EntryState::InSync => GREEN,
        EntryState::Launcher => CYAN,
    }
}
