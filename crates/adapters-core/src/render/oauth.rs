//! A server's login settings in one client's keys.

use mcp_model::{Endpoint, Field, Grant, OAuth, Server};
use serde_json::Value;

use super::readers::Readers;
use crate::{Profile, Trap};

pub(super) fn of(server: &Server) -> Option<&OAuth> {
    match &server.endpoint {
        Endpoint::Remote(remote) => remote.oauth.as_ref(),
        Endpoint::Stdio(_) => None,
    }
}

#[derive(Default)]
pub(super) struct Login {
    /// Each key of the entry, with its value.
    pub(super) keys: Vec<(&'static str, Value)>,
    /// The manifest's keys for which the client has no place.
    pub(super) lacking: Vec<&'static str>,
}

impl Login {
    pub(super) fn new(oauth: &OAuth, client: &Profile, readers: Readers<'_>) -> Self {
        let mut login = Self::default();
        login.keys.extend(client.oauth_switch_key.map(|key| (key, true.into())));
        login.keys.extend(client.oauth_tag.map(|(key, value)| (key, value.into())));
        let alone = Readers { primary: client, ..readers.primary_alone() };
        let spell = |template| alone.spell(Field::OAuth, template).ok();
        if let Some(id) = &oauth.client_id {
            login.set("oauth.clientId", client.oauth_client_id_key.zip(spell(id)));
        }
        if let Some(secret) = &oauth.client_secret {
            login.set("oauth.clientSecret", client.oauth_client_secret_key.zip(spell(secret)));
        }
        if !oauth.scopes.is_empty() {
            let scopes: Value = if client.has(Trap::ScopesAreText) {
                oauth.scopes.join(" ").into()
            } else {
                oauth.scopes.clone().into()
            };
            login.set("oauth.scopes", client.oauth_scopes_key.map(|key| (key, scopes)));
        }
        if let Some(uri) = &oauth.redirect_uri {
            login.set(
                "oauth.redirectUri",
                client.oauth_redirect.map(|(key, _)| (key, uri.as_str())),
            );
        } else if let Some(port) = oauth.callback_port {
            let as_address = client
                .oauth_redirect
                .map(|(key, path)| (key, format!("http://localhost:{port}{path}").into()));
            let as_number = client.oauth_port_key.map(|key| (key, Value::from(port)));
            login.set("oauth.callbackPort", as_number.or(as_address));
        }
        if oauth.client_metadata_url.is_some() {
            login.lacking.push("oauth.clientMetadataUrl");
        }
        if oauth.grant != Grant::AuthorizationCode {
            login.lacking.push("oauth.grant");
        }
        login
    }

    fn set(&mut self, option: &'static str, place: Option<(&'static str, impl Into<Value>)>) {
        match place {
            Some((key, value)) => self.keys.push((key, value.into())),
            None => self.lacking.push(option),
        }
    }
}

/// The first login setting for which one of the readers has no place.
pub(super) fn first_lacking(server: &Server, readers: Readers<'_>) -> Option<&'static str> {
    let oauth = of(server)?;
    readers.all().find_map(|reader| Login::new(oauth, reader, readers).lacking.first().copied())
}
