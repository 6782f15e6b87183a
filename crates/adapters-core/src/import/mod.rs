//! Reads an entry by its client's own rules. Each key that is understood is taken out of a copy, so
//! that whatever is left can be named.

mod launcher;
mod options;

use std::collections::HashSet;

use mcp_env_translate::{Dialect, Part, Template};
use mcp_model::{Code, Diagnostic, Endpoint, Field, Passthrough, Remote, Server, Stdio, Transport};
use mcpsync_config_edit::ESCAPED_BRACE;
use serde_json::Value;

use crate::keypath::{self, Entry};
use crate::sh::{Anchor, anchor};
use crate::{Address, Environment, Evidence, Imported, Profile, Scope, Trap};

pub(crate) fn import(profile: &Profile, name: &str, entry: &Value) -> Imported {
    let mut entry = entry.as_object().cloned().unwrap_or_default();
    if entry
        .get("type")
        .is_some_and(|kind| profile.builtin_types.iter().any(|builtin| kind == builtin))
    {
        return Imported::default();
    }
    if let Some(nested) = profile
        .nested_key
        .and_then(|key| keypath::take(&mut entry, key, |nested| nested.as_object().cloned()))
    {
        entry.extend(nested.into_iter().filter(|(key, value)| key != "type" || value != "static"));
    }
    entry.retain(|_, value| !value.is_null());
    let mut reader = Reader { profile, entry, found: Vec::new() };
    if reader.take(profile.name_key, word).is_some_and(|label| label != name) {
        let message = "its label is not imported, and a sync replaces it with the server's name";
        reader.found.push(Diagnostic::note(Code::NOT_IMPORTED, message));
    }
    let mut unread_keys = Vec::new();
    let server = reader.endpoint().map(|endpoint| {
        let mut server = Server::new(name, endpoint);
        reader.options(&mut server);
        launcher::unwrap(&mut server);
        let extra;
        (extra, unread_keys) = Passthrough::new(std::mem::take(&mut reader.entry));
        server.extra.extend((!extra.as_map().is_empty()).then(|| (profile.id.to_owned(), extra)));
        server
    });
    if server.is_none() {
        let warning = Diagnostic::warning(
            Code::TRANSPORT_UNKNOWN,
            "skipped, since it has no command or address, or a value of a kind that mcpsync does not know",
        );
        reader.found.push(warning.with_hint("it stays where it is"));
    }
    let diagnostics = reader
        .found
        .into_iter()
        .map(|found| found.with_server(name).with_client(profile.id))
        .collect();
    Imported { server, unread_keys, diagnostics }
}

