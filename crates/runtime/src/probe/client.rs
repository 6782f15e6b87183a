//! The client's side of a probe, spoken by rmcp over one of our links.

use std::time::{Duration, Instant};

use mcp_model::Diagnostic;
use mcp_model::pin::ProbeCall;
use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, ClientJsonRpcMessage, Implementation,
    ProtocolVersion, ServerJsonRpcMessage,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RoleClient, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, ServiceError};
use serde_json::Value;
use tokio::sync::mpsc;

use super::{Handshake, ToolCall};
use crate::Launch;
use crate::launch::wire::{Link, Message, PARSE_ERROR, TRANSPORT_FAILED};

/// Language servers may answer a first call before they have loaded the project.
const CALL_ATTEMPTS: usize = 3;
const BETWEEN_CALLS: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opening {
    /// `server/discover`, and `initialize` if that fails.
    Either,
    Initialize,
    Discover,
}

/// What to do once the tools are known.
#[derive(Clone, Copy)]
pub(super) enum Task<'a> {
    List,
    Probe(&'a ProbeCall),
    Call(&'a Launch, &'a ToolCall),
}

pub(super) enum Fault {
    /// The server works, but the call is wrong or failed. It is never tried again.
    NotCalled(Diagnostic),
    NotStarted(Diagnostic),
    /// The flag says whether the server asks for an OAuth login, and not for some other credential.
    Unauthorized(String, bool),
    TimedOut,
    Closed,
    Transport(String),
    /// The server refused the opening.
    Refused(String),
    /// Its answer to the opening is not understood, or names no revision that goes with that opening.
    StrangeOpening(String),
    Other(String),
}

impl Fault {
    /// The opening that may work where `tried` did not.
    pub(super) fn suggests(&self, tried: Opening) -> Option<Opening> {
        match (self, tried) {
            (Self::Closed | Self::StrangeOpening(_) | Self::Refused(..), Opening::Either) => {
                Some(Opening::Initialize)
            }
            (Self::Refused(..), Opening::Initialize) => Some(Opening::Discover),
            _ => None,
        }
    }

    fn of_error(error: &ErrorData, otherwise: impl FnOnce(String) -> Self) -> Self {
        match error.data.as_ref().and_then(|data| data.get("needsLogin")?.as_bool()) {
            Some(asks_for_login) => Self::Unauthorized(error.message.to_string(), asks_for_login),
            _ if i64::from(error.code.0) == TRANSPORT_FAILED => {
                Self::Transport(error.message.to_string())
            }
            _ => otherwise(format!("it answered with error {}: {}", error.code.0, error.message)),
        }
    }
}

impl From<ClientInitializeError> for Fault {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            ClientInitializeError::JsonRpcError(error) => Self::of_error(&error, Self::Refused),
            ClientInitializeError::ConnectionClosed(_)
            | ClientInitializeError::TransportError { .. } => Self::Closed,
            other => Self::StrangeOpening(format!("its handshake is not understood: {other}")),
        }
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::of_error(&error, Self::Other),
            ServiceError::TransportClosed | ServiceError::TransportSend(_) => Self::Closed,
            other => Self::Other(format!("its answer is not understood: {other}")),
        }
    }
}

pub(super) async fn converse(
    link: Link,
    opening: Opening,
    start: Instant,
    deadline: Instant,
    task: Task<'_>,
) -> Result<Handshake, Fault> {
    let Link { to_server, from_server } = link;
    // The link ends with this function, whatever rmcp's own task is doing then.
    let channel = Channel { to_server: to_server.downgrade(), from_server };
    let preferred_versions = vec![ProtocolVersion::LATEST];
    let mode = match opening {
        Opening::Either => ClientLifecycleMode::Auto { preferred_versions, legacy_version: None },
        Opening::Initialize => ClientLifecycleMode::Initialize,
        Opening::Discover => ClientLifecycleMode::Discover { preferred_versions },
    };
    let mut config = ClientConfig::new(
        ClientCapabilities::default(),
        Implementation::new("mcpsync", env!("CARGO_PKG_VERSION")),
    );
    config.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
    let talk = async {
        let server = serve_client_with_lifecycle(config, channel, mode).await?;
        let (startup, info) = (start.elapsed(), server.peer_info().ok_or(Fault::Closed)?);
        // Clients do not ask a server for tools unless it says that it has some.
        let (tools, repeats_page) = match info.capabilities.tools {
            Some(_) => list_tools(&server).await?,
            None => (Vec::new(), false),
        };
        if let Task::Probe(call) = task {
            call_until_it_succeeds(&server, call).await?;
        }
        let handshake = Handshake {
            protocol: info.protocol_version.to_string(),
            startup,
            definitions: tools.iter().map(|tool| serde_json::json!(tool)).collect(),
            tools: tools.into_iter().map(|tool| tool.name.into()).collect(),
            repeats_page,
            result: Value::Null,
        };
        Ok((server, handshake))
    };
    let (server, mut handshake) =
        tokio::time::timeout_at(deadline.into(), talk).await.unwrap_or(Err(Fault::TimedOut))?;
    if let Task::Call(launch, call) = task {
        let arguments =
            call.arguments_for(launch, &handshake.definitions).map_err(Fault::NotCalled)?;
        let request = CallToolRequestParams::new(call.tool.clone()).with_arguments(arguments);
        let outcome = tokio::time::timeout(
            call.time_limit.unwrap_or(Duration::MAX),
            server.call_tool(request),
        )
        .await;
        handshake.result = match outcome
            .map_err(|_| Fault::TimedOut)
            .and_then(|result| result.map_err(Fault::from))
        {
            Ok(result) => serde_json::json!(result),
            Err(Fault::TimedOut) => {
                return Err(Fault::NotCalled(call.failure("took longer than `toolTimeoutSec`")));
            }
            Err(Fault::Closed) => {
                return Err(Fault::NotCalled(
                    call.failure("got no answer, since the server ended"),
                ));
            }
            Err(Fault::Other(cause)) => {
                return Err(Fault::NotCalled(
                    call.failure(&format!("failed: {}", launch.mask.apply(&cause))),
                ));
            }
            Err(fault) => return Err(fault),
        };
    }
    Ok(handshake)
}

