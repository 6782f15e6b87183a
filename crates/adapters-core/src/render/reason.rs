//! Why a server is not written in the client's own syntax. Only `Display` turns that into words.

use std::fmt;

use mcp_env_translate::ClientOnly;
use mcp_model::{Code, Field, Transport};

use super::Refusal;
use super::client_only::{self, describe};
use super::fragile::Fragility;
use super::readers::Obstacle;

/// Why a server goes through a launcher, or is left out.
#[derive(Clone)]
pub(super) enum Reason {
    /// The server is switched off, and an entry has no key that says so.
    NoSwitch,
    /// The client deliberately keeps back something that the server needs.
    Refused(Refusal),
    /// The server takes its variables from the session of this name.
    Session(String),
    /// The server takes its variables from `.env` files.
    Dotenv,
    /// One of its variables has a value in the store.
    StoredValue,
    /// The manifest asks to start it only when it is needed.
    OnDemand,
    /// The manifest asks for one login for all clients.
    SharedLogin,
    /// The manifest asks for `mcpsync run` wherever a server has a variable.
    HasVariable,
    /// An entry has no place for this key of the server's login.
    LoginSetting(&'static str),
    /// The client lacks the server's transport.
    NoTransport { client: &'static str, transport: Transport, supported: Vec<Transport> },
    /// An entry has no keys for the server's tool filter.
    NoToolFilter,
    /// The client cannot be given one of the server's values exactly.
    Obstacle(Obstacle),
    /// The client's own syntax would turn a missing or unusual value into something else.
    Fragile(Fragility),
    /// The client keeps these variables from a launcher.
    NotPassedOn { client: &'static str, variables: Vec<String> },
    /// The entry would need a Unix shell, and is also for Windows.
    NoShell,
    /// The client starts a user's server where the project's root cannot be found.
    NoRoot { client: &'static str },
    /// `extra` has a key that says what is started or how.
    GuardedExtra { key: String },
    /// `extra` has a key about the client's own connection, which the bridge would replace.
    ExtraBehindBridge { key: String },
    /// Only another client can evaluate this expression.
    ClientOnly(Field, ClientOnly),
    /// Only the client itself can evaluate this expression, so no launcher can.
    ClientOnlyInLauncher(Field, ClientOnly),
    /// The first reason calls for a launcher, and the second rules one out.
    Both(Box<[Reason; 2]>),
}

impl From<Obstacle> for Reason {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

impl Reason {
    /// The code of the warning that the server is left out.
    pub(super) fn code(&self) -> Code {
        match self {
            Self::Refused(_) => Code::WITHHELD,
            Self::NoTransport { .. } => Code::TRANSPORT_UNSUPPORTED,
            _ => Code::INEXPRESSIBLE,
        }
    }

    /// What the user can do where no launcher helps.
    pub(super) fn hint(&self) -> String {
        let hint = match self {
            Self::Refused(refusal) => refusal.hint(),
            Self::ClientOnly(_, expression) => return client_only::hint(expression),
            Self::ClientOnlyInLauncher(_, expression) => expression.alternative(),
            Self::Both(reasons) => return reasons[1].hint(),
            Self::NotPassedOn { variables, .. } => {
                let name = variables.first().map_or("NAME", String::as_str);
                return format!("store the value with `mcpsync env set {name}`");
            }
            Self::NoRoot { .. } => {
                "use an absolute path, or move the server to the project's manifest"
            }
            Self::GuardedExtra { .. } => "use the manifest's own key, or set it in the client",
            Self::ExtraBehindBridge { .. } => "take that key out, or limit the server's `targets`",
            _ => "change that value, or limit the server's `targets`",
        };
        hint.to_owned()
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSwitch => f.write_str("it is switched off, and an entry here has no switch"),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Session(name) => write!(f, "its variables come from the session `{name}`"),
            Self::OnDemand => f.write_str("it starts on demand"),
            Self::Dotenv => f.write_str("its variables come from the files in `dotenv`"),
            Self::StoredValue => f.write_str("one of its variables has a stored value"),
            Self::SharedLogin => f.write_str("its login is shared by all clients"),
            Self::HasVariable => f.write_str("it has a variable, and `launcher` is \"mcpsync\""),
            Self::LoginSetting(key) => write!(f, "an entry here has no place for `{key}`"),
            Self::NoTransport { client, transport, supported } => {
                let names: Vec<_> = supported.iter().copied().map(Transport::as_str).collect();
                write!(f, "{client} has no {transport} transport, only {}", names.join(" and "))
            }
            Self::NoToolFilter => f.write_str("an entry here cannot hold its tool filter"),
            Self::Obstacle(obstacle) => obstacle.fmt(f),
            Self::Fragile(fragility) => fragility.fmt(f),
            Self::NotPassedOn { client, variables } => {
                write!(f, "{client} does not pass {} on to a server", variables.join(", "))
            }
            Self::NoShell => f.write_str("its entry would need `sh`, which Windows lacks"),
            Self::NoRoot { client } => write!(
                f,
                "it needs the project's root, and {client} may start a user's server outside it"
            ),
            Self::GuardedExtra { key } => write!(f, "`extra` may not set `{key}`"),
            Self::ExtraBehindBridge { key } => {
                write!(f, "`{key}` in `extra` would not apply to a launcher's connection")
            }
            Self::ClientOnly(field, expression) | Self::ClientOnlyInLauncher(field, expression) => {
                f.write_str(&describe(*field, expression))
            }
            Self::Both(reasons) => {
                write!(f, "{}, but it needs a launcher: {}", reasons[1], reasons[0])
            }
        }
    }
}
