//! The trait that joins a client to the engine, and what goes in and out of it.

use std::fmt;

use mcp_model::{Diagnostic, Input, Launcher, Server, Variable};
use serde_json::Value;

use crate::{Host, Location, Profile, Scope};

/// One client. A [`Profile`] is an adapter already; implement the trait to override what a profile
/// cannot say, and call the profile's own method for the rest.
///
/// ```
/// use mcpsync_adapters_core::{Host, Location, Os, Profile, Scope, TargetAdapter};
///
/// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"]);
///
/// /// A client whose file has another name on Windows.
/// #[derive(Debug)]
/// struct Acme;
///
/// impl TargetAdapter for Acme {
///     fn profile(&self) -> &Profile {
///         &ACME
///     }
///
///     fn locate(&self, _scope: Scope, host: &Host) -> Vec<Location> {
///         vec![Location::new(if host.os() == Os::Windows { "_acme.json" } else { ".acme.json" })]
///     }
/// }
///
/// let host = Host::new(Os::Linux, "/home/me");
/// assert_eq!(Acme.locate(Scope::Project, &host)[0].path, ".acme.json");
/// ```
pub trait TargetAdapter: fmt::Debug + Send + Sync {
    /// The client's facts.
    fn profile(&self) -> &Profile;

    /// The files that the client reads in `scope`, the preferred one first.
    fn locate(&self, scope: Scope, host: &Host) -> Vec<Location> {
        host.locate(self.profile(), scope)
    }

    /// The entry that gives the client the whole of `server`, or why there is none.
    fn render(&self, server: &Server, context: &Context<'_>) -> Rendered {
        crate::render::render(self.profile(), server, context)
    }

    /// What one of the client's entries means.
    fn import(&self, name: &str, entry: &Value) -> Imported {
        crate::import::import(self.profile(), name, entry)
    }
}

impl TargetAdapter for Profile {
    fn profile(&self) -> &Profile {
        self
    }
}

/// All that an entry depends on, besides its server.
///
/// ```
/// use mcp_model::{Launcher, Server};
/// use mcpsync_adapters_core::{Context, Profile, Rung, Scope, TargetAdapter};
/// use serde_json::json;
///
/// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"]);
///
/// // Acme has no key for a working directory, so only a launcher can set one.
/// let entry = json!({ "command": "db-server", "cwd": "data" });
/// let server = Server::from_json("db", &entry).unwrap().0.unwrap();
///
/// let mut context = Context::new(Scope::Project);
/// assert_eq!(ACME.render(&server, &context).rung, Rung::Sh);
/// context.launcher = Launcher::None;
/// assert_eq!(ACME.render(&server, &context).rung, Rung::LeftOut);
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Context<'a> {
    /// Whose file the entry is for.
    pub scope: Scope,
    /// What may start a server that the client cannot start whole by itself.
    pub launcher: Launcher,
    /// Whether every machine that uses the file has `sh` and `HOME`. Windows has neither.
    pub has_shell: bool,
    /// The codes of the warnings that the manifest accepts for all servers. Where no entry is
    /// whole, one may lack what such a warning is about.
    pub allow: &'a [String],
    /// A file in the project root, by which a launcher finds that folder.
    pub root_marker: &'a str,
    /// The manifest's inputs. Those that the server refers to are enough, and with many servers
    /// are quicker: see [`mcp_model::ManifestIndex::declarations_for`].
    pub inputs: &'a [Input],
    /// The other clients that use the same file.
    pub sharers: &'a [&'a Profile],
    /// The clients that load the entry though it is not written for them. It is switched off for
    /// them where a key can do that, and is else made whole for them too.
    pub bystanders: &'a [&'a Profile],
    /// The home folder. It is written only in user scope.
    pub home: Option<&'a str>,
    /// The path of mcpsync. It is written only in user scope.
    pub program: Option<&'a str>,
    /// The manifest's variables. As with `inputs`, the server's own are enough.
    pub variables: &'a [Variable],
    /// Values that the entry is to hand to `mcpsync run`, by variable. Empty unless the user
    /// asked for that.
    pub values: &'a [(String, String)],
    /// Those of the server's variables that the user has stored, which only `mcpsync run` can read.
    /// It is empty for a file that others share.
    pub stored: &'a [String],
}

