//! What one server is, apart from any client.

use std::fmt;
use std::time::Duration;

use camino::Utf8PathBuf;
use mcp_env_translate::Template;

use crate::pattern::Patterns;
use crate::{OAuth, Passthrough, Transport, pin};

/// One MCP server.
///
/// ```
/// use mcp_model::{Endpoint, Server, Stdio};
///
/// let mut stdio = Stdio::default();
/// stdio.command = "db-server".into();
/// stdio.env.push(("DSN".into(), "${DATABASE_URL}".into()));
/// let server = Server::new("db", Endpoint::Stdio(stdio));
///
/// assert_eq!(server.variables(), ["DATABASE_URL"]);
/// assert_eq!(server.to_json()["env"]["DSN"], "${DATABASE_URL}");
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Server {
    /// Its key in `mcpServers`.
    pub name: String,
    /// How it is started or reached.
    pub endpoint: Endpoint,
    /// Whether clients should use it.
    pub enabled: bool,
    /// Its groups. If it has any, it is on only while one of them is in use.
    pub groups: Vec<String>,
    /// The only clients that get it; `None` for all.
    pub targets: Option<Vec<String>>,
    /// Codes of the warnings that are accepted for it.
    pub allow: Vec<String>,
    /// The only tools to offer; `None` for all.
    pub enabled_tools: Option<Vec<String>>,
    /// Tools not to offer.
    pub disabled_tools: Vec<String>,
    /// How long it may take to start.
    pub startup_timeout: Option<Duration>,
    /// How long a tool call may take.
    pub tool_timeout: Option<Duration>,
    /// Tools that may run without asking.
    pub auto_approve: AutoApprove,
    /// The session that fills its variables first.
    pub session: Option<String>,
    /// The `.env` files that fill its variables, relative to the project root. Later ones win.
    pub dotenv: Option<Vec<Template>>,
    /// Whether its program starts only at the first request that needs it; `None` leaves that to the manifest.
    pub lazy: Option<bool>,
    /// How long its program may be idle before it is stopped.
    pub idle_timeout: Option<Duration>,
    /// What pinning it takes besides its command.
    pub pin: Option<Box<pin::Settings>>,
    /// The folders of the bases that it is inherited from, the highest first. A pin in one of them
    /// applies if the project has none. No manifest says this; whoever reads the files fills it in.
    pub base_folders: Vec<Utf8PathBuf>,
    /// If this is set, clients get one copy of the server for each TypeScript project.
    pub for_each: Option<Box<pin::ForEach>>,
    /// Keys that go to single clients as they are, by client id.
    pub extra: Vec<(String, Passthrough)>,
}

/// A program to start, or an address. Every transport is one of the two.
#[derive(Debug, Clone, PartialEq)]
pub enum Endpoint {
    /// A program to start.
    Stdio(Stdio),
    /// An address to connect to.
    Remote(Remote),
}

/// A server that runs as a child of the client.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Stdio {
    /// The program.
    pub command: Template,
    /// Its arguments.
    pub args: Vec<Template>,
    /// Variables to set for it, in order.
    pub env: Vec<(String, Template)>,
    /// Its working directory, relative to the project root.
    pub cwd: Option<Template>,
    /// A `.env` file of more variables, relative to the project root. `env` wins over it.
    pub env_file: Option<Template>,
    /// The pinned runtime of which `command` is a program. No manifest says this; a pin does.
    pub runtime: Option<pin::Runtime>,
}

/// A server that is reached over HTTP.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Remote {
    /// Its address.
    pub url: Template,
    /// Whether it speaks the legacy SSE transport.
    pub sse: bool,
    /// Headers to send, in order.
    pub headers: Vec<(String, Template)>,
    /// Settings for its login.
    pub oauth: Option<OAuth>,
}

/// Tools that may run without asking.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AutoApprove {
    /// None.
    #[default]
    None,
    /// All.
    All,
    /// These.
    Tools(Vec<String>),
}

/// A place in a server that can hold placeholders.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// `command`
    Command,
    /// An item of `args`
    Arg,
    /// A value in `env`
    Env,
    /// `cwd`
    Cwd,
    /// `envFile`
    EnvFile,
    /// `url`
    Url,
    /// A value in `headers`
    Header,
    /// `oauth.clientId` or `oauth.clientSecret`
    OAuth,
}

impl Field {
    /// Every field.
    pub const ALL: &'static [Self] = &[
        Self::Command,
        Self::Arg,
        Self::Env,
        Self::Cwd,
        Self::EnvFile,
        Self::Url,
        Self::Header,
        Self::OAuth,
    ];
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Command => "command",
            Self::Arg => "args",
            Self::Env => "env",
            Self::Cwd => "cwd",
            Self::EnvFile => "envFile",
            Self::Url => "url",
            Self::Header => "headers",
            Self::OAuth => "oauth",
        })
    }
}

/// Visits every template of an endpoint; the last tokens are `mut` to borrow them mutably.
macro_rules! visit_templates {
    ($endpoint:expr, $visit:ident $(, $mutable:tt)?) => {
        match &$($mutable)? $endpoint {
            Endpoint::Stdio(Stdio { command, args, env, cwd, env_file, .. }) => {
                $visit(Field::Command, "", command);
                args.into_iter().for_each(|arg| $visit(Field::Arg, "", arg));
                env.into_iter().for_each(|(key, value)| $visit(Field::Env, key, value));
                cwd.into_iter().for_each(|cwd| $visit(Field::Cwd, "", cwd));
                env_file.into_iter().for_each(|file| $visit(Field::EnvFile, "", file));
            }
            Endpoint::Remote(Remote { url, headers, oauth, .. }) => {
                $visit(Field::Url, "", url);
                headers.into_iter().for_each(|(name, value)| $visit(Field::Header, name, value));
                if let Some(OAuth { client_id, client_secret, .. }) = oauth {
                    client_id.into_iter().for_each(|id| $visit(Field::OAuth, "", id));
                    client_secret.into_iter().for_each(|secret| $visit(Field::OAuth, "clientSecret", secret));
                }
            }
        }
    };
}

