//! Translates an entry that is given as JSON, in the shape that `.mcp.json` has.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::codex::Codex;
use crate::{
    Dialect, Entry, Field, Inexpressible, Omission, Place, Server, Target, Template, Translation,
    Transport, translate,
};

/// Why a JSON value is not a server's entry. It names keys, and never a value.
///
/// ```
/// use mcp_env_translate::{Dialect, to_codex_json};
///
/// let entry = serde_json::json!({ "command": "server", "env": { "PORT": 80 } });
/// let error = to_codex_json(&entry, Dialect::CLAUDE).unwrap_err();
/// assert_eq!(error.to_string(), "`env.PORT` must be a string");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntryError {
    /// It is no object, or it has both `command` and `url`, or neither.
    #[error("an entry must be an object with either `command` or `url`")]
    NotAServer,
    /// Its `type` is unknown, or belongs to the other kind of server.
    #[error("`type` must be `stdio` beside `command`, and `http` or `sse` beside `url`")]
    WrongTransport,
    /// A value has the wrong JSON type.
    #[error("{place} must be {expected}")]
    WrongType {
        /// Where the value stands.
        place: Place,
        /// What it must be, such as "a string".
        expected: &'static str,
    },
    /// Two headers' names differ only in case, so only one of them could be sent.
    #[error("{0} is given twice; keep one")]
    RepeatedHeader(Place),
}

/// [`to_codex`](crate::to_codex) for JSON: takes one entry of a file such as `.mcp.json`, and
/// returns the table for `[mcp_servers.NAME]`. Needs the feature `json`.
///
/// `source` is the dialect of the client that the entry was written for. The keys that are read are
/// `type`, and either `command`, `args` and `env`, or `url` and `headers`. Any other key is left
/// out with a warning. Without a `type`, [`Transport::from_url`] tells a remote server's transport.
///
/// The [crate's first example](crate) shows a call.
///
/// # Errors
/// See [`EntryError`].
pub fn to_codex_json(entry: &Value, source: Dialect) -> Result<Translation<Value>, EntryError> {
    translate_json(entry, source, &Codex, codex_table)
}

impl Dialect {
    /// [`translate`](Self::translate) for JSON. It reads `entry` as [`to_codex_json`] does, and
    /// returns an entry of the same shape, with its `type`. Needs the feature `json`.
    ///
    /// ```
    /// use mcp_env_translate::Dialect;
    /// use serde_json::json;
    ///
    /// let claude = json!({ "command": "server", "args": ["${DB}"] });
    /// let cursor = Dialect::CURSOR.translate_json(&claude, Dialect::CLAUDE)?.entry?;
    /// assert_eq!(cursor, json!({ "type": "stdio", "command": "server", "args": ["${env:DB}"] }));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// See [`EntryError`].
    pub fn translate_json(
        self,
        entry: &Value,
        source: Dialect,
    ) -> Result<Translation<Value>, EntryError> {
        translate_json(entry, source, &self, common_entry)
    }
}

fn translate_json(
    entry: &Value,
    source: Dialect,
    target: &impl Target<Reason = Inexpressible>,
    to_json: fn(Entry, Transport) -> Value,
) -> Result<Translation<Value>, EntryError> {
    let entry = entry.as_object().ok_or(EntryError::NotAServer)?;
    let stated = match entry.get("type") {
        Some(name) => {
            Some(name.as_str().and_then(Transport::from_type).ok_or(EntryError::WrongTransport)?)
        }
        None => None,
    };
    let mut reader = Reader { entry, source, warnings: Vec::new() };
    let translation = match (entry.get("command"), entry.get("url")) {
        (Some(command), None) => {
            if stated.is_some_and(|transport| transport != Transport::Stdio) {
                return Err(EntryError::WrongTransport);
            }
            let command = reader.text(command, Field::Command, Place::Command)?.unwrap_or_default();
            let args = reader.args()?;
            let env = reader.pairs("env", Field::Env, Place::Env)?;
            reader.warn_of_keys_besides(&["type", "command", "args", "env"]);
            translate(Server::Stdio { command: &command, args: &args, env: &env }, target)
        }
        (None, Some(url)) => {
            let url = reader.text(url, Field::Url, Place::Url)?.unwrap_or_default();
            let headers = reader.headers()?;
            reader.warn_of_keys_besides(&["type", "url", "headers"]);
            let server = match stated {
                None => Server::remote(&url, &headers),
                Some(Transport::Http) => Server::Http { url: &url, headers: &headers },
                Some(Transport::Sse) => Server::Sse { url: &url, headers: &headers },
                Some(Transport::Stdio) => return Err(EntryError::WrongTransport),
            };
            translate(server, target)
        }
        _ => return Err(EntryError::NotAServer),
    };

    // An unreadable command, argument or URL was translated as empty text. Its warning is among
    // these, so `Translation::new` withholds that entry.
    let Translation { transport, entry, mut warnings } = translation;
    warnings.extend(reader.warnings);
    Ok(Translation::new(transport, to_json(entry.unwrap_or_default(), transport), warnings))
}

