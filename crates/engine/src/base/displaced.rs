//! Secrets that a change is about to overwrite, and of which the file may hold the only copy.

use std::fmt;

use mcp_model::{Diagnostic, Server, secret};
use mcpsync_adapters_core::TargetAdapter;
use serde_json::Value;

use mcp_model::Input;

/// A pasted secret that is about to be overwritten or removed. `Debug` leaves the value out.
#[derive(Clone, PartialEq, Eq)]
pub struct DisplacedSecret {
    file: String,
    server: String,
    variable: String,
    value: String,
}

impl DisplacedSecret {
    /// The file that holds it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The name of the entry that holds it.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// A variable's name that suits it.
    pub fn variable(&self) -> &str {
        &self.variable
    }

    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.value
    }
}

impl fmt::Debug for DisplacedSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DisplacedSecret").field("variable", &self.variable).finish_non_exhaustive()
    }
}

/// Keeps secrets that a change would otherwise destroy.
pub trait SecretKeeper: fmt::Debug {
    /// Is called when a change is certain, before its first write, also if `secrets` is empty.
    /// The notes that it returns join the report.
    ///
    /// # Errors
    /// If a secret cannot be kept. Nothing is written then.
    fn keep(&self, secrets: &[DisplacedSecret]) -> Result<Vec<Diagnostic>, Diagnostic>;
}

/// An entry that a person wrote or edited, and what takes its place.
pub(crate) struct Overwritten {
    pub(crate) name: String,
    pub(crate) old: Value,
    /// `Null` if the entry is removed.
    pub(crate) new: Value,
}

impl Overwritten {
    /// The secrets that the old entry has and the new one lacks. `adapter` is `None` for the
    /// manifest.
    pub(crate) fn secrets(
        &self,
        file: &str,
        adapter: Option<&dyn TargetAdapter>,
    ) -> Vec<DisplacedSecret> {
        let server = match adapter {
            Some(adapter) => adapter.import(&self.name, &self.old).server,
            None => Server::from_json(&self.name, &self.old).ok().and_then(|(server, _)| server),
        };
        // Lifting gives each secret the name that `init` gave it.
        let mut lifted = Vec::new();
        if let Some(mut server) = server {
            secret::Lifter::new(&mut lifted).lift_with_doubts(&mut server, &|_| true);
        }
        let mut found: Vec<_> = lifted
            .iter()
            .map(|secret| (secret.variable().to_owned(), secret.expose().to_owned()))
            .collect();
        // A secret may also stand under a key that only this client knows.
        for_each_text("", &self.old, &mut |key, text| {
            for secret in secret::find(key, text) {
                let value = &text[secret.range];
                if !value.contains('$') && found.iter().all(|(_, known)| known != value) {
                    found.push((
                        Input::variable_for(&format!("{} {key}", self.name)),
                        value.to_owned(),
                    ));
                }
            }
        });
        for_each_text("", &self.new, &mut |_, text| {
            found.retain(|(_, value)| !text.contains(value.as_str()));
        });
        let displaced = |(variable, value)| DisplacedSecret {
            file: file.to_owned(),
            server: self.name.clone(),
            variable,
            value,
        };
        found.into_iter().map(displaced).collect()
    }
}

/// Calls `visit` with each string in `value`, and the key that it stands under.
pub(crate) fn for_each_text(key: &str, value: &Value, visit: &mut dyn FnMut(&str, &str)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => {
            for item in items {
                for_each_text(key, item, visit);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                for_each_text(key, member, visit);
            }
        }
        _ => {}
    }
}
