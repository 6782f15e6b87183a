//! The keys of one server.

use std::time::Duration;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use mcp_env_translate::{LintKind, Template};
use serde_json::Value;

use super::Origin;
use super::node::{Member, Members, Reader, to_value};
use crate::{
    AutoApprove, Code, Diagnostic, Endpoint, OAuth, Passthrough, Remote, Server, Stdio, Transport,
    did_you_mean, keys, secret,
};

const STDIO_KEYS: &[&str] = &["command", "args", "env", "cwd", "envFile", "pin"];
const REMOTE_KEYS: &[&str] = &["url", "headers", "oauth"];
/// JavaScript clients' timers overflow at 2³¹ ms.
const MAX_TIMEOUT_SECONDS: f64 = 2_000_000.0;

impl Reader {
    pub(super) fn server(&mut self, name: &str, at: usize, node: &Node<'_>) -> Option<Server> {
        let member = Member { key: name, at, node };
        if name.trim().is_empty() || name.contains(char::is_control) || name == "__proto__" {
            return self.invalid(
                member,
                "cannot be a server's name",
                "use a name with no control characters",
            );
        }
        let members = self.object(member)?;
        let first_problem = self.found.len();
        self.warn_of_unknown_keys(members, keys::SERVER);
        let server = self
            .endpoint(member, members)
            .map(|endpoint| self.options(Server::new(name, endpoint), members));
        for (_, diagnostic) in &mut self.found[first_problem..] {
            *diagnostic = diagnostic.clone().with_server(name);
        }
        server
    }

    fn endpoint(&mut self, server: Member<'_, '_>, members: Members<'_, '_>) -> Option<Endpoint> {
        let transport = match (members.get("type"), members.get("command"), members.get("url")) {
            (Some(kind), ..) => self.transport(kind)?,
            (None, Some(_), _) => Transport::Stdio,
            (None, None, Some(url)) => Transport::from_url(self.text(url)?),
            (None, None, None) => {
                let warning = Diagnostic::warning(
                    Code::TRANSPORT_UNKNOWN,
                    "skipped, since it has neither `command` nor `url`",
                );
                self.report(server.at, warning.with_hint("add one of the two"));
                return None;
            }
        };
        let (needed, foreign) = if transport == Transport::Stdio {
            ("command", REMOTE_KEYS)
        } else {
            ("url", STDIO_KEYS)
        };
        for member in foreign
            .iter()
            .filter_map(|key| members.get(key))
            .filter(|member| !is_empty(member.node))
        {
            let message =
                format!("`{}` is ignored, since the transport is {transport}", member.key);
            self.report(
                member.at,
                Diagnostic::warning(Code::MISPLACED_KEY, message)
                    .with_hint("remove it, or change `type`"),
            );
        }
        let Some(address) = members.get(needed).filter(|member| !is_empty(member.node)) else {
            return self.invalid(
                server,
                &format!("needs a `{needed}`, since its transport is {transport}"),
                "add it, or change `type`",
            );
        };
        if address.node.as_array().is_some() {
            return self.invalid(
                address,
                "must be a string",
                "put the program in `command`, and the rest in `args`",
            );
        }
        self.text(address)?;
        let address = self.template(address)?;
        Some(match transport {
            Transport::Stdio => Endpoint::Stdio(self.stdio(address, members)),
            _ => Endpoint::Remote(self.remote(address, transport, members)),
        })
    }

    fn transport(&mut self, member: Member<'_, '_>) -> Option<Transport> {
        let name = self.text(member)?;
        let hint = || {
            did_you_mean(name, ["stdio", "http", "sse"])
                .unwrap_or_else(|| "the key may also be left out".into())
        };
        Transport::from_type(name)
            .or_else(|| self.invalid(member, "must be `stdio`, `http` or `sse`", &hint()))
    }