/// The tools of all pages, and whether the server named a page that it had already given.
async fn list_tools(
    server: &RunningService<RoleClient, ClientConfig>,
) -> Result<(Vec<rmcp::model::Tool>, bool), Fault> {
    let (mut tools, mut cursors) =
        (Vec::<rmcp::model::Tool>::new(), std::collections::HashSet::new());
    let mut cursor = None;
    loop {
        let request = rmcp::model::PaginatedRequestParams::default().with_cursor(cursor);
        let mut page = server.list_tools(Some(request)).await?;
        cursor = page.next_cursor.filter(|next| !next.is_empty());
        let repeats = cursor.as_ref().is_some_and(|next| !cursors.insert(next.clone()));
        if repeats {
            page.tools.retain(|tool| tools.iter().all(|known| known.name != tool.name));
        }
        tools.extend(page.tools);
        if repeats || cursor.is_none() {
            return Ok((tools, repeats));
        }
    }
}

async fn call_until_it_succeeds(
    server: &RunningService<RoleClient, ClientConfig>,
    call: &ProbeCall,
) -> Result<(), Fault> {
    for attempt in 1.. {
        let result = server
            .call_tool(
                CallToolRequestParams::new(call.tool.clone())
                    .with_arguments(call.arguments.clone()),
            )
            .await?;
        let text: String = result
            .content
            .iter()
            .filter_map(|block| Some(block.as_text()?.text.as_str()))
            .collect();
        let json = result
            .structured_content
            .unwrap_or_else(|| serde_json::from_str(&text).unwrap_or_default());
        let is_met = |path: &&String| {
            let value = path.split('.').fold(&json, |value, key| &value[key]);
            !(value.is_null()
                || *value == false
                || *value == ""
                || value.as_f64() == Some(0.0)
                || *value == Value::Array(Vec::new()))
        };
        let problem = match call.require.as_ref().filter(|path| !is_met(path)) {
            _ if result.is_error == Some(true) => format!("`{}` failed: {text}", call.tool),
            Some(path) => format!("the result of `{}` has nothing at `{path}`", call.tool),
            None => break,
        };
        if attempt == CALL_ATTEMPTS {
            return Err(Fault::Other(problem));
        }
        tokio::time::sleep(BETWEEN_CALLS).await;
    }
    Ok(())
}

struct Channel {
    to_server: mpsc::WeakUnboundedSender<Message>,
    from_server: mpsc::Receiver<Message>,
}

impl Transport<RoleClient> for Channel {
    type Error = std::io::Error;

    fn send(
        &mut self,
        item: ClientJsonRpcMessage,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        let sent = serde_json::to_value(item)
            .ok()
            .zip(self.to_server.upgrade())
            .and_then(|(value, server)| server.send(Message::of(&value)).ok());
        std::future::ready(sent.ok_or(std::io::ErrorKind::BrokenPipe.into()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = self.from_server.recv().await?;
            let unreadable = || {
                serde_json::from_str(
                    Message::error(
                        message.reply_ids().next()?,
                        PARSE_ERROR,
                        "its reply is not valid JSON-RPC",
                    )
                    .text(),
                )
                .ok()
            };
            if let Some(parsed) =
                serde_json::from_value(message.to_value()).ok().or_else(unreadable)
            {
                return Some(parsed);
            }
        }
    }

    async fn close(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
