//! `mcpsync login` and `mcpsync logout`

use std::cell::RefCell;
use std::time::SystemTime;

use mcp_env_translate::Template;
use mcp_model::{Code, Diagnostic, Endpoint, Manifest, Remote, Server, Transport};
use mcpsync_engine::{Project, Source};
use mcpsync_runtime::{Launch, LoginState};
use serde::Serialize;

use crate::args::LoginArgs;
use crate::failure::{Failure, Status};
use crate::output::{NoResult, Output, printable};
use crate::system;

#[derive(Serialize)]
struct Outcome<'a, T> {
    server: &'a str,
    #[serde(flatten)]
    details: T,
}

pub(super) fn log_in(
    project: &Project<'_>,
    args: &LoginArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let (manifest, server) = find(project, &args.server)?;
    let launch = prepare(project, &manifest, &server)?;
    let outcome = {
        let output = RefCell::new(&mut *output);
        let show_url = |url: &str| {
            output.borrow_mut().address_to_open(url);
            if !args.no_browser {
                open_browser(url);
            }
        };
        launch.log_in(&show_url, std::io::stdin())
    };
    let state = match outcome {
        Ok(state) => state,
        Err(error) => return failed(error, output),
    };
    output.sentence(format_args!("logged in to {}; {}", printable(&server.name), expiry(&state)));
    Ok(output.succeed(Outcome { server: &server.name, details: state }))
}

pub(super) fn log_out(
    project: &Project<'_>,
    name: &str,
    output: &mut Output,
) -> Result<Status, Failure> {
    let (manifest, mut server) = find(project, name)?;
    // A login belongs to the URL, so a variable that is no longer set must not keep it alive.
    if let Endpoint::Remote(remote) = &mut server.endpoint {
        remote.headers.clear();
    }
    let launch = prepare(project, &manifest, &server).or_else(|_| {
        if let Endpoint::Remote(remote) = &mut server.endpoint {
            remote.oauth = None;
        }
        prepare(project, &manifest, &server)
    })?;
    let logout = match launch.log_out() {
        Ok(logout) => logout,
        Err(error) => return failed(error, output),
    };
    let name = printable(&server.name);
    output.sentence(match (logout.removed, logout.revoked) {
        (false, _) => format!("not logged in to {name}"),
        (true, true) => format!("logged out of {name}, and the issuer revoked the token"),
        (true, false) => format!("logged out of {name}; the token was deleted, but not revoked"),
    });
    output.conclude(Status::Done, &logout.warnings, || Outcome {
        server: &server.name,
        details: &logout,
    });
    Ok(Status::Done)
}

fn failed(error: Diagnostic, output: &mut Output) -> Result<Status, Failure> {
    if [Code::USAGE, Code::INTERRUPTED].contains(&error.code()) {
        return Err(error.into());
    }
    output.conclude(Status::Incomplete, &[error], || NoResult {});
    Ok(Status::Incomplete)
}

fn prepare(project: &Project<'_>, manifest: &Manifest, server: &Server) -> Result<Launch, Failure> {
    if let Endpoint::Stdio(_) = server.endpoint {
        let message =
            format!("`{}` is a program, and only a remote server has a login", server.name);
        return Err(Failure::usage(message, "`mcpsync list` shows the servers"));
    }
    system::machine(project.host()).prepare(manifest, server, project.workspace()).map_err(Failure)
}

/// The server of this name or URL. The user's manifest is searched too, since the bridge's error
/// cannot know which manifest its entry came from.
fn find(project: &Project<'_>, wanted: &str) -> Result<(Manifest, Server), Failure> {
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
    let found = own.as_ref().ok().and_then(in_source);
    if let Some(found) =
        found.or_else(|| in_source(&project.clone().into_user_scope().source().ok()?))
    {
        return Ok(found);
    }
    if !wanted.starts_with("https://") && !wanted.starts_with("http://") {
        let source = own?;
        let server = source.server(wanted)?.clone();
        return Ok((source.manifest().clone(), server));
    }
    let mut remote = Remote::default();
    remote.url = Template::literal(wanted);
    remote.sse = Transport::from_url(wanted) == Transport::Sse;
    // The rest of a URL may hold a secret.
    let host = wanted.split(['/', '?', '#']).nth(2).and_then(|part| part.rsplit('@').next());
    Ok((Manifest::default(), Server::new(host.unwrap_or_default(), Endpoint::Remote(remote))))
}

fn open_browser(url: &str) {
    // Without a screen, a text browser would take over the terminal in which the address is to be pasted.
    let has_screen = ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]
        .iter()
        .any(|name| system::variable(name).is_some());
    if has_screen || cfg!(any(windows, target_os = "macos")) {
        let url = url.to_owned();
        // The address has been printed, so a browser that does not start is no error.
        std::thread::spawn(move || webbrowser::open(&url));
    }
}

/// Such as "the token expires in 59 min, and is renewed by itself".
pub(super) fn expiry(state: &LoginState) -> String {
    let Some(end) = state.expires_at else { return "the token has no known expiry".into() };
    let when = match end.duration_since(SystemTime::now()).map(|left| left.as_secs()) {
        Err(_) => "has expired".to_owned(),
        Ok(seconds @ ..120) => format!("expires in {seconds} s"),
        Ok(seconds @ ..7200) => format!("expires in {} min", seconds / 60),
        Ok(seconds @ ..172_800) => format!("expires in {} h", seconds / 3600),
        Ok(seconds) => format!("expires in {} days", seconds / 86_400),
    };
    format!("the token {when}{}", if state.renews { ", and is renewed by itself" } else { "" })
}
