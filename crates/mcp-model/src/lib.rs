#![doc = include_str!("../README.md")]

mod client;
mod code;
mod command_line;
mod container;
mod diagnostic;
mod index;
mod invocation;
mod keys;
pub mod layer;
mod manifest;
mod passthrough;
mod percent;
pub mod pin;
mod position;
mod read;
mod schema;
pub mod secret;
mod server;
mod suggest;
mod transport;
mod unquote;
mod write;

pub use client::ClientDescription;
pub use code::Code;
pub use diagnostic::{Diagnostic, Severity};
pub use index::ManifestIndex;
pub use invocation::Invocation;
pub use manifest::{Input, InvalidManifest, Launcher, Manifest, Variable};
pub use passthrough::{Passthrough, is_reserved_key};
pub use percent::percent_variables;
pub use position::Position;
pub use server::{AutoApprove, Endpoint, Field, Grant, OAuth, Remote, Server, Stdio};
pub use suggest::{did_you_mean, shell_word};
pub use transport::Transport;
