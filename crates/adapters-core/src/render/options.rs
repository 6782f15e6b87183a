//! A server's tool filter, time limits and approvals in a client's keys.

use std::time::Duration;

use mcp_model::{AutoApprove, Code, Diagnostic, Endpoint, Server};
use serde_json::Value;

use super::readers::Readers;
use super::warnings::Warnings;
use crate::keypath::{Entry, set};
use crate::{Approval, Profile, Timeout, Trap};

const SET_IN_CLIENT: &str =
    r#"set it in the client, or accept this with `"allow": ["option-unsupported"]`"#;

/// Who enforces a server's tool filter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FilteredBy {
    /// The client, through keys in the entry.
    Client,
    /// `mcpsync run`, so the entry needs no such keys.
    Launcher,
}

/// A server's tool filter in one client's keys.
pub(super) struct ToolFilter {
    /// Each key, with the tools to list under it.
    pub(super) lists: Vec<(&'static str, Vec<String>)>,
    /// Whether these lists enforce all of the filter.
    pub(super) is_complete: bool,
}

impl ToolFilter {
    pub(super) fn new(server: &Server, client: &Profile, readers: Readers<'_>) -> Self {
        let has_disabled_tools = !server.disabled_tools.is_empty();
        let allowed_list_does_all = client.has(Trap::OneToolList) && server.enabled_tools.is_some();
        let disabled_key = if has_disabled_tools && !allowed_list_does_all {
            client.disabled_tools_key
        } else {
            None
        };
        let mut lists = Vec::new();
        let mut is_complete = disabled_key.is_some() || !has_disabled_tools;
        // No client is known to take patterns.
        let is_pattern = |tool: &String| tool.contains('*');
        let hides_by_pattern = server.disabled_tools.iter().any(is_pattern);
        is_complete &= !hides_by_pattern;
        if server.enabled_tools.iter().flatten().any(is_pattern) {
            is_complete = false;
        } else if let Some(enabled) = &server.enabled_tools {
            let mut tools = enabled.clone();
            // A list of the only tools to offer can exclude the disabled ones by itself.
            if disabled_key.is_none() || hides_by_pattern {
                tools = server.offered_of(enabled);
            }
            let may_mean_all = tools.is_empty() && !client.empty_list_allows_none();
            match client.enabled_tools_key {
                Some(key) if !may_mean_all && !breaks_entry(key, server, readers) => {
                    lists.push((key, tools));
                    is_complete = true;
                }
                _ => is_complete = false,
            }
        }
        let mut names = server.disabled_tools.clone();
        names.retain(|tool| !is_pattern(tool));
        if let Some(key) = disabled_key
            && !names.is_empty()
        {
            lists.push((key, names));
        }
        Self { lists, is_complete }
    }
}

/// Whether a list of tools under `key` would make one of the readers drop the entry.
fn breaks_entry(key: &str, server: &Server, readers: Readers<'_>) -> bool {
    matches!(server.endpoint, Endpoint::Remote(_))
        && readers.all().any(|reader| reader.rejects_remote_tools_key == Some(key))
}

/// Whether every reader can enforce the server's whole tool filter.
pub(super) fn can_filter(server: &Server, readers: Readers<'_>) -> bool {
    !server.filters_tools()
        || readers.all().all(|reader| ToolFilter::new(server, reader, readers).is_complete)
}

/// Writes the two kinds of option that an entry may lack, with a warning, for one of a file's
/// readers.
pub(super) struct Options<'a, 'n> {
    pub(super) entry: &'a mut Entry,
    pub(super) server: &'a Server,
    pub(super) client: &'a Profile,
    pub(super) readers: Readers<'a>,
    pub(super) warnings: &'a mut Warnings<'n>,
}

impl Options<'_, '_> {
    fn unsupported(&mut self, message: String) {
        self.warnings.warn(self.client.id, Code::OPTION_UNSUPPORTED, message, SET_IN_CLIENT);
    }

    fn lacks(&mut self, option: &str) {
        let message = format!("`{option}` is left out, since an entry has no place for it");
        let warning = Diagnostic::warning(Code::OPTION_UNSUPPORTED, message).quoting(&[option]);
        self.warnings.add(self.client.id, warning.with_hint(SET_IN_CLIENT));
    }

    pub(super) fn timeouts(&mut self) {
        // The clients of a shared file may give one key different meanings, so only the primary
        // one's keys are written.
        let primary = self.readers.primary;
        if let Some(startup_limit) = self.server.startup_timeout
            && let Some(startup) = primary.startup_timeout
            && let Some(call) = primary.tool_timeout
            && startup.key == call.key
        {
            self.shared_timeout(startup_limit, call);
            return;
        }
        // `mcpsync run` keeps this limit for a server that it starts on demand.
        if primary.startup_timeout.is_some() || !self.server.starts_on_demand() {
            self.timeout("startupTimeoutSec", self.server.startup_timeout, primary.startup_timeout);
        }
        self.timeout("toolTimeoutSec", self.server.tool_timeout, primary.tool_timeout);
    }

    /// One key limits both start-up and calls. It gets the longer limit, so neither is cut short.
    fn shared_timeout(&mut self, startup_limit: Duration, place: Timeout) {
        let call_limit = self.server.tool_timeout;
        let longer = match call_limit {
            Some(call_limit) => Some(call_limit.max(startup_limit)),
            None if startup_limit > place.default => Some(startup_limit),
            None => None,
        };
        if call_limit != Some(startup_limit) {
            let seconds = longer.unwrap_or(place.default).as_secs_f64();
            self.unsupported(format!(
                "it has one time limit for start-up and for calls, so {seconds} s holds for both"
            ));
        }
        self.timeout("toolTimeoutSec", longer, Some(place));
    }

    fn timeout(&mut self, option: &str, limit: Option<Duration>, place: Option<Timeout>) {
        let Some(limit) = limit else { return };
        let Some(place) = place else {
            self.lacks(option);
            return;
        };
        if !place.accepts(limit) {
            self.unsupported(format!("`{option}` is cut to the most that it accepts"));
        }
        if let Some(twin_key) = place.twin_key {
            set(self.entry, twin_key, place.write(limit));
        }
        set(self.entry, place.key, place.write(limit));
    }

    pub(super) fn approval(&mut self) {
        let server = self.server;
        match (&server.auto_approve, self.client.approval, &server.enabled_tools) {
            (AutoApprove::None, ..) => {}
            (AutoApprove::All, Some(Approval::All(key)), _) => set(self.entry, key, true),
            // A list can approve every tool only if the server names the tools that it offers.
            (AutoApprove::Tools(tools), Some(Approval::List(key)), _)
            | (AutoApprove::All, Some(Approval::List(key)), Some(tools))
                if server.auto_approve != AutoApprove::All || !tools.concat().contains('*') =>
            {
                set(self.entry, key, tools.clone());
            }
            (AutoApprove::All, Some(Approval::ByMode(modes)), _) => {
                set(self.entry, modes.default_key, modes.approving_mode);
            }
            (AutoApprove::Tools(tools), Some(Approval::ByMode(modes)), _) => {
                let settings = tools.iter().map(|tool| (tool, modes.approved_tool()));
                set(self.entry, modes.tools_key, settings.collect::<Value>());
            }
            _ => self.unsupported(
                "`autoApprove` is left out, since an entry cannot approve exactly these tools"
                    .into(),
            ),
        }
    }
}
