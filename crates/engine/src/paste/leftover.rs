//! Takes the tool filters, headers and variables of a pasted entry that were passed over, because
//! the entry mixes several clients' spellings or has a typo.

use mcp_model::{Code, Diagnostic, Server, server_key_for};
use serde_json::{Value, json};

use super::NAME;

/// Without one of these, the server would get less or offer more than the text says.
const ESSENTIAL: [&str; 8] =
    ["enabledTools", "disabledTools", "enabled", "disabled", "targets", "groups", "headers", "env"];

/// Gives `server` what those of the `unread` keys of `entry` say, and returns the keys that it
/// took.
///
/// # Errors
/// If a key restricts the server in a way that cannot be taken.
pub(super) fn take(
    server: &mut Server,
    entry: &Value,
    unread: &[String],
) -> Result<Vec<String>, Diagnostic> {
    let taken = take_essentials(server, entry, unread);
    let Some(lost) = unread.iter().find(|key| !taken.contains(key) && restricts(key, &entry[key]))
    else {
        return Ok(taken);
    };
    Err(cannot_be_taken(&lost.escape_debug().to_string(), &server.name))
}

/// Refuses a server, since what `key` says of it would be lost.
pub(super) fn cannot_be_taken(key: &str, server: &str) -> Diagnostic {
    let message = format!("`{key}` in {NAME} restricts it in a way that a manifest cannot hold");
    Diagnostic::error(Code::NOT_IMPORTED, message).with_server(server).with_hint(
        "take that key out, and name the tools in the entry's `enabledTools` or `disabledTools`",
    )
}

fn restricts(key: &str, value: &Value) -> bool {
    match key.to_ascii_lowercase().replace(['_', '-'], "").as_str() {
        "toolfilter" | "toolconfiguration" => {
            value.as_object().is_some_and(|members| !members.is_empty())
        }
        "sandboxenabled" => *value == true,
        _ => {
            matches!(server_key_for(key), Some("enabledTools" | "disabledTools"))
                && names_tools(value)
        }
    }
}

/// An object for each tool may hold only its approvals or its description, which is no filter.
fn names_tools(value: &Value) -> bool {
    match value {
        Value::Array(tools) => tools.iter().any(|tool| tool.is_string() && tool != "*"),
        Value::Object(members) => members.values().any(|member| {
            *member == false
                || member["enabled"] == false
                || (member.is_array() && names_tools(member))
        }),
        _ => false,
    }
}

fn take_essentials(server: &mut Server, entry: &Value, unread: &[String]) -> Vec<String> {
    let mut taken = Vec::new();
    for written in unread {
        let Some(key) = server_key_for(written).filter(|key| ESSENTIAL.contains(key)) else {
            continue;
        };
        let mut whole = server.to_json();
        match (&mut whole[key], &entry[written]) {
            (_, Value::Null) => continue,
            (_, value) if key == "enabledTools" && *value == json!(["*"]) => {}
            (own, value) if *own == *value => {}
            (own @ Value::Null, value) => *own = value.clone(),
            (Value::Array(own), Value::Array(more)) if key == "disabledTools" => {
                own.extend(more.iter().cloned());
            }
            (Value::Object(own), Value::Object(more)) => {
                for (name, value) in more {
                    own.entry(name).or_insert_with(|| value.clone());
                }
            }
            _ => continue,
        }
        // A key that does not fit the transport has no effect in any client.
        if let Ok((Some(completed), problems)) = Server::from_json(&server.name, &whole)
            && problems.iter().all(|problem| problem.code() != Code::MISPLACED_KEY)
        {
            *server = completed;
            taken.push(written.clone());
        }
    }
    taken
}
