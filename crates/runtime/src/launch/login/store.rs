//! One file for each login, in the user's own folder. A login belongs to a URL, a client id and the
//! scopes that were asked for, so that no project sends a token which another asked for.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Settings;
use crate::Machine;
use crate::system::files;
use crate::system::vault::Vault;

/// In version 1, the file of a URL served every client id and all scopes.
const VERSION: u64 = 2;
/// Room for any record.
const RESERVE: usize = 64 << 10;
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
    /// The `resource` that tokens are asked for; empty for none.
    pub(super) resource: String,
    pub(super) id: String,
    /// Only a secret that the issuer made is kept. The user's own stays a variable.
    pub(super) secret: Option<String>,
    /// How the registration said to send that secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) auth_method: Option<String>,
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
    own_path: Utf8PathBuf,
    /// The file of a login that names no client id and no scopes.
    path_of_url: Utf8PathBuf,
    url: String,
    client_id: Option<String>,
    scopes: Vec<String>,
    vault: Vault,
}

/// The right to change one record. Other processes wait until it is dropped.
pub(super) struct Locked<'a> {
    store: &'a Store,
    path: &'a Utf8Path,
    _lock: File,
}

impl Store {
    pub(super) fn new(machine: &Machine, url: &Url, settings: &Settings) -> Self {
        let mut url = url.clone();
        url.set_fragment(None);
        let mut scopes = settings.scopes.clone();
        scopes.sort_unstable();
        scopes.dedup();
        let path_of = |identity: &str| {
            machine.data_dir.join("mcpsync").join("logins").join(files::name_for(identity))
        };
        let client_id = settings.client_id.clone();
        let mut identity =
            format!("{url}\n{}\n{}", client_id.as_deref().unwrap_or_default(), scopes.join(" "));
        if let Some(issuer) = &settings.issuer {
            identity += &format!("\nissuer {issuer}");
        }
        if let mcp_model::Resource::Named(resource) = &settings.resource {
            identity += &format!("\nresource {resource}");
        }
        for (_, audience) in settings.authorize_params.iter().filter(|(name, _)| name == "audience")
        {
            identity += &format!("\naudience {audience}");
        }
        Self {
            own_path: path_of(identity.trim_end()),
            path_of_url: path_of(url.as_str()),
            url: url.into(),
            client_id,
            scopes,
            vault: machine.store().vault().clone(),
        }
    }

    /// A login of version 1 stays where it is, and serves whoever asks for no less than it grants.
    fn path(&self) -> Result<&Utf8Path, Diagnostic> {
        if self.own_path == self.path_of_url || self.own_path.exists() {
            return Ok(&self.own_path);
        }
        let old = self.read_at(&self.path_of_url)?;
        let (1, Some(client), Some(token)) = (old.version, old.client, old.token) else {
            return Ok(&self.own_path);
        };
        let is_asked_for =
            |scope: &String| scope == "offline_access" || self.scopes.contains(scope);
        let fits = self.client_id.as_ref().is_none_or(|id| *id == client.id)
            && (self.scopes.is_empty() || token.scopes.iter().all(is_asked_for));
        Ok(if fits { &self.path_of_url } else { &self.own_path })
    }

    /// An empty record if there is no file. A file is replaced in one step, so this needs no lock.
    pub(super) fn read(&self) -> Result<Record, Diagnostic> {
        self.read_at(self.path()?)
    }

    fn read_at(&self, path: &Utf8Path) -> Result<Record, Diagnostic> {
        let Some(text) = files::read(path)? else {
            return Ok(Record {
                version: VERSION,
                url: self.url.clone(),
                client: None,
                token: None,
                challenge: None,
            });
        };
        let text = self.vault.open_file(path, text)?;
        let content: Value = serde_json::from_str(&text).unwrap_or_default();
        if content["version"].as_u64().is_some_and(|version| version > VERSION) {
            let message = format!("{path} was written by a newer mcpsync");
            return Err(
                Diagnostic::error(Code::NEWER_VERSION, message).with_hint("upgrade mcpsync")
            );
        }
        // The parser's own message may quote a token.
        Record::deserialize(content).ok().filter(|record| record.url == self.url).ok_or_else(|| {
            Diagnostic::error(
                Code::DAMAGED_RECORD,
                format!("{path} is damaged, and is left as it is"),
            )
            .with_file(path)
            .with_hint("delete it, and log in again")
        })
    }

    /// Blocks until no other process changes the record.
    pub(super) fn lock(&self) -> Result<Locked<'_>, Diagnostic> {
        let path = self.path()?;
        Ok(Locked { store: self, path, _lock: files::lock(&path.with_extension("lock"))? })
    }
}

impl Locked<'_> {
    /// Reads the record first, so that a damaged one is never overwritten.
    pub(super) fn change(&self, change: impl FnOnce(&mut Record)) -> Result<(), Diagnostic> {
        let path = self.path;
        let mut record = self.store.read_at(path)?;
        change(&mut record);
        let text = serde_json::to_string_pretty(&record)
            .map_err(|error| files::failure("write", path, &error))?;
        files::write(path, &self.store.vault.seal_file(text + "\n")?, true)
    }

    /// Holds room on the disk until the result is dropped. A refresh token can be used only once, so
    /// it must not be spent unless its successor can be written.
    pub(super) fn reserve_room(&self) -> Result<File, Diagnostic> {
        let reserve = || {
            let mut file = tempfile::tempfile_in(self.path.parent().unwrap_or(self.path))?;
            file.write_all(&[b' '; RESERVE])?;
            file.sync_all().map(|()| file)
        };
        reserve().map_err(|error| {
            files::failure("write", self.path, &error)
                .with_hint("make room; the login is still good")
        })
    }

    pub(super) fn delete(&self) -> Result<(), Diagnostic> {
        let path = self.path;
        std::fs::remove_file(path).map_err(|error| files::failure("delete", path, &error))
    }
}
