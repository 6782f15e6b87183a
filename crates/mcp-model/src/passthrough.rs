//! Keys that go to one client as they are, and the keys that may not.

use serde_json::{Map, Value};

use crate::spelling::fold;

const APPROVALS: &[&str] = &[
    "trust",
    "autoapprove",
    "alwaysallow",
    "allowedtools",
    "approvalmode",
    "defaulttoolsapprovalmode",
];

/// Clients' names for a tool filter, in lower case and without `_` or `-`.
pub const TOOL_FILTERS: &[&str] = &[
    "tools",
    "enabledtools",
    "disabledtools",
    "includetools",
    "excludetools",
    "availabletools",
    "toolfilter",
    "blockedtools",
];

/// In lower case and without `_` or `-`, so that one entry covers every client's spelling.
const RESERVED: &[&[&str]] = &[
    // What starts or reaches the server.
    &[
        "type",
        "transport",
        "id",
        "name",
        "command",
        "cmd",
        "args",
        "cwd",
        "workingdirectory",
        "tcp",
    ],
    &["url", "uri", "httpurl", "serverurl", "baseurl", "requestoptions"],
    // Its variables, headers and credentials.
    &["env", "envs", "environment", "envvars", "envkeys", "envfile", "environmentid"],
    &["headers", "httpheaders", "envhttpheaders", "bearertoken", "bearertokenenvvar", "apikeyenv"],
    &[
        "auth",
        "oauth",
        "scopes",
        "oauthclientid",
        "oauthscopes",
        "oidc",
        "authprovidertype",
        "targetserviceaccount",
    ],
    // Options that the manifest models.
    &["enabled", "disabled", "targets", "allow", "extra", "session", "dotenv", "pin", "foreach"],
    TOOL_FILTERS,
    &["connectiontimeoutms", "requesttimeoutms"],
    &["timeout", "connecttimeout", "connectiontimeout", "discoverytimeoutms"],
    &["startuptimeoutsec", "startuptimeoutms", "tooltimeoutsec", "tooltimeoutms"],
    // What grants trust, lowers a guard or runs a command.
    APPROVALS,
    &[
        "sandboxenabled",
        "disablesecretmasking",
        "filtermapping",
        "headershelper",
        "httpheadershelper",
        "httpheadershelperenvvars",
    ],
];

/// Whether `extra` may not set `key`: mcpsync models or renders it under some client's name, or it
/// grants trust or runs a command. Case, `_` and `-` make no difference.
///
/// ```
/// assert!(mcp_model::is_reserved_key("bearer_token_env_var"));
/// assert!(!mcp_model::is_reserved_key("required"));
/// ```
pub fn is_reserved_key(key: &str) -> bool {
    let folded = fold(key);
    // JavaScript clients would take this one's members for the entry's own.
    key == "__proto__" || RESERVED.iter().any(|group| group.contains(&folded.as_str()))
}

/// Whether some client takes this key of an entry as leave to run tools without asking.
pub fn is_approval_key(key: &str) -> bool {
    APPROVALS.contains(&fold(key).as_str())
}

/// Whether this reserved key, with this value, would hide tools or switch the server off.
pub(crate) fn restricts(key: &str, value: &Value) -> bool {
    match fold(key).as_str() {
        "enabled" => *value == false,
        "disabled" => *value == true,
        other => TOOL_FILTERS.contains(&other),
    }
}

/// Keys for one client's entry, none of which is [reserved](is_reserved_key).
///
/// ```
/// let keys = [("required".into(), true.into()), ("trust".into(), true.into())];
/// let (allowed, refused) = mcp_model::Passthrough::new(keys.into_iter().collect());
/// assert!(allowed.as_map().contains_key("required"));
/// assert_eq!(refused, ["trust"]);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Passthrough(Map<String, Value>);

impl Passthrough {
    /// Keeps the keys that are allowed, and returns the names of the others.
    pub fn new(mut keys: Map<String, Value>) -> (Self, Vec<String>) {
        let refused = keys.keys().filter(|key| is_reserved_key(key)).cloned().collect();
        keys.retain(|key, _| !is_reserved_key(key));
        (Self(keys), refused)
    }

    /// The keys and their values.
    pub fn as_map(&self) -> &Map<String, Value> {
        &self.0
    }
}
