//! One file for each server's login, in the user's own folder.

use std::fs::File;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use reqwest::Url;
use rmcp::transport::auth::AuthorizationMetadata;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::system::files;

const VERSION: u64 = 1;
/// A token is renewed this long before it expires, or at half its life if that is later.
const MARGIN: Duration = Duration::from_secs(60);

/// All that is kept about one server. It has no `Debug`, so that no token can be printed by mistake.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    version: u64,
    /// The server's URL, which is the only one that gets the token.
    url: String,
    pub(super) client: Option<Client>,
    pub(super) token: Option<Token>,
    /// The `WWW-Authenticate` header with which the server last asked the bridge for more.
    pub(super) challenge: Option<String>,
}

/// Who mcpsync is to one issuer.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    /// The issuer's metadata, as it was at the login.
    pub(super) issuer: Value,
    /// The `resource` that tokens are asked for.
    pub(super) resource: String,
    pub(super) id: String,
    /// Only a secret that the issuer made is kept. The user's own stays a variable.
    pub(super) secret: Option<String>,
    /// Set if mcpsync registered itself.
    pub(super) registered_redirect: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Token {
    pub(super) access: String,
    pub(super) refresh: Option<String>,
    pub(super) scopes: Vec<String>,
    /// In milliseconds since 1970.
    pub(super) obtained_at: u64,
    pub(super) expires_at: Option<u64>,
}

pub(super) fn milliseconds(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}

pub(super) fn now() -> u64 {
    milliseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

impl Client {
    pub(super) fn metadata(&self) -> Option<AuthorizationMetadata> {
        AuthorizationMetadata::deserialize(&self.issuer).ok()
    }
}

impl Token {
    pub(super) fn is_due(&self) -> bool {
        let Some(end) = self.expires_at else { return false };
        let margin = milliseconds(MARGIN).min(end.saturating_sub(self.obtained_at) / 2);
        now() >= end - margin
    }

    pub(super) fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(|end| now() >= end)
    }
}

pub(super) struct Store {
    path: Utf8PathBuf,
    url: String,
}

/// The right to change one record. Other processes wait until it is dropped.
pub(super) struct Locked<'a> {
    store: &'a Store,
    _lock: File,
}

impl Store {
    pub(super) fn new(data_dir: &Utf8Path, url: &Url) -> Self {
        let mut url = url.clone();
        url.set_fragment(None);
        let name: String = Sha256::digest(url.as_str())
            .iter()
            .take(16)
            .map(|byte| format!("{byte:02x}"))
            .collect();
        Self { path: data_dir.join("mcpsync").join("logins").join(name + ".json"), url: url.into() }
    }

    /// An empty record if there is no file. A file is replaced in one step, so this needs no lock.
    pub(super) fn read(&self) -> Result<Record, Diagnostic> {
        let Some(text) = files::read(&self.path)? else {
            return Ok(Record {
                version: VERSION,
                url: self.url.clone(),
                client: None,
                token: None,
                challenge: None,
            });
        };
        let content: Value = serde_json::from_str(&text).unwrap_or_default();
        if content["version"].as_u64().is_some_and(|version| version > VERSION) {
            let message = format!("{} was written by a newer mcpsync", self.path);
            return Err(
                Diagnostic::error(Code::NEWER_VERSION, message).with_hint("upgrade mcpsync")
            );
        }
        // The parser's own message may quote a token.
        Record::deserialize(content).ok().filter(|record| record.url == self.url).ok_or_else(|| {
            Diagnostic::error(
                Code::DAMAGED_RECORD,
                format!("{} is damaged, and is left as it is", self.path),
            )
            .with_file(&self.path)
            .with_hint("delete it, and log in again")
        })
    }

    /// Blocks until no other process changes the record.
    pub(super) fn lock(&self) -> Result<Locked<'_>, Diagnostic> {
        let lock = files::lock_file(&self.path.with_extension("lock"))?;
        lock.lock().map_err(|error| files::failure("lock", &self.path, &error))?;
        Ok(Locked { store: self, _lock: lock })
    }
}

impl Locked<'_> {
    /// Reads the record first, so that a damaged one is never overwritten.
    pub(super) fn change(&self, change: impl FnOnce(&mut Record)) -> Result<(), Diagnostic> {
        let path = &self.store.path;
        let mut record = self.store.read()?;
        change(&mut record);
        let text = serde_json::to_string_pretty(&record)
            .map_err(|error| files::failure("write", path, &error))?;
        files::write(path, &(text + "\n"), true)
    }

    pub(super) fn delete(&self) -> Result<(), Diagnostic> {
        let path = &self.store.path;
        std::fs::remove_file(path).map_err(|error| files::failure("delete", path, &error))
    }
}
