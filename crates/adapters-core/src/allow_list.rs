//! The rules by which a company limits a client's servers.

use std::fmt::Write;

use mcp_env_translate::Template;
use mcp_model::{Endpoint, Server, matches_pattern};
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::{Value, json};

use crate::{Os, Profile};

/// How a client's managed settings say which servers it may start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum AllowList {
    /// JSON with `allowedMcpServers` and `deniedMcpServers`, whose items name a server, a whole
    /// command line or a URL pattern.
    Lists,
    /// TOML with an `identity` for each server's name.
    Identities,
}

impl Profile {
    /// The format of its managed rules, and their file on this system.
    #[doc(hidden)]
    pub fn managed_rules(&self, os: Os) -> Option<(AllowList, &'static str)> {
        let (format, files) = self.allow_list?;
        Some((format, files.iter().find(|(system, _)| *system == os)?.1))
    }
}

/// What a rule compares: the words of a command line, or an address.
pub(crate) enum Identity<'a> {
    Command(Vec<&'a str>),
    Url(&'a str),
}

impl<'a> Identity<'a> {
    /// `None` if the server has a placeholder there.
    pub(crate) fn of(server: &'a Server) -> Option<Self> {
        match &server.endpoint {
            Endpoint::Remote(remote) => remote.url.as_literal().map(Self::Url),
            Endpoint::Stdio(stdio) => {
                let words = std::iter::once(&stdio.command).chain(&stdio.args);
                words.map(Template::as_literal).collect::<Option<_>>().map(Self::Command)
            }
        }
    }
}

impl AllowList {
    /// Rules that admit exactly these entries, each with its name, by their whole command line or
    /// address.
    ///
    /// # Errors
    /// If a name or a word cannot be written in the format.
    #[doc(hidden)]
    pub fn admitting(self, entries: &[(String, Value)]) -> Result<String, std::fmt::Error> {
        let items: Value = entries.iter().map(|(_, entry)| item_for(entry)).collect();
        // A table with no rule still forbids every server.
        let mut tables = String::from("[mcp_servers]\n");
        // JSON spells a string as TOML does, but for this one character.
        let quoted = |text: &Value| text.to_string().replace('\u{7f}', "\\u007f");
        for (name, entry) in entries {
            write!(tables, "\n[mcp_servers.{}.identity]\n", quoted(&name.as_str().into()))?;
            if let Some(url) = entry.get("url") {
                writeln!(tables, "url = {}", quoted(url))?;
                continue;
            }
            let args = entry["args"].as_array().map_or(&[][..], Vec::as_slice);
            writeln!(
                tables,
                "command.executable = {}\ncommand.args = [",
                quoted(&entry["command"])
            )?;
            for arg in args {
                writeln!(tables, "  {{ match = \"exact\", value = {} }},", quoted(arg))?;
            }
            tables.push_str("]\n");
        }
        Ok(match self {
            Self::Identities => tables,
            // Without the second key, a user's own settings could lengthen the list.
            Self::Lists => format!(
                "{:#}\n",
                json!({ "allowedMcpServers": items, "allowManagedMcpServersOnly": true })
            ),
        })
    }

    /// The key of the rule in `texts` that keeps the client from starting `server`, whose
    /// placeholders are filled, and whose `entry` has them as they are written. A text that cannot
    /// be read has no rules.
    #[doc(hidden)]
    pub fn rule_against(
        self,
        texts: &[String],
        server: &Server,
        entry: &Value,
    ) -> Option<&'static str> {
        let identity = Identity::of(server)?;
        if self == Self::Identities {
            let forbids = |text: &String| {
                let rules = Document::parse(text, Layout::map(Syntax::Toml, &["mcp_servers"]));
                rules.is_ok_and(|rules| {
                    let rule = rules.get(&server.name).unwrap_or_default();
                    rules.has_container() && !has_identity(&rule["identity"], &identity)
                })
            };
            return texts.iter().any(forbids).then_some("mcp_servers");
        }
        let values_at = |key: &str| -> Vec<Value> {
            texts
                .iter()
                .filter_map(|text| {
                    Document::parse(text, Layout::map(Syntax::Json, &[])).ok()?.get(key)
                })
                .collect()
        };
        let items = |lists: &[Value]| -> Vec<Value> {
            lists.iter().filter_map(Value::as_array).flatten().cloned().collect()
        };
        let is_named = |item: &Value| item["serverName"] == *server.name;
        if items(&values_at("deniedMcpServers"))
            .iter()
            .any(|item| is_named(item) || is_listed(item, &identity))
        {
            return Some("deniedMcpServers");
        }
        let lists = values_at("allowedMcpServers");
        let allowed = items(&lists);
        // A name counts only while no item is of the server's own kind.
        let kind = if matches!(identity, Identity::Url(_)) { "serverUrl" } else { "serverCommand" };
        let is_admitted = if allowed.iter().any(|item| item.get(kind).is_some()) {
            // The client fills the placeholders of a rule as it does those of an entry.
            allowed.iter().any(|item| is_listed(item, &identity) || *item == item_for(entry))
        } else {
            lists.is_empty() || allowed.iter().any(is_named)
        };
        (!is_admitted).then_some("allowedMcpServers")
    }
}

