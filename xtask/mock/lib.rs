//! Loopback servers for mcpsync's tests and its conformance run. They live until the process ends.

mod http;
mod issuer;
mod keyring;
mod mcp;
mod service;
mod services;

pub use http::{Exchange, listen};
pub use issuer::{Issuer, Ledger, browse};
pub use keyring::Keyring;
pub use mcp::{answer, answer_with_tools, listen_mcp, listen_mcp_with_tools};
pub use service::{Habit, Service};
pub use services::SERVICES;