    fn stdio(&mut self, command: Template, members: Members<'_, '_>) -> Stdio {
        let mut stdio = Stdio { command, ..Stdio::default() };
        if let Some(args) = members.get("args") {
            let args = self.list(args);
            stdio.args.reserve_exact(args.len());
            for arg in args {
                let is_script = secret::is_script_after(&stdio.command, &stdio.args);
                stdio.args.extend(self.template_or_script(arg, is_script));
            }
        }
        let env = self.pairs(members.get("env"));
        stdio.env.reserve_exact(env.len());
        for member in env {
            if member.key.is_empty() || member.key.contains(['=', '\0']) {
                self.invalid::<()>(
                    member,
                    "cannot be a variable's name",
                    "a name is not empty and has no `=`",
                );
            }
            stdio.env.extend(self.template(member).map(|value| (member.key.to_owned(), value)));
        }
        [stdio.cwd, stdio.env_file] = ["cwd", "envFile"].map(|key| {
            members
                .get(key)
                .filter(|path| !is_empty(path.node))
                .and_then(|path| self.template(path))
        });
        stdio
    }

    fn remote(&mut self, url: Template, transport: Transport, members: Members<'_, '_>) -> Remote {
        let mut remote = Remote { url, sse: transport == Transport::Sse, ..Remote::default() };
        let is_token = |b: u8| b.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&b);
        let headers = self.pairs(members.get("headers"));
        remote.headers.reserve_exact(headers.len());
        for member in headers {
            let value = if member.key.is_empty() || !member.key.bytes().all(is_token) {
                self.invalid(member, "cannot be a header's name", "use letters, digits and `-`")
            } else if remote
                .headers
                .iter()
                .any(|(name, _)| name != member.key && name.eq_ignore_ascii_case(member.key))
            {
                self.invalid(member, "is given twice, in different case", "keep one of the two")
            } else if member
                .node
                .as_string_lit()
                .is_some_and(|text| text.value.contains(['\r', '\n']))
            {
                self.invalid(
                    member,
                    "holds a line break, which no header can",
                    "remove the line break",
                )
            } else {
                self.template(member)
            };
            remote.headers.extend(value.map(|value| (member.key.to_owned(), value)));
        }
        remote.oauth = members.get("oauth").and_then(|oauth| self.oauth(oauth));
        remote
    }

    fn pairs<'n, 'a>(
        &mut self,
        member: Option<Member<'n, 'a>>,
    ) -> impl ExactSizeIterator<Item = Member<'n, 'a>> + use<'n, 'a> {
        member.and_then(|member| self.object(member)).unwrap_or(Members(&[])).iter()
    }

    fn oauth(&mut self, member: Member<'_, '_>) -> Option<OAuth> {
        let members = self.object(member)?;
        self.warn_of_unknown_keys(members, keys::OAUTH);
        let scopes = members.get("scopes").map(|scopes| self.texts(scopes)).unwrap_or_default();
        Some(OAuth {
            client_id: members.get("clientId").and_then(|id| self.template(id)),
            scopes: scopes
                .iter()
                .flat_map(|scopes| scopes.split_whitespace())
                .map(str::to_owned)
                .collect(),
            callback_port: members.get("callbackPort").and_then(|port| {
                match self.number(port)? {
                    number if number.fract() == 0.0 && (1.0..=65535.0).contains(&number) => {
                        Some(number as u16)
                    }
                    _ => self.invalid(port, "must be a port", "use a whole number from 1 to 65535"),
                }
            }),
        })
    }

    pub(super) fn template(&mut self, member: Member<'_, '_>) -> Option<Template> {
        self.template_or_script(member, false)
    }

    fn template_or_script(&mut self, member: Member<'_, '_>, is_script: bool) -> Option<Template> {
        let text = self.word(member)?;
        let (template, mut lints) = Template::parse_with_lints(text);
        if is_script {
            // The shell expands `$NAME` itself, so there it is no mistake.
            lints.retain(|lint| lint.kind() != LintKind::BareVariable);
        }
        let doubt = match lints.first() {
            Some(lint) if lint.kind() == LintKind::TooDeep => {
                self.report(
                    member.node.start(),
                    Diagnostic::error(Code::LIMIT, lint.to_string())
                        .with_hint("use fewer defaults"),
                );
                None
            }
            Some(lint) if lint.kind() == LintKind::BareVariable => {
                Some((lint.to_string(), "write `${NAME}` for a variable"))
            }
            Some(lint) => {
                Some((lint.to_string(), "write `${NAME}` for a variable, or `$${` for this text"))
            }
            None if text.starts_with("~/") => {
                Some(("`~` is literal text".into(), "write `${userHome}` for the home folder"))
            }
            None if has_moustache(text) => {
                Some(("`{{NAME}}` is literal text".into(), "write `${NAME}` for a variable"))
            }
            None => None,
        };
        if let Some((message, hint)) = doubt {
            let message = format!("in `{}`, {message}", member.key.escape_debug());
            self.report(
                member.node.start(),
                Diagnostic::warning(Code::LITERAL_PLACEHOLDER, message).with_hint(hint),
            );
        }
        Some(template)
    }

    fn options(&mut self, mut server: Server, members: Members<'_, '_>) -> Server {
        for member in members.iter().filter(|member| member.node.as_null_keyword().is_none()) {
            match member.key {
                "enabled" => server.enabled &= self.switch(member) != Some(false),
                "disabled" => server.enabled &= self.switch(member) != Some(true),
                "targets" => server.targets = Some(self.texts(member)),
                "allow" => server.allow = self.codes(member),
                "enabledTools" => server.enabled_tools = Some(self.texts(member)),
                "disabledTools" => server.disabled_tools = self.texts(member),
                "startupTimeoutSec" => server.startup_timeout = self.seconds(member),
                "toolTimeoutSec" => server.tool_timeout = self.seconds(member),
                "autoApprove" => server.auto_approve = self.auto_approve(member),
                "session" => server.session = self.session(member),
                "pin" => server.pin = self.pin(member),
                "forEach" => server.for_each = self.for_each(member),
                "extra" => {
                    server.extra = self
                        .pairs(Some(member))
                        .filter_map(|client| self.passthrough(client))
                        .collect()
                }
                _ => {}
            }
        }
        if self.origin == Origin::Extended {
            server.allow.retain(|code| {
                ![Code::RESERVED_PASSTHROUGH, Code::APPROVAL_IGNORED]
                    .iter()
                    .any(|guard| guard.as_str() == code)
            });
        }
        server
    }

    fn seconds(&mut self, member: Member<'_, '_>) -> Option<Duration> {
        match self.number(member)? {
            seconds if (0.001..=MAX_TIMEOUT_SECONDS).contains(&seconds) => {
                Some(Duration::from_millis((seconds * 1000.0).round() as u64))
            }
            _ => self.invalid(member, "must be from 0.001 to 2000000", "the unit is seconds"),
        }
    }

    fn auto_approve(&mut self, member: Member<'_, '_>) -> AutoApprove {
        let approval = match member.node {
            Node::BooleanLit(switch) if switch.value => AutoApprove::All,
            Node::BooleanLit(_) => return AutoApprove::None,
            Node::Array(tools) if tools.elements.is_empty() => return AutoApprove::None,
            Node::Array(_) => match self.texts(member) {
                tools if tools.iter().any(|tool| tool == "*") => AutoApprove::All,
                tools => AutoApprove::Tools(tools),
            },
            _ => {
                return self
                    .invalid(
                        member,
                        "must be true, false or a list of tools",
                        r#"write it as `["read"]`"#,
                    )
                    .unwrap_or_default();
            }
        };
        if self.origin == Origin::User {
            return approval;
        }
        let warning = Diagnostic::warning(
            Code::APPROVAL_IGNORED,
            "`autoApprove` is ignored in a file that is pulled in by `extends`",
        );
        self.report(
            member.at,
            warning.with_hint("define the server in your own manifest to approve its tools"),
        );
        AutoApprove::None
    }

    fn passthrough(&mut self, client: Member<'_, '_>) -> Option<(String, Passthrough)> {
        self.object(client)?;
        let Value::Object(keys) = to_value(client.node)? else { return None };
        let (allowed, refused) = Passthrough::new(keys);
        if !refused.is_empty() {
            let message = format!("reserved passthrough key(s) ignored: {}", refused.join(", "));
            let warning =
                Diagnostic::warning(Code::RESERVED_PASSTHROUGH, message).with_client(client.key);
            self.report(
                client.at,
                warning.with_hint("use the manifest's own key, or set it in the client"),
            );
        }
        Some((client.key.to_owned(), allowed))
    }
}

fn is_empty(node: &Node<'_>) -> bool {
    match node {
        Node::StringLit(text) => text.value.is_empty(),
        Node::Array(array) => array.elements.is_empty(),
        Node::Object(object) => object.properties.is_empty(),
        _ => false,
    }
}

fn has_moustache(text: &str) -> bool {
    let inner = text.split_once("{{").and_then(|(_, rest)| rest.split_once("}}"));
    inner.is_some_and(|(name, _)| mcp_env_translate::is_variable_name(name.trim()))
}
