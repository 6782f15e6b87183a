//! Obtains a first token: with a person's approval in a browser, or with a client's own credentials.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use mcp_model::Diagnostic;
use reqwest::Url;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::callback::Arrival;
use super::discovery::{Issuer, identity, texts};
use super::issuer::{self, ASK_OWNER, quoted, refusal};
use super::store::{Client, Record, Token};
use super::{Login, challenge};

const OFFLINE_ACCESS: &str = "offline_access";

/// What ties the browser's return to the request that sent it away.
struct Attempt {
    state: String,
    verifier: String,
    redirect_uri: String,
}

impl Login {
    pub(super) async fn with_client_credentials(
        &self,
        challenge: Option<&str>,
    ) -> Result<(Client, Token), Diagnostic> {
        let mut issuer = self.find_issuer(&issuer::http_client(&self.resource)?, challenge).await?;
        // This grant has no refresh token to ask for.
        issuer.scopes.retain(|scope| scope != OFFLINE_ACCESS);
        let client = issuer.client(self.settings.client_id.as_deref().unwrap_or_default());
        let scope = issuer.scopes.join(" ");
        let mut grant = vec![("grant_type", "client_credentials"), ("scope", &scope)];
        // This request is also the one that authorizes, and Auth0 needs its `audience` here.
        let own = self.settings.authorize_params.iter().filter(|(name, _)| name != "grant_type");
        grant.extend(own.map(|(name, value)| (name.as_str(), value.as_str())));
        let token = self
            .ask_for_token(&client, &grant, &issuer.scopes)
            .await
            .map_err(|refused| refused.error)?;
        Ok((client, token))
    }

    /// Stores the token before the browser is told that all went well.
    pub(super) async fn with_browser(
        &self,
        challenge: Option<&str>,
        show_url: &dyn Fn(&str),
        pasted: impl Read + Send + 'static,
    ) -> Result<(), Diagnostic> {
        let record = self.store.read()?;
        let http = issuer::http_client(&self.resource)?;
        let mut issuer = self.find_issuer(&http, challenge.or(record.challenge.as_deref())).await?;
        // Entra and Cognito have S256 and do not say so.
        let methods = &issuer.metadata["code_challenge_methods_supported"];
        if !methods.is_null() && !texts(methods).contains(&"S256") {
            return Err(refusal(
                "the issuer does not offer PKCE with S256, without which a login can be stolen",
                ASK_OWNER,
            ));
        }
        let is_same_issuer = record
            .client
            .as_ref()
            .is_some_and(|known| identity(&known.issuer) == identity(&issuer.metadata));
        complete_scopes(&mut issuer, &record, is_same_issuer);
        let (callback, client) =
            self.choose_client(&http, &issuer, record.client.filter(|_| is_same_issuer)).await?;

        let attempt = Attempt {
            state: random_text(),
            verifier: random_text(),
            redirect_uri: callback.redirect_uri.clone(),
        };
        show_url(self.authorization_url(&issuer, &client, &attempt)?.as_str());
        let arrival = callback.wait(pasted).await?;
        let outcome = match self.exchange(&issuer, &client, &attempt, &arrival).await {
            Ok(token) => self.keep(client, token),
            Err(error) => Err(error),
        };
        arrival.tell_browser(outcome.is_ok()).await;
        outcome
    }

