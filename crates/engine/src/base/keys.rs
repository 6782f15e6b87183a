//! The keys by which plans, reports and records name a file or a part of one.

use camino::Utf8Path;

pub(crate) const MANIFEST_NAMES: [&str; 2] = ["mcpsync.jsonc", "mcpsync.json"];

/// One person's additions and changes, beside the manifest.
pub(crate) const PERSONAL: &str = "mcpsync.local.jsonc";

/// The source when there is no manifest.
pub(crate) const FALLBACK: &str = ".mcp.json";

pub(crate) const LOCK: &str = "mcpsync.lock";

/// One part of a client's private place for a project.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PrivatePart {
    Servers,
    /// The list of the servers that are switched off.
    OffList,
    /// The user's consent to writing either. It stands in no file but this machine's record.
    Consent,
}

impl PrivatePart {
    /// `None` if `key` names a whole file.
    pub(crate) fn of(key: &str) -> Option<Self> {
        let all = [Self::Servers, Self::OffList, Self::Consent];
        all.into_iter().find(|part| key.ends_with(part.ending()))
    }

    pub(crate) fn key_in(self, user_file: &Utf8Path) -> String {
        format!("{user_file}{}", self.ending())
    }

    /// Part of the stored formats.
    fn ending(self) -> &'static str {
        match self {
            Self::Servers => "#local",
            Self::OffList => "#off",
            Self::Consent => "#consent",
        }
    }
}

/// Whether `key` names a part of some private place.
pub(crate) fn is_private_key(key: &str) -> bool {
    PrivatePart::of(key).is_some()
}
