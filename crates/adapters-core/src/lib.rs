#![doc = include_str!("../README.md")]

mod adapter;
mod allow_list;
mod header_format;
mod host;
mod import;
mod keypath;
mod profile;
mod render;
mod sh;
mod start;
mod tool_limits;

pub use adapter::{Context, Imported, Rendered, Rung, TargetAdapter};
pub use host::{Host, Location, Os, Scope};
pub use profile::{
    Address, AlsoReads, Approval, ApprovalModes, Environment, Evidence, Leniency, Profile,
    RuleKind, Switch, Timeout, ToolRules, Trap,
};
pub use tool_limits::SchemaFault;

// These are only for mcpsync's other crates, and may change in any release.
#[doc(hidden)]
pub use self::{
    import::unwrap_mcp_remote, profile::Restriction, render::Refusal, tool_limits::OfferedTool,
};

pub use allow_list::AllowList;
// These are only for mcpsync's other crates, and may change in any release.
#[doc(hidden)]
pub use start::{NoStart, Surroundings};
