//! Finds out what kind of text was pasted, and reads it as that.

use std::collections::HashSet;

use mcp_model::{AutoApprove, Code, Diagnostic, Input, Manifest, Server, server_key_for};
use mcpsync_adapters_core::unwrap_mcp_remote;
use serde_json::Value;

use super::stand_in::{self, Author};
use super::{
    NAME, Snippet, SnippetOptions, command, complete_command, json, leftover, link, not_taken,
};
use crate::base::content::Content;
use crate::read::entries::Found;
use crate::{Error, Project};

/// What a snippet says, before any secret or stand-in is taken out.
#[derive(Default)]
struct Pasted {
    servers: Vec<Server>,
    inputs: Vec<Input>,
    diagnostics: Vec<Diagnostic>,
}

impl Project<'_> {
    /// Reads what a server's README offers: a snippet for any client, whole or in part, a `… mcp
    /// add` command line or an install link, with or without a Markdown fence, or a registry's
    /// `server.json`. Nothing is run or opened, and approvals are left out.
    ///
    /// # Errors
    /// If the text is not understood or holds no server.
    #[doc(hidden)]
    pub fn read_pasted(&self, text: &str, options: &SnippetOptions<'_>) -> Result<Snippet, Error> {
        let text = unfence(text.trim_start_matches('\u{feff}')).trim();
        let is_command = command::is_in(text);
        let mut draft = if let Some(link) = link::find(text) {
            link::read(link)?
        } else if is_command {
            command::read(text)?
        } else {
            json::read(text, options)?
        };
        let mut descriptions = json::tidy_entries(&mut draft.manifest);
        // Text that needed no change is read as it is, so that an error has the right line.
        let text = if draft.manifest.is_null() {
            json::in_braces(text)
        } else {
            draft.manifest.to_string()
        };
        let Pasted { mut servers, inputs, mut diagnostics } = self.read_snippet(&text)?;
        if servers.is_empty() {
            let error = Diagnostic::error(Code::USAGE, format!("{NAME} holds no server"));
            return Err(error.with_hint("a server has a `command` or a `url`").into());
        }
        if let Some(name) = options.name
            && servers.len() > 1
        {
            servers = vec![pick(servers, name)?];
        }
        // The text's rules know a server by the name that it has there.
        self.take_settings(&text, &mut servers)?;
        if let (Some(name), [only]) = (options.name, &mut servers[..]) {
            if let Some(description) = descriptions.remove(&only.name) {
                descriptions.insert(name.to_owned(), description);
            }
            only.name = name.to_owned();
        }

        diagnostics.extend(draft.notes);
        // That is mended below, or else the manifest refuses the server.
        diagnostics.retain(|it| it.code() != Code::COMMAND_LINE);
        for server in &mut servers {
            // In a command line, a `$NAME` that is left was quoted on purpose.
            if !is_command {
                stand_in::read_bare_variables(server);
            }
            make_portable(server, &mut diagnostics);
        }
        let is_private = options.file.is_some_and(|file| self.is_private(file));
        let snippet = Snippet::written_by(Author::Readme, servers, is_private);
        let mut snippet = Snippet { inputs, descriptions, ..snippet };
        snippet.variables.splice(..0, draft.variables);
        snippet.diagnostics.splice(..0, diagnostics);
        Ok(snippet)
    }

    /// By the manifest's rules if it fits them, and otherwise by those of the client that it fits
    /// best.
    fn read_snippet(&self, text: &str) -> Result<Pasted, Error> {
        let as_manifest = Manifest::parse(NAME.into(), text);
        let looks_like_json = text.starts_with(['{', '/']);
        let mut server_count = 0;
        let mut fits_manifest = false;
        if let Ok((manifest, diagnostics)) = &as_manifest {
            let is_misfit =
                |it: &Diagnostic| [Code::TRANSPORT_UNKNOWN, Code::UNKNOWN_KEY].contains(&it.code());
            server_count = manifest.servers.len();
            fits_manifest = server_count > 0 && !diagnostics.iter().any(is_misfit);
        }
        if !fits_manifest {
            match self.read_by_content(NAME, &Content::utf8(text)) {
                Ok(reading) => {
                    let fits_client = count_understood(&reading.servers) >= server_count.max(1);
                    // The manifest's error would blame sound TOML or YAML for not being JSON.
                    let is_toml_or_yaml = !looks_like_json && has_container(text);
                    if fits_client || is_toml_or_yaml {
                        return Ok(from_client(reading.servers, reading.inputs)?);
                    }
                }
                // For broken JSON, the manifest's own error is the better one.
                Err(error) if !text.starts_with('{') && has_container(text) => {
                    return Err(error.into());
                }
                Err(_) => {}
            }
        }
        if !looks_like_json && !has_container(text) {
            let message = "this is not a JSON, TOML or YAML snippet, a `… mcp add` line, \
                an install link or a server.json";
            let hint = "add a plain command with `mcpsync add NAME -- COMMAND`";
            return Err(Diagnostic::error(Code::USAGE, message).with_hint(hint).into());
        }
        let (mut manifest, mut diagnostics) = as_manifest?;
        // The manifest warns of these itself, once it has the server.
        diagnostics.retain(|it| it.code() != Code::LITERAL_PLACEHOLDER);
        if !fits_manifest {
            take_leftovers(text, &mut manifest.servers, &mut diagnostics)?;
        }
        Ok(Pasted { servers: manifest.servers, inputs: manifest.inputs, diagnostics })
    }
}

