//! A server with every placeholder filled, ready to be started or reached.

pub(crate) mod bridge;
mod env_file;
pub(crate) mod last_failure;
mod lazy;
pub(crate) mod login;
mod mask;
mod program;
pub(crate) mod run;
mod values;
pub(crate) mod wire;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_env_translate::Part;
use mcp_model::{Code, Diagnostic, Endpoint, Invocation, Manifest, OAuth, Server};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};

use crate::{LoginState, Machine};
use last_failure::FailureFile;
use login::Login;
pub(crate) use mask::Mask;
pub(crate) use program::Program;
use values::Filler;
use wire::ToolFilter;

/// A server that is ready to be [run](Self::serve) or [probed](crate::Supervisor::probe). It holds
/// variables' values, which `Debug` leaves out.
pub struct Launch {
    pub(crate) name: String,
    pub(crate) target: Target,
    pub(crate) filter: ToolFilter,
    pub(crate) startup_timeout: Option<Duration>,
    pub(crate) mask: Mask,
    last_failure: FailureFile,
    on_demand: Option<lazy::Settings>,
    warnings: Vec<Diagnostic>,
}

pub(crate) enum Target {
    Program(Program),
    Remote(Remote),
}

#[derive(Clone)]
pub(crate) struct Remote {
    pub(crate) url: Url,
    pub(crate) sse: bool,
    pub(crate) headers: HeaderMap,
    /// `None` if the manifest gives it credentials, which a login must not replace.
    pub(crate) login: Option<Arc<Login>>,
    pub(crate) startup_timeout: Option<Duration>,
    pub(crate) tool_timeout: Option<Duration>,
}

impl Launch {
    /// What may not be as the user meant.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Machine {
    /// Prepares one of the manifest's servers to start in `root`, unless it has a `cwd`. Stored commands are run.
    ///
    /// # Errors
    /// Everything that keeps it from starting, such as each variable that is not set.
    pub fn prepare(
        &self,
        manifest: &Manifest,
        server: &Server,
        root: &Utf8Path,
    ) -> Result<Launch, Vec<Diagnostic>> {
        self.fill(&invocation(manifest, server, root), true)
    }

    /// Prepares the server of a client's entry. Stored commands are run.
    ///
    /// # Errors
    /// As [`prepare`](Self::prepare).
    #[doc(hidden)]
    pub fn prepare_entry(&self, invocation: &Invocation) -> Result<Launch, Vec<Diagnostic>> {
        self.fill(invocation, true).inspect_err(|problems| {
            let lines = problems.iter().flat_map(|it| [Some(it.message()), it.hint()]).flatten();
            FailureFile::of(self, &invocation.server)
                .keep("it could not be started", lines.map(str::to_owned).collect());
        })
    }

    /// Prepares what a client starts, in which every placeholder is filled and `env` is complete.
    pub(crate) fn prepare_as_client(
        &self,
        start: &Server,
        root: &Utf8Path,
    ) -> Result<Launch, Vec<Diagnostic>> {
        let mut launch = self.fill(&invocation(&Manifest::default(), start, root), false)?;
        if let Target::Program(program) = &mut launch.target {
            program.inherits_nothing = true;
        }
        Ok(launch)
    }

    /// The errors and warnings of [`prepare`](Self::prepare), as far as they are known with nothing being run.
    pub fn inspect(
        &self,
        manifest: &Manifest,
        server: &Server,
        root: &Utf8Path,
    ) -> Vec<Diagnostic> {
        self.fill(&invocation(manifest, server, root), false)
            .map_or_else(|problems| problems, |launch| launch.warnings)
    }

    /// The stored login of a remote server, as far as its URL is known with nothing being run.
    pub(crate) fn login_state(
        &self,
        manifest: &Manifest,
        server: &Server,
        root: &Utf8Path,
    ) -> Result<Option<LoginState>, Diagnostic> {
        if matches!(server.endpoint, Endpoint::Stdio(_)) {
            return Ok(None);
        }
        self.fill(&invocation(manifest, server, root), false)
            .map_or(Ok(None), |launch| launch.login_state())
    }

