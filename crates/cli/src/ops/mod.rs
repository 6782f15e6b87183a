//! One function for each command, from its options to an [`Outcome`].
//!
//! An `Err` means that the command could not start, and wrote nothing. Start from [`Context`].

mod add;
mod audit;
mod call;
mod cells;
mod changes;
mod check;
mod context;
mod edit;
mod eject;
mod entry_state;
pub mod env;
mod explain;
mod export;
mod fetch;
mod idle_cost;
mod import;
mod inherited;
mod list;
mod login;
mod machine;
mod missing_values;
mod offered;
mod options;
mod outcome;
mod outdated;
mod pin;
mod quick_sync;
mod recursive;
mod run;
mod search;
mod serve;
mod sync;
mod targets;
mod tools;
mod user_servers;

// The types that the signatures here need, so that a caller can depend on this crate alone.
pub use mcp_model::Diagnostic;
pub use mcpsync_engine::ImportOptions;
#[doc(inline)]
pub use mcpsync_engine::{Audit, AuditedServer, Finding, Rule};
pub use mcpsync_runtime::{Launch, ServeOptions, Stored};

pub use add::{AddOptions, Added, add};
pub use audit::{AuditOptions, audit, sarif_of};
pub use call::{CallOptions, CallReport, call};
pub use changes::{Changes, diff_of};
pub use check::{CheckOptions, CheckReport, check};
pub use context::{Context, Layer, Question, Ui};
pub use edit::{Group, Groups, SwitchOptions, disable, enable, groups, remove, undo, use_groups};
pub use eject::eject;
pub use entry_state::EntryState;
pub use explain::{ExplainedFile, Explanation, explain};
pub use export::{ExportOptions, Exported, export};
pub use fetch::{FetchReport, Fetched, ServerChange, fetch};
pub use import::{import, init};
pub use inherited::Inherited;
pub use list::{ListedClient, ListedEntry, ListedServer, Listing, list};
pub use login::{LoginReport, log_in, log_out};
pub use machine::settings::Settings;
pub use options::{SecretsMode, View, WriteOptions};
pub use outcome::{Failure, Outcome, ServerLog, Status};
pub use outdated::{Outdated, OutdatedKind, OutdatedOptions, OutdatedReport, outdated};
pub use pin::{PinOptions, pin};
pub use quick_sync::{QuickSync, quick_sync};
pub use recursive::{ProjectOutcome, Projects, sync_recursive};
pub use run::{restart_for_keychain, run, run_entry};
pub use search::{SearchOptions, SearchReport, search};
pub use serve::serve;
pub use sync::{SyncInputs, SyncOptions, sync};
pub use targets::{Client, Clients, schema, targets};
pub use tools::{ClientTotal, ServerTools, Tool, ToolsOptions, ToolsReport, tools};
pub use user_servers::UserServer;
