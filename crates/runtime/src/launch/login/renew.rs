//! Keeps a token fresh for many processes at once, and takes it back at a logout.
//!
//! An issuer may end the whole login if a refresh token is used twice. So a renewal holds a lock
//! across processes, reads the record again under it, and runs on a thread of its own, where a
//! cancelled request cannot stop it between the issuer's answer and the write.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use mcp_model::{Diagnostic, Grant};
use oauth2::basic::BasicTokenType;
use oauth2::{AccessToken, RefreshToken};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, CredentialStore, InMemoryCredentialStore, OAuthClientConfig, OAuthTokenResponse,
    StoredCredentials, VendorExtraTokenFields,
};
use serde_json::Value;

use super::Login;
use super::issuer::{self, explain, refusal};
use super::store::{self, Client, Token};
use crate::system::exit::UNDER_WAY;

impl Login {
    /// The token to send now, if there is a login.
    pub(crate) async fn access_token(self: &Arc<Self>) -> Result<Option<String>, Diagnostic> {
        let Some(token) = self.store.read()?.token else { return Ok(None) };
        if !token.is_due() || !self.can_renew(&token) {
            return Ok(Some(token.access));
        }
        match self.replace(Some(token.access.clone()), None).await {
            Err(_) if !token.has_expired() => Ok(Some(token.access)),
            outcome => outcome,
        }
    }

    /// The stored token if it is no longer `used`, as after another process's renewal or a new login.
    pub(crate) fn newer_token(&self, used: Option<&str>) -> Result<Option<String>, Diagnostic> {
        Ok(self
            .store
            .read()?
            .token
            .map(|token| token.access)
            .filter(|stored| Some(stored.as_str()) != used))
    }

    pub(super) fn can_renew(&self, token: &Token) -> bool {
        token.refresh.is_some() || self.settings.grant == Grant::ClientCredentials
    }

    /// A token in place of `used`; `None` if that takes a new login.
    pub(crate) async fn replace(
        self: &Arc<Self>,
        used: Option<String>,
        challenge: Option<String>,
    ) -> Result<Option<String>, Diagnostic> {
        if used.is_none() && self.settings.grant != Grant::ClientCredentials {
            return Ok(None);
        }
        // Without this, each waiting request would have a thread.
        let _one_at_a_time = self.renewing.lock().await;
        let (this, (send, outcome)) = (Arc::clone(self), tokio::sync::oneshot::channel());
        let failure = |cause: &dyn std::fmt::Display| {
            refusal(format!("cannot renew the login: {cause}"), "try again")
        };
        let work = move || {
            let locked = this.store.lock()?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.map_err(|error| failure(&error))?;
            UNDER_WAY.fetch_add(1, Ordering::SeqCst);
            let token = runtime.block_on(this.replace_locked(&locked, used, challenge));
            UNDER_WAY.fetch_sub(1, Ordering::SeqCst);
            token
        };
        std::thread::Builder::new()
            .spawn(move || send.send(work()))
            .map_err(|error| failure(&error))?;
        outcome.await.map_err(|error| failure(&error))?
    }

    async fn replace_locked(
        &self,
        locked: &store::Locked<'_>,
        used: Option<String>,
        challenge: Option<String>,
    ) -> Result<Option<String>, Diagnostic> {
        let record = self.store.read()?;
        if let Some(token) = &record.token
            && Some(&token.access) != used.as_ref()
            && !token.has_expired()
        {
            return Ok(Some(token.access.clone()));
        }
        let room = locked.reserve_room()?;
        let (client, token) = if self.settings.grant == Grant::ClientCredentials {
            let (client, token) = self.with_client_credentials(challenge.as_deref()).await?;
            (client, Some(token))
        } else if let (Some(client), Some(old @ Token { refresh: Some(_), .. })) =
            (record.client, record.token)
        {
            let token = self.refresh(&client, &old).await?;
            (client, token)
        } else {
            return Ok(None);
        };
        let access = token.as_ref().map(|token| token.access.clone());
        drop(room);
        locked.change(|record| (record.client, record.token) = (Some(client), token))?;
        Ok(access)
    }

