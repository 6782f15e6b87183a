//! Whole servers, as JSON.
#![cfg(all(test, feature = "json"))]

use mcp_env_translate::{Dialect, EntryError, Place, to_codex_json};
use serde_json::json;

#[test]
fn each_header_goes_under_its_codex_key_or_into_a_warning() {
    let headers = json!({ "Authorization": "Bearer ${T}", "A": "${A:-a}", "B": "hidden-${B}" });
    let codex = to_codex_json(
        &json!({ "url": "https://h/", "headers": headers, "timeout": 1 }),
        Dialect::CLAUDE,
    )
    .unwrap();
    let expected = json!({ "url": "https://h/", "bearer_token_env_var": "T", "http_headers": { "A": "a" }, "env_http_headers": { "A": "A" } });
    assert!(!format!("{codex:?}").contains("hidden"));
    assert_eq!(codex.entry, Ok(expected));
    let places: Vec<_> = codex.warnings.into_iter().map(|warning| warning.place).collect();
    assert_eq!(places, [Place::Header("B".into()), Place::Key("timeout".into())]);
}

#[test]
fn a_server_that_would_lose_an_argument_has_no_entry() {
    for arg in ["${A}", "${workspaceFolder}"] {
        let codex =
            to_codex_json(&json!({ "command": "s", "args": ["x", arg] }), Dialect::CLAUDE).unwrap();
        assert_eq!(codex.entry.unwrap_err().place, Place::Arg(1));
    }
}

#[test]
fn a_contradictory_entry_is_refused() {
    let error = |entry| to_codex_json(&entry, Dialect::CLAUDE).unwrap_err();
    assert_eq!(error(json!({ "command": "s", "url": "u" })), EntryError::NotAServer);
    assert_eq!(error(json!({ "command": "s", "type": "sse" })), EntryError::WrongTransport);
    let repeated = error(json!({ "url": "u", "headers": { "A": "", "a": "" } }));
    assert_eq!(repeated, EntryError::RepeatedHeader(Place::Header("a".into())));
}
