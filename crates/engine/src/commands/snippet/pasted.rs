//! Finds out what kind of text was pasted, and reads it as that.

use mcp_model::{AutoApprove, Code, Diagnostic, Manifest, Transport};
use mcpsync_adapters_core::unwrap_mcp_remote;
use mcpsync_config_edit::{Document, Layout, Syntax};
use serde_json::{Value, json};

use super::{
    Draft, NAME, Snippet, SnippetOptions, command, complete_command, is_about_command, link,
    looks_like_a_server, not_taken, server_json, stand_in,
};
use crate::read::Content;
use crate::{Error, Project};

impl Project<'_> {
    /// As [`read_pasted`](Self::read_pasted), with only these two options.
    ///
    /// # Errors
    /// If the text is not understood or holds no server.
    pub fn snippet(
        &self,
        text: &str,
        name: Option<&str>,
        transport: Option<Transport>,
    ) -> Result<Snippet, Error> {
        self.read_pasted(text, &SnippetOptions { name, transport, ..SnippetOptions::default() })
    }

    /// Reads what a server's README offers: a snippet for any client, whole or in part, a `… mcp add`
    /// command line or an install link, with or without a Markdown fence, or a registry's `server.json`.
    /// Nothing is run or opened, and approvals are left out.
    ///
    /// # Errors
    /// If the text is not understood or holds no server.
    pub fn read_pasted(&self, text: &str, options: &SnippetOptions<'_>) -> Result<Snippet, Error> {
        let text = unfence(text.trim_start_matches('\u{feff}')).trim();
        let is_command = command::is_in(text);
        let mut draft = if let Some(link) = link::find(text) {
            link::read(link)?
        } else if is_command {
            command::read(text)?
        } else {
            draft_of_json(text, options)?
        };
        let name = options.name;
        let mut descriptions = tidy_entries(&mut draft.manifest);
        // Text that needed no change is read as it is, so that an error has the right line.
        let text =
            if draft.manifest.is_null() { in_braces(text) } else { draft.manifest.to_string() };
        let Snippet { mut servers, inputs, diagnostics: mut found, .. } =
            self.read_snippet(text)?;
        if let (Some(name), [only]) = (name, &servers[..])
            && let Some(description) = descriptions.remove(&only.name)
        {
            descriptions.insert(name.to_owned(), description);
        }
        if !is_command {
            servers.iter_mut().for_each(stand_in::read_bare_variables);
        }
        found.extend(draft.notes);
        match (name, &mut servers[..]) {
            (_, []) => {
                return Err(Diagnostic::error(Code::USAGE, format!("{NAME} holds no server"))
                    .with_hint("a server has a `command` or a `url`")
                    .into());
            }
            (Some(name), [only]) => name.clone_into(&mut only.name),
            (Some(name), all) if all.iter().all(|server| server.name != name) => {
                let error = Diagnostic::error(
                    Code::UNKNOWN_SERVER,
                    format!("{NAME} has several servers, and none is `{}`", name.escape_debug()),
                );
                return Err(error
                    .with_hint("name one of them, or give no name to add them all")
                    .into());
            }
            _ => servers.retain(|server| name.is_none_or(|name| server.name == name)),
        }
        // These are mended below, or else the manifest warns of them once it has the server.
        found.retain(|found| ![Code::COMMAND_LINE, Code::NOT_FORWARDED].contains(&found.code()));
        for server in &mut servers {
            complete_command(server);
            let note = unwrap_mcp_remote(server);
            // A client's rules may have given the same note.
            found.extend(note.filter(|note| {
                found.iter().all(|old| old.message() != note.message() || old.client().is_none())
            }));
            if std::mem::take(&mut server.auto_approve) != AutoApprove::None {
                found.extend(not_taken(&server.name, &["its approvals".into()]));
            }
        }
        let mut snippet = Snippet { inputs, descriptions, ..Snippet::new(servers) };
        snippet.variables.splice(..0, draft.variables);
        snippet.diagnostics.splice(..0, found);
        Ok(snippet)
    }

    /// By the manifest's rules if it fits them, and otherwise by those of the client that it fits best.
    fn read_snippet(&self, text: String) -> Result<Snippet, Error> {
        let as_manifest = Manifest::parse(NAME.into(), &text);
        let fits = |found: &Diagnostic| {
            ![Code::TRANSPORT_UNKNOWN, Code::UNKNOWN_KEY].contains(&found.code())
        };
        let is_theirs = as_manifest.as_ref().map_or(true, |(manifest, found)| {
            manifest.servers.is_empty() || !found.iter().all(fits)
        });
        let reading = is_theirs.then(|| self.read_by_content(NAME, &Content::utf8(&*text)));
        let count = as_manifest.as_ref().map_or(0, |(manifest, _)| manifest.servers.len());
        match reading {
            Some(Ok(reading))
                if reading
                    .servers
                    .iter()
                    .filter(|entry| {
                        entry.imported.server.is_some()
                            && entry.imported.diagnostics.iter().all(is_about_command)
                    })
                    .count()
                    >= count.max(1) =>
            {
                let (mut servers, mut found) = (Vec::new(), Vec::new());
                for mut entry in reading.servers {
                    let extra = entry
                        .imported
                        .server
                        .iter_mut()
                        .flat_map(|server| std::mem::take(&mut server.extra));
                    entry.imported.unread_keys.extend(
                        extra.flat_map(|(_, keys)| {
                            keys.as_map().keys().cloned().collect::<Vec<_>>()
                        }),
                    );
                    found.extend(
                        entry
                            .imported
                            .diagnostics
                            .into_iter()
                            .chain(not_taken(&entry.name, &entry.imported.unread_keys)),
                    );
                    servers.extend(entry.imported.server);
                }
                Ok(Snippet {
                    servers,
                    inputs: reading.inputs,
                    diagnostics: found,
                    ..Snippet::new(Vec::new())
                })
            }
            Some(Err(error)) if !text.starts_with('{') && has_container(&text) => Err(error.into()),
            _ if !text.starts_with(['{', '/']) && !has_container(&text) => {
                let message = "this is not a JSON, TOML or YAML snippet, a `… mcp add` line, an install link or a server.json";
                Err(Diagnostic::error(Code::USAGE, message)
                    .with_hint("add a plain command with `mcpsync add NAME -- COMMAND`")
                    .into())
            }
            _ => {
                let (manifest, mut found) = as_manifest?;
                // The manifest warns of these itself, once it has the server.
                found.retain(|found| found.code() != Code::LITERAL_PLACEHOLDER);
                Ok(Snippet {
                    servers: manifest.servers,
                    inputs: manifest.inputs,
                    diagnostics: found,
                    ..Snippet::new(Vec::new())
                })
            }
        }
    }
}

