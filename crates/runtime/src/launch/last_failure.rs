//! Why a server last failed under `mcpsync run`. Clients hide a server's stderr, so `check` shows it.

use std::time::SystemTime;

use camino::Utf8PathBuf;
use mcp_model::{Endpoint, Server};
use serde::{Deserialize, Serialize};

use crate::Machine;
use crate::system::files;

const VERSION: u64 = 1;

/// How a server ended the last time that a client started it, if that was a failure.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LastFailure {
    version: u64,
    /// When, in seconds since 1970.
    pub time: u64,
    /// What happened.
    pub cause: String,
    /// The end of its stderr, with values and secrets masked.
    pub stderr: Vec<String>,
}

/// The file for one server. It is only an aid, so no failure to read or write it is reported.
pub(crate) struct FailureFile(Utf8PathBuf);

impl FailureFile {
    pub(crate) fn of(machine: &Machine, server: &Server) -> Self {
        let mut identity = server.name.clone();
        match &server.endpoint {
            Endpoint::Remote(remote) => identity += &format!("\n{}", remote.url),
            Endpoint::Stdio(stdio) => {
                identity.extend(
                    std::iter::once(&stdio.command)
                        .chain(&stdio.args)
                        .map(|word| format!("\n{word}")),
                );
            }
        }
        Self(machine.data_dir.join("mcpsync/failures").join(files::name_for(&identity)))
    }

    pub(crate) fn read(&self) -> Option<LastFailure> {
        let failure: LastFailure = serde_json::from_str(&files::read(&self.0).ok()??).ok()?;
        (failure.version == VERSION).then_some(failure)
    }

    pub(crate) fn keep(&self, cause: &str, stderr: Vec<String>) {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let failure = LastFailure { version: VERSION, time, cause: cause.to_owned(), stderr };
        let _ = files::write(&self.0, &serde_json::to_string(&failure).unwrap_or_default(), true);
    }

    pub(crate) fn forget(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