    fn fill(
        &self,
        invocation: &Invocation,
        runs_commands: bool,
    ) -> Result<Launch, Vec<Diagnostic>> {
        let server = &invocation.server;
        let mut filler = Filler::new(self, invocation, root_of(invocation), runs_commands);
        let target = match &server.endpoint {
            Endpoint::Stdio(stdio) => {
                Program::new(stdio, &mut filler, runs_commands).map(Target::Program)
            }
            Endpoint::Remote(remote) => {
                self::remote(server, remote, &mut filler).map(Target::Remote)
            }
        };
        let (mask, found) = filler.finish();
        let found: Vec<_> =
            found.into_iter().map(|diagnostic| diagnostic.with_server(&server.name)).collect();
        match target {
            Some(target) if !found.iter().any(Diagnostic::is_error) => Ok(Launch {
                name: server.name.clone(),
                target,
                filter: ToolFilter::of(server),
                startup_timeout: server.startup_timeout,
                mask,
                last_failure: FailureFile::of(self, server),
                on_demand: lazy::Settings::of(self, server),
                warnings: found,
            }),
            _ => Err(found),
        }
    }
}

fn invocation(manifest: &Manifest, server: &Server, root: &Utf8Path) -> Invocation {
    let mut invocation = Invocation::new(manifest.without_prompts(server));
    if let Endpoint::Stdio(stdio) = &mut invocation.server.endpoint {
        stdio.cwd.get_or_insert(Part::WorkspaceFolder.into());
    }
    invocation.root = Some(root.to_string());
    invocation.types = manifest
        .variables
        .iter()
        .filter_map(|variable| Some((variable.name.clone(), variable.kind.clone()?)))
        .collect();
    invocation
}

/// The folder that the client names; else the nearest that has the marker; else the repository's; else this one.
fn root_of(invocation: &Invocation) -> Option<Utf8PathBuf> {
    // A client with no folder open leaves its placeholder as text.
    if let Some(root) = invocation.root.as_ref().filter(|root| Utf8Path::new(root).is_absolute()) {
        return Some(root.into());
    }
    let start = Utf8PathBuf::try_from(std::env::current_dir().ok()?).ok()?;
    let marker = invocation.root_marker.as_deref();
    let found = start.ancestors().find(|folder| folder.join(marker.unwrap_or(".git")).exists());
    found.or(marker.is_none().then_some(&start)).map(Utf8Path::to_owned)
}

fn remote(server: &Server, remote: &mcp_model::Remote, filler: &mut Filler<'_>) -> Option<Remote> {
    let url = filler.text(&remote.url).and_then(|text| {
        let url = Url::parse(&text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        url.or_else(|| {
            filler.refuse(
                Code::INVALID_VARIABLE,
                "`url` is not an HTTP address once it is filled in",
                "check it, and the variables in it",
            )
        })
    });
    let mut headers = HeaderMap::new();
    for (name, value) in &remote.headers {
        let Some(text) = filler.text(value) else { continue };
        filler.hide_if_secret(name, &text);
        let header =
            HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(text.as_bytes()).ok());
        let message = format!(
            "the header `{}` would hold a line break or another control character",
            name.escape_debug()
        );
        if let Some((name, mut value)) = header.or_else(|| {
            filler.refuse(Code::INVALID_VARIABLE, &message, "take it out of the variable's value")
        }) {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
    }
    let settings = remote.oauth.as_ref().map(|oauth| login_settings(oauth, filler));
    let url = url?;
    let has_credentials = headers.contains_key(AUTHORIZATION)
        || !url.username().is_empty()
        || url.password().is_some();
    let machine = filler.machine;
    Some(Remote {
        login: (!has_credentials)
            .then(|| Login::new(&server.name, &url, settings.unwrap_or_default(), machine)),
        url,
        sse: remote.sse,
        headers,
        startup_timeout: server.startup_timeout,
        tool_timeout: server.tool_timeout,
    })
}

fn login_settings(oauth: &OAuth, filler: &mut Filler<'_>) -> login::Settings {
    let mut fill = |template| filler.text(template).filter(|text| !text.is_empty());
    let at_port = oauth.callback_port.map(|port| format!("http://localhost:{port}/callback"));
    login::Settings {
        client_id: oauth.client_id.as_ref().and_then(&mut fill),
        client_secret: oauth.client_secret.as_ref().and_then(&mut fill),
        client_metadata_url: oauth.client_metadata_url.clone(),
        redirect_uri: oauth.redirect_uri.clone().or(at_port),
        scopes: oauth.scopes.clone(),
        grant: oauth.grant,
        issuer: oauth.issuer.clone(),
        resource: oauth.resource.clone(),
        authorize_params: oauth.authorize_params.clone(),
        token_auth_method: oauth.token_auth_method,
    }
}
