//! What a check found. These types serialize as the `servers` of `mcpsync check --json`.

use std::time::Duration;

use camino::Utf8PathBuf;
use mcp_model::Diagnostic;
use mcp_model::pin::Standing;
use serde::{Serialize, Serializer};

use crate::LoginState;

/// What a check found out about one server of the manifest.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ServerCheck {
    /// Its name in the manifest.
    pub name: String,
    /// Whether it works.
    pub status: CheckStatus,
    /// Whether it works in each client, by the client's id.
    #[serde(serialize_with = "as_object")]
    pub clients: Vec<(String, CheckStatus)>,
    /// How it ended when a client last started it through `mcpsync run`, if that was a failure.
    pub last_failure: Option<crate::LastFailure>,
    /// Its tools, if it was started and answered.
    pub tools: Option<Vec<String>>,
    /// The whole definitions of those tools. This is not serialized.
    #[serde(skip)]
    pub definitions: Vec<serde_json::Value>,
    /// The time from its start to the end of the handshake, if it answered.
    #[serde(rename = "startup_ms", serialize_with = "as_milliseconds")]
    pub startup: Option<Duration>,
    /// The bytes that its processes held, if it answered and the system tells.
    #[serde(rename = "memory_bytes")]
    pub memory: Option<u64>,
    /// The protocol's revision, if it answered.
    pub protocol: Option<String>,
    /// `None` if it was not started. If it failed, the last lines of its stderr, with secrets masked.
    pub stderr: Option<Vec<String>>,
    /// Its runtime, if it is pinned.
    pub runtime: Option<RuntimeCheck>,
    /// The user's stored login, if it has one.
    pub login: Option<LoginState>,
    /// The names under which clients get it: its own, or one for each project.
    pub registered: Vec<String>,
    /// The projects that its `forEach` finds.
    pub projects: Vec<ProjectCheck>,
    /// Whether it has a `forEach`. This is not serialized.
    #[serde(skip)]
    pub is_per_project: bool,
    /// What is wrong with it, less what the manifest's `allow` accepts. This is not serialized.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// Whether a server works.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CheckStatus {
    /// No error was found.
    Ok,
    /// It asks for a login or a wider scope, or refused its credentials.
    NeedsLogin,
    /// Its diagnostics hold an error.
    Failed,
    /// The client's entry is switched off.
    Off,
    /// The client is to have no entry.
    LeftOut,
    /// The client gets an entry with the next sync.
    NotSynced,
    /// The entry is sound, but the client does not trust the project yet.
    NotTrusted,
    /// Only the client itself can fill a part of the entry, as by a prompt.
    NotChecked,
}

/// A server's pinned runtime on this machine.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RuntimeCheck {
    /// Whether it is ready to run.
    pub installed: bool,
    /// The package's name.
    pub package: String,
    /// The package's version.
    pub version: String,
    /// The folder where it is, or would be, installed.
    pub path: Utf8PathBuf,
    /// Why it is not ready.
    pub reason: Option<String>,
}

/// One project of a `forEach` server.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProjectCheck {
    /// The file that marks the project, from the root.
    pub file: String,
    /// `None` if it was not probed, and nothing is known against it.
    pub probe: Option<Standing>,
    /// Whether clients get an entry for it.
    pub registered: bool,
    /// Why it did not pass.
    pub reason: Option<String>,
}

fn as_milliseconds<S: Serializer>(time: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_millis()).serialize(to)
}

fn as_object<S: Serializer>(pairs: &[(String, CheckStatus)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(client, status)| (client, status)))
}
