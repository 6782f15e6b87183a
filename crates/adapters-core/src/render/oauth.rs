//! A server's login settings in one client's keys.

use mcp_model::{Endpoint, Field, LoginSetting, OAuth, Server};
use serde_json::Value;

use super::readers::Readers;
use crate::keypath::{Entry, set};
use crate::{Profile, Trap};

pub(super) fn of(server: &Server) -> Option<&OAuth> {
    match &server.endpoint {
        Endpoint::Remote(remote) => remote.oauth.as_ref(),
        Endpoint::Stdio(_) => None,
    }
}

/// Writes the keys by which `client` knows that an entry has a login.
pub(super) fn switch_on(entry: &mut Entry, client: &Profile) {
    if let Some(key) = client.oauth_switch_key {
        set(entry, key, true);
    }
    if let Some((key, value)) = client.oauth_tag {
        set(entry, key, value);
    }
}

/// The key and the value that give `client` this setting, if it has a place for it.
pub(super) fn place(
    setting: LoginSetting<'_>,
    client: &Profile,
    readers: Readers<'_>,
) -> Option<(&'static str, Value)> {
    let alone = Readers { primary: client, ..readers.primary_alone() };
    let spell = |template| alone.spell(Field::OAuth, template).ok().map(Value::from);
    match setting {
        LoginSetting::ClientId(id) => client.oauth_client_id_key.zip(spell(id)),
        LoginSetting::ClientSecret(secret) => client.oauth_client_secret_key.zip(spell(secret)),
        LoginSetting::Scopes(scopes) if client.has(Trap::ScopesAreText) => {
            Some((client.oauth_scopes_key?, scopes.join(" ").into()))
        }
        LoginSetting::Scopes(scopes) => Some((client.oauth_scopes_key?, scopes.into())),
        LoginSetting::RedirectUri(uri) => Some((client.oauth_redirect?.0, uri.into())),
        LoginSetting::CallbackPort(port) => {
            if let Some(key) = client.oauth_port_key {
                return Some((key, port.into()));
            }
            let (key, path) = client.oauth_redirect?;
            Some((key, format!("http://localhost:{port}{path}").into()))
        }
        LoginSetting::ClientMetadataUrl | LoginSetting::Grant | LoginSetting::IssuerHabit(_) => {
            None
        }
    }
}
