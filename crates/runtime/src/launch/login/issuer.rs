//! Talks to a server's issuer through rmcp, and adds the checks that rmcp leaves out.

use std::time::Duration;

use mcp_model::{Code, Diagnostic};
use oauth2::TokenResponse;
use reqwest::{Client, Proxy, Url};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, OAuthTokenResponse,
};

use super::store::{self, Token};
use crate::system::network::{self, is_loopback};

/// How long an issuer has for one request, its whole reply included.
const REPLY_LIMIT: Duration = Duration::from_secs(15);
const MOST_QUOTED_CHARS: usize = 300;

pub(super) fn refusal(message: impl Into<String>, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::LOGIN_FAILED, message).with_hint(hint)
}

/// An issuer's own words, cut short and on one line.
pub(super) fn quoted(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(MOST_QUOTED_CHARS).collect()
}

/// Fails unless a secret may be sent to `address`, which a message calls `what`.
pub(super) fn require_secure(what: &str, address: &str) -> Result<Url, Diagnostic> {
    let hint = "a login needs https, except on this machine; tell whoever runs the server";
    match Url::parse(address) {
        Ok(url) if url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)) => {
            Ok(url)
        }
        Ok(url) if url.scheme() == "http" => {
            let host = url.host_str().unwrap_or_default();
            Err(refusal(format!("{what} uses plain http to {host}, which is not loopback"), hint))
        }
        _ => Err(refusal(format!("{what} is not an http or https address"), hint)),
    }
}

/// A client that never sends plain HTTP beyond this machine.
pub(super) fn http_client(server: &Url) -> Result<Client, Diagnostic> {
    let builder = network::builder(server).timeout(REPLY_LIMIT);
    if !is_loopback(server) {
        return network::with_roots(builder.https_only(true));
    }
    // reqwest cannot allow plain HTTP for some hosts only, so the others get a proxy that cannot be reached.
    let dead_end = Proxy::custom(|url| {
        (url.scheme() == "http" && !is_loopback(url)).then_some("http://127.0.0.1:0")
    });
    network::with_roots(builder.proxy(dead_end))
}

pub(super) async fn manager(resource: &Url) -> Result<AuthorizationManager, Diagnostic> {
    // A company's issuer is often at a private address.
    let mut manager = AuthorizationManager::new_allowing_private_addresses(resource.clone())
        .await
        .map_err(explain)?;
    manager.with_client(http_client(resource)?).map_err(explain)?;
    Ok(manager)
}

/// A server's issuer.
pub(super) struct Discovered {
    pub(super) metadata: AuthorizationMetadata,
    /// Servers of revision 2025-03-26 need not publish metadata, and then get the default addresses.
    pub(super) describes_itself: bool,
}

/// Finds the issuer, and tells `manager` of it. `challenge` is the server's `WWW-Authenticate` header.
pub(super) async fn discover(
    manager: &mut AuthorizationManager,
    challenge: Option<&str>,
) -> Result<Discovered, Diagnostic> {
    let found = manager.resolve_metadata_from_challenge(challenge).await.map_err(explain)?;
    let metadata = found.metadata;
    require_secure("the issuer's authorization URL", &metadata.authorization_endpoint)?;
    require_secure("the issuer's token endpoint", &metadata.token_endpoint)?;
    if let Some(address) = &metadata.registration_endpoint {
        require_secure("the issuer's registration endpoint", address)?;
    }
    manager.set_metadata(metadata.clone());
    Ok(Discovered { metadata, describes_itself: found.source.is_discovered() })
}

/// What tells one issuer from another.
pub(super) fn identity(metadata: &AuthorizationMetadata) -> &str {
    metadata.issuer.as_deref().unwrap_or(&metadata.token_endpoint)
}

/// `asked_at` comes before the issuer's own start of the token's life, so the expiry is never too late.
pub(super) fn token(response: &OAuthTokenResponse, asked_for: &[String], asked_at: u64) -> Token {
    let granted =
        response.scopes().map(|scopes| scopes.iter().map(|scope| scope.to_string()).collect());
    Token {
        access: response.access_token().secret().clone(),
        refresh: response.refresh_token().map(|token| token.secret().clone()),
        scopes: granted.unwrap_or_else(|| asked_for.to_vec()),
        obtained_at: asked_at,
        expires_at: response
            .expires_in()
            .map(|life| asked_at.saturating_add(store::milliseconds(life))),
    }
}

pub(super) fn explain(error: AuthError) -> Diagnostic {
    const ASK_OWNER: &str = "tell whoever runs the server";
    let (message, hint) = match &error {
        AuthError::DiscoveryRequestFailed { url, source } => {
            if let Err(insecure) = require_secure("the issuer", url.as_str()) {
                return insecure;
            }
            let host = url.host_str().unwrap_or_default();
            let cause = network::innermost_cause(source.as_ref());
            (
                format!("cannot read the login's metadata at {host}: {cause}"),
                "check the network, and try again",
            )
        }
        AuthError::AuthorizationServersUnavailable { authorization_servers, .. } => {
            if let Some(Err(insecure)) =
                authorization_servers.first().map(|issuer| require_secure("the issuer", issuer))
            {
                return insecure;
            }
            (error.to_string(), ASK_OWNER)
        }
        AuthError::ProtectedResourceMetadataInvalid { reason, .. } => (
            format!("the server's metadata is not for this resource: {reason}"),
            "check the server's `url`",
        ),
        AuthError::AuthorizationServerMismatch { .. }
        | AuthError::AuthorizationServerMissingIssuer { .. } => {
            (format!("the answer's `iss` or `issuer` is wrong: {error}"), ASK_OWNER)
        }
        AuthError::RegistrationFailed(_) => {
            (error.to_string(), "register a client with the issuer, and set `oauth.clientId`")
        }
        AuthError::TokenExchangeFailed(cause)
        | AuthError::TokenRefreshFailed(cause)
        | AuthError::ClientCredentialsError(cause) => {
            // The first two are all that is said of a failed request, and of a reply that is not a token.
            let cause = if cause.ends_with("Request failed") {
                "the request failed, or the reply was over the limit of 1 MiB or of 15 s"
            } else if cause.contains(" at line ") {
                "its reply is not understood"
            } else {
                cause
            };
            (
                format!("the issuer gave no token: {cause}"),
                "check `oauth` in the manifest, and try again",
            )
        }
        _ => (error.to_string(), ASK_OWNER),
    };
    refusal(quoted(&message.replace("1048576 bytes", "the limit of 1 MiB")), hint)
}
