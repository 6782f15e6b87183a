//! Obtains a first token: with a person's approval in a browser, or with a client's own credentials.

use std::io::Read;

use mcp_model::Diagnostic;
use reqwest::Url;
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationMetadata, ClientCredentialsConfig, OAuthClientConfig,
    WWWAuthenticateParams,
};
use serde_json::json;

use super::Login;
use super::callback::{Arrival, Callback};
use super::issuer::{self, Discovered, explain, quoted, refusal};
use super::store::{self, Client, Record, Token};

/// An issuer that has been found, and the scopes to ask it for.
struct Issuer {
    manager: AuthorizationManager,
    metadata: AuthorizationMetadata,
    describes_itself: bool,
    scopes: Vec<String>,
}

impl Login {
    async fn find_issuer(&self, challenge: Option<&str>) -> Result<Issuer, Diagnostic> {
        issuer::require_secure("the server's `url`", self.resource.as_str())?;
        let mut manager = issuer::manager(&self.resource).await?;
        let Discovered { metadata, describes_itself } =
            issuer::discover(&mut manager, challenge).await?;
        if !describes_itself && challenge.is_none() {
            return Err(refusal(
                "the server asks for no login",
                "`mcpsync check` shows whether it works as it is",
            ));
        }
        let mut scopes = self.settings.scopes.clone();
        if scopes.is_empty() {
            scopes = manager.select_initial_scopes(&[]).await;
        }
        Ok(Issuer { manager, metadata, describes_itself, scopes })
    }

    pub(super) async fn with_client_credentials(
        &self,
        challenge: Option<&str>,
    ) -> Result<(Client, Token), Diagnostic> {
        let Issuer { mut manager, metadata, mut scopes, .. } = self.find_issuer(challenge).await?;
        // This grant has no refresh token to ask for.
        scopes.retain(|scope| scope != "offline_access");
        let id = self.settings.client_id.clone().unwrap_or_default();
        let config = ClientCredentialsConfig::ClientSecret {
            client_id: id.clone(),
            client_secret: self.settings.client_secret.clone().unwrap_or_default(),
            scopes: scopes.clone(),
            resource: Some(self.resource.to_string()),
        };
        manager.validate_client_credentials_metadata(&config).map_err(explain)?;
        manager.configure_client_credentials(&config).map_err(explain)?;
        let asked_at = store::now();
        let response = manager.exchange_client_credentials(&config).await.map_err(explain)?;
        let resource = self.resource.to_string();
        let client = Client {
            issuer: json!(metadata),
            resource,
            id,
            secret: None,
            registered_redirect: None,
        };
        Ok((client, issuer::token(&response, &scopes, asked_at)))
    }

    /// Stores the token before the browser is told that all went well.
    pub(super) async fn with_browser(
        &self,
        challenge: Option<&str>,
        show_url: &dyn Fn(&str),
        pasted: impl Read + Send + 'static,
    ) -> Result<(), Diagnostic> {
        let record = self.store.read()?;
        let mut issuer = self.find_issuer(challenge.or(record.challenge.as_deref())).await?;
        let methods = issuer.metadata.code_challenge_methods_supported.iter().flatten();
        if issuer.describes_itself && !methods.into_iter().any(|method| method == "S256") {
            let message =
                "the issuer does not offer PKCE with S256, without which a login can be stolen";
            return Err(refusal(message, "tell whoever runs the server"));
        }
        let is_widened = self.widen_scopes(&mut issuer, &record);
        // A client may have been registered for its first scopes alone.
        let known = record.client.filter(|known| !is_widened && is_of(known, &issuer.metadata));
        let (callback, mut client) = self.choose_client(&mut issuer, known).await?;

        let scopes: Vec<_> = issuer.scopes.iter().map(String::as_str).collect();
        let address = issuer.manager.get_authorization_url(&scopes).await.map_err(explain)?;
        let url = issuer::require_secure("the issuer's authorization URL", &address)?;
        let parameter = |name: &str| {
            url.query_pairs()
                .filter(|(key, _)| key == name)
                .last()
                .map(|(_, value)| value.into_owned())
        };
        client.resource = parameter("resource").unwrap_or(client.resource);
        show_url(url.as_str());

        let arrival = callback.wait(pasted).await?;
        let outcome = match exchange(&issuer, &arrival, parameter("state")).await {
            Ok(token) => self.keep(client, token),
            Err(error) => Err(error),
        };
        arrival.tell_browser(outcome.is_ok()).await;
        outcome
    }