/// Completes servers that were read by the manifest's rules, though `text` has other keys too.
fn take_leftovers(
    text: &str,
    servers: &mut [Server],
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let Some(root) = json::parse(text) else { return Ok(()) };
    let entries = root.get("mcpServers").or(root.get("servers")).unwrap_or(&root);
    let mut completed = HashSet::new();
    let mut left = Vec::new();
    for server in servers {
        let Some(entry @ Value::Object(members)) = entries.get(&server.name) else { continue };
        let mut unread: Vec<_> = members.keys().cloned().collect();
        unread.retain(|key| server_key_for(key) != Some(key));
        let taken = leftover::take(server, entry, &unread)?;
        if !taken.is_empty() {
            unread.retain(|key| !taken.contains(key));
            left.extend(not_taken(&server.name, &unread));
            completed.insert(server.name.as_str());
        }
    }
    // The reader's warnings would call the keys that were just taken ignored.
    diagnostics.retain(|it| {
        it.code() != Code::UNKNOWN_KEY || it.server().is_none_or(|name| !completed.contains(name))
    });
    diagnostics.extend(left);
    Ok(())
}

fn pick(servers: Vec<Server>, name: &str) -> Result<Server, Diagnostic> {
    servers.into_iter().find(|server| server.name == name).ok_or_else(|| {
        let message = format!("{NAME} has several servers, and none is `{}`", name.escape_debug());
        Diagnostic::error(Code::UNKNOWN_SERVER, message)
            .with_hint("name one of them, or give no name to add them all")
    })
}

/// Takes out the wrapper and the approvals that the README's author chose.
fn make_portable(server: &mut Server, diagnostics: &mut Vec<Diagnostic>) {
    complete_command(server);
    if let Some(note) = unwrap_mcp_remote(server) {
        // Reading by a client's rules may have given the same note.
        let is_same = |old: &Diagnostic| old.code() == note.code() && old.server() == note.server();
        if !diagnostics.iter().any(is_same) {
            diagnostics.push(note);
        }
    }
    if server.auto_approve != AutoApprove::None {
        server.auto_approve = AutoApprove::None;
        diagnostics.extend(not_taken(&server.name, &["its approvals".into()]));
    }
}

/// How many of the entries a client's rules read without a complaint.
fn count_understood(entries: &[Found]) -> usize {
    // These are about a command line, and so say nothing of whose rules the text follows.
    let harmless = [Code::COMMAND_LINE, Code::WRAPPED_REMOTE];
    let is_understood = |entry: &&Found| {
        entry.imported.server.is_some()
            && entry.imported.diagnostics.iter().all(|it| harmless.contains(&it.code()))
    };
    entries.iter().filter(is_understood).count()
}

/// The keys that only that client knows are left out, since the user may not have it.
fn from_client(entries: Vec<Found>, inputs: Vec<Input>) -> Result<Pasted, Diagnostic> {
    let mut pasted = Pasted { inputs, ..Pasted::default() };
    for Found { name, entry, mut imported, .. } in entries {
        if let Some(mut server) = imported.server {
            for (_client, keys) in std::mem::take(&mut server.extra) {
                imported.unread_keys.extend(keys.as_map().keys().cloned());
            }
            let taken = leftover::take(&mut server, &entry, &imported.unread_keys)?;
            imported.unread_keys.retain(|key| !taken.contains(key));
            pasted.servers.push(server);
        }
        pasted.diagnostics.extend(imported.diagnostics);
        pasted.diagnostics.extend(not_taken(&name, &imported.unread_keys));
    }
    Ok(pasted)
}

/// Whether broken text was at least meant as a snippet, so that the parser's error is of use.
fn has_container(text: &str) -> bool {
    ["mcp_servers", "mcpServers", "extensions:"].iter().any(|key| text.contains(key))
}

/// The first fenced block of Markdown, or all of the text.
fn unfence(text: &str) -> &str {
    if !text.lines().any(|line| line.trim_start().starts_with("```")) {
        return text;
    }
    let block = text.split("```").nth(1).unwrap_or_default();
    block.split_once('\n').map_or(text, |(_language, code)| code)
}
