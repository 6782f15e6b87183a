//! OAuth logins to remote servers, for issuers as they are and not only as they are specified.

mod authorize;
mod callback;
pub(super) mod challenge;
mod discovery;
mod issuer;
mod register;
mod renew;
mod store;
mod token;

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use mcp_model::{Code, Diagnostic, Grant, Resource, Severity, TokenAuthMethod, shell_word};
use reqwest::Url;
use serde::{Serialize, Serializer};

use super::{Remote, Target, bridge};
use crate::system::supervisor::Executor;
use crate::{Launch, Machine};
use store::Store;

/// A server's `oauth`, with its placeholders filled.
#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) client_id: Option<String>,
    pub(crate) client_secret: Option<String>,
    pub(crate) client_metadata_url: Option<String>,
    pub(crate) redirect_uri: Option<String>,
    pub(crate) scopes: Vec<String>,
    pub(crate) grant: Grant,
    pub(crate) issuer: Option<String>,
    pub(crate) resource: Resource,
    pub(crate) authorize_params: Vec<(String, String)>,
    pub(crate) token_auth_method: Option<TokenAuthMethod>,
}

/// One server's login, whether or not the user has logged in.
pub(crate) struct Login {
    /// The command that logs in.
    pub(crate) command: String,
    resource: Url,
    settings: Settings,
    store: Store,
    /// It guards no data, so a panic can leave nothing half done behind it.
    renewing: std::panic::AssertUnwindSafe<tokio::sync::Mutex<()>>,
}

/// A stored login. It holds no token, and serializes as the `login` of `mcpsync check --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LoginState {
    /// The issuer that gave the token.
    pub issuer: Option<String>,
    /// The scopes that it granted.
    pub scopes: Vec<String>,
    /// When the access token ends, if the issuer said. It serializes as seconds since 1970.
    #[serde(serialize_with = "as_seconds")]
    pub expires_at: Option<SystemTime>,
    /// Whether the token is renewed with no new login.
    pub renews: bool,
}

fn as_seconds<S: Serializer>(time: &Option<SystemTime>, to: S) -> Result<S::Ok, S::Error> {
    let since_1970 = time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    since_1970.map(|time| time.as_secs()).serialize(to)
}

/// What a logout did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Logout {
    /// Whether a token was stored, and now is not.
    pub removed: bool,
    /// Whether the issuer has ended the token too.
    pub revoked: bool,
    /// Why it has not, if it offers to. This is not serialized.
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
}

impl Login {
    pub(crate) fn new(name: &str, url: &Url, settings: Settings, machine: &Machine) -> Arc<Self> {
        let divider = if name.starts_with('-') { "-- " } else { "" };
        Arc::new(Self {
            command: format!("mcpsync login {divider}{}", shell_word(name)),
            resource: authorize::resource_of(url),
            store: Store::new(machine, url, &settings),
            settings,
            renewing: std::panic::AssertUnwindSafe(tokio::sync::Mutex::new(())),
        })
    }

    /// Keeps what the server asked for, so that the next login asks the issuer for it.
    pub(crate) async fn note_challenge(self: &Arc<Self>, challenge: String) {
        let this = Arc::clone(self);
        let note = move || {
            if this.store.read()?.challenge.as_ref() == Some(&challenge) {
                return Ok(());
            }
            this.store.lock()?.change(|record| record.challenge = Some(challenge))
        };
        // If this fails, the login still finds what the server asks of everyone.
        let _ = tokio::task::spawn_blocking(note).await;
    }

    fn state(&self) -> Result<Option<LoginState>, Diagnostic> {
        let record = self.store.read()?;
        let Some(token) = record.token else { return Ok(None) };
        Ok(Some(LoginState {
            issuer: record
                .client
                .and_then(|client| client.issuer["issuer"].as_str().map(str::to_owned)),
            expires_at: token
                .expires_at
                .and_then(|end| SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(end))),
            renews: self.can_renew(&token),
            scopes: token.scopes,
        }))
    }
}