impl Server {
    /// The variables that it refers to without a default, once for each reference.
    #[doc(hidden)]
    pub fn required_variables(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.for_each_template(|_, _, template| {
            for part in template.parts() {
                if let mcp_env_translate::Part::Variable(name) = part {
                    names.push(name.as_str());
                }
            }
        });
        names
    }

    /// Whether `mcpsync run` starts and stops its program as it is needed.
    pub fn starts_on_demand(&self) -> bool {
        matches!(self.endpoint, Endpoint::Stdio(_))
            && (self.lazy == Some(true) || self.idle_timeout.is_some())
    }

    /// An enabled server with no options.
    pub fn new(name: impl Into<String>, endpoint: Endpoint) -> Self {
        Self {
            name: name.into(),
            endpoint,
            enabled: true,
            groups: Vec::new(),
            targets: None,
            allow: Vec::new(),
            enabled_tools: None,
            disabled_tools: Vec::new(),
            startup_timeout: None,
            tool_timeout: None,
            auto_approve: AutoApprove::None,
            session: None,
            dotenv: None,
            lazy: None,
            idle_timeout: None,
            pin: None,
            base_folders: Vec::new(),
            for_each: None,
            extra: Vec::new(),
        }
    }

    /// How a client talks to it.
    pub fn transport(&self) -> Transport {
        match &self.endpoint {
            Endpoint::Stdio(_) => Transport::Stdio,
            Endpoint::Remote(remote) if remote.sse => Transport::Sse,
            Endpoint::Remote(_) => Transport::Http,
        }
    }

    /// Whether its `targets` let it reach this client.
    pub fn is_for(&self, client: &str) -> bool {
        self.targets.as_ref().is_none_or(|targets| targets.iter().any(|id| id == client))
    }

    /// Whether its filter, in which `*` stands for any text, lets this tool through.
    pub fn offers_tool(&self, tool: &str) -> bool {
        let fits = |pattern: &String| crate::matches_pattern(pattern, tool);
        self.enabled_tools.as_ref().is_none_or(|patterns| patterns.iter().any(fits))
            && !self.disabled_tools.iter().any(fits)
    }

    /// Those of `tools` that its filter lets through, in linear time.
    #[doc(hidden)]
    pub fn offered_of(&self, tools: &[String]) -> Vec<String> {
        let enabled = self.enabled_tools.as_deref().map(Patterns::new);
        let disabled = Patterns::new(&self.disabled_tools);
        let is_offered = |tool: &&String| {
            enabled.as_ref().is_none_or(|enabled| enabled.cover(tool)) && !disabled.cover(tool)
        };
        tools.iter().filter(is_offered).cloned().collect()
    }

    /// Makes its filter hold back this tool, which may be a pattern.
    #[doc(hidden)]
    pub fn hide_tool(&mut self, tool: &str) {
        if !self.disabled_tools.iter().any(|hidden| crate::matches_pattern(hidden, tool)) {
            self.disabled_tools.push(tool.to_owned());
        }
    }

    /// Makes its filter let this tool through, which may be a pattern. A wider pattern among its
    /// disabled tools still holds.
    #[doc(hidden)]
    pub fn show_tool(&mut self, tool: &str) {
        self.disabled_tools.retain(|hidden| !crate::matches_pattern(tool, hidden));
        if let Some(offered) = &mut self.enabled_tools
            && !offered.iter().any(|pattern| crate::matches_pattern(pattern, tool))
        {
            offered.push(tool.to_owned());
        }
    }

    /// Whether it restricts its tools.
    #[doc(hidden)]
    pub fn filters_tools(&self) -> bool {
        self.enabled_tools.is_some() || !self.disabled_tools.is_empty()
    }

    /// Calls `visit` with every template, its field, and its key in `env` or `headers`. The key is
    /// `clientSecret` for that, and else `""`.
    #[doc(hidden)]
    pub fn for_each_template<'a>(&'a self, mut visit: impl FnMut(Field, &'a str, &'a Template)) {
        visit_templates!(self.endpoint, visit);
    }

    /// Like [`for_each_template`](Self::for_each_template), to change them.
    #[doc(hidden)]
    pub fn for_each_template_mut(&mut self, mut visit: impl FnMut(Field, &str, &mut Template)) {
        visit_templates!(self.endpoint, visit, mut);
    }

    /// Whether any template passes `test`.
    #[doc(hidden)]
    pub fn any_template(&self, test: impl Fn(&Template) -> bool) -> bool {
        let mut found = false;
        self.for_each_template(|_, _, template| found = found || test(template));
        found
    }

    /// The `.env` files that are read when it starts. A server without variables reads none.
    #[doc(hidden)]
    pub fn dotenv_in_use(&self) -> &[Template] {
        match &self.dotenv {
            Some(files) if !self.variables().is_empty() => files,
            _ => &[],
        }
    }

    /// The variables that it refers to, sorted, each once.
    pub fn variables(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.for_each_template(|_, _, template| names.extend(template.variables()));
        names.sort_unstable();
        names.dedup();
        names
    }
}
