#![doc = include_str!("../README.md")]

// The steps of a sync. Data goes one way through them: read, resolve, render, compare, write.
mod compare;
mod read;
mod render;
mod resolve;
mod write;

// The operations that are built from those steps.
mod commands;
mod import;

// What the steps share.
mod error;
mod project;
mod records;
mod report;

pub use commands::snippet::{Snippet, SnippetOptions};
pub use commands::survey::ClientStatus;
pub use commands::sync::{Questions, Secrets, SyncOptions};
pub use compare::displaced::{DisplacedSecret, SecretKeeper};
pub use compare::values::{LocalValues, UsedVariable, ValueSources};
pub use error::Error;
pub use import::{Disagreement, Import, ImportOptions, ServerVersion};
pub use project::Project;
pub use read::version_control::{Tracking, VersionControl};
pub use report::{Action, EntryReport, FileReport, FileStatus, Report};
pub use resolve::{BaseCopy, Source};

// The types that the signatures above need, so that a caller can depend on this crate alone.
pub use camino::{Utf8Path, Utf8PathBuf};
pub use mcp_model::{Diagnostic, Launcher, Manifest, Server, Transport, secret::Lifted};
pub use mcpsync_adapters_core::{Host, Os, Rung, Scope, TargetAdapter};
