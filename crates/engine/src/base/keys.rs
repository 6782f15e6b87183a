//! The keys by which plans, reports and records name a file or a part of one.

pub(crate) const MANIFEST_NAMES: [&str; 2] = ["mcpsync.jsonc", "mcpsync.json"];

/// One person's additions and changes, beside the manifest.
pub(crate) const PERSONAL: &str = "mcpsync.local.jsonc";

/// The source when there is no manifest.
pub(crate) const FALLBACK: &str = ".mcp.json";

pub(crate) const LOCK: &str = "mcpsync.lock";

/// What follows the user file's path in the key of the servers, of the list of those that are
/// switched off, and of the user's consent to writing either.
pub(crate) const SERVERS: &str = "#local";

pub(crate) const OFF: &str = "#off";

pub(crate) const CONSENT: &str = "#consent";

/// Whether `key` names a part of some private place.
pub(crate) fn is_private_key(key: &str) -> bool {
    [SERVERS, OFF, CONSENT].iter().any(|suffix| key.ends_with(suffix))
}
