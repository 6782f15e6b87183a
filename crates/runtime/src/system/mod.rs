//! Files, processes, git, the keychain and the network, as the rest of the crate uses them.

pub(crate) mod exit;
pub(crate) mod files;
pub(crate) mod git;
mod keychain;
pub(crate) mod memory;
pub(crate) mod network;
pub(crate) mod session_bus;
pub(crate) mod supervisor;
pub(crate) mod vault;
