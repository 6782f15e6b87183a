//! Writes a server or an input as a manifest has it.

use std::time::Duration;

use mcp_env_translate::Template;
use serde_json::{Map, Value, json};

use crate::{
    AutoApprove, Endpoint, Grant, Input, OAuth, Remote, Resource, Server, Stdio, TokenAuthMethod,
    Transport,
};

impl Server {
    /// Its entry in `mcpServers`, with no key that has its default. [`from_json`](Self::from_json) reads it back.
    pub fn to_json(&self) -> Value {
        let mut entry = match &self.endpoint {
            Endpoint::Stdio(stdio) => stdio_keys(stdio),
            Endpoint::Remote(remote) => remote_keys(remote, self.transport()),
        };
        // These three are written even when empty: an empty list means "none", and no list means all
        // or the manifest's.
        if let Some(targets) = &self.targets {
            entry.insert("targets".into(), json!(targets));
        }
        if let Some(tools) = &self.enabled_tools {
            entry.insert("enabledTools".into(), json!(tools));
        }
        if let Some(files) = &self.dotenv {
            entry.insert("dotenv".into(), files.iter().map(text).collect());
        }
        entry.extend(without_empty(json!({
            "enabled": (!self.enabled).then_some(false),
            "groups": self.groups,
            "disabledTools": self.disabled_tools,
            "startupTimeoutSec": self.startup_timeout.map(seconds),
            "toolTimeoutSec": self.tool_timeout.map(seconds),
            "autoApprove": match &self.auto_approve {
                AutoApprove::None => Value::Null,
                AutoApprove::All => true.into(),
                AutoApprove::Tools(tools) => tools.clone().into(),
            },
            "session": self.session,
            "lazy": self.lazy,
            "idleTimeoutSec": self.idle_timeout.map(seconds),
            "pin": self.pin.as_ref().map(|pin| or_short_form(json!(pin), true)),
            "forEach": self.for_each.as_ref().map(|for_each| or_short_form(json!(for_each), "tsconfig")),
            "allow": self.allow,
            "extra": self.extra.iter().map(|(client, keys)| (client, keys.as_map().clone())).collect::<Value>(),
        })));
        entry.into()
    }
}

impl Input {
    /// Its item in `inputs`.
    pub fn to_json(&self) -> Value {
        let mut item = without_empty(json!({ "id": self.id, "env": self.env }));
        item.extend(self.prompt.clone());
        item.into()
    }
}

fn stdio_keys(stdio: &Stdio) -> Map<String, Value> {
    let mut stdio = stdio.clone();
    stdio.unpin();
    without_empty(json!({
        "command": text(&stdio.command),
        "args": stdio.args.iter().map(text).collect::<Value>(),
        "env": pairs(&stdio.env),
        "envFile": stdio.env_file.as_ref().map(text),
        "cwd": stdio.cwd.as_ref().map(text),
    }))
}

fn remote_keys(remote: &Remote, transport: Transport) -> Map<String, Value> {
    let mut keys = without_empty(json!({
        "type": transport.as_str(),
        "url": text(&remote.url),
        "headers": pairs(&remote.headers),
    }));
    // An empty `oauth` is written too, since it says that the server has a login.
    if let Some(settings) = &remote.oauth {
        keys.insert("oauth".into(), oauth(settings));
    }
    keys
}

/// The object's members, less those that are `null`, `[]` or `{}`.
fn without_empty(object: Value) -> Map<String, Value> {
    let Value::Object(mut members) = object else { return Map::new() };
    members.retain(|_, value| !(value.is_null() || *value == json!([]) || *value == json!({})));
    members
}

/// The short form of a key whose object is empty.
fn or_short_form(object: Value, short: impl Into<Value>) -> Value {
    if object == json!({}) { short.into() } else { object }
}

fn text(template: &Template) -> Value {
    template.to_string().into()
}

fn pairs(pairs: &[(String, Template)]) -> Value {
    pairs.iter().map(|(key, value)| (key, text(value))).collect()
}

fn oauth(oauth: &OAuth) -> Value {
    let resource = match &oauth.resource {
        Resource::Published => Value::Null,
        Resource::Named(resource) => resource.as_str().into(),
        Resource::LeftOut => false.into(),
    };
    let keys = json!({
        "clientId": oauth.client_id.as_ref().map(text),
        "scopes": oauth.scopes,
        "callbackPort": oauth.callback_port,
        "clientSecret": oauth.client_secret.as_ref().map(text),
        "redirectUri": oauth.redirect_uri,
        "clientMetadataUrl": oauth.client_metadata_url,
        "grant": (oauth.grant == Grant::ClientCredentials).then_some("client_credentials"),
        "shared": oauth.shared.then_some(true),
        "issuer": oauth.issuer,
        "resource": resource,
        "authorizeParams": oauth.authorize_params.iter().cloned().collect::<Value>(),
        "tokenAuthMethod": oauth.token_auth_method.map(TokenAuthMethod::name),
    });
    without_empty(keys).into()
}

fn seconds(limit: Duration) -> Value {
    if limit.subsec_nanos() == 0 { limit.as_secs().into() } else { limit.as_secs_f64().into() }
}
