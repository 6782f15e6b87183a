//! A protected MCP server and its OAuth issuer, which rotates refresh tokens and ends the whole
//! login if one is used twice.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use url::Url;

use crate::{Exchange, answer, listen};

/// What the issuer has given out. A test may change it.
#[derive(Debug, Default)]
pub struct Ledger {
    /// The one access token that the server takes.
    pub access: Option<String>,
    /// The one refresh token that the issuer takes.
    pub refresh: Option<String>,
    /// How long it says that a token lives, in seconds.
    pub lifetime: u64,
    /// How many tokens it gave for a code.
    pub logins: usize,
    /// How many tokens it gave for a refresh token.
    pub renewals: usize,
    /// The scopes that the last login asked for.
    pub scope: String,
    /// A scope without which the server refuses a tool call.
    pub needed_scope: Option<String>,
    given: usize,
    pub(crate) withholds_refresh: bool,
}

/// Both at one origin, with the server at `/mcp`. Every token starts with `hunter2`.
#[derive(Debug)]
pub struct Issuer {
    /// The server's URL.
    pub url: String,
    ledger: Arc<Mutex<Ledger>>,
}

impl Issuer {
    /// `intercept` sees each request first, and returns whether it has answered it.
    ///
    /// # Errors
    /// If no loopback port can be bound.
    pub fn start(
        intercept: impl Fn(&Exchange) -> bool + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let ledger = Arc::new(Mutex::new(Ledger { lifetime: 3600, ..Ledger::default() }));
        let shared = Arc::clone(&ledger);
        let origin = listen(move |exchange| {
            if !intercept(&exchange) {
                serve(&exchange, &mut shared.lock().unwrap_or_else(PoisonError::into_inner));
            }
        })?;
        Ok(Self { url: format!("{origin}/mcp"), ledger })
    }

    /// No request is served while this is held.
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The issuer's usual description of itself, at the origin that this request came to.
    pub fn metadata(exchange: &Exchange) -> Value {
        let origin = format!("http://{}", exchange.header("host"));
        json!({
            "issuer": origin,
            "authorization_endpoint": format!("{origin}/authorize"),
            "token_endpoint": format!("{origin}/token"),
            "registration_endpoint": format!("{origin}/register"),
            "revocation_endpoint": format!("{origin}/revoke"),
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token", "client_credentials"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_post"],
            "code_challenge_methods_supported": ["S256"],
        })
    }
}

fn serve(exchange: &Exchange, ledger: &mut Ledger) {
    let origin = format!("http://{}", exchange.header("host"));
    match exchange.path.split('?').next().unwrap_or_default() {
        "/.well-known/oauth-protected-resource/mcp" => {
            let resource =
                json!({ "resource": format!("{origin}/mcp"), "authorization_servers": [origin] });
            exchange.json(200, &[], &resource);
        }
        "/.well-known/oauth-authorization-server" => {
            exchange.json(200, &[], &Issuer::metadata(exchange))
        }
        "/register" => {
            let mut client = exchange.body.clone();
            client["client_id"] = "registered".into();
            exchange.json(201, &[], &client);
        }
        "/authorize" => {
            ledger.scope = exchange.field("scope").to_owned();
            let (back, state) = (exchange.field("redirect_uri"), exchange.field("state"));
            exchange.start(302, &[&format!("Location: {back}?code=code&state={state}")]);
        }
        "/token" => give_token(exchange, ledger),
        "/revoke" => {
            if ledger.refresh.as_deref() == Some(exchange.field("token")) {
                (ledger.access, ledger.refresh) = (None, None);
            }
            exchange.start(200, &[]);
        }
        "/mcp" => serve_protected(exchange, ledger, &origin),
        _ => exchange.start(404, &[]),
    }
}

fn give_token(exchange: &Exchange, ledger: &mut Ledger) {
    match exchange.field("grant_type") {
        "authorization_code" if !exchange.field("code_verifier").is_empty() => ledger.logins += 1,
        "refresh_token" if ledger.refresh.as_deref() == Some(exchange.field("refresh_token")) => {
            ledger.renewals += 1;
        }
        "client_credentials" if exchange.field("client_secret") == "hunter2-secret" => {}
        _ => {
            (ledger.access, ledger.refresh) = (None, None);
            return exchange.json(400, &[], &json!({ "error": "invalid_grant" }));
        }
    }
    ledger.given += 1;
    ledger.access = Some(format!("hunter2-access-{}", ledger.given));
    ledger.refresh = Some(format!("hunter2-refresh-{}", ledger.given));
    let token = json!({
        "access_token": ledger.access,
        "refresh_token": ledger.refresh,
        "token_type": "Bearer",
        "expires_in": ledger.lifetime,
    });
    exchange.json(200, &[], &token);
}

fn serve_protected(exchange: &Exchange, ledger: &Ledger, origin: &str) {
    let challenge = format!(
        "WWW-Authenticate: Bearer resource_metadata=\"{origin}/.well-known/oauth-protected-resource/mcp\""
    );
    let sent = exchange.header("authorization").strip_prefix("Bearer ");
    if sent.is_none() || sent != ledger.access.as_deref() {
        return exchange.start(401, &[&challenge]);
    }
    if let Some(scope) = &ledger.needed_scope
        && exchange.body["method"] == "tools/call"
        && !ledger.scope.contains(scope)
    {
        return exchange.start(
            403,
            &[&format!("{challenge}, error=\"insufficient_scope\", scope=\"{scope}\"")],
        );
    }
    match answer(&exchange.body) {
        Some(reply) => exchange.json(200, &[], &reply),
        None => exchange.start(if exchange.method == "GET" { 405 } else { 202 }, &[]),
    }
}

/// Asks for a page over plain HTTP, as a browser would, and returns where it redirects to.
///
/// # Errors
/// If the address is not one, or cannot be reached.
pub fn browse(address: &str) -> io::Result<Option<String>> {
    let url = Url::parse(address).map_err(io::Error::other)?;
    let mut stream = TcpStream::connect(&*url.socket_addrs(|| None)?)?;
    let (target, host) = (&url[url::Position::BeforePath..], url.authority());
    stream.write_all(
        format!("GET {target} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").as_bytes(),
    )?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    let mut headers = response.lines().filter_map(|line| line.split_once(": "));
    Ok(headers.find(|(name, _)| name.eq_ignore_ascii_case("location")).map(|(_, to)| to.to_owned()))
}