/// Whether broken text was at least meant as a snippet, so that the parser's error is of use.
fn has_container(text: &str) -> bool {
    ["mcp_servers", "mcpServers", "extensions:"].iter().any(|key| text.contains(key))
}

/// `https://mcp.acme.com/x` gives `acme`.
fn name_in_url(entry: &Value) -> Option<&str> {
    let url = ["url", "httpUrl", "serverUrl"].iter().find_map(|key| entry[key].as_str())?;
    let host = url.split(['/', '?', '#']).nth(2)?.rsplit('@').next()?.split(':').next()?;
    let is_name = |label: &&str| {
        label.starts_with(char::is_alphabetic)
            && label.chars().all(|c| c.is_alphanumeric() || c == '-')
    };
    host.rsplit('.').take(2).last().filter(is_name)
}

/// `npx -y @acme/db-mcp@1` gives `db-mcp`.
fn name_in_command(entry: &Value) -> Option<&str> {
    let args = entry["args"].as_array().into_iter().flatten();
    let words = std::iter::once(&entry["command"]).chain(args).filter_map(Value::as_str);
    let mut names = words
        .filter(|word| !word.starts_with('-'))
        .filter_map(|word| word.rsplit(['/', '\\']).next()?.split(['@', ':', '.']).next());
    names.find(|name| {
        name.contains("mcp") && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    })
}

fn in_braces(text: &str) -> String {
    if text.starts_with('"') { format!("{{{text}\n}}") } else { text.to_owned() }
}

/// The manifest is `null` if the text is to be read as it is.
fn draft_of_json(text: &str, options: &SnippetOptions<'_>) -> Result<Draft, Diagnostic> {
    let text = in_braces(text);
    let top = Document::parse(&text, Layout::map(Syntax::Json, &[])).ok();
    let root: Value = top
        .iter()
        .flat_map(|top| top.names().filter_map(|key| Some((key, top.get(key)?))))
        .collect();
    let manifest = if server_json::describes_a_server(&root) {
        return server_json::read(&root, options);
    } else if looks_like_a_server(&root) {
        let name = options
            .name
            .or(root["name"].as_str())
            .or_else(|| name_in_url(&root))
            .or_else(|| name_in_command(&root))
            .ok_or_else(|| {
                Diagnostic::error(Code::USAGE, format!("{NAME} does not name its server"))
                    .with_hint("give a name, as in `mcpsync add NAME -`")
            })?;
        json!({ "mcpServers": { name: root } })
    } else if root["mcp"]["servers"].is_object() {
        root["mcp"].clone()
    } else if text.contains("\"description\"") || text.contains("\"requestInit\"") {
        Some(root).filter(|_| top.is_some()).unwrap_or_default()
    } else {
        Value::Null
    };
    Ok(Draft { manifest, ..Draft::default() })
}

/// Moves `requestInit.headers` to `headers`, and takes out and returns each server's description.
fn tidy_entries(manifest: &mut Value) -> std::collections::HashMap<String, String> {
    let mut descriptions = std::collections::HashMap::new();
    for (name, value) in manifest.as_object_mut().into_iter().flatten() {
        let is_server = looks_like_a_server(value);
        let Some(entry) = value.as_object_mut().filter(|_| is_server) else {
            descriptions.extend(tidy_entries(value));
            continue;
        };
        if let Some(Value::String(description)) = entry.shift_remove("description") {
            descriptions.insert(name.clone(), description);
        }
        if let Some(Value::Object(headers)) = entry
            .get_mut("requestInit")
            .and_then(|init| init.as_object_mut()?.shift_remove("headers"))
        {
            entry.retain(|key, value| key != "requestInit" || *value != json!({}));
            if let Value::Object(own) = entry.entry("headers").or_insert(json!({})) {
                own.extend(headers);
            }
        }
    }
    descriptions
}

/// The first fenced block of Markdown, or all of the text.
fn unfence(text: &str) -> &str {
    let is_markdown = text.lines().any(|line| line.trim_start().starts_with("```"));
    let block = text.split("```").nth(1).filter(|_| is_markdown);
    block.and_then(|block| block.split_once('\n')).map_or(text, |(_, code)| code)
}