struct Reader<'a> {
    profile: &'a Profile,
    entry: Entry,
    found: Vec<Diagnostic>,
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
    fn take<T>(
        &mut self,
        key: impl Into<Option<&'static str>>,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        keypath::take(&mut self.entry, key.into()?, read)
    }

    /// `None` also if the key is there in a form that is not understood, since the server would differ.
    fn take_all<T: Default>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        self.take(key, read).or_else(|| (!self.entry.contains_key(key)).then(T::default))
    }

    fn endpoint(&mut self) -> Option<Endpoint> {
        let profile = self.profile;
        let matching = |address: &Address| {
            self.entry.contains_key(address.key)
                && address
                    .tag
                    .is_none_or(|(key, tag)| self.entry.get(key).is_some_and(|value| value == tag))
        };
        let fits = (profile.http.filter(matching), profile.sse.filter(matching));
        let named = |value: &Value| {
            Transport::from_type(value.as_str().or_else(|| value.get("type")?.as_str())?)
        };
        let stated = self.take("type", named).or(self.take("transport", named));
        if self.entry.contains_key("type") {
            return None;
        }
        if self.entry.contains_key(profile.command_key)
            && stated.is_none_or(|transport| transport == Transport::Stdio)
        {
            return self.stdio().map(Endpoint::Stdio);
        }
        let keys = [fits.0, fits.1, profile.http, profile.sse]
            .into_iter()
            .flatten()
            .map(|address| address.key);
        let (key, url) = keys
            .chain(["url", "httpUrl", "serverUrl"])
            .find_map(|key| Some((key, self.take(key, word)?)))?;
        let by_path = Transport::from_url(&url) == Transport::Sse;
        let sse = match fits {
            (Some(http), Some(sse)) if http == sse => by_path || stated == Some(Transport::Sse),
            (Some(http), Some(sse)) => http.key == sse.key && sse.tag.is_some(),
            (Some(_), None) => stated == Some(Transport::Sse) && profile.sse.is_some(),
            (None, Some(_)) => true,
            (None, None) if key == "httpUrl" => false,
            (None, None) => stated
                .map_or(by_path || profile.has(Trap::UntypedIsSse), |transport| {
                    transport == Transport::Sse
                }),
        };
        self.remote(&url, sse).map(Endpoint::Remote)
    }

    fn stdio(&mut self) -> Option<Stdio> {
        let profile = self.profile;
        let mut line = self
            .take(profile.command_key, |value| words(value).or_else(|| Some(vec![word(value)?])))?;
        line.extend(self.take_all("args", words)?);
        let (command, args) = line.split_first().filter(|(command, _)| !command.is_empty())?;
        let mut stdio = Stdio::default();
        stdio.command = self.template(Field::Command, command);
        let is_script = |index| index == 1 && command == "sh";
        let is_invocation = mcp_model::Invocation::is_spelled_by(args);
        for (index, arg) in args.iter().enumerate() {
            // What a launcher is to fill is text to the client, and no cause for a warning.
            let text = || profile.dialect_of(Field::Arg, Scope::User).read(arg).0;
            let script = is_script(index)
                .then(text)
                .filter(|script| script.as_literal().and_then(crate::sh::read).is_some());
            stdio.args.push(
                script
                    .or(is_invocation.then(text))
                    .unwrap_or_else(|| self.template(Field::Arg, arg)),
            );
        }
        for (key, value) in self.take_all(profile.env_key, pairs)? {
            if !key.starts_with(mcp_model::Invocation::ALIAS_PREFIX) {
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
        [stdio.cwd, stdio.env_file] =
            [(profile.cwd_key, Field::Cwd), (profile.env_file_key, Field::EnvFile)].map(
                |(key, field)| {
                    let text = self.take(key, word).filter(|text| !text.is_empty())?;
                    let path = self.template(field, &text);
                    Some(if let Anchor::Root(relative) = anchor(&path) { relative } else { path })
                },
            );
        Some(stdio)
    }

    fn remote(&mut self, url: &str, sse: bool) -> Option<Remote> {
        let profile = self.profile;
        let mut remote = Remote::default();
        (remote.url, remote.sse) = (self.template(Field::Url, url), sse);
        let mut headers = Vec::new();
        for (name, value) in self.take_all(profile.headers_key, pairs)? {
            headers.push((name, self.template(Field::Header, &value)));
        }
        let mut take_header = |name: &str| {
            let at = headers
                .iter()
                .position(|(known, _): &(String, Template)| known.eq_ignore_ascii_case(name))?;
            Some(headers.remove(at).1)
        };
        if let Some(token) = self.take(profile.bearer_variable_key, word) {
            take_header("Authorization");
            remote.headers.push((
                "Authorization".into(),
                [Part::Literal("Bearer ".into()), Part::Variable(token)].into_iter().collect(),
            ));
        }
        for (name, source) in self.take(profile.header_variables_key, pairs).unwrap_or_default() {
            let value = match take_header(&name) {
                Some(default) => Part::VariableOr(source, Box::new(default)).into(),
                None => variable(source),
            };
            remote.headers.push((name, value));
        }
        remote.headers.extend(headers);
        self.take(profile.remote_variables_key, words);
        Some(remote)
    }

    fn template(&mut self, field: Field, text: &str) -> Template {
        let (mut template, doubts) = self.profile.dialect_of(field, Scope::User).read(text);
        let holds_text = |template: &Template, sign: &str| {
            template.contains(|part| matches!(part, Part::Literal(text) if text.contains(sign)))
        };
        let was_escaped = text.contains("MCPSYNC_UNSET") || text.contains("\\$");
        if !was_escaped
            && (holds_text(&template, "${")
                || (!doubts.is_empty() && text.contains(['$', '{', '`'])))
        {
            let (as_manifest, problems) = Template::parse_with_lints(text);
            // Such a client may well expand the form, and its author plainly meant that.
            if !doubts.is_empty()
                && problems.is_empty()
                && as_manifest.as_literal().is_none()
                && (self.profile.known_from != Evidence::Run
                    || self.profile.dialect == Dialect::UNKNOWN)
            {
                let message = format!(
                    "it is not known to expand a placeholder in `{field}`, which is read as one all the same"
                );
                self.found.push(Diagnostic::note(Code::LITERAL_PLACEHOLDER, message));
                return as_manifest;
            }
            let message = format!(
                "`{field}` holds a form that is no variable there, so it is read as literal text"
            );
            self.found.push(
                Diagnostic::warning(Code::LITERAL_PLACEHOLDER, message)
                    .with_hint("in a manifest, write `${NAME}` for a variable"),
            );
        }
        let expands_tilde = text.starts_with("~/") && self.profile.expands_tilde.contains(&field);
        if expands_tilde || text.contains(ESCAPED_BRACE) {
            let mut first = expands_tilde;
            template = template.replace(&mut |part| {
                let Part::Literal(text) = part else { return None };
                let text = text.replace(ESCAPED_BRACE, "{");
                let under_home = text.strip_prefix('~').filter(|_| std::mem::take(&mut first));
                Some(under_home.map_or_else(
                    || Template::literal(&text),
                    |rest| [Part::UserHome, Part::Literal(rest.into())].into_iter().collect(),
                ))
            });
        }
        template
    }
}
