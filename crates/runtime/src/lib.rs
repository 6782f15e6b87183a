#![doc = include_str!("../README.md")]

mod bridge;
mod check;
mod context;
mod dotenv_files;
mod fetch;
mod files;
mod git;
mod launch;
mod login;
mod machine;
mod needs;
mod network;
mod pin;
mod probe;
mod registry;
mod run;
mod serve;
mod sessions;
mod supervisor;
mod wire;

pub use check::{CheckMode, CheckStatus, ProjectCheck, RuntimeCheck, ServerCheck, ServerToCheck};
pub use context::ProjectContext;
pub use fetch::{Fetcher, Upstream};
pub use git::Repository;
pub use launch::Launch;
pub use login::{LoginState, Logout};
pub use machine::{Machine, Origin};
pub use needs::VariableNeed;
pub use pin::{NewerRelease, Pinned, ProjectProbe, RuntimeStatus};
pub use pin::{PinAction, PinOptions, PinReport, ProjectPin, RuntimePin, ServerPin};
pub use probe::{CallOutcome, Handshake, Probe, ToolCall};
pub use registry::{Registry, RegistryEntry};
pub use serve::{ServeOptions, Views, serve};
pub use sessions::{Dotenv, Session, Store, Stored};
pub use supervisor::Supervisor;
