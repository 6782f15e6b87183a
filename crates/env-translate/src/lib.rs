// The README's example compiles only with the feature `json`.
#![cfg_attr(feature = "json", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "json"),
    doc = "Translates MCP servers between AI clients, with no I/O. Start at [`to_codex`]."
)]

#[cfg(feature = "json")]
mod bind;
mod client_only;
mod codex;
mod decode;
mod dialect;
mod expand;
mod lint;
mod parse;
mod print;
mod resolve;
mod server;
mod template;
mod transport;

#[cfg(feature = "json")]
pub use bind::{PathError, set_path};
pub use client_only::ClientOnly;
pub use codex::{HeaderRoute, route_header, to_codex};
pub use decode::{Decoder, Env, Malformed};
pub use dialect::{Dialect, Inexpressible, owner_of_name};
pub use expand::{Values, Warning};
pub use lint::{Lint, LintKind};
pub use resolve::{Launch, resolve};
#[cfg(feature = "json")]
pub use server::json::{EntryError, to_codex_json};
pub use server::{
    Entry, Field, Omission, Place, Server, Target, Translation, VariableKey, translate,
};
pub use template::{Part, Segment, Template, is_variable_name};
pub use transport::Transport;
