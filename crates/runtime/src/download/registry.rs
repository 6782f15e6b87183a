//! Reads an MCP registry, by version 0.1 of its API.

use std::cell::RefCell;
use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use mcp_model::{Code, Diagnostic};
use reqwest::Url;
use serde::Serialize;
use serde_json::Value;

use crate::system::network;
use crate::system::supervisor::Executor;

/// One read of the official registry can take 25 s.
const TIME_LIMIT: Duration = Duration::from_secs(40);
const BETWEEN_REPORTS: Duration = Duration::from_secs(3);
/// The largest page that the official registry gives.
const PAGE: usize = 100;
const MAX_REPLY: usize = 16 << 20;

/// A registry of MCP servers. Each call takes at most 40 s.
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

    /// The newest version of the servers whose names hold `text`, best first, but for those that are deleted.
    ///
    /// # Errors
    /// If the registry is down, not understood, or sends nothing in time.
    pub fn search(&self, text: &str) -> Result<Vec<RegistryEntry>, Diagnostic> {
        Ok(self.search_with_progress(text, &|_| {})?.0)
    }

    /// As [`search`](Self::search). `progress` is told while the registry is slow. A diagnostic says if the result is not whole.
    ///
    /// # Errors
    /// As [`search`](Self::search).
    pub fn search_with_progress(
        &self,
        text: &str,
        progress: &dyn Fn(&str),
    ) -> Result<(Vec<RegistryEntry>, Option<Diagnostic>), Diagnostic> {
        // The registry matches any part of a name and sorts by the alphabet, so `github` alone
        // finds most of it. The other two ask for a server and for a publisher of that name.
        let mut queries = vec![text.to_owned()];
        if !text.contains('/') {
            queries.extend([format!("/{text}"), format!(".{text}/")]);
        }
        let found = RefCell::new(Vec::new());
        let reads = join_all(queries.iter().map(|query| self.read_matches(query, &found)));
        let report = async {
            let start = tokio::time::Instant::now();
            while start.elapsed() < TIME_LIMIT {
                tokio::time::sleep_until(
                    (tokio::time::Instant::now() + BETWEEN_REPORTS).min(start + TIME_LIMIT),
                )
                .await;
                progress(&format!(
                    "waiting for the registry; {} entries so far",
                    found.borrow().len()
                ));
            }
        };
        let outcomes = Executor::new()?.block_on(async {
            tokio::select! {
                outcomes = reads => outcomes,
                () = report => vec![Err(self.failure("did not finish within 40 s"))],
            }
        })?;
        let mut entries = found.into_inner();
        let shortfall = match outcomes.into_iter().collect::<Result<Vec<bool>, _>>() {
            Err(failure) if entries.is_empty() => return Err(failure),
            Err(failure) => {
                let message = format!("{}, so some servers may be missing", failure.message());
                Some(Diagnostic::warning(Code::REGISTRY, message).with_hint("try again"))
            }
            Ok(are_whole) => are_whole.contains(&false).then(|| {
                Diagnostic::note(Code::REGISTRY, "these are the best of many matches")
                    .with_hint("a longer text finds others")
            }),
        };
        super::ranking::rank(&mut entries, text);
        Ok((entries, shortfall))
    }

    /// Adds up to a full page of matches to `found`, and returns whether there are no more.
    async fn read_matches(
        &self,
        query: &str,
        found: &RefCell<Vec<RegistryEntry>>,
    ) -> Result<bool, Diagnostic> {
        let (mut count, mut cursor, mut cursors) = (0, None, HashSet::new());
        // A private registry may give smaller pages than it is asked for.
        while count < PAGE && cursors.insert(cursor.clone()) {
            let mut url = self.url(&[]);
            let pairs = [("search", query), ("version", "latest"), ("limit", &PAGE.to_string())];
            url.query_pairs_mut()
                .extend_pairs(pairs)
                .extend_pairs(cursor.map(|cursor: String| ("cursor", cursor)));
            let page = self.get(url).await?.ok_or_else(|| self.failure("has no /v0.1/servers"))?;
            let servers = page["servers"]
                .as_array()
                .ok_or_else(|| self.failure("sent no list of servers"))?;
            count += servers.len().max(1);
            found.borrow_mut().extend(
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
                return Ok(true);
            }
        }
        Ok(false)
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
        outcome.map_err(|_| self.failure("did not finish within 40 s"))?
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
