//! Finds a server's issuer, and checks that each of the two is who it says.

use mcp_model::{Diagnostic, Resource};
use reqwest::{Client, Url};
use serde_json::{Value, json};

use super::issuer::{self, ASK_OWNER, quoted, refusal, require_secure};
use super::{Login, challenge};

const MOST_REDIRECTS: usize = 5;

/// An issuer that has been found, and what to ask it for.
pub(super) struct Issuer {
    pub(super) metadata: Value,
    /// Empty if none is sent.
    pub(super) resource: String,
    pub(super) scopes: Vec<String>,
}

/// What tells one issuer from another.
pub(super) fn identity(metadata: &Value) -> Option<&str> {
    metadata["issuer"].as_str().or(metadata["token_endpoint"].as_str())
}

/// The texts in a list of some metadata.
pub(super) fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

impl Login {
    /// `challenge` is the server's `WWW-Authenticate` header.
    pub(super) async fn find_issuer(
        &self,
        http: &Client,
        challenge: Option<&str>,
    ) -> Result<Issuer, Diagnostic> {
        require_secure("the server's `url`", self.resource.as_str())?;
        let asked = |name| challenge::parameter(challenge?, name);
        let published = self.resource_metadata(http, asked("resource_metadata")).await?;
        let addresses = texts(&published["authorization_servers"]);
        let metadata = if addresses.is_empty() {
            self.issuer_at_origin(http, challenge.is_some()).await?
        } else {
            self.first_issuer(http, &addresses).await?
        };
        for (key, what) in [
            ("authorization_endpoint", "the issuer's authorization URL"),
            ("token_endpoint", "the issuer's token endpoint"),
            ("registration_endpoint", "the issuer's registration endpoint"),
        ] {
            if let Some(address) = metadata[key].as_str() {
                require_secure(what, address)?;
            }
        }
        let resource = match &self.settings.resource {
            Resource::Published => published["resource"].as_str().unwrap_or(self.resource.as_str()),
            Resource::Named(resource) => resource,
            Resource::LeftOut => "",
        };
        let mut scopes = self.settings.scopes.clone();
        if scopes.is_empty() {
            scopes.extend(asked("scope").unwrap_or_default().split_whitespace().map(str::to_owned));
        }
        if scopes.is_empty() {
            scopes.extend(texts(&published["scopes_supported"]).into_iter().map(str::to_owned));
        }
        Ok(Issuer { metadata, resource: resource.to_owned(), scopes })
    }

    /// What the server says of itself; `null` if it says nothing.
    async fn resource_metadata(
        &self,
        http: &Client,
        named: Option<String>,
    ) -> Result<Value, Diagnostic> {
        let path = self.resource.path().trim_end_matches('/');
        let mut places: Vec<Url> =
            named.and_then(|address| self.resource.join(&address).ok()).into_iter().collect();
        places
            .push(at_path(&self.resource, &format!("/.well-known/oauth-protected-resource{path}")));
        places.push(at_path(&self.resource, "/.well-known/oauth-protected-resource"));
        let Some(published) = first_document(http, places, "resource").await? else {
            return Ok(Value::Null);
        };

        // Otherwise this server could have a token for another one sent to itself.
        let resource = published["resource"].as_str().unwrap_or_default();
        let is_expected =
            matches!(&self.settings.resource, Resource::Named(named) if named == resource);
        if !is_expected && !covers(resource, &self.resource) {
            let resource = quoted(resource);
            let hint = format!(
                "check the server's `url`; if the two are one service, add `\"resource\": {}` to its `oauth`",
                json!(resource)
            );
            return Err(refusal(
                format!("the server's metadata is not for this resource, but for {resource}"),
                &hint,
            ));
        }
        Ok(published)
    }

    async fn first_issuer(&self, http: &Client, addresses: &[&str]) -> Result<Value, Diagnostic> {
        let mut failure = refusal("the server's issuer publishes no metadata", ASK_OWNER);
        for address in addresses.iter().take(5) {
            match self.issuer_at(http, address).await {
                Ok(Some(metadata)) => return Ok(metadata),
                Ok(None) => {}
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// A server of revision 2025-03-26 is its own issuer, and need not publish metadata.
    async fn issuer_at_origin(
        &self,
        http: &Client,
        asks_for_login: bool,
    ) -> Result<Value, Diagnostic> {
        let origin = self.resource.origin().ascii_serialization();
        if let Some(metadata) = self.issuer_at(http, &origin).await? {
            return Ok(metadata);
        }
        if !asks_for_login {
            return Err(refusal(
                "the server asks for no login",
                "`mcpsync check` shows whether it works as it is",
            ));
        }
        Ok(json!({
            "authorization_endpoint": format!("{origin}/authorize"),
            "token_endpoint": format!("{origin}/token"),
            "registration_endpoint": format!("{origin}/register"),
        }))
    }

    async fn issuer_at(&self, http: &Client, address: &str) -> Result<Option<Value>, Diagnostic> {
        let url = require_secure("the issuer", address)?;
        let path = url.path().trim_end_matches('/');
        let places = [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
            format!("{path}/.well-known/oauth-authorization-server"),
        ];
        let places = places.iter().map(|place| at_path(&url, place)).collect();
        let Some(metadata) = first_document(http, places, "token_endpoint").await? else {
            return Ok(None);
        };
        let Some(named) = metadata["issuer"].as_str() else {
            return Err(refusal("the issuer's metadata has no `issuer`", ASK_OWNER));
        };
        let expected = self.settings.issuer.as_deref().unwrap_or(address);
        if named.trim_end_matches('/') != expected.trim_end_matches('/') {
            let (named, expected) = (quoted(named), quoted(expected));
            let hint = format!(
                "if you trust that name for this service, add `\"issuer\": {}` to the server's `oauth`",
                json!(named)
            );
            return Err(refusal(
                format!("the metadata's `issuer` is {named}, and not {expected}"),
                &hint,
            ));
        }
        Ok(Some(metadata))
    }
}

/// Whether a published resource is the server's URL, or a folder above it.
fn covers(resource: &str, server: &Url) -> bool {
    let Ok(resource) = Url::parse(resource) else { return false };
    let as_folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    resource.origin() == server.origin() && as_folder(server).starts_with(&as_folder(&resource))
}

fn at_path(origin: &Url, path: &str) -> Url {
    let mut url = origin.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

/// The first of these addresses that answers with JSON which has `key`. Many sites answer every address with a page.
async fn first_document(
    http: &Client,
    places: Vec<Url>,
    key: &str,
) -> Result<Option<Value>, Diagnostic> {
    let mut tried = Vec::new();
    for mut url in places {
        for _ in 0..=MOST_REDIRECTS {
            if tried.contains(&url) {
                break;
            }
            tried.push(url.clone());
            require_secure("the login's metadata", url.as_str())?;
            let purpose =
                format!("read the login's metadata at {}", url.host_str().unwrap_or_default());
            let reply = issuer::ask(http.get(url.clone()), &purpose).await?;
            if reply.status.is_success() && reply.body[key].is_string() {
                return Ok(Some(reply.body));
            }
            match reply.location {
                Some(next) if reply.status.is_redirection() => url = next,
                _ => break,
            }
        }
    }
    Ok(None)
}