/// The item of a list that admits exactly this entry.
fn item_for(entry: &Value) -> Value {
    if let Some(url) = entry.get("url") {
        return json!({ "serverUrl": url });
    }
    let args = entry["args"].as_array().into_iter().flatten();
    json!({ "serverCommand": std::iter::once(&entry["command"]).chain(args).collect::<Vec<_>>() })
}

fn is_listed(item: &Value, identity: &Identity<'_>) -> bool {
    match identity {
        Identity::Command(words) => {
            item["serverCommand"].as_array().is_some_and(|rule| rule == words)
        }
        Identity::Url(url) => {
            item["serverUrl"].as_str().is_some_and(|rule| matches_pattern(rule, url))
        }
    }
}

fn has_identity(rule: &Value, identity: &Identity<'_>) -> bool {
    match identity {
        Identity::Url(url) => fits(&rule["url"], url),
        Identity::Command(words) => {
            let (Some((program, args)), command) = (words.split_first(), &rule["command"]) else {
                return false;
            };
            let Some(matchers) = command["args"].as_array() else { return command == program };
            command["executable"] == *program
                && matchers.len() == args.len()
                && matchers.iter().zip(args).all(|(matcher, arg)| fits(matcher, arg))
        }
    }
}

fn fits(matcher: &Value, text: &str) -> bool {
    match matcher["match"].as_str() {
        Some("exact") => matcher["value"] == text,
        Some("prefix") => matcher["value"].as_str().is_some_and(|prefix| text.starts_with(prefix)),
        Some("regex") => {
            let whole = format!("^(?:{})$", matcher["expression"].as_str().unwrap_or_default());
            regex_lite::Regex::new(&whole).is_ok_and(|regex| regex.is_match(text))
        }
        _ => matcher == text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule_against(format: AllowList, text: &str, entry: &Value) -> Option<&'static str> {
        format.rule_against(
            &[text.to_owned()],
            &Server::from_json("a", entry).unwrap().0.unwrap(),
            entry,
        )
    }

    #[test]
    fn a_list_admits_the_whole_line_and_a_denial_wins() {
        let plain = json!({ "command": "db", "args": ["x"] });
        let wrapped = json!({ "command": "sh", "args": ["-c", "exec db x"] });
        let allowed =
            r#"{ "allowedMcpServers": [{ "serverCommand": ["db", "x"] }, { "serverName": "a" }] }"#;
        assert_eq!(rule_against(AllowList::Lists, allowed, &plain), None);
        assert_eq!(rule_against(AllowList::Lists, allowed, &wrapped), Some("allowedMcpServers"));
        assert_eq!(
            rule_against(AllowList::Lists, allowed, &json!({ "url": "https://h/mcp" })),
            None
        );
        let denied = r#"{ "deniedMcpServers": [{ "serverUrl": "https://h/*" }] }"#;
        assert_eq!(
            rule_against(AllowList::Lists, denied, &json!({ "url": "https://h/mcp" })),
            Some("deniedMcpServers")
        );
        assert_eq!(rule_against(AllowList::Lists, denied, &plain), None);
    }

    #[test]
    fn an_identity_needs_the_name_and_each_argument() {
        let text = r#"[mcp_servers.a.identity]
            command = { executable = "db", args = [{ match = "regex", expression = "v[0-9]" }] }"#;
        for (args, is_admitted) in
            [(json!(["v1"]), true), (json!(["v12"]), false), (json!([]), false)]
        {
            let entry = json!({ "command": "db", "args": args });
            assert_eq!(rule_against(AllowList::Identities, text, &entry).is_none(), is_admitted);
        }
        assert!(
            rule_against(AllowList::Identities, "[mcp_servers]", &json!({ "command": "db" }))
                .is_some()
        );
        assert!(
            rule_against(AllowList::Identities, "model = 'x'", &json!({ "command": "db" }))
                .is_none()
        );
    }
}
