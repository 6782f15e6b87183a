//! A profile names its own keys.

#![cfg(test)]

use std::time::Duration;

use mcp_env_translate::Dialect;
use mcp_model::Server;
use mcpsync_adapters_core::{
    Address, Approval, ApprovalModes, Context, Profile, Scope, TargetAdapter, Timeout,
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
    let profile = ACME.approval(own);
    let entry = render(profile, &definition);
    assert_eq!(entry["each"]["query"], json!({ "rule": "allow" }));
    let imported = profile.import("db", &entry).server.unwrap();
    assert_eq!(imported.auto_approve, server(&definition).auto_approve);
}

#[test]
fn a_rejected_key_is_kept_out_of_a_remote_entry() {
    let definition = json!({ "url": "https://example.com/mcp", "enabledTools": ["query"] });
    let plain = ACME.enabled_tools_key("tools");
    assert_eq!(render(plain, &definition)["tools"], json!(["query"]));
    assert_eq!(render(plain.rejects_remote_tools_key("tools"), &definition).get("url"), None);
}

#[test]
fn a_brace_is_escaped_only_before_the_profiles_words() {
    let definition = json!({ "command": "db", "args": ["{env:A} {key:B}"] });
    let own = render(ACME.escape_brace_before(&["key:"]), &definition);
    assert_eq!(own["args"][0], format!("{{env:A}} {ESCAPED_BRACE}key:B}}"));
}

#[test]
fn a_start_up_limit_is_read_under_its_alias() {
    let usual = ACME.startup_timeout(Timeout::seconds("startup_timeout_sec"));
    let own = usual.startup_timeout_alias(Timeout::millis("wait"));
    let imported = own.import("db", &json!({ "command": "db", "wait": 1500 }));
    assert_eq!(imported.server.unwrap().startup_timeout, Some(Duration::from_millis(1500)));
}
