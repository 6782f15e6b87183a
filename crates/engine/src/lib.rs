#![doc = include_str!("../README.md")]

mod apply;
mod boundary;
mod client_file;
mod diagnose;
mod disk;
mod displaced;
mod edit;
mod entries;
mod error;
#[cfg(test)]
mod faults;
mod fingerprint;
mod import;
mod journal;
mod ledger;
mod manifest_file;
mod pins;
mod plan;
mod project;
mod report;
mod snippet;
mod source;
mod staging;
mod survey;
mod sync;
mod targets;
mod undo;
mod version_control;

pub use displaced::{DisplacedSecret, SecretKeeper};
pub use error::Error;
pub use import::{Import, ImportOptions};
pub use project::Project;
pub use report::{Action, EntryReport, FileReport, FileStatus, Report};
pub use snippet::Snippet;
pub use source::Source;
pub use survey::ClientStatus;
pub use sync::{Secrets, SyncOptions};
pub use version_control::{Tracking, VersionControl};
