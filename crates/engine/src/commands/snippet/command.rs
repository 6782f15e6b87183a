//! Reads `CLIENT mcp add …`, `CLIENT mcp add-json …` and `code --add-mcp …`.
//!
//! The clients' flags hardly conflict, so one reader serves them all.

use mcp_model::{Code, Diagnostic};
use serde_json::{Map, Value, json};

use super::{Draft, not_taken, shell};

/// Whether a line of `text` starts like such a command.
pub(super) fn is_in(text: &str) -> bool {
    let is_command = |line: &str| {
        let words: Vec<_> = line
            .split_whitespace()
            .take(6)
            .take_while(|word| !word.contains(['"', '{', '=', '#']))
            .collect();
        words.contains(&"--add-mcp")
            || words.windows(2).any(|pair| matches!(pair, ["mcp", "add" | "add-json"]))
    };
    !text.starts_with(['{', '[', '"']) && text.lines().any(is_command)
}

fn refuse(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::USAGE, format!("the command line {cause}"))
        .with_hint("paste one whole `… mcp add` line, or use `mcpsync add NAME -- COMMAND`")
}

pub(super) fn read(text: &str) -> Result<Draft, Diagnostic> {
    let (mut draft, mut servers, mut inputs) = (Draft::default(), Map::new(), Value::Null);
    for words in shell::split(text)? {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let verb = words
            .iter()
            .position(|word| ["mcp", "--add-mcp"].contains(word))
            .unwrap_or(words.len());
        let (name, entry) = match &words[verb..] {
            ["--add-mcp", json, ..] => {
                let mut entry = read_object(json)?;
                inputs = entry.shift_remove("inputs").unwrap_or(inputs);
                let name = entry.shift_remove("name");
                (name.as_ref().and_then(Value::as_str).unwrap_or("server").to_owned(), entry.into())
            }
            ["mcp", verb @ ("add" | "add-json"), rest @ ..] => {
                let line = Line::read(words[0], rest)?;
                let (name, skipped) = (
                    line.plain.first().copied().unwrap_or_default().to_owned(),
                    line.skipped.clone(),
                );
                draft.notes.extend(not_taken(&name, &skipped));
                (name, line.into_entry(verb)?)
            }
            _ => {
                let message = "a command that adds no server was passed over";
                draft.notes.push(
                    Diagnostic::warning(Code::NOT_IMPORTED, message)
                        .with_hint("run it yourself if the server needs it"),
                );
                continue;
            }
        };
        if servers.insert(name.clone(), entry).is_some() {
            return Err(refuse(format!("adds `{}` twice", name.escape_debug())));
        }
    }
    draft.manifest = json!({ "mcpServers": servers, "inputs": inputs });
    Ok(draft)
}

fn read_object(text: &str) -> Result<Map<String, Value>, Diagnostic> {
    // A line for cmd has a backslash before each quote, even inside single quotes.
    let object =
        serde_json::from_str(text).or_else(|_| serde_json::from_str(&text.replace("\\\"", "\"")));
    object.map_err(|_| refuse("has JSON that is not valid"))
}

#[derive(Default)]
struct Line<'a> {
    /// The name, and then the URL, the JSON, or the command and its arguments.
    plain: Vec<&'a str>,
    entry: Value,
    has_divider: bool,
    skipped: Vec<String>,
}

