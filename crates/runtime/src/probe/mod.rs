//! Starts servers as a client would, and asks each for its tools.

mod arguments;
mod call;
mod client;

use std::time::{Duration, Instant};

use futures_util::stream::{self, StreamExt};
use mcp_model::pin::ProbeCall;
use mcp_model::{Code, Diagnostic, did_you_mean};

use crate::launch::wire::{self, Ending};
use crate::launch::{Target, bridge};
use crate::{Launch, Supervisor};
pub use call::{CallOutcome, ToolCall};
use client::{Fault, Opening, Task};

/// Each server takes four file descriptors, and macOS allows a process 256.
const AT_A_TIME: usize = if cfg!(target_os = "macos") { 48 } else { 96 };
/// A server may ignore `server/discover`, and rmcp waits 10 s for it. A limit below this leaves no time for that.
const TIME_TO_DISCOVER: Duration = Duration::from_secs(15);

/// How one server did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Probe {
    /// `None` if it failed.
    pub handshake: Option<Handshake>,
    /// Why it failed, and any warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// If it failed, the last lines of its stderr, with variables' values and secrets masked.
    pub stderr: Vec<String>,
    /// The bytes that its processes held once it had listed its tools, where the system tells.
    pub memory: Option<u64>,
    /// Whether it ended before it answered.
    pub(crate) has_ended_early: bool,
}

/// What a working server said.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Handshake {
    /// The protocol's revision, such as `2025-11-25`.
    pub protocol: String,
    /// From its start to the end of the handshake.
    pub startup: Duration,
    /// All of its tools, whatever the filter.
    pub tools: Vec<String>,
    /// Their whole definitions, in the same order.
    pub definitions: Vec<serde_json::Value>,
    /// Whether its list of tools named a page that it had already given.
    pub(crate) repeats_page: bool,
    /// The result of the tool that was called, if one was.
    result: serde_json::Value,
}

impl Supervisor {
    /// Probes the servers side by side, and returns the outcomes in their order. Each has its own
    /// start-up limit, or else `limit`. `progress` is told of each start.
    ///
    /// # Errors
    /// If a signal came.
    pub fn probe(
        &self,
        launches: &[Launch],
        limit: Duration,
        progress: &dyn Fn(&str),
    ) -> Result<Vec<Probe>, Diagnostic> {
        self.probe_each(
            launches
                .iter()
                .map(|launch| (launch, launch.startup_timeout.unwrap_or(limit), None))
                .collect(),
            progress,
        )
    }

    pub(crate) fn probe_each(
        &self,
        jobs: Vec<(&Launch, Duration, Option<ProbeCall>)>,
        progress: &dyn Fn(&str),
    ) -> Result<Vec<Probe>, Diagnostic> {
        let count = jobs.len();
        let probes = stream::iter(jobs).enumerate().map(async |(index, (launch, limit, call))| {
            progress(&format!("starting {} ({} of {count})", launch.name, index + 1));
            (index, probe(launch, limit, call.as_ref().map_or(Task::List, Task::Probe)).await)
        });
        let mut outcomes: Vec<_> =
            self.executor.block_on(probes.buffer_unordered(AT_A_TIME).collect())?;
        outcomes.sort_by_key(|(index, _)| *index);
        Ok(outcomes.into_iter().map(|(_, probe)| probe).collect())
    }
}

async fn probe(launch: &Launch, limit: Duration, task: Task<'_>) -> Probe {
    let deadline = Instant::now() + limit;
    let is_sse = matches!(&launch.target, Target::Remote(remote) if remote.sse);
    let first =
        if is_sse || limit < TIME_TO_DISCOVER { Opening::Initialize } else { Opening::Either };
    let (mut outcome, mut ending) = attempt(launch, first, deadline, task).await;
    // Some servers crash on the other era's opening, or hold on to it, so each try gets a fresh one.
    let mut tried = first;
    while let Some(next) = outcome.as_ref().err().and_then(|fault| fault.suggests(tried)) {
        let (again, its_ending) = attempt(launch, next, deadline, task).await;
        if again.is_err() && next == Opening::Discover {
            break;
        }
        (outcome, ending, tried) = (again, its_ending, next);
    }

    let mut diagnostics = Vec::new();
    if ending.was_noisy {
        diagnostics.push(Diagnostic::warning(Code::STDOUT_NOISE, "it prints something other than the protocol on stdout, which some clients take for a failure").with_hint("make it log to stderr"));
    }
    let mut stderr = Vec::new();
    match &outcome {
        Ok(handshake) => diagnostics.extend(unknown_tools(launch, &handshake.tools)),
        Err(fault) => {
            diagnostics.push(explain(fault, launch, limit, &ending));
            stderr = launch.mask.tail(&ending.stderr);
        }
    }
    Probe {
        has_ended_early: matches!(outcome, Err(Fault::Closed)),
        memory: ending.memory.filter(|_| outcome.is_ok()),
        handshake: outcome.ok(),
        diagnostics: diagnostics.into_iter().map(|found| found.with_server(&launch.name)).collect(),
        stderr,
    }
}

