#![doc = include_str!("../README.md")]

mod check;
mod download;
mod launch;
mod probe;
mod serve;
mod system;
mod values;

pub use check::{CheckMode, CheckStatus, ProjectCheck, RuntimeCheck, ServerCheck, ServerToCheck};
pub use download::fetch::{Fetcher, Upstream};
pub use download::pin::{
    NewerRelease, PinAction, PinOptions, PinReport, Pinned, ProjectPin, ProjectProbe, RuntimePin,
    RuntimeStatus, ServerPin,
};
pub use download::registry::{Registry, RegistryEntry};
pub use launch::Launch;
pub use launch::login::{LoginState, Logout};
pub use probe::{CallOutcome, Handshake, Probe, ToolCall};
pub use serve::{ServeOptions, Views, serve};
pub use system::git::Repository;
pub use system::supervisor::Supervisor;
pub use values::context::ProjectContext;
pub use values::machine::{Machine, Origin};
pub use values::needs::VariableNeed;
pub use values::sessions::{Dotenv, Session, Store, Stored};
