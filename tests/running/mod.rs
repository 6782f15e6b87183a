//! Starting, reaching, checking and pinning servers.

pub(crate) mod bridge;
pub(crate) mod bridge_recovery;
pub(crate) mod check;
pub(crate) mod login;
pub(crate) mod pin;
pub(crate) mod pin_registries;
pub(crate) mod run;
pub(crate) mod tools;
pub(crate) mod untrusted_runtime;
