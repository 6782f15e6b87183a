//! Calls one tool, as a client would.

use std::time::Duration;

use mcp_model::{Code, Diagnostic, did_you_mean, shell_word};
use serde_json::{Map, Value};

use super::arguments;
use super::client::Task;
use crate::{Launch, Supervisor};

/// A tool's name and arguments.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool.
    pub tool: String,
    /// Arguments that are sent as they are.
    pub arguments: Map<String, Value>,
    /// More arguments, each as its name and its text. The tool's schema decides their types.
    pub words: Vec<(String, String)>,
    /// How long the tool may take.
    pub time_limit: Option<Duration>,
}

/// How a call ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct CallOutcome {
    /// The `result` of `tools/call`, which may itself say `isError`. `None` if none came.
    pub result: Option<Value>,
    /// Why none came.
    pub diagnostics: Vec<Diagnostic>,
    /// If none came, the server's last lines on stderr, with values and secrets masked.
    pub stderr: Vec<String>,
}

impl ToolCall {
    pub(super) fn arguments_for(
        &self,
        launch: &Launch,
        tools: &[Value],
    ) -> Result<Map<String, Value>, Diagnostic> {
        let server = shell_word(&launch.name);
        let Some(definition) = tools.iter().find(|tool| tool["name"] == self.tool) else {
            let names = tools.iter().filter_map(|tool| tool["name"].as_str());
            let hint = did_you_mean(&self.tool, names)
                .unwrap_or_else(|| format!("`mcpsync tools {server}` lists its tools"));
            let message = format!("it has no tool `{}`", self.tool.escape_debug());
            return Err(Diagnostic::error(Code::USAGE, message).with_hint(hint));
        };
        if !launch.filter.allows(&self.tool) {
            let hint = format!(
                "switch it on with `mcpsync enable {server} --tool {}`",
                shell_word(&self.tool)
            );
            return Err(self.failure("is switched off in the manifest").with_hint(hint));
        }
        arguments::read(&definition["inputSchema"], self.arguments.clone(), &self.words)
    }

    pub(super) fn failure(&self, what: &str) -> Diagnostic {
        Diagnostic::error(
            Code::TOOL_FAILED,
            format!("the tool `{}` {what}", self.tool.escape_debug()),
        )
    }
}

impl Supervisor {
    /// Starts or reaches the server, calls the tool once, and ends the server. `limit` is the time
    /// to start, unless the server has its own.
    ///
    /// # Errors
    /// If a signal came.
    #[doc(hidden)]
    pub fn call(
        &self,
        launch: &Launch,
        call: &ToolCall,
        limit: Duration,
    ) -> Result<CallOutcome, Diagnostic> {
        let limit = launch.startup_timeout.unwrap_or(limit);
        let probe =
            self.executor.block_on(super::probe(launch, limit, Task::Call(launch, call)))?;
        Ok(match probe.handshake {
            Some(handshake) => CallOutcome {
                result: Some(handshake.result),
                diagnostics: Vec::new(),
                stderr: Vec::new(),
            },
            None => {
                CallOutcome { result: None, diagnostics: probe.diagnostics, stderr: probe.stderr }
            }
        })
    }
}
