//! A profile names its own keys, and one that uses a deprecated item keeps its meaning.

#![cfg(test)]
#![allow(deprecated)]

use std::time::Duration;

use mcp_env_translate::Dialect;
use mcp_model::Server;
use mcpsync_adapters_core::{
    Address, Approval, ApprovalModes, Context, Profile, Scope, TargetAdapter, Timeout, Trap,
};
use mcpsync_config_edit::ESCAPED_BRACE;
use serde_json::{Value, json};

const ACME: Profile =
    Profile::json("acme", "Acme", &["mcpServers"]).dialect(Dialect::LITERAL).http(Address::URL);

fn server(definition: &Value) -> Server {
    Server::from_json("db", definition).unwrap().0.unwrap()
}

fn render(profile: Profile, definition: &Value) -> Value {
    profile.render(&server(definition), &Context::new(Scope::Project)).entry.unwrap()
}

#[test]
fn approval_modes_go_under_the_profiles_keys_and_are_read_back() {
    let definition = json!({ "command": "db", "autoApprove": ["query"] });
    let own = Approval::ByMode(ApprovalModes::new("policy", ("each", "rule"), "allow"));
    for (approval, key, settings) in [
        (own, "each", json!({ "rule": "allow" })),
        (Approval::Modes, "tools", json!({ "approval_mode": "approve" })),
    ] {
        let profile = ACME.approval(approval);
        let entry = render(profile, &definition);
        assert_eq!(entry[key]["query"], settings);
        let imported = profile.import("db", &entry).server.unwrap();
        assert_eq!(imported.auto_approve, server(&definition).auto_approve);
    }
}

#[test]
fn a_rejected_key_is_kept_out_of_a_remote_entry() {
    let definition = json!({ "url": "https://example.com/mcp", "enabledTools": ["query"] });
    let plain = ACME.enabled_tools_key("tools");
    assert_eq!(render(plain, &definition)["tools"], json!(["query"]));
    for profile in
        [plain.rejects_remote_tools_key("tools"), plain.traps(&[Trap::RejectsRemoteToolList])]
    {
        assert_eq!(render(profile, &definition).get("url"), None);
        assert!(profile.has(Trap::RejectsRemoteToolList));
    }
}

#[test]
fn a_brace_is_escaped_only_before_the_profiles_words() {
    let definition = json!({ "command": "db", "args": ["{env:A} {key:B}"] });
    let own = render(ACME.escape_brace_before(&["key:"]), &definition);
    assert_eq!(own["args"][0], format!("{{env:A}} {ESCAPED_BRACE}key:B}}"));
    let by_trap = render(ACME.traps(&[Trap::SubstitutesRawText]), &definition);
    assert_eq!(by_trap["args"][0], format!("{ESCAPED_BRACE}env:A}} {{key:B}}"));
}

#[test]
fn a_start_up_limit_is_read_under_its_alias() {
    let usual = ACME.startup_timeout(Timeout::seconds("startup_timeout_sec"));
    let own = usual.startup_timeout_alias(Timeout::millis("wait"));
    for (profile, key) in [(own, "wait"), (usual, "startup_timeout_ms")] {
        let imported = profile.import("db", &json!({ "command": "db", key: 1500 }));
        assert_eq!(imported.server.unwrap().startup_timeout, Some(Duration::from_millis(1500)));
    }
}
