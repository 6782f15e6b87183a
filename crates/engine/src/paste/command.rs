//! Reads `CLIENT mcp add …`, `CLIENT mcp add-json …` and `code --add-mcp …`.
//!
//! The clients' flags hardly conflict, so one reader serves them all.

use std::iter::Peekable;

use mcp_env_translate::is_variable_name;
use mcp_model::{Code, Diagnostic};
use serde_json::{Map, Value, json};

use super::{Draft, UNNAMED, not_taken, shell};

/// How far into a line `mcp add` may stand, after a prompt sign or `npx -y CLIENT`.
const MOST_LEADING_WORDS: usize = 6;

/// Whether a line of `text` starts like such a command.
pub(super) fn is_in(text: &str) -> bool {
    let is_json = text.starts_with(['{', '[', '"']);
    !is_json && text.lines().any(starts_like_command)
}

fn starts_like_command(line: &str) -> bool {
    // With one of these signs, the line is a value or a comment in a TOML or YAML snippet.
    let is_plain = |word: &&str| !word.contains(['"', '{', '=', '#']);
    let words: Vec<_> =
        line.split_whitespace().take(MOST_LEADING_WORDS).take_while(is_plain).collect();
    words.contains(&"--add-mcp")
        || words.windows(2).any(|pair| matches!(pair, ["mcp", "add" | "add-json"]))
}

fn refuse(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::USAGE, format!("the command line {cause}"))
        .with_hint("paste one whole `… mcp add` line, or use `mcpsync add NAME -- COMMAND`")
}

pub(super) fn read(text: &str) -> Result<Draft, Diagnostic> {
    let mut servers = Map::new();
    let mut inputs = Value::Null;
    let mut notes = Vec::new();
    for command in shell::split(text)? {
        let words: Vec<_> = command.iter().map(String::as_str).collect();
        let verb_at = words.iter().position(|word| ["mcp", "--add-mcp"].contains(word));
        let (name, entry) = match &words[verb_at.unwrap_or(words.len())..] {
            ["--add-mcp", json, ..] => {
                let mut entry = read_object(json)?;
                inputs = entry.shift_remove("inputs").unwrap_or(inputs);
                let name = entry.shift_remove("name").unwrap_or_default();
                (name.as_str().unwrap_or(UNNAMED).to_owned(), entry.into())
            }
            ["mcp", verb @ ("add" | "add-json"), rest @ ..] => {
                let line = Line::read(words[0], rest)?;
                let name = line.plain.first().copied().unwrap_or_default();
                notes.extend(not_taken(name, &line.skipped));
                (name.to_owned(), line.into_entry(verb)?)
            }
            _ => {
                let message = "a command that adds no server was passed over";
                let warning = Diagnostic::warning(Code::NOT_IMPORTED, message);
                notes.push(warning.with_hint("run it yourself if the server needs it"));
                continue;
            }
        };
        if servers.contains_key(&name) {
            return Err(refuse(&format!("adds `{}` twice", name.escape_debug())));
        }
        servers.insert(name, entry);
    }
    let manifest = json!({ "mcpServers": servers, "inputs": inputs });
    Ok(Draft { manifest, notes, ..Draft::default() })
}

fn read_object(text: &str) -> Result<Map<String, Value>, Diagnostic> {
    // A line for cmd has a backslash before each quote, even inside single quotes.
    let object =
        serde_json::from_str(text).or_else(|_| serde_json::from_str(&text.replace("\\\"", "\"")));
    object.map_err(|_| refuse("has JSON that is not valid"))
}

/// What follows `mcp add`.
struct Line<'a> {
    /// The words that have not been read yet.
    rest: Peekable<std::vec::IntoIter<&'a str>>,
    /// The name, and then the URL, the JSON, or the command and its arguments.
    plain: Vec<&'a str>,
    /// What the flags say.
    entry: Value,
    /// Whether the line says where the server's own command starts, as `--` does.
    has_divider: bool,
    /// The flags that have no meaning in a manifest.
    skipped: Vec<String>,
}

/// A word that may be a flag.
#[derive(Clone, Copy)]
struct Flag<'a> {
    name: &'a str,
    /// The value in `--name=value`.
    joined_value: Option<&'a str>,
}

impl<'a> Flag<'a> {
    fn of(word: &'a str) -> Self {
        match word.split_once('=') {
            Some((name, value)) if word.starts_with("--") => {
                Self { name, joined_value: Some(value) }
            }
            _ => Self { name: word, joined_value: None },
        }
    }
}

