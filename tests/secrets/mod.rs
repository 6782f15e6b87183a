//! Where values come from, and where they never go.

pub(crate) mod canary;
pub(crate) mod cloned;
pub(crate) mod dotenv;
pub(crate) mod gate;
#[cfg(target_os = "linux")]
mod keychain;
pub(crate) mod nothing_lost;
pub(crate) mod pasted_secrets;
pub(crate) mod resolve;
#[cfg(unix)]
mod scopes;
pub(crate) mod sessions;