async fn attempt(
    launch: &Launch,
    opening: Opening,
    deadline: Instant,
    task: Task<'_>,
) -> (Result<Handshake, Fault>, Ending) {
    let start = Instant::now();
    let connection = match &launch.target {
        Target::Program(program) => wire::start(program.command(), wire::Stderr::Keep)
            .map(|(link, ending)| (link, Some(ending)))
            .map_err(|error| launch.cannot_start(&error)),
        Target::Remote(remote) => {
            let patient = crate::launch::Remote {
                startup_timeout: Some(Duration::MAX),
                tool_timeout: None,
                ..remote.clone()
            };
            bridge::connect(&patient, bridge::Eras::PassThrough).map(|(link, _)| (link, None))
        }
    };
    let (link, ending) = match connection {
        Ok(connection) => connection,
        Err(error) => return (Err(Fault::NotStarted(error)), Ending::default()),
    };
    let outcome = client::converse(link, opening, start, deadline, task).await;
    match ending {
        Some(ending) => (outcome, ending.await.unwrap_or_default()),
        None => (outcome, Ending::default()),
    }
}

fn explain(fault: &Fault, launch: &Launch, limit: Duration, ending: &Ending) -> Diagnostic {
    let is_remote = matches!(launch.target, Target::Remote(_));
    let (message, hint) = match fault {
        Fault::NotStarted(error) | Fault::NotCalled(error) => return error.clone(),
        Fault::Unauthorized(message, asks_for_login) => {
            return unauthorized(launch, message, *asks_for_login);
        }
        Fault::TimedOut => (
            format!("it did not answer within {} s", limit.as_secs_f64()),
            if is_remote {
                "check its `url`, or raise `startupTimeoutSec`"
            } else {
                "raise `startupTimeoutSec`, or spare it the download with `mcpsync pin`"
            },
        ),
        Fault::Closed => (
            ending.status.map_or("it closed its output before it answered".into(), |status| {
                format!("it ended before it answered ({status})")
            }),
            "check its `args`, and name in its `env` each variable that it needs; `mcpsync run NAME` shows all that it prints",
        ),
        Fault::Transport(message) => (
            message.clone(),
            if is_remote {
                "check its `url`, `type` and `headers`"
            } else {
                "the server must send less"
            },
        ),
        Fault::Refused(message) | Fault::StrangeOpening(message) | Fault::Other(message) => {
            (message.clone(), "see the server's own documentation")
        }
    };
    Diagnostic::error(
        Code::SERVER_FAILED,
        launch.mask.apply(&message).replace('\n', " ").chars().take(500).collect::<String>(),
    )
    .with_hint(hint)
}

/// A server that asks for a login is healthy, so that is only a warning. One that refuses the
/// manifest's own credentials is not.
fn unauthorized(launch: &Launch, message: &str, asks_for_login: bool) -> Diagnostic {
    let login = match &launch.target {
        Target::Remote(remote) => remote.login.as_ref().map(|login| (login, &remote.headers)),
        // The program is the bridge, whose message says what to do.
        Target::Program(_) => {
            return Diagnostic::error(Code::NEEDS_LOGIN, launch.mask.apply(message));
        }
    };
    let Some((login, headers)) = login else {
        return Diagnostic::error(
            Code::NEEDS_LOGIN,
            "it refused the credentials in its `headers` or `url`",
        )
        .with_hint("give it a valid token, or take them out and use `mcpsync login`");
    };
    let need = message.split(':').next().unwrap_or(message).trim_start_matches("the server ");
    let has_key = headers.keys().any(|name| mcp_model::secret::is_secret_name(name.as_str()));
    if asks_for_login && !has_key {
        let hint = format!(
            "run `{}`; a client that reaches it without the bridge logs in by itself",
            login.command
        );
        Diagnostic::warning(Code::NEEDS_LOGIN, need).with_hint(hint)
    } else {
        let hint = format!("give it a valid token in `headers`, or run `{}`", login.command);
        Diagnostic::error(Code::NEEDS_LOGIN, need).with_hint(hint)
    }
}

fn unknown_tools(launch: &Launch, tools: &[String]) -> Vec<Diagnostic> {
    let warning = |name: &String| {
        let hint = did_you_mean(name, tools.iter().map(String::as_str)).unwrap_or_else(|| {
            format!("`mcpsync tools {}` lists its tools", mcp_model::shell_word(&launch.name))
        });
        Diagnostic::warning(
            Code::UNKNOWN_TOOL,
            format!("its tool filter names `{name}`, which it does not have"),
        )
        .with_hint(hint)
    };
    launch
        .filter
        .names()
        .filter(|name| !tools.iter().any(|tool| mcp_model::matches_pattern(name, tool)))
        .map(warning)
        .collect()
}