    /// `None` if the issuer has ended the login.
    async fn refresh(&self, client: &Client, old: &Token) -> Result<Option<Token>, Diagnostic> {
        let (Some(metadata), Ok(resource)) = (client.metadata(), Url::parse(&client.resource))
        else {
            return Ok(None);
        };
        let is_spelled_otherwise = resource.as_str() != client.resource;
        let mut manager =
            issuer::manager(if is_spelled_otherwise { &self.resource } else { &resource }).await?;
        if is_spelled_otherwise {
            // rmcp sends `resource` exactly as it is published only once it has looked it up.
            manager.resolve_metadata().await.map_err(explain)?;
        }
        let access = AccessToken::new(old.access.clone());
        let mut response = OAuthTokenResponse::new(
            access,
            BasicTokenType::Bearer,
            VendorExtraTokenFields::default(),
        );
        response.set_refresh_token(old.refresh.clone().map(RefreshToken::new));
        let credentials =
            StoredCredentials::new(client.id.clone(), Some(response), old.scopes.clone(), None);
        let memory = InMemoryCredentialStore::new();
        memory
            .save(credentials.with_issuer(Some(issuer::identity(&metadata).to_owned())))
            .await
            .map_err(explain)?;
        manager.set_credential_store(memory);
        // The refresh token goes to the issuer that gave it, whatever the server says today.
        manager.set_metadata(metadata);
        let mut config = OAuthClientConfig::new(&client.id, resource);
        config.client_secret = self.secret_of(client);
        manager.configure_client(config).map_err(explain)?;

        let asked_at = store::now();
        match manager.refresh_token().await {
            Ok(response) => Ok(Some(issuer::token(&response, &old.scopes, asked_at))),
            Err(AuthError::TokenRefreshRejected(_)) => Ok(None),
            Err(error) => Err(explain(error)),
        }
    }

    /// Asks the issuer to end the token, as RFC 7009 says. `Ok(false)` if it offers no way to.
    pub(super) async fn revoke(&self, client: &Client, token: &Token) -> Result<bool, Diagnostic> {
        let Some(address) = client.issuer["revocation_endpoint"].as_str() else { return Ok(false) };
        let url = issuer::require_secure("the issuer's revocation endpoint", address)?;
        let http = issuer::http_client(&self.resource)?;
        let methods = client.issuer["token_endpoint_auth_methods_supported"].as_array();
        let takes_basic =
            methods.is_none_or(|methods| methods.contains(&Value::from("client_secret_basic")));
        let secret = self.secret_of(client);
        for (kind, value) in
            [("refresh_token", token.refresh.as_ref()), ("access_token", Some(&token.access))]
        {
            let Some(value) = value else { continue };
            let mut form = vec![
                ("token", value.as_str()),
                ("token_type_hint", kind),
                ("client_id", &client.id),
            ];
            let mut request = http.post(url.clone());
            match &secret {
                Some(secret) if takes_basic => {
                    request = request.basic_auth(&client.id, Some(secret))
                }
                Some(secret) => form.push(("client_secret", secret)),
                None => {}
            }
            let cause = match request.form(&form).send().await {
                // Some issuers revoke only refresh tokens, which ends the access token too.
                Ok(reply)
                    if reply.status().is_success()
                        || (kind == "access_token" && token.refresh.is_some()) =>
                {
                    continue;
                }
                Ok(reply) => format!("it answered HTTP {}", reply.status()),
                Err(error) => crate::system::network::cause(error),
            };
            return Err(refusal(
                format!("the issuer did not revoke the token: {cause}"),
                "revoke it on the issuer's own site",
            ));
        }
        Ok(true)
    }
}
