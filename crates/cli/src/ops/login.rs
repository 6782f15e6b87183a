//! `mcpsync login` and `mcpsync logout`

use std::io::Read;

use mcp_env_translate::Template;
use mcp_model::{Code, Diagnostic, Endpoint, Manifest, Remote, Server, Transport};
use mcpsync_engine::{Project, Source};
use mcpsync_runtime::{Launch, LoginState, Logout};
use serde::Serialize;

use super::machine::store;
use super::{Context, Failure, Outcome, Status};

/// What came of a login or a logout.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LoginReport<T> {
    /// The server's name.
    pub server: String,
    /// How its login stands now.
    #[serde(flatten)]
    pub details: T,
}

/// Logs in to the remote server of this name or URL. The user may paste the address at which their
/// browser ended into `input`.
///
/// # Errors
/// If there is no such remote server, or a signal comes.
pub fn log_in(
    context: &Context<'_>,
    server: &str,
    input: impl Read + Send + 'static,
) -> Result<Outcome<LoginReport<LoginState>>, Failure> {
    let (manifest, server, owner) = find(&context.project, server)?;
    store::for_writing(&owner)?;
    let launch = prepare(&owner, &manifest, &server)?;
    match launch.log_in(&|address| context.ui.show_login(address), input) {
        Ok(details) => Ok(Outcome::done(LoginReport { server: server.name, details })),
        Err(error) => failed(error),
    }
}

/// Deletes the login of the remote server of this name or URL, and has its token revoked.
///
/// # Errors
/// As [`log_in`].
pub fn log_out(
    context: &Context<'_>,
    server: &str,
) -> Result<Outcome<LoginReport<Logout>>, Failure> {
    let (manifest, mut server, owner) = find(&context.project, server)?;
    // A variable that is no longer set must not keep a login alive.
    if let Endpoint::Remote(remote) = &mut server.endpoint {
        remote.headers.clear();
    }
    let launch = prepare(&owner, &manifest, &server).or_else(|_| {
        if let Endpoint::Remote(Remote { oauth: Some(oauth), .. }) = &mut server.endpoint {
            oauth.client_secret = None;
        }
        prepare(&owner, &manifest, &server)
    })?;
    match launch.log_out() {
        Ok(details) => {
            let warnings = details.warnings.clone();
            Ok(Outcome::new(LoginReport { server: server.name, details }, warnings))
        }
        Err(error) => failed(error),
    }
}

fn failed<T>(error: Diagnostic) -> Result<Outcome<T>, Failure> {
    if [Code::USAGE, Code::INTERRUPTED].contains(&error.code()) {
        return Err(error.into());
    }
    Ok(Outcome::without_report(Status::Incomplete, vec![error]))
}

fn prepare(owner: &Project<'_>, manifest: &Manifest, server: &Server) -> Result<Launch, Failure> {
    if let Endpoint::Stdio(_) = server.endpoint {
        let message =
            format!("`{}` is a program, and only a remote server has a login", server.name);
        return Err(Failure::usage(message, "`mcpsync list` shows the servers"));
    }
    store::machine_of(owner).prepare(manifest, server, owner.workspace()).map_err(Failure)
}

/// The server of this name or URL, and whose it is. The user's manifest is searched too, since the bridge's error
/// cannot know which manifest its entry came from.
fn find<'a>(
    project: &Project<'a>,
    wanted: &str,
) -> Result<(Manifest, Server, Project<'a>), Failure> {
    let in_source = |source: &Source| {
        let has_url = |server: &&Server| match &server.endpoint {
            Endpoint::Remote(remote) => remote.url.as_literal() == Some(wanted),
            Endpoint::Stdio(_) => false,
        };
        let by_url = || source.manifest().servers.iter().find(has_url);
        let server = source.server(wanted).ok().or_else(by_url)?;
        Some((source.manifest().clone(), server.clone()))
    };
    let own = project.source();
    if let Some((manifest, server)) = own.as_ref().ok().and_then(in_source) {
        return Ok((manifest, server, project.clone()));
    }
    let user = project.clone().into_user_scope();
    if let Some((manifest, server)) = user.source().ok().as_ref().and_then(in_source) {
        return Ok((manifest, server, user));
    }
    if !wanted.starts_with("https://") && !wanted.starts_with("http://") {
        let source = own?;
        let server = source.server(wanted)?.clone();
        return Ok((source.manifest().clone(), server, project.clone()));
    }
    let mut remote = Remote::default();
    remote.url = Template::literal(wanted);
    remote.sse = Transport::from_url(wanted) == Transport::Sse;
    // The rest of a URL may hold a secret.
    let url = url::Url::parse(wanted).ok();
    let host = url.as_ref().map(|url| &url[url::Position::BeforeHost..url::Position::AfterPort]);
    Ok((Manifest::default(), Server::new(host.unwrap_or_default(), Endpoint::Remote(remote)), user))
}