impl<'a> Line<'a> {
    fn read(client: &str, words: &[&'a str]) -> Result<Self, Diagnostic> {
        let mut line = Self { entry: json!({}), ..Self::default() };
        let mut words = words.iter().copied().peekable();
        while let Some(word) = words.next() {
            // Codex leaves everything after the program to that program.
            if word == "--" || (client == "codex" && line.plain.len() > 1) {
                line.has_divider = true;
                line.plain.extend((word != "--").then_some(word).into_iter().chain(words.by_ref()));
                break;
            }
            let (flag, inline) = word
                .split_once('=')
                .filter(|_| word.starts_with("--"))
                .map_or((word, None), |(flag, value)| (flag, Some(value)));
            let mut value = || {
                inline
                    .or_else(|| words.next())
                    .ok_or_else(|| refuse(format!("has no value for `{flag}`")))
            };
            let entry = &mut line.entry;
            match flag {
                "-t" | "--transport" | "--type" => entry["type"] = value()?.into(),
                "--url" => entry["url"] = value()?.into(),
                "--command" => entry["command"] = value()?.into(),
                "--args" => entry["args"] = words.by_ref().collect(),
                "--cwd" => entry["cwd"] = value()?.into(),
                "--description" => entry["description"] = value()?.into(),
                "-e" | "--env" => {
                    let mut pair = Some(value()?);
                    while let Some((key, value)) = pair.map(|pair| {
                        pair.split_once('=')
                            .map_or((pair, format!("${{{pair}}}")), |(key, value)| {
                                (key, value.to_owned())
                            })
                    }) {
                        entry["env"][key] = value.into();
                        // One flag may have several.
                        pair = words.next_if(|next| {
                            next.split_once('=')
                                .is_some_and(|(key, _)| mcp_env_translate::is_variable_name(key))
                        });
                    }
                }
                "-H" | "--header" => {
                    let mut header = Some(value()?);
                    while let Some(text) = header {
                        let (name, value) = text
                            .split_once([':', '='])
                            .ok_or_else(|| refuse("has a header with no value"))?;
                        entry["headers"][name.trim()] = value.trim().into();
                        header = words
                            .next_if(|next| next.contains(": ") && !next.starts_with(['-', '{']));
                    }
                }
                "--bearer-token-env-var" => {
                    entry["headers"]["Authorization"] = format!("Bearer ${{{}}}", value()?).into()
                }
                "--client-id" | "--oauth-client-id" => entry["oauth"]["clientId"] = value()?.into(),
                "--callback-port" => {
                    entry["oauth"]["callbackPort"] = value()?.parse().unwrap_or_default()
                }
                "--client-secret" => entry["oauth"]["clientSecret"] = "${MCP_CLIENT_SECRET}".into(),
                "--include-tools" => entry["enabledTools"] = value()?.split(',').collect(),
                "--exclude-tools" => entry["disabledTools"] = value()?.split(',').collect(),
                // mcpsync's own flags choose the file, and a server asks for its login by itself.
                "-s" | "--scope" | "--config" | "--auth" => _ = value()?,
                "--global" | "--workspace" => {}
                "--timeout" => line.skipped.push(value().map(|_| flag.to_owned())?),
                "--trust" => line.skipped.push(flag.to_owned()),
                _ if word.starts_with('-') && line.plain.len() < 2 => {
                    return Err(refuse(format!(
                        "has the flag `{}`, which is not known",
                        flag.escape_debug()
                    )));
                }
                _ => line.plain.push(word),
            }
        }
        if client == "codex" {
            // Its own name for a remote server is always streamable HTTP.
            line.entry["type"] = if line.entry["url"].is_null() { "stdio" } else { "http" }.into();
        }
        Ok(line)
    }

    fn into_entry(self, verb: &str) -> Result<Value, Diagnostic> {
        let mut entry = self.entry;
        let is_remote = entry["type"].as_str().is_some_and(|kind| kind != "stdio");
        match self.plain[..] {
            [_, json] if verb == "add-json" => return Ok(read_object(json)?.into()),
            [_] if entry["url"].is_string() || entry["command"].is_string() => {}
            [_, url]
                if is_remote
                    || (!self.has_divider && url.starts_with("http") && url.contains("://")) =>
            {
                entry["url"] = url.into()
            }
            [_, command, ref args @ ..]
                if !is_remote && !command.contains("://") && verb == "add" =>
            {
                entry["command"] = command.into();
                entry["args"] = args.into();
            }
            _ => return Err(refuse("does not have one name, and then one URL or command")),
        }
        Ok(entry)
    }
}
