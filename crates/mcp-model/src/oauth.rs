//! A remote server's login settings.

use mcp_env_translate::Template;

/// Settings for a remote server's OAuth login.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct OAuth {
    /// A client id that was registered beforehand.
    pub client_id: Option<Template>,
    /// The scopes to ask for.
    pub scopes: Vec<String>,
    /// The local port that the login returns to.
    pub callback_port: Option<u16>,
    /// The secret of the client that was registered beforehand. It is one placeholder.
    pub client_secret: Option<Template>,
    /// The whole address that the login returns to.
    pub redirect_uri: Option<String>,
    /// The address of a client metadata document, which serves as the client id.
    pub client_metadata_url: Option<String>,
    /// How the token is obtained.
    pub grant: Grant,
    /// Whether every client reaches the server through the bridge, and so shares one login.
    pub shared: bool,
    /// The issuer to expect, where its metadata names another than its address.
    pub issuer: Option<String>,
    /// What the token is asked for.
    pub resource: Resource,
    /// More parameters for the authorization request.
    pub authorize_params: Vec<(String, String)>,
    /// How the client that was registered beforehand sends its secret.
    pub token_auth_method: Option<TokenAuthMethod>,
}

impl OAuth {
    /// The parameters of an authorization request that `authorize_params` cannot replace.
    pub const OWN_PARAMS: [&str; 12] = [
        "response_type",
        "response_mode",
        "client_id",
        "client_secret",
        "redirect_uri",
        "state",
        "scope",
        "resource",
        "code_challenge",
        "code_challenge_method",
        "request",
        "request_uri",
    ];
}

/// The `resource` parameter of a login.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Resource {
    /// The one that the server publishes, or else its URL.
    #[default]
    Published,
    /// This one.
    Named(String),
    /// None, for an issuer that rejects the parameter.
    LeftOut,
}

/// Where a client's secret stands in a request to the issuer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenAuthMethod {
    /// In the `Authorization` header.
    Basic,
    /// In the form.
    Post,
}

impl TokenAuthMethod {
    /// Its name in OAuth and in the manifest.
    pub fn name(self) -> &'static str {
        match self {
            Self::Basic => "client_secret_basic",
            Self::Post => "client_secret_post",
        }
    }

    /// The method of this name.
    pub fn named(name: &str) -> Option<Self> {
        [Self::Basic, Self::Post].into_iter().find(|method| method.name() == name)
    }
}

/// How an OAuth token is obtained.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grant {
    /// A person approves in a browser.
    #[default]
    AuthorizationCode,
    /// The client's id and secret are enough.
    ClientCredentials,
}
