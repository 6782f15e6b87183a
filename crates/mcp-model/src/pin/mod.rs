//! Exact runtimes for `npx` and `uvx` servers, and one server for each TypeScript project.
//!
//! A project keeps both under [`FOLDER`], in a folder for each server. This module reads and
//! prints those records; installing and probing are not its business.

mod projects;
mod record;
pub mod registry;
pub(crate) mod request;

pub use projects::{ForEach, ProbeCall, ProjectRecord, Projects, Standing};
pub use record::{Record, Runtime};
pub use request::{Ecosystem, Request, Settings};
use serde::de::DeserializeOwned;

use crate::{Code, Diagnostic};

/// The folder beside the manifest that holds the records.
pub const FOLDER: &str = "mcpsync.pins";
const VERSION: u64 = 1;

/// The folder of one server's records, from the project root. It is a valid name on every system,
/// and differs for any two servers also where case does not count.
pub fn folder_of(server: &str) -> String {
    let spell = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("{FOLDER}/{}", server.bytes().map(spell).collect::<String>())
}

pub(crate) fn parse<T: DeserializeOwned>(path: &str, text: &str) -> Result<T, Diagnostic> {
    let value: serde_json::Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    if value["version"].as_u64().is_some_and(|version| version > VERSION) {
        return Err(Diagnostic::error(
            Code::NEWER_VERSION,
            format!("{path} was written by a newer mcpsync"),
        )
        .with_file(path)
        .with_hint("upgrade mcpsync"));
    }
    serde_json::from_value(value).map_err(|_| damaged(path))
}

pub(crate) fn damaged(path: &str) -> Diagnostic {
    Diagnostic::error(Code::DAMAGED_RECORD, format!("{path} is not understood"))
        .with_file(path)
        .with_hint("restore it from version control, or delete it and run `mcpsync pin`")
}

pub(crate) fn print(record: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(record).unwrap_or_default() + "\n"
}
