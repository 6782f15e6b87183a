//! Finds the key that a user meant by one that the manifest does not have.

use crate::diagnostic::suggest::{is_typo_of, nearest};
use crate::keys::{self, Key};

/// Other clients' names for a key that take the same value and mean the same, in
/// [folded](fold) form.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("disabledTools", &["excludetools", "excludedtools", "blockedtools", "deniedtools"]),
    ("enabledTools", &["includetools", "includedtools", "allowedtools", "availabletools", "tools"]),
    ("headers", &["httpheaders"]),
    ("env", &["environment", "envs"]),
    ("url", &["httpurl", "serverurl", "baseurl", "uri"]),
    ("command", &["cmd"]),
    ("args", &["arguments"]),
    ("cwd", &["workingdirectory"]),
    ("type", &["transport", "transporttype"]),
    ("mcpServers", &["mcp", "contextservers"]),
];

/// Names whose value has to be rewritten for the key, or that only some clients mean so.
const RELATIVES: &[(&str, &[&str])] = &[
    ("enabledTools", &["toolfilter", "toolconfiguration"]),
    ("autoApprove", &["alwaysallow", "trust", "approvalmode", "defaulttoolsapprovalmode"]),
    ("headers", &["envhttpheaders", "bearertoken", "bearertokenenvvar", "requestinit"]),
    ("env", &["envvars", "envkeys"]),
    ("oauth", &["auth", "scopes", "oauthscopes", "oauthclientid"]),
    ("toolTimeoutSec", &["timeout", "tooltimeoutms", "requesttimeoutms"]),
    ("startupTimeoutSec", &["connecttimeout", "connectiontimeout", "connectiontimeoutms"]),
    ("targets", &["clients"]),
];

/// In lower case and without `_` or `-`, so that one word covers every client's style.
pub(crate) fn fold(key: &str) -> String {
    key.to_ascii_lowercase().replace(['_', '-'], "")
}

fn look_up(table: &[(&'static str, &[&str])], word: &str, known: &[Key]) -> Option<&'static str> {
    let folded = fold(word);
    let (name, _) = table.iter().find(|(_, others)| others.contains(&folded.as_str()))?;
    known.iter().any(|key| key.name == *name).then_some(name)
}

/// The key that `word` surely stands for: in another style, under another name, or with a typo.
pub(crate) fn meant_key(word: &str, known: &[Key]) -> Option<&'static str> {
    let folded = fold(word);
    let mut names = known.iter().map(|key| key.name);
    if let Some(name) = names.clone().find(|name| fold(name) == folded) {
        return Some(name);
    }
    look_up(SYNONYMS, word, known).or_else(|| names.find(|name| is_typo_of(&folded, &fold(name))))
}

/// The key that is worth suggesting for `word`.
pub(crate) fn nearest_key(word: &str, known: &[Key]) -> Option<&'static str> {
    meant_key(word, known)
        .or_else(|| look_up(RELATIVES, word, known))
        .or_else(|| nearest(word, known.iter().map(|key| key.name)))
}

/// The key of a server in the manifest that takes the same value as `word`, and means the same.
///
/// ```
/// assert_eq!(mcp_model::server_key_for("excludeTools"), Some("disabledTools"));
/// assert_eq!(mcp_model::server_key_for("disabledTool"), Some("disabledTools"));
/// assert_eq!(mcp_model::server_key_for("trust"), None);
/// ```
pub fn server_key_for(word: &str) -> Option<&'static str> {
    meant_key(word, keys::SERVER)
}
