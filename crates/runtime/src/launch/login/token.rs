//! Asks an issuer for a token, and reads the many shapes of its reply.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use mcp_model::{Diagnostic, TokenAuthMethod};
use reqwest::header::AUTHORIZATION;
use serde_json::Value;

use super::Login;
use super::discovery::texts;
use super::issuer::{self, Reply, refusal};
use super::store::{self, Client, Token};

/// The fields of a form that an issuer's words must not repeat.
const SECRET_FIELDS: [&str; 5] =
    ["code", "code_verifier", "refresh_token", "token", "client_secret"];

/// Why there is no token.
pub(super) struct NoToken {
    pub(super) error: Diagnostic,
    /// The issuer said that the code or the refresh token will never work.
    pub(super) is_grant_dead: bool,
}

impl From<Diagnostic> for NoToken {
    fn from(error: Diagnostic) -> Self {
        Self { error, is_grant_dead: false }
    }
}

impl Login {
    /// The manifest's secret goes only with the manifest's client id.
    fn secret_of<'a>(&'a self, client: &'a Client) -> Option<&'a str> {
        if client.secret.is_none() && self.settings.client_id.as_ref() == Some(&client.id) {
            return self.settings.client_secret.as_deref();
        }
        client.secret.as_deref()
    }

    /// The registered method; else the manifest's; else Basic, unless the issuer takes only the other.
    fn auth_method(&self, client: &Client) -> TokenAuthMethod {
        let registered = client.auth_method.as_deref().and_then(TokenAuthMethod::named);
        let offered = texts(&client.issuer["token_endpoint_auth_methods_supported"]);
        let takes = |method: TokenAuthMethod| offered.contains(&method.name());
        let takes_only_post = takes(TokenAuthMethod::Post) && !takes(TokenAuthMethod::Basic);
        let usual = if takes_only_post { TokenAuthMethod::Post } else { TokenAuthMethod::Basic };
        registered.or(self.settings.token_auth_method).unwrap_or(usual)
    }

    /// Posts a form as `client` to one of the issuer's endpoints. Returns the reply, and its words with no secret in them.
    pub(super) async fn post_as(
        &self,
        client: &Client,
        endpoint: &str,
        fields: &[(&str, &str)],
    ) -> Result<(Reply, String), Diagnostic> {
        let what = format!("the issuer's {}", endpoint.replace('_', " "));
        let url =
            issuer::require_secure(&what, client.issuer[endpoint].as_str().unwrap_or_default())?;
        let mut request = issuer::http_client(&self.resource)?.post(url);
        let mut form: Vec<(&str, &str)> =
            fields.iter().copied().filter(|(_, value)| !value.is_empty()).collect();
        let secret = self.secret_of(client);
        // Some issuers do not decode these, so a `~`, which is in every secret of Entra, stays as it is.
        let encoded = |text: &str| {
            form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace("%7E", "~")
        };
        let encoded_secret = encoded(secret.unwrap_or_default());
        let credentials =
            BASE64_STANDARD.encode(format!("{}:{encoded_secret}", encoded(&client.id)));
        match (secret, self.auth_method(client)) {
            (Some(_), TokenAuthMethod::Basic) => {
                request = request.header(AUTHORIZATION, format!("Basic {credentials}"));
            }
            (Some(secret), TokenAuthMethod::Post) => {
                form.extend([("client_id", client.id.as_str()), ("client_secret", secret)])
            }
            (None, _) => form.push(("client_id", &client.id)),
        }
        let reply = issuer::ask(request.form(&form), &format!("reach {what}")).await?;
        let mut secrets: Vec<&str> =
            secret.into_iter().chain([&*encoded_secret, &credentials]).collect();
        for (name, value) in form {
            if SECRET_FIELDS.contains(&name) {
                secrets.push(value);
            }
        }
        let words = reply.words(&secrets);
        Ok((reply, words))
    }

    /// `asked_for` are the scopes that the token has if the issuer names none.
    pub(super) async fn ask_for_token(
        &self,
        client: &Client,
        grant: &[(&str, &str)],
        asked_for: &[String],
    ) -> Result<Token, NoToken> {
        // This comes before the issuer's own start of the token's life, so the expiry is never too late.
        let asked_at = store::now();
        let form = [grant, &[("resource", &client.resource)]].concat();
        let (reply, words) = self.post_as(client, "token_endpoint", &form).await?;
        if reply.status.is_success()
            && let Some(token) = token_in(&reply.body, asked_for, asked_at)
        {
            return Ok(token);
        }
        let mut hint = issuer::cure_for(&words)
            .unwrap_or("check `oauth` in the manifest, and try again")
            .to_owned();
        let blames_client = reply.status == 401
            || words.contains("invalid_client")
            || words.contains("client_secret")
            || words.contains("credentials");
        if blames_client && client.secret.is_none() && self.secret_of(client).is_some() {
            let other = match self.auth_method(client) {
                TokenAuthMethod::Basic => TokenAuthMethod::Post,
                TokenAuthMethod::Post => TokenAuthMethod::Basic,
            };
            hint = format!(
                "if the client's id and secret are right, add `\"tokenAuthMethod\": \"{}\"` to the server's `oauth`",
                other.name()
            );
        }
        let is_grant_dead = !reply.status.is_server_error()
            && matches!(
                reply.error_code(),
                Some("invalid_grant" | "bad_refresh_token" | "invalid_refresh_token")
            );
        Err(NoToken {
            error: refusal(format!("the issuer refused the request ({words})"), &hint),
            is_grant_dead,
        })
    }
}

fn token_in(reply: &Value, asked_for: &[String], asked_at: u64) -> Option<Token> {
    // Slack puts a person's token one level down.
    let reply = if reply["access_token"].is_string() { reply } else { &reply["authed_user"] };
    let text = |key: &str| reply[key].as_str().filter(|text| !text.is_empty());
    let seconds = reply["expires_in"].as_f64().or_else(|| text("expires_in")?.trim().parse().ok());
    // Zero stands for a token that does not expire.
    let life = seconds
        .filter(|seconds| *seconds > 0.0)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let granted = text("scope").map(|scopes| {
        scopes.split([' ', ',']).filter(|scope| !scope.is_empty()).map(str::to_owned).collect()
    });
    Some(Token {
        access: text("access_token")?.to_owned(),
        refresh: text("refresh_token").map(str::to_owned),
        scopes: granted.unwrap_or_else(|| asked_for.to_vec()),
        obtained_at: asked_at,
        expires_at: life.map(|life| asked_at.saturating_add(store::milliseconds(life))),
    })
}
