//! Reads a file in which a user describes a client.

use super::node::{Member, Members, Reader, is_comment};
use super::{Rules, syntax};
use crate::client::{Choices, ClientDescription};
use crate::{Code, Diagnostic, did_you_mean};

const VERSION: f64 = 1.0;
/// The keys that describe a client which is based on no other.
const PLAIN_KEYS: &[&str] =
    &["syntax", "rootKey", "transports", "dialect", "commandKey", "envKey", "urlKey", "headersKey"];
const COMMON_KEYS: &[&str] =
    &["$schema", "version", "name", "basedOn", "projectFiles", "userFiles"];

pub(crate) fn read_client(
    text: &str,
    choices: &Choices<'_>,
) -> (ClientDescription, Vec<super::Problem>) {
    let mut reader = Reader::new(Rules::LENIENT);
    let mut client = ClientDescription::default();
    if let Some(root) = syntax::parse(text, &mut reader) {
        let whole = Member { key: "the profile", key_offset: 0, node: &root };
        if let Some(members) = reader.object(whole) {
            reader.client(whole, members, choices, &mut client);
        }
    }
    (client, reader.problems)
}

impl Reader {
    fn client(
        &mut self,
        whole: Member<'_, '_>,
        members: Members<'_, '_>,
        choices: &Choices<'_>,
        client: &mut ClientDescription,
    ) {
        if let Some(version) = members.get("version") {
            match self.number(version) {
                Some(number) if number > VERSION => {
                    let message = "this profile was written for a newer mcpsync";
                    let error = Diagnostic::error(Code::NEWER_VERSION, message);
                    return self.report(version.key_offset, error.with_hint("upgrade mcpsync"));
                }
                Some(number) if number < VERSION => self.refuse(version, "must be 1", "write 1"),
                _ => {}
            }
        }
        for member in members.iter().filter(|member| !is_comment(member.key)) {
            if PLAIN_KEYS.contains(&member.key) && members.get("basedOn").is_some() {
                let hint = "leave out one of the two; `basedOn` brings that client's whole format";
                self.refuse(member, "cannot stand beside `basedOn`", hint);
            } else {
                self.client_key(member, choices, client);
            }
        }
        if members.get("projectFiles").is_none() && members.get("userFiles").is_none() {
            self.refuse(whole, "names no file", "add `projectFiles` or `userFiles`");
        }
    }

    fn client_key(
        &mut self,
        member: Member<'_, '_>,
        choices: &Choices<'_>,
        client: &mut ClientDescription,
    ) {
        match member.key {
            "$schema" | "version" => {}
            "name" => client.name = self.one_line(member),
            "basedOn" => client.based_on = self.one_of(member, choices.clients),
            "projectFiles" => client.project_files = self.project_files(member),
            "userFiles" => client.user_files = self.user_files(member),
            "syntax" => client.syntax = self.one_of(member, &["json", "jsonc", "toml", "yaml"]),
            "rootKey" => client.root_key = self.texts(member),
            "dialect" => client.dialect = self.one_of(member, choices.dialects),
            "transports" => {
                for item in self.list(member) {
                    client.transports.extend(self.one_of(item, &["stdio", "http", "sse"]));
                }
            }
            "commandKey" => client.command_key = self.one_line(member),
            "envKey" => client.env_key = self.one_line(member),
            "urlKey" => client.url_key = self.one_line(member),
            "headersKey" => client.headers_key = self.one_line(member),
            // A misspelt key would make every entry wrong, so it is no mere warning.
            unknown => {
                let known = COMMON_KEYS.iter().chain(PLAIN_KEYS).copied();
                let hint = did_you_mean(unknown, known).unwrap_or_else(|| "remove it".into());
                self.refuse(member, "is no key of a profile", &hint);
            }
        }
    }

    fn one_line(&mut self, member: Member<'_, '_>) -> Option<String> {
        match self.text(member)? {
            text if text.is_empty() || text.contains(char::is_control) => {
                self.invalid(member, "must be one line of text", "the key may also be left out")
            }
            text => Some(text.to_owned()),
        }
    }

    fn one_of(&mut self, member: Member<'_, '_>, allowed: &[&str]) -> Option<String> {
        let text = self.text(member)?;
        if allowed.contains(&text) {
            return Some(text.to_owned());
        }
        let hint = did_you_mean(text, allowed.iter().copied())
            .unwrap_or_else(|| format!("the choices are {}", allowed.join(", ")));
        self.invalid(member, "has a value that is not known", &hint)
    }

    fn project_files(&mut self, member: Member<'_, '_>) -> Vec<String> {
        let paths = self.texts(member);
        let is_bad_part = |part: &str| {
            ["", ".", ".."].contains(&part)
                || part.eq_ignore_ascii_case(".git")
                || part.contains([':', '*', '\\', '{', '~'])
                || part.contains(char::is_control)
        };
        if paths.iter().any(|path| path.split('/').any(is_bad_part) || path.starts_with("mcpsync."))
        {
            let hint = "write each from the project root, as in `.fork/mcp.json`";
            self.refuse(member, "must hold a client's own paths inside the project", hint);
        }
        paths
    }

    fn user_files(&mut self, member: Member<'_, '_>) -> Vec<String> {
        let paths = self.texts(member);
        if !paths.iter().all(|path| is_user_file(path)) {
            let hint = "start each with `{home}`, `{config}`, `{app}`, `{local}` or a `{VARIABLE}`";
            self.refuse(member, "must hold paths that start from a known folder", hint);
        }
        paths
    }
}

fn is_user_file(path: &str) -> bool {
    let Some((marks, rest)) = path.split_once('{') else { return false };
    let Some((base, rest)) = rest.split_once('}') else { return false };
    let is_variable = base.starts_with(|c: char| c.is_ascii_uppercase());
    let is_folder = ["home", "config", "app", "local"].contains(&base) && rest.len() > 1;
    ["", "linux:", "macos:", "unix:", "windows:"].contains(&marks.trim_start_matches('?'))
        && (is_variable || is_folder)
        && !path.contains(char::is_control)
}