impl Launch {
    /// Logs in to a remote server, and stores the token for every later bridge and check.
    ///
    /// Unless the server's grant needs no person, `show_url` is given the address to open in a browser.
    /// The call then waits, for up to 10 minutes, until the browser comes back, or until the address
    /// that it was sent to arrives as a line of `pasted`. `SIGINT`, `SIGTERM` and `SIGHUP` are handled.
    ///
    /// # Errors
    /// If the server takes no login, the issuer refuses or is unsafe, or the stored login is damaged.
    pub fn log_in(
        &self,
        show_url: &dyn Fn(&str),
        pasted: impl Read + Send + 'static,
    ) -> Result<LoginState, Diagnostic> {
        let (remote, login) = self.login()?;
        let work = async {
            issuer::require_secure("the server's `url`", login.resource.as_str())?;
            login.store.read()?;
            let challenge = bridge::challenge(remote).await?;
            if login.settings.grant == Grant::ClientCredentials {
                let (client, token) = login.with_client_credentials(challenge.as_deref()).await?;
                login.keep(client, token)?;
            } else {
                login.with_browser(challenge.as_deref(), show_url, pasted).await?;
            }
            login.state()?.ok_or_else(|| {
                issuer::refusal("the login was ended at once by a logout", "log in again")
            })
        };
        Executor::new()?.block_on(work)?.map_err(|error| self.masked(error))
    }

    /// Removes the stored login, and has the issuer revoke its token if it offers to.
    ///
    /// # Errors
    /// If the server takes no login, or the stored one is damaged.
    pub fn log_out(&self) -> Result<Logout, Diagnostic> {
        let (_, login) = self.login()?;
        let mut logout = Logout::default();
        let is_known =
            |record: &store::Record| record.client.is_some() || record.challenge.is_some();
        if !is_known(&login.store.read()?) {
            return Ok(logout);
        }
        let locked = login.store.lock()?;
        let record = login.store.read()?;
        if let (Some(client), Some(token)) = (&record.client, &record.token) {
            logout.removed = true;
            match Executor::new()?.block_on(login.revoke(client, token))? {
                Ok(revoked) => logout.revoked = revoked,
                Err(error) => {
                    logout.warnings.push(self.masked(error).with_severity(Severity::Warning))
                }
            }
        }
        if is_known(&record) {
            locked.delete()?;
        }
        Ok(logout)
    }

    /// The stored login, if the server is remote and has one. Nothing is contacted.
    ///
    /// # Errors
    /// If it is damaged.
    pub(crate) fn login_state(&self) -> Result<Option<LoginState>, Diagnostic> {
        match self.login() {
            Ok((_, login)) => login.state().map_err(|error| error.with_server(&self.name)),
            Err(_) => Ok(None),
        }
    }

    fn login(&self) -> Result<(&Remote, &Arc<Login>), Diagnostic> {
        let (message, hint) = match &self.target {
            Target::Remote(remote @ Remote { login: Some(login), .. }) => {
                return Ok((remote, login));
            }
            Target::Remote(_) => (
                "it sends credentials of its own, so a login would not be used",
                "take `Authorization` out of its `headers`, or the password out of its `url`",
            ),
            Target::Program(_) => {
                ("it is a program, and only a remote server has a login", "check the name")
            }
        };
        Err(Diagnostic::error(Code::USAGE, message).with_server(&self.name).with_hint(hint))
    }

    /// An issuer may repeat what it was sent.
    fn masked(&self, error: Diagnostic) -> Diagnostic {
        if error.code() != Code::LOGIN_FAILED {
            return error.with_server(&self.name);
        }
        let masked = issuer::refusal(
            self.mask.hide_known(error.message()),
            error.hint().unwrap_or_default(),
        );
        masked.with_server(&self.name)
    }
}
