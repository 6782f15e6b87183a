//! The commands that edit the manifest or the personal file, and then sync.

pub(crate) mod add;
pub(crate) mod choose;
pub(crate) mod edit;
pub(crate) mod remove;
pub(crate) mod switch;
pub(crate) mod upgrade;
