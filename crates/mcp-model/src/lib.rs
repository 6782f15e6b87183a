#![doc = include_str!("../README.md")]

mod client;
pub mod command;
mod demand;
mod diagnostic;
mod formats;
mod index;
mod keys;
pub mod layer;
mod manifest;
mod oauth;
mod passthrough;
mod pattern;
#[doc(hidden)]
pub mod pin;
mod policy;
mod read;
mod schema;
pub mod secret;
mod server;
mod spelling;
mod transport;
mod write;

pub use demand::{Demand, LoginSetting};
pub use diagnostic::code::Code;
pub use diagnostic::hint::{CommandScope, Hint, HintedCommand};
pub use diagnostic::position::Position;
pub use diagnostic::{Diagnostic, Severity};
pub use formats::git_base::GitBase;
pub use manifest::{Input, InvalidManifest, Launcher, Manifest, Variable};
pub use oauth::{Grant, OAuth, Resource, TokenAuthMethod};
pub use passthrough::Passthrough;
#[doc(hidden)]
pub use passthrough::TOOL_FILTERS;
#[doc(hidden)]
pub use policy::Footprint;
pub use policy::Policy;
pub use server::{AutoApprove, Endpoint, Field, Remote, Server, Stdio};
pub use transport::Transport;

// These are only for mcpsync's other crates, and may change in any release.
#[doc(hidden)]
pub use self::{
    client::ClientDescription, diagnostic::suggest::did_you_mean, diagnostic::suggest::shell_word,
    formats::git_base::BaseRecord, formats::invocation::Invocation, index::ManifestIndex,
    passthrough::is_approval_key, passthrough::is_reserved_key, pattern::matches_pattern,
    spelling::server_key_for,
};
