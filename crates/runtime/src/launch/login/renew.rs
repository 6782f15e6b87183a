//! Keeps a token fresh for many processes at once, and takes it back at a logout.
//!
//! An issuer may end the whole login if a refresh token is used twice. So a renewal holds a lock
//! across processes, reads the record again under it, and runs on a thread of its own, where a
//! cancelled request cannot stop it between the issuer's answer and the write.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use mcp_model::{Diagnostic, Grant};

use super::Login;
use super::issuer::refusal;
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
        // The refresh token goes to the issuer that gave it, whatever the server says today. Entra needs the scopes again.
        let grant = [
            ("grant_type", "refresh_token"),
            ("refresh_token", old.refresh.as_deref().unwrap_or_default()),
            ("scope", &old.scopes.join(" ")),
        ];
        match self.ask_for_token(client, &grant, &old.scopes).await {
            // An issuer that does not replace the refresh token leaves it out.
            Ok(new) => {
                Ok(Some(Token { refresh: new.refresh.or_else(|| old.refresh.clone()), ..new }))
            }
            Err(refused) if refused.is_grant_dead => Ok(None),
            Err(refused) => Err(refused.error),
        }
    }

    /// Asks the issuer to end the token, as RFC 7009 says. `Ok(false)` if it offers no way to.
    pub(super) async fn revoke(&self, client: &Client, token: &Token) -> Result<bool, Diagnostic> {
        if !client.issuer["revocation_endpoint"].is_string() {
            return Ok(false);
        }
        for (kind, value) in
            [("refresh_token", token.refresh.as_ref()), ("access_token", Some(&token.access))]
        {
            let Some(value) = value else { continue };
            let form = [("token", value.as_str()), ("token_type_hint", kind)];
            let cause = match self.post_as(client, "revocation_endpoint", &form).await {
                Ok((reply, _)) if reply.status.is_success() && reply.error_code().is_none() => {
                    continue;
                }
                // Some issuers revoke only refresh tokens, which ends the access token too.
                Ok(_) if kind == "access_token" && token.refresh.is_some() => continue,
                Ok((_, words)) => words,
                Err(error) => error.message().to_owned(),
            };
            return Err(refusal(
                format!("the issuer did not revoke the login ({cause})"),
                "revoke it on the issuer's own site",
            ));
        }
        Ok(true)
    }
}
