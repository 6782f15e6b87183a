//! The HTTP client of the bridge and of logins.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use mcp_model::{Code, Diagnostic};
use reqwest::{Certificate, Client, ClientBuilder, Url, redirect};

pub(crate) const CONNECT_LIMIT: Duration = Duration::from_secs(10);
pub(crate) const TRUST_HINT: &str = "if you trust it, name a PEM file with its authority's \
    certificate in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE";

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

/// A client for `url` and its origin. It follows no redirect, since reqwest would turn a POST into
/// a GET, and take any header but the standard credentials along to another origin.
pub(crate) fn builder(url: &Url) -> ClientBuilder {
    let builder = Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_LIMIT)
        .user_agent(concat!("mcpsync/", env!("CARGO_PKG_VERSION")));
    // reqwest would send this machine's own address to the proxy, and applies `*` only to names.
    let excludes_all =
        |name| std::env::var(name).is_ok_and(|list| list.split(',').any(|item| item.trim() == "*"));
    if is_loopback(url) || excludes_all("NO_PROXY") || excludes_all("no_proxy") {
        return builder.no_proxy();
    }
    builder
}

/// Finishes a client that trusts the system's roots, and those that Node's clients would trust too.
pub(crate) fn with_roots(mut builder: ClientBuilder) -> Result<Client, Diagnostic> {
    // Node too goes on without a file that it cannot use.
    if let Some(pem) =
        std::env::var_os("NODE_EXTRA_CA_CERTS").and_then(|path| std::fs::read(path).ok())
        && let Ok(certificates) = Certificate::from_pem_bundle(&pem)
    {
        builder = builder.tls_certs_merge(certificates);
    }
    build(builder)
}

pub(crate) fn build(builder: ClientBuilder) -> Result<Client, Diagnostic> {
    builder.build().map_err(|error| {
        Diagnostic::error(Code::SERVER_FAILED, format!("cannot set up TLS: {}", cause(error)))
            .with_hint("install the system's root certificates, or set SSL_CERT_FILE")
    })
}

/// The address is left out, since it may hold a secret.
pub(crate) fn cause(error: reqwest::Error) -> String {
    innermost_cause(&error.without_url())
}

/// The innermost cause says the most.
pub(crate) fn innermost_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    if cause.contains("certificate") { format!("{cause}; {TRUST_HINT}") } else { cause }
}
