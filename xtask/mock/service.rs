//! A protected MCP server whose issuer has the habits of a hosted service.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};

use crate::{Exchange, Ledger, answer, listen};

/// One way in which a service departs from the plainest reading of the specification.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Habit {
    /// It takes only the client `app`, with the secret `hunter2-secret`.
    NoRegistration,
    /// A registration brings a secret, and names no method.
    RegistersWithSecret,
    /// A secret counts only in the form.
    SecretInForm,
    /// The metadata lists no methods for a secret.
    ListsNoAuthMethods,
    /// The metadata lists no methods for PKCE.
    ListsNoPkce,
    /// The metadata is only below the issuer's path, under OpenID's name.
    OpenIdOnly,
    /// The metadata's `issuer` is this.
    NamesIssuer(&'static str),
    /// The server names the issuer with a slash at the end, and the issuer does not.
    SlashAfterIssuer,
    /// The published resource is the origin and this path.
    PublishesResource(&'static str),
    /// A request with `resource` is refused.
    RejectsResource,
    /// A request without the published `resource` is refused.
    NeedsResource,
    /// An authorization request with `prompt` is refused.
    RejectsPrompt,
    /// The callback has `iss`.
    SendsIss,
    /// The handshake needs no token.
    OpenHandshake,
    /// There is a refresh token only if the authorization request has this text in this parameter.
    RefreshNeeds(&'static str, &'static str),
    /// A renewal keeps the refresh token, and leaves it out of the reply.
    KeepsRefreshToken,
    /// A renewal without `scope` is refused.
    RenewalNeedsScope,
    /// A token comes with the status 201.
    TokenCreated,
    /// A refusal comes with this status.
    ErrorStatus(u16),
    /// A token comes as a form.
    FormReply,
    /// A token comes under `authed_user`, with the type `user`.
    NestedToken,
    /// `expires_in` is a string.
    LifeAsText,
}

/// A hosted service, as its documentation and other clients' bug reports describe it.
#[derive(Debug, Clone, Copy)]
pub struct Service {
    /// Whose habits these are.
    pub name: &'static str,
    /// The path of the issuer's address.
    pub issuer_path: &'static str,
    /// What it does.
    pub habits: &'static [Habit],
    /// The members of `oauth` that a manifest needs for it, as JSON.
    pub oauth: &'static str,
}

impl Service {
    /// Returns the server's URL, and what the issuer has given out.
    ///
    /// # Errors
    /// If no loopback port can be bound.
    pub fn start(self) -> io::Result<(String, Arc<Mutex<Ledger>>)> {
        let ledger = Arc::new(Mutex::new(Ledger::default()));
        let shared = Arc::clone(&ledger);
        let origin = listen(move |exchange| {
            self.serve(&exchange, &mut shared.lock().unwrap_or_else(PoisonError::into_inner))
        })?;
        Ok((format!("{origin}/mcp"), ledger))
    }

    fn has(self, habit: Habit) -> bool {
        self.habits.contains(&habit)
    }

    fn serve(self, exchange: &Exchange, ledger: &mut Ledger) {
        let origin = format!("http://{}", exchange.header("host"));
        let issuer = format!("{origin}{}", self.issuer_path);
        let mut resource = format!("{origin}/mcp");
        for habit in self.habits {
            if let Habit::PublishesResource(path) = habit {
                resource = format!("{origin}{path}");
            }
        }
        let metadata_path = if self.has(Habit::OpenIdOnly) {
            format!("{}/.well-known/openid-configuration", self.issuer_path)
        } else {
            format!("/.well-known/oauth-authorization-server{}", self.issuer_path)
        };
        let is_resource_refused = (self.has(Habit::RejectsResource)
            && !exchange.field("resource").is_empty())
            || (self.has(Habit::NeedsResource) && exchange.field("resource") != resource);
        match exchange.path.split('?').next().unwrap_or_default() {
            "/.well-known/oauth-protected-resource/mcp" => {
                let named =
                    if self.has(Habit::SlashAfterIssuer) { format!("{issuer}/") } else { issuer };
                exchange.json(200, &[], &json!({ "resource": resource, "authorization_servers": [named], "scopes_supported": ["read"] }));
            }
            path if path == metadata_path => {
                exchange.json(200, &[], &self.metadata(exchange, &issuer))
            }
            "/register" if self.has(Habit::RegistersWithSecret) => exchange.json(
                201,
                &[],
                &json!({ "client_id": "app", "client_secret": "hunter2-secret" }),
            ),
            "/register" => exchange.json(201, &[], &json!({ "client_id": "app" })),
            "/authorize" => self.authorize(exchange, ledger, &issuer, is_resource_refused),
            "/token" if is_resource_refused => self.refuse(exchange, "invalid_target"),
            "/token" => self.give_token(exchange, ledger),
            "/mcp" => self.serve_protected(exchange, ledger),
            _ => exchange.start(404, &[]),
        }
    }

    fn metadata(self, exchange: &Exchange, issuer: &str) -> Value {
        let mut metadata = crate::Issuer::metadata(exchange);
        metadata["issuer"] = issuer.into();
        for habit in self.habits {
            let (key, value) = match habit {
                Habit::NoRegistration => ("registration_endpoint", Value::Null),
                Habit::RegistersWithSecret => (
                    "token_endpoint_auth_methods_supported",
                    json!(["client_secret_basic", "client_secret_post"]),
                ),
                Habit::ListsNoAuthMethods => ("token_endpoint_auth_methods_supported", Value::Null),
                Habit::ListsNoPkce => ("code_challenge_methods_supported", Value::Null),
                Habit::NamesIssuer(name) => ("issuer", json!(name)),
                Habit::SendsIss => ("authorization_response_iss_parameter_supported", json!(true)),
                Habit::RefreshNeeds("scope", scope) => ("scopes_supported", json!(["read", scope])),
                _ => continue,
            };
            metadata[key] = value;
        }
        if let Some(members) = metadata.as_object_mut() {
            members.retain(|_, value| !value.is_null());
        }
        metadata
    }

    fn authorize(
        self,
        exchange: &Exchange,
        ledger: &mut Ledger,
        issuer: &str,
        is_resource_refused: bool,
    ) {
        let outcome = if is_resource_refused {
            "error=invalid_target"
        } else if exchange.field("code_challenge_method") != "S256"
            || (self.has(Habit::RejectsPrompt) && !exchange.field("prompt").is_empty())
        {
            "error=invalid_request"
        } else {
            "code=hunter2-code"
        };
        ledger.withholds_refresh = self.habits.iter().any(|habit| matches!(habit, Habit::RefreshNeeds(name, text) if !exchange.field(name).contains(text)));
        let iss = if self.has(Habit::SendsIss) { format!("&iss={issuer}") } else { String::new() };
        let (back, state) = (exchange.field("redirect_uri"), exchange.field("state"));
        exchange.start(302, &[&format!("Location: {back}?{outcome}&state={state}{iss}")]);
    }

    fn refuse(self, exchange: &Exchange, error: &str) {
        let mut status = 400;
        for habit in self.habits {
            if let Habit::ErrorStatus(own) = habit {
                status = *own;
            }
        }
        exchange.json(status, &[], &json!({ "error": error }));
    }

    fn give_token(self, exchange: &Exchange, ledger: &mut Ledger) {
        let in_form = exchange.field("client_secret") == "hunter2-secret";
        let in_header = exchange.header("authorization") == "Basic YXBwOmh1bnRlcjItc2VjcmV0";
        let needs_secret = self.has(Habit::NoRegistration) || self.has(Habit::RegistersWithSecret);
        if (needs_secret && in_form == in_header) || (self.has(Habit::SecretInForm) && !in_form) {
            return self.refuse(exchange, "invalid_client");
        }
        let is_renewal = exchange.field("grant_type") == "refresh_token";
        if !is_renewal {
            ledger.logins += 1;
        } else if ledger.refresh.as_deref() != Some(exchange.field("refresh_token")) {
            return self.refuse(exchange, "invalid_grant");
        } else if self.has(Habit::RenewalNeedsScope) && exchange.field("scope").is_empty() {
            return self.refuse(exchange, "invalid_request");
        } else {
            ledger.renewals += 1;
        }
        let number = ledger.logins + ledger.renewals;
        ledger.access = Some(format!("hunter2-access-{number}"));
        let life = if self.has(Habit::LifeAsText) { json!("3600") } else { json!(3600) };
        let mut token =
            json!({ "access_token": ledger.access, "token_type": "bearer", "expires_in": life });
        let keeps_old = is_renewal && self.has(Habit::KeepsRefreshToken);
        if !ledger.withholds_refresh && !keeps_old {
            ledger.refresh = Some(format!("hunter2-refresh-{number}"));
            token["refresh_token"] = json!(ledger.refresh);
        }
        if self.has(Habit::FormReply) {
            exchange.start(200, &["Content-Type: application/x-www-form-urlencoded"]);
            return exchange.write(&format!("access_token=hunter2-access-{number}&refresh_token=hunter2-refresh-{number}&expires_in=28800&scope=read%2Cwrite"));
        }
        if self.has(Habit::NestedToken) && !is_renewal {
            token["token_type"] = "user".into();
            token = json!({ "ok": true, "authed_user": token });
        }
        exchange.json(if self.has(Habit::TokenCreated) { 201 } else { 200 }, &[], &token);
    }

    fn serve_protected(self, exchange: &Exchange, ledger: &Ledger) {
        let sent = exchange.header("authorization").strip_prefix("Bearer ");
        let is_open = self.has(Habit::OpenHandshake) && exchange.body["method"] != "tools/call";
        if !is_open && (sent.is_none() || sent != ledger.access.as_deref()) {
            return exchange.start(401, &["WWW-Authenticate: Bearer realm=\"mcp\""]);
        }
        match answer(&exchange.body) {
            Some(reply) => exchange.json(200, &[], &reply),
            None => exchange.start(if exchange.method == "GET" { 405 } else { 202 }, &[]),
        }
    }
}
