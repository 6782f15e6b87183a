//! mcpsync's own MCP server, with which an agent can look at its set-up.

use std::collections::BTreeMap;

use mcp_model::{Code, Diagnostic};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::{RequestContext, RoleServer, ServerInitializeError};
use rmcp::{ErrorData, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::system::supervisor::Executor;
use crate::{Session, Store, Stored};

const MASK: &str = "***";

/// What [`serve`] may do.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ServeOptions {
    /// Offer `set_environment`.
    pub allow_write: bool,
    /// Show secrets' values. A stored command is never run, or shown.
    pub reveal: bool,
}

/// What [`serve`] shows of the project. Each is asked afresh for each call. An error is shown to the agent.
pub trait Views: Send + Sync + 'static {
    /// Each server in each client, as a JSON object.
    fn list(&self) -> Result<Value, Diagnostic>;

    /// What each client gets for one server, as a JSON object.
    fn explain(&self, server: &str) -> Result<Value, Diagnostic>;

    /// The variables that the manifest declares secret.
    fn secrets(&self) -> Result<Vec<String>, Diagnostic>;

    /// Is called before a value is stored, to switch encryption on.
    fn encrypt(&self) -> Result<(), Diagnostic>;
}

/// Serves MCP, with or without `initialize`, on this process's stdin and stdout until stdin closes.
///
/// # Errors
/// If the client breaks the protocol, or a signal comes.
pub fn serve(store: Store, views: impl Views, options: ServeOptions) -> Result<(), Diagnostic> {
    Executor::new()?.block_on(async {
        match (Service { store, views, options }).serve(rmcp::transport::stdio()).await {
            Ok(running) => _ = running.waiting().await,
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(_) => {
                return Err(Diagnostic::error(
                    Code::USAGE,
                    "the client did not open an MCP session",
                )
                .with_hint("start `mcpsync serve` from an MCP client"));
            }
        }
        Ok(())
    })?
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetEnvironment {
    /// The session's name or UUID.
    session: String,
    /// Only this variable.
    key: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Environment {
    /// The session's UUID.
    session_id: String,
    /// The variables by name. `***` stands for a secret's value.
    vars: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetEnvironment {
    /// The session's name or UUID. A new name creates a session.
    session: String,
    /// The variable's name.
    key: String,
    /// Its value.
    value: String,
}

#[derive(Serialize, JsonSchema)]
struct VariableSet {
    /// The session's UUID.
    session_id: String,
    /// The variable that was set.
    key: String,
}

#[derive(Deserialize, JsonSchema)]
struct ListServers {}

#[derive(Deserialize, JsonSchema)]
struct ExplainServer {
    /// The server's name in the manifest.
    name: String,
}

struct Service<V> {
    store: Store,
    views: V,
    options: ServeOptions,
}

impl<V: Views> Service<V> {
    fn tools(&self) -> Vec<Tool> {
        let tool = |name, description, reads_only| {
            Tool::new(name, description, serde_json::Map::new())
                .annotate(ToolAnnotations::new().read_only(reads_only).open_world(false))
        };
        let mut tools = vec![
            tool(
                "get_environment",
                "Get the variables of one of the user's mcpsync sessions, such as `default`.",
                true,
            )
            .with_input_schema::<GetEnvironment>()
            .with_output_schema::<Environment>(),
            tool(
                "list_servers",
                "List this project's MCP servers, and the state of each in each AI client.",
                true,
            )
            .with_input_schema::<ListServers>(),
            tool(
                "explain_server",
                "Show the entry that each AI client gets for one MCP server, and why.",
                true,
            )
            .with_input_schema::<ExplainServer>(),
        ];
        if self.options.allow_write {
            tools.push(
                tool(
                    "set_environment",
                    "Set a variable in one of the user's mcpsync sessions.",
                    false,
                )
                .with_input_schema::<SetEnvironment>()
                .with_output_schema::<VariableSet>(),
            );
        }
        tools
    }

    fn get(&self, GetEnvironment { session, key }: GetEnvironment) -> Result<Value, Diagnostic> {
        let session = self.readable(&session)?;
        let declared = self.views.secrets().ok();
        let shown = |name: &String, stored: &Stored| {
            let is_secret = stored.is_secret(name, declared.as_deref());
            match stored.expose() {
                Some(value) if self.options.reveal || !is_secret => value.to_owned(),
                _ => MASK.to_owned(),
            }
        };
        let asked = session
            .variables
            .iter()
            .filter(|(name, _)| key.as_ref().is_none_or(|key| key == *name));
        Ok(json!(Environment {
            vars: asked.map(|(name, stored)| (name.clone(), shown(name, stored))).collect(),
            session_id: session.id
        }))
    }

    fn set(
        &self,
        SetEnvironment { session, key, value }: SetEnvironment,
    ) -> Result<Value, Diagnostic> {
        let name = if session == Session::DEFAULT { self.store.own_session() } else { &session };
        // Storing a value lets the project read the session, which only the user may allow.
        if self.store.listing()?.iter().any(|known| known.is_called(name)) {
            self.readable(name)?;
        }
        self.views.encrypt()?;
        let session = self.store.set(name, [(key.clone(), Stored::value(value, false))])?;
        Ok(json!(VariableSet { session_id: session.id, key }))
    }

    /// The session as a server of this project sees it. There, `default` is the project's own values,
    /// above the user's if it may read those.
    fn readable(&self, name: &str) -> Result<Session, Diagnostic> {
        let all = self.store.listing()?;
        let find = |name: &str| all.iter().find(|session| session.is_called(name));
        let own = find(self.store.own_session()).filter(|_| name == Session::DEFAULT);
        let mut session = match (own, find(name)) {
            (Some(own), _) => own.clone(),
            (None, Some(named)) if self.store.may_read(named) => named.clone(),
            (None, Some(named)) => {
                let message = format!("the session `{}` may not be read here", named.name);
                let allow = format!("mcpsync env allow {}", mcp_model::shell_word(&named.name));
                return Err(Diagnostic::error(Code::SESSION, message)
                    .with_hint(format!("the user can allow it with `{allow}`")));
            }
            (None, None) => return Err(crate::values::sessions::unknown(&[], name)),
        };
        if let Some(users) = find(name).filter(|users| self.store.may_read(users)) {
            for (key, stored) in &users.variables {
                session.variables.entry(key.clone()).or_insert_with(|| stored.clone());
            }
        }
        self.store.open_session(session)
    }
}

fn arguments<T: DeserializeOwned>(request: &CallToolRequestParams) -> Result<T, Diagnostic> {
    serde_json::from_value(request.arguments.clone().unwrap_or_default().into()).map_err(|error| {
        Diagnostic::error(
            Code::USAGE,
            format!("the arguments do not fit the tool's schema: {error}"),
        )
    })
}

impl<V: Views> ServerHandler for Service<V> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("mcpsync", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let outcome = match request.name.as_ref() {
            "get_environment" => arguments(&request).and_then(|arguments| self.get(arguments)),
            "set_environment" if self.options.allow_write => {
                arguments(&request).and_then(|arguments| self.set(arguments))
            }
            "list_servers" => arguments(&request).and_then(|ListServers {}| self.views.list()),
            "explain_server" => {
                arguments(&request).and_then(|ExplainServer { name }| self.views.explain(&name))
            }
            _ => return Err(ErrorData::invalid_params("there is no such tool", None)),
        };
        let failure = |error: Diagnostic| {
            CallToolResult::error(vec![ContentBlock::text(
                error.hint().map_or(error.to_string(), |hint| format!("{error}; {hint}")),
            )])
        };
        Ok(outcome.map_or_else(failure, CallToolResult::structured).into())
    }
}