impl Context<'_> {
    /// The defaults: any launcher, a shell, `mcpsync.jsonc` as the marker, and an unshared file.
    pub fn new(scope: Scope) -> Self {
        Self {
            scope,
            launcher: Launcher::Any,
            has_shell: true,
            allow: &[],
            root_marker: "mcpsync.jsonc",
            inputs: &[],
            sharers: &[],
            bystanders: &[],
            home: None,
            program: None,
            variables: &[],
            values: &[],
            stored: &[],
        }
    }
}

/// Leaves the values out.
impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("scope", &self.scope)
            .field("launcher", &self.launcher)
            .finish_non_exhaustive()
    }
}

/// How a server reaches a client.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rung {
    /// In the client's own syntax.
    Native,
    /// Through a `sh -c` script.
    Sh,
    /// Through `mcpsync run`.
    Mcpsync,
    /// Not at all.
    LeftOut,
}

impl Rung {
    /// `native`, `sh`, `mcpsync` or `left-out`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Sh => "sh",
            Self::Mcpsync => "mcpsync",
            Self::LeftOut => "left-out",
        }
    }
}

/// A server as one client gets it.
///
/// ```
/// use mcp_model::{Code, Launcher, Server};
/// use mcpsync_adapters_core::{Context, Profile, Scope, TargetAdapter};
/// use serde_json::json;
///
/// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"]);
///
/// let entry = json!({ "url": "https://example.com/mcp" });
/// let server = Server::from_json("docs", &entry).unwrap().0.unwrap();
/// let mut context = Context::new(Scope::Project);
/// assert_eq!(ACME.render(&server, &context).entry.unwrap()["command"], "mcpsync");
///
/// context.launcher = Launcher::Sh;
/// let rendered = ACME.render(&server, &context);
/// assert_eq!(rendered.entry, None);
/// assert_eq!(rendered.reason.unwrap(), "acme has no http transport, only stdio");
/// assert_eq!(rendered.diagnostics[0].code(), Code::TRANSPORT_UNSUPPORTED);
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Rendered {
    /// The entry, unless the server is left out.
    pub entry: Option<Value>,
    /// The prompts that the entry refers to, by id.
    pub inputs: Vec<(String, Value)>,
    /// How the server is delivered.
    pub rung: Rung,
    /// Why it is not native.
    pub reason: Option<String>,
    /// The ids of the file's other clients for which the entry is switched off.
    pub off_for: Vec<&'static str>,
    /// Everything that is not delivered as meant.
    pub diagnostics: Vec<Diagnostic>,
}

/// What a client's entry means.
///
/// ```
/// use mcp_env_translate::Dialect;
/// use mcpsync_adapters_core::{Profile, TargetAdapter};
/// use serde_json::json;
///
/// const ACME: Profile =
///     Profile::json("acme", "Acme", &["mcpServers"]).dialect(Dialect::ENV_COLON);
///
/// let imported = ACME.import("db", &json!({ "command": "db-server", "args": ["${env:DB_URL}"] }));
///
/// assert_eq!(imported.server.unwrap().variables(), ["DB_URL"]);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Imported {
    /// The server, unless the entry defines none.
    pub server: Option<Server>,
    /// Keys for which the manifest has no place.
    pub unread_keys: Vec<String>,
    /// Whatever may not have been read as its author meant.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the client is known to refuse the entry, or to withhold a variable that its program
    /// reads. A warning then says so, and `server` is what its author meant.
    pub is_rejected: bool,
}
