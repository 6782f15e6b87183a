//! Reads an entry by its client's own rules. Each key that is understood is taken out of a copy of
//! the entry, so that whatever is left can be named.

mod cmd;
mod launcher;
mod mcp_remote;
mod options;
mod rejection;
mod text;

use std::collections::HashSet;

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Diagnostic, Endpoint, Field, Passthrough, Server, Stdio, Transport};
use serde_json::Value;

use crate::keypath::{self, Entry};
use crate::sh::{Anchor, anchor};
use crate::{Address, Environment, Imported, Profile, Scope, Trap};

pub use mcp_remote::unwrap_mcp_remote;

const UNREADABLE: &str = "skipped, since it has no command or address, or a value of a kind that \
    mcpsync does not know";

/// The entry as the client reads it in `scope`: a launcher stays a launcher, and no mistake is
/// mended.
pub(crate) fn read_literally(
    profile: &Profile,
    name: &str,
    entry: &Value,
    scope: Scope,
) -> Result<Server, Diagnostic> {
    let mut entry = entry.as_object().cloned().unwrap_or_default();
    flatten_nested_object(profile, &mut entry);
    flatten_command_object(profile, &mut entry);
    entry.retain(|_, value| !value.is_null());
    if let Some(rejection) = rejection::warning(profile, &entry) {
        return Err(rejection);
    }
    let mut reader = Reader { profile, entry, diagnostics: Vec::new(), literally_in: Some(scope) };
    let Some(endpoint) = reader.endpoint() else {
        let error = Diagnostic::error(
            Code::REJECTED_ENTRY,
            "its entry has no command or address that the client knows",
        );
        return Err(error.with_hint("mend it, or write it afresh with `mcpsync sync --force`"));
    };
    let mut server = Server::new(name, endpoint);
    reader.options(&mut server);
    if let Endpoint::Stdio(stdio) = &mut server.endpoint
        && profile.has(Trap::SplitsCommand)
    {
        stdio.split_command();
    }
    Ok(server)
}

pub(crate) fn import(profile: &Profile, name: &str, entry: &Value) -> Imported {
    let mut entry = entry.as_object().cloned().unwrap_or_default();
    let kind = entry.get("type").and_then(Value::as_str);
    if kind.is_some_and(|kind| profile.builtin_types.contains(&kind)) {
        return Imported::default();
    }
    flatten_nested_object(profile, &mut entry);
    flatten_command_object(profile, &mut entry);
    entry.retain(|_, value| !value.is_null());

    let rejection = rejection::warning(profile, &entry);
    let mut imported = Imported { is_rejected: rejection.is_some(), ..Imported::default() };
    let mut reader =
        Reader { profile, entry, diagnostics: Vec::from_iter(rejection), literally_in: None };
    if reader.take(profile.name_key, word).is_some_and(|label| label != name) {
        let message =
            "its label is not imported, and becomes the server's name once the server changes";
        reader.diagnostics.push(Diagnostic::note(Code::NOT_IMPORTED, message));
    }
    if let Some(endpoint) = reader.endpoint() {
        let mut server = Server::new(name, endpoint);
        reader.options(&mut server);
        launcher::restore_server(&mut server);
        let named = rejection::named_variables(&server);
        reader.look_into_command(&mut server);
        if let Some(warning) = rejection::withheld_variables(profile, &server, &named) {
            imported.is_rejected = true;
            reader.diagnostics.push(warning);
        }
        let (guarded, rest): (Entry, Entry) =
            reader.entry.into_iter().partition(|(key, _)| profile.guards(key));
        let (extra, mut unread_keys) = Passthrough::new(rest);
        unread_keys.extend(guarded.into_iter().map(|(key, _)| key));
        if !extra.as_map().is_empty() {
            server.extra.push((profile.id.to_owned(), extra));
        }
        imported.server = Some(server);
        imported.unread_keys = unread_keys;
    } else {
        let warning = Diagnostic::warning(Code::TRANSPORT_UNKNOWN, UNREADABLE);
        reader.diagnostics.push(warning.with_hint("it stays where it is"));
    }
    for diagnostic in reader.diagnostics {
        imported.diagnostics.push(diagnostic.with_server(name).with_client(profile.id));
    }
    imported
}

