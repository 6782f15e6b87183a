//! The keys that say how a server is started or reached.

use std::collections::HashMap;

use jsonc_parser::ast::Value as Node;
use mcp_env_translate::Template;

use super::node::{Member, Members, Reader};
use super::server::{EntryKind, merge_by_key};
use crate::{Code, Diagnostic, Endpoint, Remote, Server, Stdio, Transport, command, did_you_mean};

const STDIO_KEYS: &[&str] = &["command", "args", "env", "cwd", "envFile", "pin"];
const REMOTE_KEYS: &[&str] = &["url", "headers", "oauth"];

impl Reader {
    /// An endpoint that has only its command, or its URL and transport.
    pub(super) fn endpoint(
        &mut self,
        entry: Member<'_, '_>,
        members: Members<'_, '_>,
    ) -> Option<Endpoint> {
        let transport = if let Some(written) = members.get("type") {
            self.transport(written)?
        } else if members.get("command").is_some() {
            Transport::Stdio
        } else if let Some(url) = members.get("url") {
            Transport::from_url(self.text(url)?)
        } else {
            let message = "skipped, since it has neither `command` nor `url`";
            let warning = Diagnostic::warning(Code::TRANSPORT_UNKNOWN, message).quoting(&[]);
            self.report(entry.key_offset, warning.with_hint("add one of the two"));
            return None;
        };
        self.report_misplaced_keys(members, transport);

        let key = address_key(transport);
        let Some(address) = members.get(key).filter(|member| !is_empty(member.node)) else {
            let problem = format!("needs a `{key}`, since its transport is {transport}");
            self.refuse_quoting(entry, &problem, &[key], "add it, or change `type`");
            return None;
        };
        if address.node.as_array().is_some() {
            let hint = "put the program in `command`, and the rest in `args`";
            return self.invalid(address, "must be a string", hint);
        }
        // A template may be written as a number, but an address may not.
        self.text(address)?;
        let address = self.template(address)?;
        Some(match transport {
            Transport::Stdio => Endpoint::Stdio(Stdio { command: address, ..Stdio::default() }),
            _ => {
                let sse = transport == Transport::Sse;
                Endpoint::Remote(Remote { url: address, sse, ..Remote::default() })
            }
        })
    }

    /// A patch keeps the command or the URL, so its `type` can only choose between HTTP and SSE.
    pub(super) fn patch_transport(&mut self, server: &mut Server, members: Members<'_, '_>) {
        let key = address_key(server.transport());
        if let Some(removal) = members.get_or_null(key) {
            let hint = r#"write `"enabled": false` to switch the server off"#;
            self.refuse(removal, "cannot be removed", hint);
        }
        if let Some(member) = members.get_or_null("type") {
            let wanted = if member.is_null() { None } else { self.transport(member) };
            match (&mut server.endpoint, wanted) {
                (Endpoint::Stdio(_), None | Some(Transport::Stdio)) => {}
                (Endpoint::Remote(remote), None) => {
                    remote.sse = Transport::from_url(&remote.url.to_string()) == Transport::Sse;
                }
                (Endpoint::Remote(remote), Some(Transport::Http)) => remote.sse = false,
                (Endpoint::Remote(remote), Some(Transport::Sse)) => remote.sse = true,
                (_, Some(other)) => {
                    let problem = format!("does not fit the inherited server, which has a `{key}`");
                    let hint = format!("add a `{}` to replace that server", address_key(other));
                    self.refuse_quoting(member, &problem, &[key], &hint);
                }
            }
        }
        self.report_misplaced_keys(members, server.transport());
    }

    fn transport(&mut self, member: Member<'_, '_>) -> Option<Transport> {
        let name = self.text(member)?;
        Transport::from_type(name).or_else(|| {
            let hint = did_you_mean(name, ["stdio", "http", "sse"])
                .unwrap_or_else(|| "the key may also be left out".into());
            self.invalid(member, "must be `stdio`, `http` or `sse`", &hint)
        })
    }

    fn report_misplaced_keys(&mut self, members: Members<'_, '_>, transport: Transport) {
        let misplaced = if transport == Transport::Stdio { REMOTE_KEYS } else { STDIO_KEYS };
        for key in misplaced {
            if let Some(member) = members.get(key)
                && !is_empty(member.node)
            {
                let message = format!("`{key}` has no effect, since the transport is {transport}");
                let hint = match *key {
                    "env" | "envFile" => {
                        "a remote server gets values only in `headers` or its `url`"
                    }
                    _ => "remove it, or change `type`",
                };
                let warning = Diagnostic::warning(Code::MISPLACED_KEY, message)
                    .quoting(&[key])
                    .with_hint(hint);
                // A `pin` says nothing that the server would get.
                if *key == "pin" {
                    self.report(member.key_offset, warning);
                } else {
                    self.report_loss(member.key_offset, warning);
                }
            }
        }
    }

