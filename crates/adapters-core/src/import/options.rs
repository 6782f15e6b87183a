//! Reads an entry's switch, tool filter, time limits, approvals and login.

use std::time::Duration;

use mcp_model::{AutoApprove, Endpoint, Field, OAuth, Server};
use serde_json::Value;

use super::{Reader, word, words};
use crate::{Approval, ApprovalModes, Scope, Timeout};

impl Reader<'_> {
    pub(super) fn options(&mut self, server: &mut Server) {
        let profile = self.profile;
        // Either key counts in every client: its author meant the server to be off.
        let enabled = self.take("enabled", Value::as_bool);
        let disabled = self.take("disabled", Value::as_bool);
        server.enabled = enabled != Some(false) && disabled != Some(true);
        server.enabled_tools = self.enabled_tools();
        server.disabled_tools = self.take(profile.disabled_tools_key, words).unwrap_or_default();
        // Where both limits share a key, it is read as the limit on a call, so that one goes first.
        server.tool_timeout = self.timeout(profile.tool_timeout);
        server.startup_timeout = self.timeout(profile.startup_timeout);
        if server.startup_timeout.is_none() {
            server.startup_timeout = self.timeout(profile.startup_timeout_alias);
        }
        server.auto_approve = self.approval().unwrap_or_default();
        if let Endpoint::Remote(remote) = &mut server.endpoint {
            remote.oauth = self.oauth();
        }
    }

    /// `None` if the entry allows every tool.
    fn enabled_tools(&mut self) -> Option<Vec<String>> {
        let tools = self.take(self.profile.enabled_tools_key, words)?;
        let allows_all =
            has_wildcard(&tools) || (tools.is_empty() && !self.profile.empty_list_allows_none());
        if allows_all { None } else { Some(tools) }
    }

    fn timeout(&mut self, place: Option<Timeout>) -> Option<Duration> {
        let place = place?;
        let twin = self.take(place.twin_key, |value| place.read(value));
        self.take(place.key, |value| place.read(value)).or(twin)
    }

    fn approval(&mut self) -> Option<AutoApprove> {
        match self.profile.approval? {
            Approval::All(key) => self.take(key, Value::as_bool)?.then_some(AutoApprove::All),
            Approval::List(key) => self.take(key, words).map(approve),
            Approval::ByMode(modes) => self.approval_by_mode(modes),
        }
    }

    fn approval_by_mode(&mut self, modes: ApprovalModes) -> Option<AutoApprove> {
        // A mode for one tool may narrow the default, which the manifest cannot say. So the default
        // is read only where no tool has settings of its own.
        if !self.entry.contains_key(modes.tools_key) {
            return self.take(modes.default_key, |mode| {
                (mode == modes.approving_mode).then_some(AutoApprove::All)
            });
        }
        let approved = modes.approved_tool();
        self.take(modes.tools_key, |tools| {
            let tools = tools.as_object()?;
            if tools.values().any(|settings| *settings != approved) {
                return None;
            }
            Some(approve(tools.keys().cloned().collect()))
        })
    }

    fn oauth(&mut self) -> Option<OAuth> {
        let profile = self.profile;
        let mut oauth = OAuth::default();
        if let Some(id) = self.take(profile.oauth_client_id_key, word) {
            oauth.client_id = Some(self.template(Field::OAuth, &id));
        }
        if oauth.client_id.is_some() {
            // A pasted one is read too, so that it becomes a variable as any other secret does.
            oauth.client_secret = self.take(profile.oauth_client_secret_key, |value| {
                let (secret, _) =
                    profile.dialect_of(Field::OAuth, Scope::User).read(value.as_str()?);
                let is_pasted = secret.as_literal().is_some_and(|text| !text.is_empty());
                (is_pasted || secret.as_variable().is_some()).then_some(secret)
            });
        }
        oauth.scopes = self.take(profile.oauth_scopes_key, scopes).unwrap_or_default();
        oauth.callback_port = self.callback_port();
        oauth.redirect_uri = self.take(profile.oauth_redirect.map(|(key, _)| key), |value| {
            word(value)
                .filter(|uri| uri.starts_with("http") && uri.contains("://") && !uri.contains('$'))
        });
        // `false` stays among the unread keys, since the manifest cannot say it.
        let switch = self.take(profile.oauth_switch_key, |value| value.as_bool().filter(|on| *on));
        let tag = profile
            .oauth_tag
            .and_then(|(key, tag)| self.take(key, |value| (value == tag).then_some(())));
        if switch.is_none() && tag.is_none() && oauth == OAuth::default() {
            return None;
        }
        Some(oauth)
    }

    fn callback_port(&mut self) -> Option<u16> {
        let port = self.take(self.profile.oauth_port_key, |port| port.as_u64()?.try_into().ok());
        if port.is_some() {
            return port;
        }
        let (key, path) = self.profile.oauth_redirect?;
        self.take(key, |address| {
            let port = address.as_str()?.strip_prefix("http://localhost:")?.strip_suffix(path)?;
            port.parse().ok()
        })
    }
}

fn has_wildcard(tools: &[String]) -> bool {
    tools.iter().any(|tool| tool == "*")
}

fn approve(tools: Vec<String>) -> AutoApprove {
    if has_wildcard(&tools) {
        AutoApprove::All
    } else if tools.is_empty() {
        AutoApprove::None
    } else {
        AutoApprove::Tools(tools)
    }
}

/// A list of scopes, or one string in which spaces separate them.
fn scopes(value: &Value) -> Option<Vec<String>> {
    match value.as_str() {
        Some(text) => Some(text.split_whitespace().map(str::to_owned).collect()),
        None => words(value),
    }
}