    fn authorization_url(
        &self,
        issuer: &Issuer,
        client: &Client,
        attempt: &Attempt,
    ) -> Result<Url, Diagnostic> {
        let Some(address) = issuer.metadata["authorization_endpoint"].as_str() else {
            return Err(refusal(
                "the issuer offers no login in a browser",
                "add `\"grant\": \"client_credentials\"`, `clientId` and `clientSecret` to the server's `oauth`",
            ));
        };
        let mut url = issuer::require_secure("the issuer's authorization URL", address)?;
        let (challenge, scope) =
            (URL_SAFE_NO_PAD.encode(Sha256::digest(&attempt.verifier)), issuer.scopes.join(" "));
        let mut params = vec![
            ("response_type", "code"),
            ("client_id", &client.id),
            ("redirect_uri", &attempt.redirect_uri),
            ("state", &attempt.state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
            ("scope", &scope),
            ("resource", &client.resource),
        ];
        let own = &self.settings.authorize_params;
        params.extend(own.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        // OpenID Connect has an issuer ignore `offline_access` unless the person is asked.
        if issuer.scopes.iter().any(|scope| scope == OFFLINE_ACCESS)
            && own.iter().all(|(name, _)| name != "prompt")
        {
            params.push(("prompt", "consent"));
        }
        url.query_pairs_mut()
            .extend_pairs(params.into_iter().filter(|(_, value)| !value.is_empty()));
        Ok(url)
    }

    async fn exchange(
        &self,
        issuer: &Issuer,
        client: &Client,
        attempt: &Attempt,
        arrival: &Arrival,
    ) -> Result<Token, Diagnostic> {
        const START_AGAIN: &str = "run the command again, and use the address that it prints then";
        if arrival.parameter("state").as_ref() != Some(&attempt.state) {
            return Err(refusal("the callback's `state` is not that of this login", START_AGAIN));
        }
        // An error's text must not be shown before this check.
        let iss = arrival.parameter("iss");
        let promises_iss =
            issuer.metadata["authorization_response_iss_parameter_supported"] == true;
        if (iss.is_some() || promises_iss) && iss.as_deref() != issuer.metadata["issuer"].as_str() {
            return Err(refusal(
                "the callback's `iss` is missing, or names another issuer",
                START_AGAIN,
            ));
        }
        if let Some(error) = arrival.parameter("error") {
            let words = quoted(&format!(
                "{error} {}",
                arrival.parameter("error_description").unwrap_or_default()
            ));
            let hint = issuer::cure_for(&words).unwrap_or("try again");
            return Err(refusal(
                format!("the issuer refused the login: {}", words.trim_end()),
                hint,
            ));
        }
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", &arrival.parameter("code").unwrap_or_default()),
            ("code_verifier", &attempt.verifier),
            ("redirect_uri", &attempt.redirect_uri),
        ];
        self.ask_for_token(client, &grant, &issuer.scopes).await.map_err(|refused| refused.error)
    }

    pub(super) fn keep(&self, client: Client, token: Token) -> Result<(), Diagnostic> {
        self.store.lock()?.change(|record| {
            record.client = Some(client);
            record.token = Some(token);
            record.challenge = None;
        })
    }
}

/// Adds the scopes that the server has asked the bridge for, and the one that brings a refresh token.
fn complete_scopes(issuer: &mut Issuer, record: &Record, is_same_issuer: bool) {
    let mut more: Vec<String> = Vec::new();
    if let Some(asked) =
        record.challenge.as_deref().and_then(|header| challenge::parameter(header, "scope"))
    {
        if is_same_issuer && let Some(token) = &record.token {
            more.extend_from_slice(&token.scopes);
        }
        more.extend(asked.split_whitespace().map(str::to_owned));
    }
    // With no scope an issuer grants its default ones, which this one alone would replace.
    let has_scopes = !issuer.scopes.is_empty() || !more.is_empty();
    if has_scopes && texts(&issuer.metadata["scopes_supported"]).contains(&OFFLINE_ACCESS) {
        more.push(OFFLINE_ACCESS.to_owned());
    }
    for scope in more {
        if !issuer.scopes.contains(&scope) {
            issuer.scopes.push(scope);
        }
    }
}

/// 244 bits from the system's source of randomness.
fn random_text() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

/// The server's address as issuers know it, without the parts that may hold a secret.
pub(super) fn resource_of(url: &Url) -> Url {
    let mut resource = url.clone();
    resource.set_query(None);
    resource.set_fragment(None);
    resource
}
