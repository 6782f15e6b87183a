//! The operations of a [`Project`](crate::Project). Each plans with the steps, and then may write.

mod add;
mod choose;
mod diagnose;
mod drift;
mod edit;
pub(crate) mod manifest_file;
mod remove;
pub(crate) mod snippet;
pub(crate) mod survey;
mod switch;
pub(crate) mod sync;
mod upgrade;
