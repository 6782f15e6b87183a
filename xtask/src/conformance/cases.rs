//! The cases, and what each one's server should receive.

use std::path::Path;

use anyhow::Result;
use mcp_env_translate::{Template, Values};
use mcp_model::{Endpoint, Manifest, Server};
use serde_json::{Value, json};

use super::lab::{Lab, VARIABLES};
use super::recorder;

pub(super) fn cases(lab: &Lab) -> Result<Vec<Server>> {
    let text = include_str!("cases.jsonc").replace("ORIGIN", &recorder::listen(lab.logs.clone())?);
    let mut servers = Manifest::parse("cases.jsonc".into(), &text)?.0.servers;
    let literal = |path: &Path| Template::literal(path.display().to_string());
    for server in &mut servers {
        if let Endpoint::Stdio(stdio) = &mut server.endpoint {
            stdio.command = literal(&std::env::current_exe()?);
            stdio.args.splice(
                ..0,
                ["record".into(), literal(&lab.logs.join(recorder::slug(&server.name)))],
            );
        }
    }
    Ok(servers)
}

/// What the recorder should note; `null` for a server that must not start.
pub(super) fn meant(server: &Server, lab: &Lab) -> Value {
    let lookup = |name: &str| {
        VARIABLES.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).to_owned())
    };
    let (project, home) = (lab.project.display().to_string(), lab.home.display().to_string());
    let text = |template: &Template| {
        template.expand(&Values::new(&lookup).workspace_folder(&project).user_home(&home)).0
    };
    match &server.endpoint {
        _ if !server.enabled => Value::Null,
        Endpoint::Stdio(stdio) => json!({
            "args": stdio.args.iter().skip(2).map(text).collect::<Value>(),
            "env": stdio.env.iter().map(|(key, value)| (key, text(value))).collect::<Value>(),
            "cwd": stdio.cwd.as_ref().map_or(lab.project.clone(), |cwd| lab.project.join(text(cwd)).components().collect()),
        }),
        Endpoint::Remote(remote) => json!({
            "path": text(&remote.url).splitn(4, '/').last().map(|path| format!("/{path}")),
            "headers": remote.headers.iter().map(|(name, value)| (name.to_lowercase(), text(value))).collect::<Value>(),
        }),
    }
}

/// An object may hold more than was meant.
pub(super) fn difference(meant: &Value, got: &Value) -> Option<String> {
    match meant {
        Value::Object(_) if got.is_null() => Some("never reached".into()),
        Value::Object(members) => {
            members.iter().find_map(|(key, meant)| match (meant.is_object(), &got[key]) {
                (true, inner) => difference(meant, inner),
                (false, got) => (got != meant).then(|| format!("{key} is {got}, not {meant}")),
            })
        }
        _ => (!got.is_null()).then(|| "started though it is off".into()),
    }
}

/// How the tools that are named in `offered` differ from those that the server should offer.
pub(super) fn difference_in_tools(server: &Server, offered: &str) -> Option<String> {
    for tool in recorder::tools_of(&recorder::slug(&server.name)) {
        let is_allowed = server.enabled_tools.as_ref().is_none_or(|tools| tools.contains(&tool));
        let should_offer = server.enabled && is_allowed && !server.disabled_tools.contains(&tool);
        // One case's name may be the start of another's.
        let ends_here = |at: usize| !offered[at + tool.len()..].starts_with(char::is_alphanumeric);
        // A client may also list the launcher's command line, where a flag names the tool.
        let is_flag = |at: usize| offered[..at].ends_with('=');
        if should_offer != offered.match_indices(&tool).any(|(at, _)| ends_here(at) && !is_flag(at))
        {
            return Some(format!(
                "the tool {tool} is {}",
                if should_offer { "missing" } else { "offered" }
            ));
        }
    }
    None
}

/// As [`difference_in_tools`], where `told` has only a line such as `- NAME (2 tools)`.
pub(super) fn difference_in_count(server: &Server, entry_name: &str, told: &str) -> Option<String> {
    let count = if server.filters_tools() { 1 } else { 2 };
    let is_told = told.contains(&format!("- {entry_name} ({count} tool"));
    if is_told == server.enabled { None } else { Some("it has another number of tools".into()) }
}