    /// Adds the scopes that the server has asked the bridge for, and returns whether there were any.
    fn widen_scopes(&self, issuer: &mut Issuer, record: &Record) -> bool {
        let asked = record
            .challenge
            .as_deref()
            .and_then(|header| WWWAuthenticateParams::parse(header, &self.resource).scope);
        let Some(asked) = asked else { return false };
        let is_same_issuer =
            record.client.as_ref().is_some_and(|known| is_of(known, &issuer.metadata));
        let granted = match &record.token {
            Some(token) if is_same_issuer => token.scopes.as_slice(),
            _ => &[],
        };
        for scope in granted.iter().map(String::as_str).chain(asked.split_whitespace()) {
            if issuer.scopes.iter().all(|known| known != scope) {
                issuer.scopes.push(scope.to_owned());
            }
        }
        true
    }

    /// Takes the manifest's client, else its metadata document, else an earlier or a new registration.
    /// The port is bound first, since a registration names it.
    async fn choose_client(
        &self,
        issuer: &mut Issuer,
        known: Option<Client>,
    ) -> Result<(Callback, Client), Diagnostic> {
        let settings = &self.settings;
        let fixed = settings.redirect_uri.as_deref();
        let mut client = Client {
            issuer: json!(issuer.metadata),
            resource: self.resource.to_string(),
            id: String::new(),
            secret: None,
            registered_redirect: None,
        };
        let takes_documents = client.issuer["client_id_metadata_document_supported"] == true;
        let mut given_id = settings.client_id.as_ref();
        if given_id.is_none() && takes_documents {
            given_id = settings.client_metadata_url.as_ref();
        }
        let callback;
        if let Some(id) = given_id {
            callback = Callback::bind(fixed).await?;
            client.id.clone_from(id);
        } else if let Some(known) = known
            && let Some(redirect) = known.registered_redirect.as_deref()
            && fixed.is_none_or(|fixed| fixed == redirect)
            && let Ok(same_place) = Callback::bind(Some(redirect)).await
        {
            callback = same_place;
            client = Client { issuer: client.issuer, ..known };
        } else {
            callback = Callback::bind(fixed).await?;
            let scopes: Vec<_> = issuer.scopes.iter().map(String::as_str).collect();
            let registration =
                issuer.manager.register_client("mcpsync", &callback.redirect_uri, &scopes);
            let registered = registration.await.map_err(explain)?;
            client.id = registered.client_id;
            client.secret = registered.client_secret;
            client.registered_redirect = Some(callback.redirect_uri.clone());
        }
        let mut config = OAuthClientConfig::new(&client.id, &callback.redirect_uri);
        config.client_secret = self.secret_of(&client);
        issuer.manager.configure_client(config).map_err(explain)?;
        Ok((callback, client))
    }

    /// The manifest's secret goes only with the manifest's client id.
    pub(super) fn secret_of(&self, client: &Client) -> Option<String> {
        if client.secret.is_none() && self.settings.client_id.as_ref() == Some(&client.id) {
            return self.settings.client_secret.clone();
        }
        client.secret.clone()
    }

    pub(super) fn keep(&self, client: Client, token: Token) -> Result<(), Diagnostic> {
        self.store.lock()?.change(|record| {
            record.client = Some(client);
            record.token = Some(token);
            record.challenge = None;
        })
    }
}

fn is_of(client: &Client, metadata: &AuthorizationMetadata) -> bool {
    client.metadata().is_some_and(|known| issuer::identity(&known) == issuer::identity(metadata))
}

async fn exchange(
    issuer: &Issuer,
    arrival: &Arrival,
    state: Option<String>,
) -> Result<Token, Diagnostic> {
    const START_AGAIN: &str = "run the command again, and use the address that it prints then";
    let Some(state) = state.filter(|state| arrival.parameter("state").as_ref() == Some(state))
    else {
        return Err(refusal("the callback's `state` is not that of this login", START_AGAIN));
    };
    // rmcp checks `iss` too, but only with a code. An error's text must not be shown before that check.
    let iss = arrival.parameter("iss");
    let promises_iss =
        json!(issuer.metadata)["authorization_response_iss_parameter_supported"] == true;
    if (iss.is_some() || promises_iss) && iss != issuer.metadata.issuer {
        return Err(refusal(
            "the callback's `iss` is missing, or names another issuer",
            START_AGAIN,
        ));
    }
    if let Some(error) = arrival.parameter("error") {
        let text = quoted(&format!(
            "{error} {}",
            arrival.parameter("error_description").unwrap_or_default()
        ));
        let hint = "try again; `mcpsync logout NAME` makes mcpsync register afresh";
        return Err(refusal(format!("the issuer refused the login: {}", text.trim_end()), hint));
    }
    let (code, asked_at) = (arrival.parameter("code").unwrap_or_default(), store::now());
    let response =
        issuer.manager.exchange_code_for_token_with_issuer(&code, &state, iss.as_deref()).await;
    Ok(issuer::token(&response.map_err(explain)?, &issuer.scopes, asked_at))
}

/// The server's address as issuers know it, without the parts that may hold a secret.
pub(super) fn resource_of(url: &Url) -> Url {
    let mut resource = url.clone();
    resource.set_query(None);
    resource.set_fragment(None);
    resource
}
