//! The secrets in a server, where each was read, and how near a file is to a commit.

use super::displaced::for_each_text;
use mcp_model::Input;
use mcp_model::Passthrough;
use mcp_model::Server;
use mcp_model::secret::{self, Suspect};
use mcpsync_adapters_core::TargetAdapter;
use serde::Deserialize;
use serde::Serialize;
use serde_json::Value;
use std::fmt;

/// From the farthest to the nearest. The names are part of the stored format of `undo`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Exposure {
    /// Git ignores it, or it is in no repository.
    Private,
    /// `git add -A` would stage it.
    Untracked,
    /// `git commit -a` would commit it.
    Tracked,
}

/// Where a secret was read.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    /// What messages call it.
    pub(crate) label: String,
    pub(crate) exposure: Exposure,
    /// Nobody but its owner could read it there.
    pub(crate) is_owner_only: bool,
}

/// A value that is or may be a secret. `Debug` leaves the value out.
#[derive(Clone)]
pub(crate) struct Secret {
    /// Where it stands in its server, such as `env.TOKEN`.
    pub(crate) place: String,
    /// It is empty if only its place is known.
    pub(crate) value: String,
    pub(crate) is_doubtful: bool,
    /// The one client that gets it, if it stands in `extra`.
    pub(crate) client: Option<String>,
    pub(crate) origin: Origin,
}

impl Secret {
    pub(crate) fn at(place: &str, origin: Origin) -> Self {
        let place = place.to_owned();
        Self { place, value: String::new(), is_doubtful: false, client: None, origin }
    }

    pub(crate) fn new(suspect: &Suspect, origin: Origin) -> Self {
        let (value, is_doubtful) = (suspect.expose().to_owned(), suspect.is_doubtful());
        Self { value, is_doubtful, ..Self::at(suspect.place(), origin) }
    }

    /// A doubtful value counts as a secret only if someone kept it out of git.
    pub(crate) fn may_enter(&self, destination: Exposure) -> bool {
        destination <= self.origin.exposure
            || (self.is_doubtful && self.origin.exposure != Exposure::Private)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secret").field("place", &self.place).finish_non_exhaustive()
    }
}

/// `origin` may ask git, and is called only if there is a secret.
pub(crate) fn secrets_of_server(
    server: &Server,
    origin: &mut dyn FnMut() -> Origin,
) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for suspect in secret::suspects(server) {
        secrets.push(Secret::new(&suspect, origin()));
    }
    for (client, extra) in &server.extra {
        for (key, value) in extra.as_map() {
            for suspect in suspects_under(key, value) {
                let client = Some(client.clone());
                secrets.push(Secret { client, ..Secret::new(&suspect, origin()) });
            }
        }
    }
    secrets
}

pub(crate) fn suspects_under(key: &str, value: &Value) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    for_each_text(key, value, &mut |key, text| suspects.extend(Suspect::all_under(key, text)));
    suspects
}

/// The secrets and doubtful values in an entry. `adapter` is `None` for a manifest's.
pub(crate) fn suspects_in(
    name: &str,
    entry: &Value,
    adapter: Option<&dyn TargetAdapter>,
) -> Vec<Suspect> {
    let server = match adapter {
        Some(adapter) => adapter.import(name, entry).server,
        None => Server::from_json(name, entry).ok().and_then(|(server, _)| server),
    };
    let Some(server) = server else { return suspects_under("", entry) };
    let mut suspects = secret::suspects(&server);
    // A secret may also stand under a key that only one client knows.
    let unread = if adapter.is_some() { entry } else { &entry["extra"] };
    let mut others = suspects_under("", unread);
    others.retain(|suspect| !suspect.is_doubtful() && !suspect.expose().contains('$'));
    suspects.extend(others);
    suspects
}

/// `extra` is passed on as it is, so no variable can stand for a secret in it. Returns the keys
/// that go.
pub(crate) fn drop_secret_extras(server: &mut Server) -> Vec<String> {
    let holds_secret = |key: &str, value: &Value| !suspects_under(key, value).is_empty();
    let mut dropped = Vec::new();
    for (_, extra) in &mut server.extra {
        let (secrets, kept): (serde_json::Map<_, _>, _) =
            extra.as_map().clone().into_iter().partition(|(key, value)| holds_secret(key, value));
        dropped.extend(secrets.into_iter().map(|(key, _)| key));
        *extra = Passthrough::new(kept).0;
    }
    server.extra.retain(|(_, extra)| !extra.as_map().is_empty());
    dropped
}

pub(crate) fn has_secret_default(input: &Input) -> bool {
    let Some(default) = input.prompt.get("default").and_then(|default| default.as_str()) else {
        return false;
    };
    input.prompt.get("password").is_some_and(|hidden| hidden == true)
        || !mcp_model::secret::find(&input.id, default).is_empty()
}

pub(crate) fn drop_secret_default(input: &mut Input) {
    if has_secret_default(input) {
        input.prompt.shift_remove("default");
    }
}
