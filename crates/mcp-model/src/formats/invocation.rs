//! The arguments of an entry that starts `mcpsync run`.
//!
//! They stand in users' files, so every later release must read them. Placeholders have the `$<VAR>`
//! spelling, and any other sign that some client would act on is percent-encoded.

use std::fmt::Write;
use std::time::Duration;

use mcp_env_translate::Template;

use crate::pin::Runtime;
use crate::{
    Code, Diagnostic, Endpoint, Grant, OAuth, Remote, Resource, Server, Stdio, TokenAuthMethod,
};

const FORMAT: &str = "--entry=1";

/// All that `mcpsync run` needs to start or reach one server.
///
/// ```
/// use mcp_model::{Invocation, Server};
///
/// let entry = serde_json::json!({ "command": "db", "args": ["${DSN}"] });
/// let invocation = Invocation::new(Server::from_json("db", &entry)?.0.unwrap());
/// let args = invocation.to_args();
/// assert_eq!(args, ["run", "--entry=1", "--name=db", "--", "db", "$<DSN>"]);
/// assert_eq!(Invocation::from_args(&args), Ok(invocation));
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Invocation {
    /// The server. Only its name, endpoint, session, `.env` files, tool filter and time limits are
    /// passed on.
    pub server: Server,
    /// The project root, if the client names it. It is the last argument before any `--`, and is not encoded.
    pub root: Option<String>,
    /// A file in the project root, by which that is found from the folder in which the client starts the server.
    pub root_marker: Option<String>,
    /// Variables and their declared types.
    pub types: Vec<(String, String)>,
    /// The client turns an unset variable into an empty one on the way.
    pub empty_is_unset: bool,
    /// The entry is of the user's own manifest, so it gets the user's values, not a project's.
    pub is_users: bool,
}

impl Invocation {
    /// What comes before a variable's name where a client passes it under an alias, because the
    /// reference may arrive as text and must then not hide the inherited variable.
    pub const ALIAS_PREFIX: &str = "MCPSYNC_VAR_";
    /// What comes before the number of a prompt's answer.
    pub const INPUT_PREFIX: &str = "MCPSYNC_INPUT_";
    /// What comes before the project root.
    pub const ROOT_FLAG: &str = "--root=";

    /// The server alone.
    pub fn new(server: Server) -> Self {
        Self {
            server,
            root: None,
            root_marker: None,
            types: Vec::new(),
            empty_is_unset: false,
            is_users: false,
        }
    }

    /// Whether the arguments after `mcpsync` are an invocation, of any version.
    pub fn is_spelled_by(args: &[impl AsRef<str>]) -> bool {
        matches!(args, [run, format, ..] if run.as_ref() == "run" && format.as_ref().starts_with("--entry="))
    }

    /// The arguments after `mcpsync`.
    pub fn to_args(&self) -> Vec<String> {
        let server = &self.server;
        let mut args = vec!["run".to_owned(), FORMAT.to_owned()];
        let mut flag = |name: &str, value: &str| args.push(format!("--{name}={}", encode(value)));
        flag("name", &server.name);
        if self.is_users {
            flag("owner", "user");
        }
        if let Some(session) = &server.session {
            flag("session", session);
        }
        for file in server.dotenv_in_use() {
            flag("dotenv", &format!("{file:#}"));
        }
        for (variable, kind) in &self.types {
            flag("type", &format!("{variable}={kind}"));
        }
        if let Some(tools) = &server.enabled_tools {
            if tools.is_empty() {
                flag("tools", "none");
            }
            for tool in tools {
                // An older release refuses the flag for a pattern, where it would take one for a name.
                flag(if tool.contains('*') { "only-matching" } else { "only-tool" }, tool);
            }
        }
        for tool in &server.disabled_tools {
            flag(if tool.contains('*') { "hide-matching" } else { "hide-tool" }, tool);
        }
        if let Some(limit) = server.startup_timeout {
            flag("startup-timeout", &limit.as_secs_f64().to_string());
        }
        if let Some(limit) = server.tool_timeout {
            flag("tool-timeout", &limit.as_secs_f64().to_string());
        }
        if server.starts_on_demand() && server.lazy == Some(true) {
            flag("start", "lazy");
        }
        if let Some(limit) = server.idle_timeout.filter(|_| server.starts_on_demand()) {
            flag("idle-timeout", &limit.as_secs_f64().to_string());
        }
        if self.empty_is_unset {
            flag("empty", "unset");
        }
        if let Some(file) = &self.root_marker {
            flag("root-has", file);
        }
        endpoint_flags(&server.endpoint, &mut flag);
        if let Some(root) = &self.root {
            args.push(format!("{}{root}", Self::ROOT_FLAG));
        }
        if let Endpoint::Stdio(stdio) = &server.endpoint {
            args.push("--".to_owned());
            for word in std::iter::once(&stdio.command).chain(&stdio.args) {
                args.push(encode(&format!("{word:#}")));
            }
        }
        args
    }

