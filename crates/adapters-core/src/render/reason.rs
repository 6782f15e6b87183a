//! Why a server is not written in the client's own syntax. Only `Display` turns that into words.

use std::fmt;

use mcp_env_translate::ClientOnly;
use mcp_model::{Field, Transport};

use super::Refusal;
use super::client_only::describe;
use super::readers::Obstacle;

/// Why a server goes through a launcher, or is left out.
pub(super) enum Reason {
    /// The server is switched off, and an entry has no key that says so.
    NoSwitch,
    /// The client deliberately keeps back something that the server needs.
    Refused(Refusal),
    /// The server takes its variables from the session of this name.
    Session(String),
    /// The server takes its variables from `.env` files.
    Dotenv,
    /// The manifest asks for one login for all clients.
    SharedLogin,
    /// An entry has no place for this key of the server's login.
    LoginSetting(&'static str),
    /// The client lacks the server's transport, which `mcpsync run` bridges.
    NeedsBridge { client: &'static str, transport: Transport },
    /// The client lacks the server's transport, and nothing may bridge it.
    NoTransport { client: &'static str, transport: Transport, supported: Vec<Transport> },
    /// An entry has no keys for the server's tool filter.
    NoToolFilter,
    /// The client cannot be given one of the server's values exactly.
    Obstacle(Obstacle),
    /// Only another client can evaluate this expression.
    ClientOnly(Field, ClientOnly),
    /// Only the client itself can evaluate this expression, but `need` calls for a launcher.
    ClientOnlyInLauncher { field: Field, expression: ClientOnly, need: String },
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSwitch => f.write_str("it is switched off, and an entry here has no switch"),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Session(name) => write!(f, "its variables come from the session `{name}`"),
            Self::Dotenv => f.write_str("its variables come from the files in `dotenv`"),
            Self::SharedLogin => f.write_str("its login is shared by all clients"),
            Self::LoginSetting(key) => write!(f, "an entry here has no place for `{key}`"),
            Self::NeedsBridge { client, transport } => {
                write!(f, "{client} has no {transport} transport")
            }
            Self::NoTransport { client, transport, supported } => {
                let names: Vec<_> = supported.iter().copied().map(Transport::as_str).collect();
                write!(f, "{client} has no {transport} transport, only {}", names.join(" and "))
            }
            Self::NoToolFilter => f.write_str("an entry here cannot hold its tool filter"),
            Self::ClientOnly(field, expression) => f.write_str(&describe(*field, expression)),
            Self::ClientOnlyInLauncher { field, expression, need } => {
                write!(f, "{}, but it needs a launcher: {need}", describe(*field, expression))
            }
            Self::Obstacle(obstacle) => obstacle.fmt(f),
        }
    }
}
