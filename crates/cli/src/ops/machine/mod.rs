//! This machine, as the engine and the runtime need it: git, the store, and the known clients.

pub(super) mod git;
pub(super) mod keeper;
pub(super) mod local_values;
pub(super) mod registry;
pub(super) mod settings;
pub(super) mod store;
pub(super) mod system;
