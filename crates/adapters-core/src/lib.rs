#![doc = include_str!("../README.md")]

mod adapter;
mod header_format;
mod host;
mod import;
mod keypath;
mod profile;
mod render;
mod sh;
mod tool_limits;

pub use adapter::{Context, Imported, Rendered, Rung, TargetAdapter};
pub use host::{Host, Location, Os, Scope};
pub use import::unwrap_mcp_remote;
pub use profile::{
    Address, AlsoReads, Approval, ApprovalModes, Environment, Evidence, Leniency, Profile,
    Restriction, RuleKind, Switch, Timeout, ToolRules, Trap,
};
pub use render::Refusal;
pub use tool_limits::{OfferedTool, SchemaFault};