    /// Reads the arguments after `mcpsync`.
    ///
    /// # Errors
    /// If they are of a newer version, or were damaged.
    pub fn from_args(args: &[impl AsRef<str>]) -> Result<Self, Diagnostic> {
        if args.get(1).is_some_and(|format| format.as_ref() != FORMAT) {
            return Err(Diagnostic::error(
                Code::NEWER_VERSION,
                "this entry was written by a newer mcpsync",
            )
            .with_hint("upgrade mcpsync"));
        }
        Self::read(args.iter().skip(2).map(AsRef::as_ref)).ok_or_else(|| {
            Diagnostic::error(Code::USAGE, "the entry's arguments are not understood")
                .with_hint("upgrade mcpsync, or write the entry afresh with `mcpsync sync --force`")
        })
    }

    fn read<'a>(mut args: impl Iterator<Item = &'a str>) -> Option<Self> {
        let (mut stdio, mut remote) = (Stdio::default(), Remote::default());
        let mut invocation = Self::new(Server::new("", Endpoint::Stdio(Stdio::default())));
        let server = &mut invocation.server;
        for arg in args.by_ref().take_while(|arg| *arg != "--") {
            let (name, raw) = arg.strip_prefix("--")?.split_once('=')?;
            let value = if name == "root" { raw.to_owned() } else { decode(raw) };
            let pair = || {
                value.split_once('=').map(|(key, value)| (key.to_owned(), Template::parse(value)))
            };
            let seconds = || Duration::try_from_secs_f64(value.parse().ok()?).ok();
            match name {
                "name" => server.name = value,
                "owner" if value == "user" => invocation.is_users = true,
                "session" => server.session = Some(value),
                "dotenv" => server.dotenv.get_or_insert_default().push(Template::parse(&value)),
                "type" => invocation
                    .types
                    .push(pair().map(|(variable, kind)| (variable, kind.to_string()))?),
                "tools" => server.enabled_tools = Some(Vec::new()),
                "only-tool" | "only-matching" => {
                    server.enabled_tools.get_or_insert_default().push(value)
                }
                "hide-tool" | "hide-matching" => server.disabled_tools.push(value),
                "startup-timeout" => server.startup_timeout = Some(seconds()?),
                "tool-timeout" => server.tool_timeout = Some(seconds()?),
                "start" if value == "lazy" => server.lazy = Some(true),
                "idle-timeout" => server.idle_timeout = Some(seconds()?),
                "empty" => invocation.empty_is_unset = true,
                "root" => invocation.root = Some(value),
                "root-has" => invocation.root_marker = Some(value),
                "http" | "sse" => {
                    (remote.url, remote.sse) = (Template::parse(&value), name == "sse")
                }
                "header" => remote.headers.push(pair()?),
                "runtime" => stdio.runtime = Some(Runtime::parse(&value)?),
                "cwd" => stdio.cwd = Some(Template::parse(&value)),
                "env-file" => stdio.env_file = Some(Template::parse(&value)),
                "env" => stdio.env.push(pair()?),
                "oauth" => remote.oauth.get_or_insert_default().shared = value == "shared",
                _ => set_oauth(remote.oauth.as_mut()?, name, value)?,
            }
        }
        let mut words = args.map(|word| Template::parse(&decode(word)));
        server.endpoint = match words.next() {
            Some(command) => Endpoint::Stdio(Stdio { command, args: words.collect(), ..stdio }),
            None if remote.url == Template::default() => return None,
            None => Endpoint::Remote(remote),
        };
        Some(invocation)
    }
}

