//! The operations of a [`Project`](crate::Project). Each plans with the steps, and then may write.

mod diagnose;
mod edit;
pub(crate) mod manifest_file;
pub(crate) mod snippet;
pub(crate) mod survey;
pub(crate) mod sync;
