//! Starting, reaching, checking and pinning servers.

pub(crate) mod bridge;
pub(crate) mod bridge_recovery;
pub(crate) mod busy_bridge;
pub(crate) mod check;
pub(crate) mod lazy;
pub(crate) mod login;
pub(crate) mod oidc_provider;
pub(crate) mod pin;
pub(crate) mod pin_registries;
pub(crate) mod run;
pub(crate) mod services;
pub(crate) mod tools;
pub(crate) mod untrusted_runtime;
