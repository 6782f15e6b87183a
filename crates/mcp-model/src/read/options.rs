//! The keys of a server that do not depend on its transport.

use std::collections::HashMap;
use std::time::Duration;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

use super::node::{Member, Members, Reader, is_comment, to_value};
use super::server::{EntryKind, merge_by_key};
use crate::passthrough::restricts;
use crate::{AutoApprove, Code, Diagnostic, Passthrough, Server};

/// JavaScript clients' timers overflow at 2³¹ ms.
const MAX_TIMEOUT_SECONDS: f64 = 2_000_000.0;

impl Reader {
    /// Sets each option that the entry has. A `null` gives an option its default.
    pub(super) fn set_options(
        &mut self,
        server: &mut Server,
        members: Members<'_, '_>,
        kind: EntryKind,
    ) {
        for member in members.iter() {
            let value = member.unless_null();
            match member.key {
                "targets" => server.targets = value.map(|list| self.texts(list)),
                "allow" => server.allow = value.map(|list| self.codes(list)).unwrap_or_default(),
                "groups" => server.groups = value.map(|list| self.texts(list)).unwrap_or_default(),
                "enabledTools" => server.enabled_tools = value.map(|list| self.texts(list)),
                "disabledTools" => {
                    server.disabled_tools = value.map(|list| self.texts(list)).unwrap_or_default();
                }
                "startupTimeoutSec" => {
                    server.startup_timeout = value.and_then(|limit| self.seconds(limit))
                }
                "toolTimeoutSec" => {
                    server.tool_timeout = value.and_then(|limit| self.seconds(limit))
                }
                "autoApprove" => {
                    server.auto_approve =
                        value.and_then(|tools| self.auto_approve(tools)).unwrap_or_default();
                }
                "session" => server.session = value.and_then(|name| self.session(name)),
                "lazy" => server.lazy = value.and_then(|lazy| self.boolean(lazy)),
                "idleTimeoutSec" => {
                    server.idle_timeout = value.and_then(|limit| self.seconds(limit))
                }
                "dotenv" => server.dotenv = value.map(|files| self.dotenv(files)),
                "pin" => server.pin = value.and_then(|pin| self.pin(pin)),
                "forEach" => server.for_each = value.and_then(|search| self.for_each(search)),
                "extra" if member.is_null() => server.extra.clear(),
                "extra" => self.set_extra(&mut server.extra, member, kind),
                _ => {}
            }
        }
        // These change the lists, and do not replace them, so what a lower layer hides later holds
        // too.
        if let Some(tools) = members.get("showTools") {
            for tool in self.texts(tools) {
                server.show_tool(&tool);
            }
        }
        if let Some(tools) = members.get("hideTools") {
            for tool in self.texts(tools) {
                server.hide_tool(&tool);
            }
        }
        // These two keys are one switch. If they disagree, the server is off.
        if members.get_or_null("enabled").is_some() || members.get_or_null("disabled").is_some() {
            let enabled = members.get("enabled").and_then(|member| self.boolean(member));
            let disabled = members.get("disabled").and_then(|member| self.boolean(member));
            server.enabled = enabled != Some(false) && disabled != Some(true);
        }
    }

    fn seconds(&mut self, member: Member<'_, '_>) -> Option<Duration> {
        let seconds = self.number(member)?;
        if !(0.001..=MAX_TIMEOUT_SECONDS).contains(&seconds) {
            return self.invalid(member, "must be from 0.001 to 2000000", "the unit is seconds");
        }
        Some(Duration::from_millis((seconds * 1000.0).round() as u64))
    }

    fn auto_approve(&mut self, member: Member<'_, '_>) -> Option<AutoApprove> {
        match member.node {
            Node::BooleanLit(boolean) if boolean.value => Some(AutoApprove::All),
            Node::BooleanLit(_) => Some(AutoApprove::None),
            Node::Array(tools) if tools.elements.is_empty() => Some(AutoApprove::None),
            Node::Array(_) => {
                let tools = self.texts(member);
                let has_all = tools.iter().any(|tool| tool == "*");
                Some(if has_all { AutoApprove::All } else { AutoApprove::Tools(tools) })
            }
            _ => {
                let problem = "must be true, false or a list of tools";
                self.invalid(member, problem, r#"write it as `["read"]`"#)
            }
        }
    }

    /// Merges by client, and within a client by key.
    fn set_extra(
        &mut self,
        extra: &mut Vec<(String, Passthrough)>,
        member: Member<'_, '_>,
        kind: EntryKind,
    ) {
        let Some(clients) = self.object(member) else { return };
        let inherited: HashMap<_, _> =
            extra.iter().map(|(client, keys)| (client.as_str(), keys.as_map())).collect();
        let mut changes = Vec::new();
        for client in clients.iter().filter(|client| !is_comment(client.key)) {
            let keys = if kind.removes(client) {
                None
            } else {
                let keys = inherited.get(client.key).copied().cloned().unwrap_or_default();
                self.passthrough(keys, client, kind)
            };
            changes.push((client.key.to_owned(), keys));
        }
        merge_by_key(extra, changes, str::to_owned);
    }

    fn passthrough(
        &mut self,
        mut keys: Map<String, Value>,
        client: Member<'_, '_>,
        kind: EntryKind,
    ) -> Option<Passthrough> {
        for member in self.object(client)?.iter() {
            if !kind.removes(member) {
                self.note_nulls(member.node, client.key);
            }
            let value = to_value(member.node).unwrap_or_default();
            if !value.is_null() && restricts(member.key, &value) {
                let message = format!(
                    "`{}` would restrict the server, but `extra` cannot set it",
                    member.key.escape_debug()
                );
                let hint =
                    "use the server's `enabledTools`, `disabledTools`, `enabled` or `targets`";
                let error = Diagnostic::error(Code::RESERVED_PASSTHROUGH, message).with_hint(hint);
                self.report(member.key_offset, error.with_client(client.key));
                continue;
            }
            keys.insert(member.key.to_owned(), value);
        }
        keys.retain(|_, value| !value.is_null());
        let (allowed, refused) = Passthrough::new(keys);
        if !refused.is_empty() {
            let message = format!("reserved passthrough key(s) ignored: {}", refused.join(", "));
            let warning = Diagnostic::warning(Code::RESERVED_PASSTHROUGH, message)
                .with_client(client.key)
                .with_hint("use the manifest's own key, or set it in the client");
            self.report(client.key_offset, warning);
        }
        Some(allowed)
    }

    /// Says of each `null` in `node`, at any depth, that the client will not get it.
    fn note_nulls(&mut self, node: &Node<'_>, client: &str) {
        match node {
            Node::NullKeyword(_) => {
                let note = Diagnostic::note(Code::NULL_IGNORED, "a `null` in `extra` is left out")
                    .with_client(client)
                    .with_hint("remove it, or give it a value");
                self.report(node.start(), note);
            }
            Node::Array(array) => {
                for item in &array.elements {
                    self.note_nulls(item, client);
                }
            }
            Node::Object(object) => {
                for member in &object.properties {
                    self.note_nulls(&member.value, client);
                }
            }
            _ => {}
        }
    }
}