/// Reads an entry's values by the rules of the client that it was written for.
struct Reader<'a> {
    entry: &'a Map<String, Value>,
    source: Dialect,
    warnings: Vec<Omission>,
}

impl Reader<'_> {
    /// Gives `None` and a warning if the source client acts on the text in a way of its own.
    fn text(
        &mut self,
        value: &Value,
        field: Field,
        place: Place,
    ) -> Result<Option<Template>, EntryError> {
        let Some(text) = value.as_str() else {
            return Err(EntryError::WrongType { place, expected: "a string" });
        };
        let (template, lints) = self.source.for_field(field).read(text);
        if !lints.is_empty() {
            self.warnings.push(Omission { place, reason: Inexpressible::ClientSpecific });
            return Ok(None);
        }
        Ok(Some(template))
    }

    fn args(&mut self) -> Result<Vec<Template>, EntryError> {
        let Some(list) = self.entry.get("args") else { return Ok(Vec::new()) };
        let list = list.as_array().ok_or_else(|| wrong_type("args", "a list"))?;
        let mut args = Vec::new();
        for (index, arg) in list.iter().enumerate() {
            args.push(self.text(arg, Field::Arg, Place::Arg(index))?.unwrap_or_default());
        }
        Ok(args)
    }

    fn pairs(
        &mut self,
        key: &str,
        field: Field,
        place_of: fn(String) -> Place,
    ) -> Result<Vec<(String, Template)>, EntryError> {
        let Some(object) = self.entry.get(key) else { return Ok(Vec::new()) };
        let object = object.as_object().ok_or_else(|| wrong_type(key, "an object"))?;
        let mut pairs = Vec::new();
        for (name, value) in object {
            if let Some(template) = self.text(value, field, place_of(name.clone()))? {
                pairs.push((name.clone(), template));
            }
        }
        Ok(pairs)
    }

    fn headers(&mut self) -> Result<Vec<(String, Template)>, EntryError> {
        let headers = self.pairs("headers", Field::Header, Place::Header)?;
        let mut seen = HashSet::new();
        for (name, _) in &headers {
            if !seen.insert(name.to_ascii_lowercase()) {
                return Err(EntryError::RepeatedHeader(Place::Header(name.clone())));
            }
        }
        Ok(headers)
    }

    fn warn_of_keys_besides(&mut self, known: &[&str]) {
        for key in self.entry.keys() {
            if !known.contains(&key.as_str()) {
                let place = Place::Key(key.clone());
                self.warnings.push(Omission { place, reason: Inexpressible::ClientSpecific });
            }
        }
    }
}

fn wrong_type(key: &str, expected: &'static str) -> EntryError {
    EntryError::WrongType { place: Place::Key(key.to_owned()), expected }
}

fn codex_table(entry: Entry, transport: Transport) -> Value {
    if transport == Transport::Stdio {
        return object_without_empty_members([
            ("command", entry.command.into()),
            ("args", entry.args.into()),
            ("env_vars", entry.env_vars.into()),
            ("env", Value::from_iter(entry.env)),
        ]);
    }
    object_without_empty_members([
        ("url", entry.url.into()),
        ("bearer_token_env_var", entry.bearer_token_env_var.into()),
        ("http_headers", Value::from_iter(entry.http_headers)),
        ("env_http_headers", Value::from_iter(entry.env_http_headers)),
    ])
}

/// An entry in the shape of `.mcp.json`, which most clients share.
fn common_entry(entry: Entry, transport: Transport) -> Value {
    if transport == Transport::Stdio {
        return object_without_empty_members([
            ("type", transport.to_string().into()),
            ("command", entry.command.into()),
            ("args", entry.args.into()),
            ("env", Value::from_iter(entry.env)),
        ]);
    }
    object_without_empty_members([
        ("type", transport.to_string().into()),
        ("url", entry.url.into()),
        ("headers", Value::from_iter(entry.http_headers)),
    ])
}

fn object_without_empty_members<const N: usize>(members: [(&str, Value); N]) -> Value {
    let is_empty = |value: &Value| match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    };
    members.into_iter().filter(|(_, value)| !is_empty(value)).collect()
}
