#![doc = include_str!("../README.md")]

mod check;
mod download;
mod launch;
mod probe;
mod serve;
mod system;
mod values;

pub use check::{CheckMode, CheckStatus, ProjectCheck, RuntimeCheck, ServerCheck, ServerToCheck};
pub use download::pin::{PinAction, PinOptions, PinReport, ProjectPin, RuntimePin, ServerPin};
pub use download::registry::RegistryEntry;
pub use launch::Launch;
pub use launch::last_failure::LastFailure;
pub use launch::login::{LoginState, Logout};
pub use probe::{Handshake, Probe, ToolCall};
pub use serve::ServeOptions;
pub use system::supervisor::Supervisor;
pub use values::context::ProjectContext;
pub use values::machine::{Machine, Origin};
pub use values::needs::VariableNeed;
pub use values::sessions::{Session, Store, Stored};

// These are only for mcpsync's other crates, and may change in any release.
#[doc(hidden)]
pub use self::{
    download::fetch::Fetcher, download::fetch::Upstream, download::pin::NewerRelease,
    download::pin::Pinned, download::pin::ProjectProbe, download::pin::RuntimeStatus,
    download::registry::Registry, probe::CallOutcome, serve::Views, serve::serve,
    system::git::Repository, system::vault::Vault, values::sessions::Dotenv,
};