    /// Sets every key but `command`, `url` and `type`. A `null` gives a key its default.
    pub(super) fn set_endpoint_keys(
        &mut self,
        endpoint: &mut Endpoint,
        members: Members<'_, '_>,
        kind: EntryKind,
    ) {
        for member in members.iter() {
            match (&mut *endpoint, member.key) {
                (Endpoint::Stdio(stdio), "args") => stdio.args = self.args(member, &stdio.command),
                (Endpoint::Stdio(stdio), "env") => self.set_env(&mut stdio.env, member, kind),
                (Endpoint::Stdio(stdio), "cwd") => stdio.cwd = self.path(member),
                (Endpoint::Stdio(stdio), "envFile") => stdio.env_file = self.path(member),
                (Endpoint::Remote(remote), "headers") => {
                    self.set_headers(&mut remote.headers, member, kind);
                }
                (Endpoint::Remote(remote), "oauth") => {
                    remote.oauth = self.oauth(remote.oauth.take(), member);
                }
                _ => {}
            }
        }
    }

    fn args(&mut self, member: Member<'_, '_>, command: &Template) -> Vec<Template> {
        if member.is_null() {
            return Vec::new();
        }
        let items = self.list(member);
        let mut args = Vec::with_capacity(items.len());
        for item in items {
            let is_script = command::is_script_after(command, &args);
            args.extend(if is_script { self.script(item) } else { self.template(item) });
        }
        args
    }

    pub(super) fn path(&mut self, member: Member<'_, '_>) -> Option<Template> {
        if member.is_null() || is_empty(member.node) {
            return None;
        }
        self.template(member)
    }

    fn set_env(
        &mut self,
        env: &mut Vec<(String, Template)>,
        member: Member<'_, '_>,
        kind: EntryKind,
    ) {
        if member.is_null() {
            env.clear();
            return;
        }
        let Some(variables) = self.object(member) else { return };
        let mut changes = Vec::with_capacity(variables.0.len());
        for variable in variables.iter() {
            if variable.key.is_empty() || variable.key.contains(['=', '\0']) {
                let hint = "a name is not empty and has no `=`";
                self.refuse(variable, "cannot be a variable's name", hint);
            }
            let value = if kind.removes(variable) { None } else { self.template(variable) };
            changes.push((variable.key.to_owned(), value));
        }
        merge_by_key(env, changes, str::to_owned);
    }

    fn set_headers(
        &mut self,
        headers: &mut Vec<(String, Template)>,
        member: Member<'_, '_>,
        kind: EntryKind,
    ) {
        if member.is_null() {
            headers.clear();
            return;
        }
        let Some(written) = self.object(member) else { return };
        let mut spellings = HashMap::new();
        let mut changes = Vec::with_capacity(written.0.len());
        for header in written.iter() {
            let first_spelling =
                *spellings.entry(header.key.to_ascii_lowercase()).or_insert(header.key);
            let value = if first_spelling != header.key {
                self.invalid(header, "is given twice, in different case", "keep one of the two")
            } else if kind.removes(header) {
                None
            } else {
                self.header(header)
            };
            changes.push((header.key.to_owned(), value));
        }
        merge_by_key(headers, changes, str::to_ascii_lowercase);
    }

    fn header(&mut self, header: Member<'_, '_>) -> Option<Template> {
        let is_allowed = |b: u8| b.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&b);
        if header.key.is_empty() || !header.key.bytes().all(is_allowed) {
            return self.invalid(
                header,
                "cannot be a header's name",
                "use letters, digits and `-`",
            );
        }
        if header.node.as_string_lit().is_some_and(|text| text.value.contains(['\r', '\n'])) {
            let problem = "holds a line break, which no header can";
            return self.invalid(header, problem, "remove the line break");
        }
        self.template(header)
    }
}

/// The key that a server of this transport cannot do without.
fn address_key(transport: Transport) -> &'static str {
    if transport == Transport::Stdio { "command" } else { "url" }
}

fn is_empty(node: &Node<'_>) -> bool {
    match node {
        Node::StringLit(text) => text.value.is_empty(),
        Node::Array(array) => array.elements.is_empty(),
        Node::Object(object) => object.properties.is_empty(),
        _ => false,
    }
}