/// Calls `flag` with the name and value of each flag that describes the endpoint.
fn endpoint_flags(endpoint: &Endpoint, flag: &mut impl FnMut(&str, &str)) {
    match endpoint {
        Endpoint::Remote(remote) => {
            flag(if remote.sse { "sse" } else { "http" }, &format!("{:#}", remote.url));
            for (name, value) in &remote.headers {
                flag("header", &format!("{name}={value:#}"));
            }
            if let Some(oauth) = &remote.oauth {
                oauth_flags(oauth, flag);
            }
        }
        Endpoint::Stdio(stdio) => {
            if let Some(runtime) = &stdio.runtime {
                flag("runtime", runtime.as_str());
            }
            if let Some(cwd) = &stdio.cwd {
                flag("cwd", &format!("{cwd:#}"));
            }
            if let Some(file) = &stdio.env_file {
                flag("env-file", &format!("{file:#}"));
            }
            for (key, value) in &stdio.env {
                flag("env", &format!("{key}={value:#}"));
            }
        }
    }
}

fn oauth_flags(oauth: &OAuth, flag: &mut impl FnMut(&str, &str)) {
    flag("oauth", if oauth.shared { "shared" } else { "on" });
    let settings = [
        ("client-id", oauth.client_id.as_ref().map(|id| format!("{id:#}"))),
        ("client-secret", oauth.client_secret.as_ref().map(|secret| format!("{secret:#}"))),
        ("client-metadata", oauth.client_metadata_url.clone()),
        ("callback-port", oauth.callback_port.map(|port| port.to_string())),
        ("redirect", oauth.redirect_uri.clone()),
        ("grant", (oauth.grant == Grant::ClientCredentials).then(|| "client_credentials".into())),
        ("issuer", oauth.issuer.clone()),
        ("token-auth", oauth.token_auth_method.map(|method| method.name().into())),
    ];
    for (name, value) in settings {
        if let Some(value) = value {
            flag(name, &value);
        }
    }
    for scope in &oauth.scopes {
        flag("scope", scope);
    }
    match &oauth.resource {
        Resource::Published => {}
        Resource::Named(resource) => flag("resource", resource),
        Resource::LeftOut => flag("resource", ""),
    }
    for (name, value) in &oauth.authorize_params {
        flag("authorize-param", &format!("{name}={value}"));
    }
}

/// `None` if this is no flag of a login.
fn set_oauth(oauth: &mut OAuth, flag: &str, value: String) -> Option<()> {
    match flag {
        "client-id" => oauth.client_id = Some(Template::parse(&value)),
        "client-secret" => oauth.client_secret = Some(Template::parse(&value)),
        "client-metadata" => oauth.client_metadata_url = Some(value),
        "callback-port" => oauth.callback_port = Some(value.parse().ok()?),
        "redirect" => oauth.redirect_uri = Some(value),
        "grant" if value == "client_credentials" => oauth.grant = Grant::ClientCredentials,
        "scope" => oauth.scopes.push(value),
        "issuer" => oauth.issuer = Some(value),
        "token-auth" => oauth.token_auth_method = Some(TokenAuthMethod::named(&value)?),
        "resource" if value.is_empty() => oauth.resource = Resource::LeftOut,
        "resource" => oauth.resource = Resource::Named(value),
        "authorize-param" => {
            let (name, value) =
                value.split_once('=').filter(|(name, _)| !OAuth::OWN_PARAMS.contains(name))?;
            oauth.authorize_params.push((name.to_owned(), value.to_owned()));
        }
        _ => return None,
    }
    Some(())
}

/// The ASCII character that a `%` before `rest` stands for.
fn escaped(rest: &str) -> Option<char> {
    let digits =
        rest.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    u8::from_str_radix(digits, 16).ok().filter(u8::is_ascii).map(char::from)
}

fn encode(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let a_client_acts_on_it = match c {
            '%' => escaped(rest).is_some(),
            '$' => !rest.starts_with('<'),
            '{' => rest.starts_with("env:") || rest.starts_with("file:"),
            '~' => at == 0,
            _ => c == '`' || c.is_ascii_control(),
        };
        // Writing to a string cannot fail.
        let _ = if a_client_acts_on_it {
            write!(out, "%{:02X}", u32::from(c))
        } else {
            out.write_char(c)
        };
    }
    out
}

fn decode(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (c, rest) = escaped(piece).map_or(('%', piece), |c| (c, &piece[2..]));
        out.push(c);
        out.push_str(rest);
    }
    out
}