impl<'a> Line<'a> {
    fn read(client: &str, words: &[&'a str]) -> Result<Self, Diagnostic> {
        let mut line = Self {
            rest: Vec::from(words).into_iter().peekable(),
            plain: Vec::new(),
            entry: json!({}),
            has_divider: false,
            skipped: Vec::new(),
        };
        while let Some(word) = line.rest.next() {
            // Codex leaves everything after the program to that program.
            let is_past_program = client == "codex" && line.plain.len() > 1;
            if word == "--" || is_past_program {
                line.has_divider = true;
                if word != "--" {
                    line.plain.push(word);
                }
                line.plain.extend(line.rest.by_ref());
            } else {
                line.read_word(word)?;
            }
        }
        if client == "codex" {
            // To Codex, every remote server is streamable HTTP.
            line.entry["type"] = if line.entry["url"].is_null() { "stdio" } else { "http" }.into();
        }
        Ok(line)
    }

    fn read_word(&mut self, word: &'a str) -> Result<(), Diagnostic> {
        let flag = Flag::of(word);
        match flag.name {
            "-t" | "--transport" | "--type" => self.entry["type"] = self.value_of(flag)?.into(),
            "--url" => self.entry["url"] = self.value_of(flag)?.into(),
            "--command" => self.entry["command"] = self.value_of(flag)?.into(),
            "--args" => self.entry["args"] = self.rest.by_ref().collect(),
            "--cwd" => self.entry["cwd"] = self.value_of(flag)?.into(),
            "--description" => self.entry["description"] = self.value_of(flag)?.into(),
            "-e" | "--env" => self.read_variables(flag)?,
            "-H" | "--header" => self.read_headers(flag)?,
            "--bearer-token-env-var" => {
                let variable = self.value_of(flag)?;
                self.entry["headers"]["Authorization"] = format!("Bearer ${{{variable}}}").into();
            }
            "--client-id" | "--oauth-client-id" => {
                self.entry["oauth"]["clientId"] = self.value_of(flag)?.into();
            }
            "--callback-port" => {
                let port = self.value_of(flag)?.parse::<u16>();
                let port = port.map_err(|_| refuse("has a `--callback-port` that is no port"))?;
                self.entry["oauth"]["callbackPort"] = port.into();
            }
            // Claude Code asks for this secret, or takes it from that variable.
            "--client-secret" => {
                self.entry["oauth"]["clientSecret"] = "${MCP_CLIENT_SECRET}".into()
            }
            "--include-tools" => self.read_tools(flag, "enabledTools")?,
            "--exclude-tools" => self.read_tools(flag, "disabledTools")?,
            // mcpsync's own flags choose the file, and a server asks for its login by itself.
            "-s" | "--scope" | "--config" | "--auth" => {
                self.value_of(flag)?;
            }
            "--global" | "--workspace" => {}
            "--timeout" => {
                self.value_of(flag)?;
                self.skipped.push(flag.name.to_owned());
            }
            "--trust" => self.skipped.push(flag.name.to_owned()),
            // After the server's command, an unknown flag is that command's own.
            unknown if unknown.starts_with('-') && self.plain.len() < 2 => {
                let unknown = unknown.escape_debug();
                return Err(refuse(&format!("has the flag `{unknown}`, which is not known")));
            }
            _ => self.plain.push(word),
        }
        Ok(())
    }

    fn value_of(&mut self, flag: Flag<'a>) -> Result<&'a str, Diagnostic> {
        let value = flag.joined_value.or_else(|| self.rest.next());
        value.ok_or_else(|| refuse(&format!("has no value for `{}`", flag.name)))
    }

    /// The flag may be given several times.
    fn read_tools(&mut self, flag: Flag<'a>, key: &str) -> Result<(), Diagnostic> {
        let mut tools = self.entry[key].as_array().cloned().unwrap_or_default();
        tools.extend(self.value_of(flag)?.split(',').map(|tool| tool.trim().into()));
        self.entry[key] = tools.into();
        Ok(())
    }

    /// One flag may have several assignments.
    fn read_variables(&mut self, flag: Flag<'a>) -> Result<(), Diagnostic> {
        let is_assignment =
            |word: &&str| word.split_once('=').is_some_and(|(name, _)| is_variable_name(name));
        let mut next = Some(self.value_of(flag)?);
        while let Some(word) = next {
            match word.split_once('=') {
                Some((name, value)) => self.entry["env"][name] = value.into(),
                None => self.entry["env"][word] = format!("${{{word}}}").into(),
            }
            next = self.rest.next_if(is_assignment);
        }
        Ok(())
    }

    /// One flag may have several headers.
    fn read_headers(&mut self, flag: Flag<'a>) -> Result<(), Diagnostic> {
        let is_header = |word: &&str| word.contains(": ") && !word.starts_with(['-', '{']);
        let mut next = Some(self.value_of(flag)?);
        while let Some(word) = next {
            let Some((name, value)) = word.split_once([':', '=']) else {
                return Err(refuse("has a header with no value"));
            };
            self.entry["headers"][name.trim()] = value.trim().into();
            next = self.rest.next_if(is_header);
        }
        Ok(())
    }

    fn into_entry(self, verb: &str) -> Result<Value, Diagnostic> {
        let mut entry = self.entry;
        let is_remote = entry["type"].as_str().is_some_and(|kind| kind != "stdio");
        let is_url = |word: &str| word.starts_with("http") && word.contains("://");
        match self.plain[..] {
            [_name, json] if verb == "add-json" => return Ok(read_object(json)?.into()),
            [_name] if entry["url"].is_string() || entry["command"].is_string() => {}
            [_name, url] if is_remote || (!self.has_divider && is_url(url)) => {
                entry["url"] = url.into();
            }
            [_name, command, ref args @ ..]
                if verb == "add" && !is_remote && !command.contains("://") =>
            {
                entry["command"] = command.into();
                entry["args"] = args.into();
            }
            _ => return Err(refuse("does not have one name, and then one URL or command")),
        }
        Ok(entry)
    }
}
