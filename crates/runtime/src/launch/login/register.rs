//! Decides who mcpsync is to an issuer, and registers it there if need be.

use mcp_model::{Diagnostic, TokenAuthMethod};
use serde_json::json;

use super::Login;
use super::callback::Callback;
use super::discovery::{Issuer, texts};
use super::issuer::{self, refusal};
use super::store::Client;

const REGISTER_BY_HAND: &str = "register a client with the issuer, and set `oauth.clientId`";

impl Issuer {
    /// A client that mcpsync did not register.
    pub(super) fn client(&self, id: &str) -> Client {
        Client {
            issuer: self.metadata.clone(),
            resource: self.resource.clone(),
            id: id.to_owned(),
            secret: None,
            auth_method: None,
            registered_redirect: None,
        }
    }
}

impl Login {
    /// Takes the manifest's client, else its metadata document, else a new registration. An issuer
    /// may have forgotten an earlier one, and would tell only the browser, so `known` is the last resort.
    pub(super) async fn choose_client(
        &self,
        http: &reqwest::Client,
        issuer: &Issuer,
        known: Option<Client>,
    ) -> Result<(Callback, Client), Diagnostic> {
        let fixed = self.settings.redirect_uri.as_deref();
        // The port is bound first, since a registration names it.
        let callback = Callback::bind(fixed).await?;
        let mut given_id = self.settings.client_id.as_ref();
        if given_id.is_none() && issuer.metadata["client_id_metadata_document_supported"] == true {
            given_id = self.settings.client_metadata_url.as_ref();
        }
        if let Some(id) = given_id {
            return Ok((callback, issuer.client(id)));
        }
        let failure = match register(http, issuer, &callback.redirect_uri).await {
            Ok(client) => return Ok((callback, client)),
            Err(failure) => failure,
        };
        drop(callback);
        if let Some(known) = known
            && let Some(redirect) = known.registered_redirect.as_deref()
            && fixed.is_none_or(|fixed| fixed == redirect)
            && let Ok(same_place) = Callback::bind(Some(redirect)).await
        {
            return Ok((
                same_place,
                Client {
                    issuer: issuer.metadata.clone(),
                    resource: issuer.resource.clone(),
                    ..known
                },
            ));
        }
        Err(failure)
    }
}

async fn register(
    http: &reqwest::Client,
    issuer: &Issuer,
    redirect_uri: &str,
) -> Result<Client, Diagnostic> {
    let Some(address) = issuer.metadata["registration_endpoint"].as_str() else {
        return Err(refusal(
            "the issuer takes only clients that were registered beforehand",
            REGISTER_BY_HAND,
        ));
    };
    let offered = texts(&issuer.metadata["token_endpoint_auth_methods_supported"]);
    let methods = ["none", TokenAuthMethod::Post.name(), TokenAuthMethod::Basic.name()];
    let asked = methods.into_iter().find(|method| offered.contains(method)).unwrap_or("none");
    let grants = texts(&issuer.metadata["grant_types_supported"]);
    let mut wanted_grants = vec!["authorization_code"];
    if grants.is_empty() || grants.contains(&"refresh_token") {
        wanted_grants.push("refresh_token");
    }
    let mut request = json!({
        "client_name": "mcpsync",
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": wanted_grants,
        "response_types": ["code"],
        "token_endpoint_auth_method": asked,
    });
    if !issuer.scopes.is_empty() {
        request["scope"] = issuer.scopes.join(" ").into();
    }
    let request = http
        .post(address)
        .header(reqwest::header::CONTENT_TYPE, "application/json")
        .body(request.to_string());
    let reply = issuer::ask(request, "register with the issuer").await?;
    let text = |key: &str| reply.body[key].as_str().filter(|text| !text.is_empty());
    let Some(id) = text("client_id").filter(|_| reply.status.is_success()) else {
        return Err(refusal(
            format!("the issuer refused the registration ({})", reply.words(&[])),
            REGISTER_BY_HAND,
        ));
    };
    let mut client = issuer.client(id);
    // A secret that comes with the method `none` is not to be sent.
    if text("token_endpoint_auth_method") != Some("none") {
        client.secret = text("client_secret").map(str::to_owned);
    }
    client.auth_method = Some(text("token_endpoint_auth_method").unwrap_or(asked).to_owned());
    client.registered_redirect = Some(redirect_uri.to_owned());
    Ok(client)
}
