//! What a client deliberately refuses to pass on. It is reported, and never worked around.

use std::collections::HashSet;
use std::fmt;

use mcp_env_translate::Template;
use mcp_model::{Code, Endpoint, Field, Server};

use super::loss::{Loss, Losses};
use super::readers::Readers;
use super::reason::Reason;
use crate::Profile;

/// Something that a client deliberately keeps from a server. It displays as the cause.
///
/// ```
/// use mcp_model::Server;
/// use mcpsync_adapters_core::Profile;
/// use serde_json::json;
///
/// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"]).withholds(&["ACME_KEY"]);
///
/// let entry = json!({ "command": "db-server", "env": { "KEY": "${ACME_KEY}" } });
/// let server = Server::from_json("db", &entry).unwrap().0.unwrap();
/// let refusals = ACME.refusals(&server);
///
/// assert_eq!(refusals[0].to_string(), "acme withholds ACME_KEY from servers");
/// assert_eq!(refusals[0].hint(), "keep the value in a variable of another name");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Refusal {
    client: &'static str,
    refused: Refused,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Refused {
    /// A key of the server's `env`, whatever its value.
    EnvKey(String),
    /// One of the user's variables, wherever the server refers to it.
    Variable(String),
}

impl Refusal {
    /// What the user can do about it.
    pub fn hint(&self) -> &'static str {
        match self.refused {
            Refused::EnvKey(_) => "let the server set it, or limit the server's `targets`",
            Refused::Variable(_) => "keep the value in a variable of another name",
        }
    }

    /// Why `client` refuses this one value, if it does. `key` names it in `env` or `headers`.
    fn of(client: &Profile, field: Field, key: &str, value: &Template) -> Option<Self> {
        if field == Field::Env && client.refuses_env_key(key) {
            return Some(Self { client: client.id, refused: Refused::EnvKey(key.to_owned()) });
        }
        let name = value.variables().into_iter().find(|name| client.is_withheld(name, field))?;
        Some(Self { client: client.id, refused: Refused::Variable(name.to_owned()) })
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.refused {
            Refused::EnvKey(key) => write!(f, "{} drops {key} from `env`", self.client),
            Refused::Variable(name) => write!(f, "{} withholds {name} from servers", self.client),
        }
    }
}

impl Profile {
    /// What the client deliberately keeps from `server`, each once. A server that is switched off
    /// is given nothing, so nothing is refused.
    #[doc(hidden)]
    pub fn refusals(&self, server: &Server) -> Vec<Refusal> {
        let mut refusals = Vec::new();
        if !server.enabled {
            return refusals;
        }
        let mut seen = HashSet::new();
        server.for_each_template(|field, key, value| {
            if let Some(refusal) = Refusal::of(self, field, key, value)
                && seen.insert(refusal.clone())
            {
                refusals.push(refusal);
            }
        });
        refusals
    }
}

pub(super) fn refuses_anything(client: &Profile) -> bool {
    !client.withholds.is_empty()
        || !client.withholds_from_remote.is_empty()
        || !client.refuses_env_keys.is_empty()
}

/// The server less the `env` keys and headers that every reader refuses, if it has such parts.
///
/// Each refusal is a loss. It fails in any case if every reader refuses a part that the server
/// cannot do without, such as an argument.
pub(super) fn without_refused(
    server: &Server,
    readers: Readers<'_>,
    losses: &mut Losses<'_>,
) -> Result<Option<Server>, Reason> {
    if !readers.all().any(refuses_anything) {
        return Ok(None);
    }
    let mut values = Vec::new();
    server.for_each_template(|field, key, value| values.push((field, key, value)));
    let mut keys_to_remove = HashSet::new();
    for (field, key, value) in values {
        let refusals: Vec<_> =
            readers.all().filter_map(|reader| Refusal::of(reader, field, key, value)).collect();
        let all_refuse = refusals.len() == readers.all().count();
        let is_removable = matches!(field, Field::Env | Field::Header);
        for refusal in refusals {
            let outcome = match (is_removable, all_refuse) {
                (true, true) => format!("`{key}` is left out"),
                (true, false) => format!("`{key}` will not get its value"),
                (false, true) => return Err(Reason::Refused(refusal)),
                (false, false) => format!("`{field}` will not get its value"),
            };
            losses.accept(Loss {
                client: refusal.client,
                code: Code::WITHHELD,
                message: format!("{refusal}, so {outcome}"),
                reason: Reason::Refused(refusal),
            })?;
            if all_refuse {
                keys_to_remove.insert(key);
            }
        }
    }
    if keys_to_remove.is_empty() {
        return Ok(None);
    }
    let mut reduced = server.clone();
    let pairs = match &mut reduced.endpoint {
        Endpoint::Stdio(stdio) => &mut stdio.env,
        Endpoint::Remote(remote) => &mut remote.headers,
    };
    pairs.retain(|(key, _)| !keys_to_remove.contains(key.as_str()));
    Ok(Some(reduced))
}
