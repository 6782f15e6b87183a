//! Reads an MCP registry, by version 0.1 of its API.

use std::collections::HashSet;
use std::time::Duration;

use mcp_model::{Code, Diagnostic};
use reqwest::Url;
use serde::Serialize;
use serde_json::Value;

use crate::system::network;
use crate::system::supervisor::Executor;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_REPLY: usize = 16 << 20;
const MOST_PAGES: usize = 100;

/// A registry of MCP servers. Each call takes at most 20 s.
pub struct Registry {
    base: Url,
    token: Option<String>,
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Registry").field("host", &self.base.host_str()).finish_non_exhaustive()
    }
}

/// One version of a server. It serializes as an item of `mcpsync search --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RegistryEntry {
    /// `NAMESPACE/NAME`
    pub name: String,
    /// The server's version, which may differ from its package's.
    pub version: String,
    /// Its author's words.
    pub description: String,
    /// `active`, `deprecated` or `deleted`.
    pub status: String,
    /// The text of its `server.json`. This is not serialized.
    #[serde(skip)]
    pub server_json: String,
}

impl RegistryEntry {
    fn read(entry: &Value) -> Option<Self> {
        let server = &entry["server"];
        let status = &entry["_meta"]["io.modelcontextprotocol.registry/official"]["status"];
        Some(Self {
            name: server["name"].as_str()?.to_owned(),
            version: server["version"].as_str().unwrap_or_default().to_owned(),
            description: server["description"].as_str().unwrap_or_default().to_owned(),
            status: status.as_str().or(server["status"].as_str()).unwrap_or("active").to_owned(),
            server_json: server.to_string(),
        })
    }
}

impl Registry {
    /// The official registry's address.
    pub const OFFICIAL: &str = "https://registry.modelcontextprotocol.io";

    /// The registry at `address`, which may have a path. `token` is sent as a bearer token.
    ///
    /// # Errors
    /// If the address is not https, or plain http on this machine.
    pub fn new(address: &str, token: Option<String>) -> Result<Self, Diagnostic> {
        let is_secure = |url: &Url| {
            url.scheme() == "https" || (url.scheme() == "http" && network::is_loopback(url))
        };
        let base = Url::parse(address.trim_end_matches('/').trim_end_matches("/v0.1"))
            .ok()
            .filter(is_secure)
            .ok_or_else(|| {
                Diagnostic::error(
                    Code::USAGE,
                    "a registry's address must be https, except on this machine",
                )
                .with_hint("check `--registry` and MCPSYNC_REGISTRY")
            })?;
        Ok(Self { base, token })
    }

    /// The newest version of each server whose name holds `text`, but for those that are deleted.
    ///
    /// # Errors
    /// If the registry is down, slow, endless or not understood.
    pub fn search(&self, text: &str) -> Result<Vec<RegistryEntry>, Diagnostic> {
        self.within_limit(async {
            let (mut entries, mut cursor, mut cursors) = (Vec::new(), None, HashSet::new());
            while cursors.insert(cursor.clone()) && cursors.len() <= MOST_PAGES {
                let mut url = self.url(&[]);
                let pairs = [("search", text), ("version", "latest"), ("limit", "100")];
                url.query_pairs_mut()
                    .extend_pairs(pairs)
                    .extend_pairs(cursor.map(|cursor: String| ("cursor", cursor)));
                let page =
                    self.get(url).await?.ok_or_else(|| self.failure("has no /v0.1/servers"))?;
                let servers = page["servers"]
                    .as_array()
                    .ok_or_else(|| self.failure("sent no list of servers"))?;
                entries.extend(
                    servers
                        .iter()
                        .filter_map(RegistryEntry::read)
                        .filter(|entry| entry.status != "deleted"),
                );
                cursor = page["metadata"]["nextCursor"]
                    .as_str()
                    .filter(|next| !next.is_empty())
                    .map(str::to_owned);
                if cursor.is_none() {
                    return Ok(entries);
                }
            }
            Err(self.failure("has pages that do not end, or more than 100"))
        })
    }

    /// Exactly this version of the server, or its newest. `None` if the registry does not have it.
    ///
    /// # Errors
    /// As [`search`](Self::search), or if the entry is deleted, or is not the one that was asked for.
    pub fn entry(
        &self,
        name: &str,
        version: Option<&str>,
    ) -> Result<Option<RegistryEntry>, Diagnostic> {
        let version = version.filter(|version| *version != "latest");
        let url = self.url(&[name, "versions", version.unwrap_or("latest")]);
        let Some(reply) = self.within_limit(self.get(url))? else { return Ok(None) };
        let is_wanted = |entry: &RegistryEntry| {
            entry.name == name && version.is_none_or(|version| entry.version == version)
        };
        let entry = RegistryEntry::read(&reply).filter(is_wanted).ok_or_else(|| {
            self.failure("sent something other than the server that was asked for")
        })?;
        if entry.status == "deleted" {
            return Err(self
                .failure(&format!("has deleted {name}, as it does with spam and malware"))
                .with_hint("choose another server"));
        }
        Ok(Some(entry))
    }

    fn url(&self, parts: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(["v0.1", "servers"]).extend(parts);
        }
        url.set_path(&url.path().replace('+', "%2B"));
        url
    }

    fn failure(&self, what: &str) -> Diagnostic {
        Diagnostic::error(
            Code::REGISTRY,
            format!("the registry at {} {what}", self.base.origin().ascii_serialization()),
        )
        .with_hint("try again, or name another registry with `--registry`")
    }

    fn within_limit<T>(
        &self,
        work: impl Future<Output = Result<T, Diagnostic>>,
    ) -> Result<T, Diagnostic> {
        let outcome =
            Executor::new()?.block_on(async { tokio::time::timeout(TIME_LIMIT, work).await })?;
        outcome.map_err(|_| self.failure("did not finish within 20 s"))?
    }

    /// `None` for a 404.
    async fn get(&self, url: Url) -> Result<Option<Value>, Diagnostic> {
        let unreachable =
            |error| self.failure(&format!("cannot be reached: {}", network::cause(error)));
        let mut request = network::with_roots(network::builder(&url))?.get(url);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let mut response = request.send().await.map_err(unreachable)?;
        let refusal = self.failure(&format!("answered HTTP {}", response.status()));
        match response.status().as_u16() {
            200 => {}
            404 => return Ok(None),
            401 | 403 => {
                return Err(refusal.with_hint("set MCPSYNC_REGISTRY_TOKEN to a valid token"));
            }
            422 => return Err(refusal.with_hint("search for at least three characters")),
            _ => return Err(refusal),
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY {
                return Err(self.failure("sent a reply over the limit of 16 MiB"));
            }
        }
        serde_json::from_slice(&body)
            .map(Some)
            .map_err(|_| self.failure("sent something that is not JSON"))
    }
}
