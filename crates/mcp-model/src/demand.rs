//! A server as a list of the things that it asks of an entry.

use std::time::Duration;

use mcp_env_translate::Template;

use crate::{AutoApprove, Endpoint, Grant, OAuth, Passthrough, Remote, Server, Stdio};

/// One thing that a server asks of the entry that delivers it.
///
/// Whoever writes an entry matches on each of [`Server::demands`]. The enum is exhaustive on
/// purpose: a new key in the manifest does not compile until every writer has either delivered it
/// or refused the server.
///
/// ```
/// use mcp_model::{Demand, Server};
///
/// let entry = serde_json::json!({ "command": "db", "disabledTools": ["drop_*"] });
/// let server = Server::from_json("db", &entry)?.0.unwrap();
/// assert!(matches!(server.demands()[..], [Demand::Program(_), Demand::ToolFilter]));
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Demand<'a> {
    /// Start this command from its runtime, with its arguments, variables and folder.
    Program(&'a Stdio),
    /// Reach this address by its transport, with its headers.
    Address(&'a Remote),
    /// Give the program the variables of this file.
    EnvFile(&'a Template),
    /// Fill the variables from the session of this name.
    Session(&'a str),
    /// Fill the variables from the files in `dotenv`.
    Dotenv,
    /// Start the program only when it is needed.
    OnDemand,
    /// Do not start it.
    Off,
    /// Offer only the tools that [`Server::offers_tool`] lets through.
    ToolFilter,
    /// Keep these limits on the start and on a call.
    TimeLimits(Option<Duration>, Option<Duration>),
    /// Run these tools without asking.
    Approval(&'a AutoApprove),
    /// Log in with OAuth.
    Login,
    /// Use the one login that all clients share.
    SharedLogin,
    /// Log in with this setting.
    LoginSetting(LoginSetting<'a>),
    /// Give these keys to the client with this id.
    Extra(&'a str, &'a Passthrough),
}

/// One setting of an OAuth login. It is exhaustive for the same reason as [`Demand`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LoginSetting<'a> {
    /// `oauth.clientId`
    ClientId(&'a Template),
    /// `oauth.clientSecret`
    ClientSecret(&'a Template),
    /// `oauth.scopes`
    Scopes(&'a [String]),
    /// `oauth.redirectUri`
    RedirectUri(&'a str),
    /// `oauth.callbackPort`, unless `redirectUri` gives the whole address.
    CallbackPort(u16),
    /// `oauth.clientMetadataUrl`
    ClientMetadataUrl,
    /// `oauth.grant`, if it is not the usual one.
    Grant,
    /// One of the keys for an issuer that departs from the specification.
    IssuerHabit(&'static str),
}

impl LoginSetting<'_> {
    /// Its key in the manifest.
    pub fn key(self) -> &'static str {
        match self {
            Self::ClientId(_) => "oauth.clientId",
            Self::ClientSecret(_) => "oauth.clientSecret",
            Self::Scopes(_) => "oauth.scopes",
            Self::RedirectUri(_) => "oauth.redirectUri",
            Self::CallbackPort(_) => "oauth.callbackPort",
            Self::ClientMetadataUrl => "oauth.clientMetadataUrl",
            Self::Grant => "oauth.grant",
            Self::IssuerHabit(key) => key,
        }
    }
}

impl Server {
    /// All that an entry must do to deliver this server whole. The program or the address is first.
    pub fn demands(&self) -> Vec<Demand<'_>> {
        // Every field is named here, so that a new one cannot be forgotten. Those that are ignored
        // have done their work before an entry is written.
        let Self {
            endpoint,
            enabled,
            enabled_tools,
            disabled_tools,
            startup_timeout,
            tool_timeout,
            auto_approve,
            session,
            dotenv,
            extra,
            lazy: _,
            idle_timeout: _,
            name: _,
            groups: _,
            targets: _,
            allow: _,
            pin: _,
            base_folders: _,
            for_each: _,
        } = self;
        let mut demands = Vec::new();
        let mut login = None;
        match endpoint {
            Endpoint::Stdio(stdio) => {
                let Stdio { env_file, command: _, args: _, env: _, cwd: _, runtime: _ } = stdio;
                demands.push(Demand::Program(stdio));
                demands.extend(env_file.as_ref().map(Demand::EnvFile));
            }
            Endpoint::Remote(remote) => {
                let Remote { oauth, url: _, sse: _, headers: _ } = remote;
                demands.push(Demand::Address(remote));
                login = oauth.as_ref();
            }
        }
        if (session.is_some() || dotenv.is_some()) && !self.variables().is_empty() {
            demands.extend(session.as_deref().map(Demand::Session));
            if dotenv.as_ref().is_some_and(|files| !files.is_empty()) {
                demands.push(Demand::Dotenv);
            }
        }
        if self.starts_on_demand() {
            demands.push(Demand::OnDemand);
        }
        if !enabled {
            demands.push(Demand::Off);
        }
        if enabled_tools.is_some() || !disabled_tools.is_empty() {
            demands.push(Demand::ToolFilter);
        }
        if startup_timeout.is_some() || tool_timeout.is_some() {
            demands.push(Demand::TimeLimits(*startup_timeout, *tool_timeout));
        }
        if *auto_approve != AutoApprove::None {
            demands.push(Demand::Approval(auto_approve));
        }
        if let Some(oauth) = login {
            demands.push(if oauth.shared { Demand::SharedLogin } else { Demand::Login });
            demands.extend(settings_of(oauth).into_iter().map(Demand::LoginSetting));
        }
        for (client, keys) in extra {
            demands.push(Demand::Extra(client, keys));
        }
        demands
    }
}

fn settings_of(oauth: &OAuth) -> Vec<LoginSetting<'_>> {
    let OAuth {
        client_id,
        client_secret,
        scopes,
        redirect_uri,
        callback_port,
        client_metadata_url,
        grant,
        issuer,
        resource,
        authorize_params,
        token_auth_method,
        shared: _,
    } = oauth;
    let mut settings = Vec::new();
    settings.extend(client_id.as_ref().map(LoginSetting::ClientId));
    settings.extend(client_secret.as_ref().map(LoginSetting::ClientSecret));
    if !scopes.is_empty() {
        settings.push(LoginSetting::Scopes(scopes));
    }
    match redirect_uri {
        Some(uri) => settings.push(LoginSetting::RedirectUri(uri)),
        None => settings.extend(callback_port.map(LoginSetting::CallbackPort)),
    }
    if client_metadata_url.is_some() {
        settings.push(LoginSetting::ClientMetadataUrl);
    }
    if *grant != Grant::AuthorizationCode {
        settings.push(LoginSetting::Grant);
    }
    for (key, is_set) in [
        ("oauth.issuer", issuer.is_some()),
        ("oauth.resource", *resource != crate::Resource::Published),
        ("oauth.authorizeParams", !authorize_params.is_empty()),
        ("oauth.tokenAuthMethod", token_auth_method.is_some()),
    ] {
        if is_set {
            settings.push(LoginSetting::IssuerHabit(key));
        }
    }
    settings
}