/// Moves the members of the object at the profile's `nested_key` to the top of the entry.
fn flatten_nested_object(profile: &Profile, entry: &mut Entry) {
    let Some(key) = profile.nested_key else { return };
    let Some(nested) = keypath::take(entry, key, |value| value.as_object().cloned()) else {
        return;
    };
    let is_tag = |key: &str, value: &Value| {
        profile.nested_tag.is_some_and(|(tag_key, tag)| key == tag_key && value == tag)
    };
    entry.extend(nested.into_iter().filter(|(key, value)| !is_tag(key, value)));
}

/// Moves the program, its arguments and its variables out of an object at the command's key.
fn flatten_command_object(profile: &Profile, entry: &mut Entry) {
    let Some(program_key) = profile.command_object_key else { return };
    let Some(Value::Object(object)) = entry.get(profile.command_key).cloned() else { return };
    for (key, value) in object {
        let key = if key == program_key { profile.command_key.to_owned() } else { key };
        entry.insert(key, value);
    }
}

struct Reader<'a> {
    profile: &'a Profile,
    /// The keys that have not been read yet.
    entry: Entry,
    diagnostics: Vec<Diagnostic>,
    /// It is set to read what the client does in this scope, and not what the author meant.
    literally_in: Option<Scope>,
}

/// A string, or the text of a number or boolean.
fn word(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn words(value: &Value) -> Option<Vec<String>> {
    value.as_array()?.iter().map(word).collect()
}

fn pairs(value: &Value) -> Option<Vec<(String, String)>> {
    let members = value.as_object()?.iter().filter(|(_, value)| !value.is_null());
    members.map(|(key, value)| Some((key.clone(), word(value)?))).collect()
}

fn variable(name: String) -> Template {
    Part::Variable(name).into()
}

impl Reader<'_> {
    /// Removes and returns the value at `key`, if there is a key and `read` understands the value.
    fn take<T>(
        &mut self,
        key: impl Into<Option<&'static str>>,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        keypath::take(&mut self.entry, key.into()?, read)
    }

    /// As `take`, but a missing key gives the default. `None` means a value that is not understood,
    /// without which the server would not be the same.
    fn take_or_default<T: Default>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        match self.take(key, read) {
            Some(value) => Some(value),
            None if self.entry.contains_key(key) => None,
            None => Some(T::default()),
        }
    }

    fn endpoint(&mut self) -> Option<Endpoint> {
        let profile = self.profile;
        let matching = |address: &Address| {
            self.entry.contains_key(address.key)
                && address
                    .tag
                    .is_none_or(|(key, tag)| self.entry.get(key).is_some_and(|value| value == tag))
        };
        let as_http = profile.http.filter(matching);
        let as_sse = profile.sse.filter(matching);
        let named = |value: &Value| {
            Transport::from_type(value.as_str().or_else(|| value.get("type")?.as_str())?)
        };
        let stated = self.take("type", named).or(self.take("transport", named));
        // A `type` that was not taken names no transport that mcpsync knows.
        if self.entry.contains_key("type") {
            return None;
        }
        if self.entry.contains_key(profile.command_key)
            && stated.is_none_or(|transport| transport == Transport::Stdio)
        {
            return self.stdio().map(Endpoint::Stdio);
        }
        let keys = [as_http, as_sse, profile.http, profile.sse]
            .into_iter()
            .flatten()
            .map(|address| address.key);
        let (key, url) = keys
            .chain(["url", "httpUrl", "serverUrl", "baseUrl"])
            .find_map(|key| Some((key, self.take(key, word)?)))?;
        let url_suggests_sse = Transport::from_url(&url) == Transport::Sse;
        let sse = match (as_http, as_sse) {
            // The client writes both transports alike, so only the URL or a `type` can tell.
            (Some(http), Some(sse)) if http == sse => {
                url_suggests_sse || stated == Some(Transport::Sse)
            }
            // Both fit. A tag for SSE beside the same key is the closer fit.
            (Some(http), Some(sse)) => http.key == sse.key && sse.tag.is_some(),
            (Some(_), None) => stated == Some(Transport::Sse) && profile.sse.is_some(),
            (None, Some(_)) => true,
            // The entry is written as for another client, so the usual meanings hold.
            (None, None) if key == "httpUrl" => false,
            (None, None) => match stated {
                Some(transport) => transport == Transport::Sse,
                None => url_suggests_sse || profile.has(Trap::UntypedIsSse),
            },
        };
        let mut remote = self.remote(&url)?;
        remote.sse = sse;
        Some(Endpoint::Remote(remote))
    }

    fn stdio(&mut self) -> Option<Stdio> {
        let profile = self.profile;
        let mut line = self
            .take(profile.command_key, |value| words(value).or_else(|| Some(vec![word(value)?])))?;
        line.extend(self.take_or_default("args", words)?);
        let (command, args) = line.split_first().filter(|(command, _)| !command.is_empty())?;
        let mut stdio = Stdio::default();
        stdio.command =
            self.unquoted(command).unwrap_or_else(|| self.template(Field::Command, command));
        let is_invocation = mcp_model::Invocation::is_spelled_by(args);
        for (index, arg) in args.iter().enumerate() {
            if let Some(text) = self.unquoted(arg) {
                stdio.args.push(text);
                continue;
            }
            let may_be_script = command == "sh" && index == 1;
            if self.literally_in.is_none() && (is_invocation || may_be_script) {
                // A launcher's own placeholders are text to the client, and no cause for a warning.
                let (text, _doubts) = profile.dialect_of(Field::Arg, Scope::User).read(arg);
                if is_invocation || text.as_literal().and_then(crate::sh::read).is_some() {
                    stdio.args.push(text);
                    continue;
                }
            }
            let known = self.diagnostics.len();
            stdio.args.push(self.template(Field::Arg, arg));
            if mcp_remote::expands(command, args, index) {
                // That the client leaves these placeholders alone is what the author meant.
                self.diagnostics.truncate(known);
            }
        }
        for (key, value) in self.take_or_default(profile.env_key, pairs)? {
            if self.literally_in.is_some() || !key.starts_with(mcp_model::Invocation::ALIAS_PREFIX)
            {
                stdio.env.push((key, self.template(Field::Env, &value)));
            }
        }
        let list_key = if let Environment::Listed(key) = profile.environment {
            Some(key)
        } else {
            profile.remote_variables_key
        };
        let mut keys: HashSet<_> = stdio.env.iter().map(|(key, _)| key.clone()).collect();
        for name in self.take(list_key, words).unwrap_or_default() {
            if mcp_env_translate::is_variable_name(&name) && keys.insert(name.clone()) {
                stdio.env.push((name.clone(), variable(name)));
            }
        }
        if let (Some(key), Some(way)) = (profile.cwd_key, profile.way_to_root) {
            self.start_from_root(key, way);
        }
        stdio.cwd = self.path(profile.cwd_key, Field::Cwd);
        stdio.env_file = self.path(profile.env_file_key, Field::EnvFile);
        Some(stdio)
    }

    /// The text of a word that is quoted for the client's shell.
    fn unquoted(&self, word: &str) -> Option<Template> {
        if !self.profile.has(Trap::RunsLineInShell) || !word.starts_with('\'') {
            return None;
        }
        // The client fills placeholders even between quotes, so the word may have some.
        let text = crate::sh::unquote(word)?;
        if word.contains("${") {
            return Some(self.profile.dialect_of(Field::Arg, Scope::User).read(&text).0);
        }
        Some(Template::literal(text))
    }

    /// Takes the way to the project's root off the front of the path at `key`.
    fn start_from_root(&mut self, key: &str, way: &str) {
        let Some(path) = self.entry.get(key).and_then(Value::as_str) else { return };
        if path == way {
            self.entry.shift_remove(key);
        } else if let Some(rest) = path.strip_prefix(way).and_then(|rest| rest.strip_prefix('/')) {
            self.entry.insert(key.to_owned(), rest.into());
        }
    }

    /// Reads what the program itself makes of its arguments.
    fn look_into_command(&mut self, server: &mut Server) {
        let Endpoint::Stdio(stdio) = &mut server.endpoint else { return };
        if self.profile.has(Trap::SplitsCommand) {
            stdio.split_command();
        }
        if stdio.command_holds_arguments() {
            let message = "`command` holds arguments, but is taken for the name of one program";
            let warning = Diagnostic::warning(Code::COMMAND_LINE, message);
            self.diagnostics
                .push(warning.with_hint("put the program in `command`, and the rest in `args`"));
        }
        cmd::simplify(stdio);
        cmd::forward_variables(stdio);
        stdio.forward_container_variables();
        self.diagnostics.extend(unwrap_mcp_remote(server));
    }

    /// A path inside the project is made relative to its root, as a manifest writes it.
    fn path(&mut self, key: Option<&'static str>, field: Field) -> Option<Template> {
        let text = self.take(key, word).filter(|text| !text.is_empty())?;
        let path = self.template(field, &text);
        match anchor(&path) {
            Anchor::Root(relative) => Some(relative),
            Anchor::Absolute | Anchor::Unknown => Some(path),
        }
    }
}
