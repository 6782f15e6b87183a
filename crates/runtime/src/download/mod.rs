//! What comes from elsewhere: pinned packages, bases from git, and a registry's entries.

pub(crate) mod fetch;
pub(crate) mod pin;
mod ranking;
pub(crate) mod registry;
