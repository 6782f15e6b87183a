//! Where values come from, and where they never go.

pub(crate) mod canary;
pub(crate) mod cloned;
pub(crate) mod dotenv;
pub(crate) mod gate;
pub(crate) mod nothing_lost;
pub(crate) mod pasted_secrets;
pub(crate) mod resolve;
pub(crate) mod sessions;
