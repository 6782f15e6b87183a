//! What the tests share.

#[macro_use]
pub(crate) mod sandbox;
pub(crate) mod servers;
