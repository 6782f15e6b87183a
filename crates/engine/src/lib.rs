#![doc = include_str!("../README.md")]

// Each module uses only those before it in `cargo xtask tidy`'s list, which docs/architecture.md explains.
mod audit;
mod base;
mod compare;
mod draft;
mod export;
mod gate;
mod import;
mod lint;
mod manifest;
mod paste;
mod read;
mod render;
mod resolve;
mod survey;
mod sync;
mod write;

pub use base::displaced::{DisplacedSecret, SecretKeeper};
pub use base::error::Error;
pub use base::options::{LocalValues, Questions, Secrets, SyncOptions};
pub use base::report::{
    Action, EntryReport, FileReport, FileStatus, Report, UsedVariable, ValueSources,
};
pub use import::{Disagreement, ImportOptions, ServerVersion};
pub use read::project::Project;
pub use read::version_control::{Tracking, VersionControl};
pub use resolve::Source;

// The types that the signatures above need, so that a caller can depend on this crate alone.
pub use camino::{Utf8Path, Utf8PathBuf};
pub use mcp_model::{Diagnostic, Launcher, Manifest, Server, Transport, secret::Lifted};
pub use mcpsync_adapters_core::{Host, Os, Rung, Scope, TargetAdapter};

// These are only for mcpsync's other crates, and may change in any release.
#[doc(hidden)]
pub use self::{
    audit::Audit, audit::AuditedServer, audit::Finding, audit::Rule, export::Export,
    export::ExportSource, import::Import, paste::Snippet, paste::SnippetOptions,
    read::store::LocalStore, resolve::BaseCopy, survey::ClientStatus,
    sync::diagnose::starts::ClientStart, sync::diagnose::starts::Start,
};
