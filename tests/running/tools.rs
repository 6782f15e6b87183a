//! `tools`, `call`, patterns in filters, and what `check` says of tools.

use mcpsync_mock::listen;
use serde_json::{Value, json};

use crate::running::bridge::{result, usual};
use crate::support::sandbox::Sandbox;
use crate::support::servers::Client;

/// A project with one server, `a`. A call's result is its argument `reply`, or else its arguments.
fn offering(targets: &[&str], tools: Value) -> Sandbox {
    let origin = listen(move |exchange| {
        let arguments = &exchange.body["params"]["arguments"];
        let echo = json!({ "content": [{ "type": "text", "text": arguments.to_string() }] });
        match exchange.body["method"].as_str() {
            Some("tools/list") => {
                exchange.json(200, &[], &result(&exchange, json!({ "tools": tools })))
            }
            Some("tools/call") => exchange.json(
                200,
                &[],
                &result(&exchange, arguments.get("reply").cloned().unwrap_or(echo)),
            ),
            _ => usual(&exchange, &[]),
        }
    });
    Sandbox::with(targets, json!({ "a": { "url": origin.unwrap() } }))
}

fn tool(name: &str, properties: Value) -> Value {
    json!({ "name": name, "description": "First \u{1b}[2J\u{9b}line\nSecond line", "inputSchema": { "type": "object", "properties": properties } })
}

fn usual_tools() -> Value {
    let typed = json!({
        "text": { "type": "string" },
        "count": { "anyOf": [{ "type": "integer" }, { "type": "null" }] },
        "flags": { "type": "array", "items": { "type": "boolean" } },
        "reply": { "type": "object" },
    });
    json!([tool("read_one", json!({})), tool("read_all", typed), tool("write", json!({}))])
}

#[test]
fn tools_are_weighed_and_each_clients_total_follows_its_filter() {
    let sandbox = offering(&["claude", "codex"], usual_tools());
    sandbox.ok("disable a --tool write");
    let report = sandbox.ok("tools --json").lacks("\u{9b}").json();
    assert_eq!(report["servers"][0]["tools"][0]["definition"], usual_tools()[1]);
    let totals: Vec<_> = report["clients"]
        .as_array()
        .unwrap()
        .iter()
        .map(|client| json!([client["id"], client["tools"]]))
        .collect();
    assert_eq!(json!(totals), json!([["codex", 2], ["claude", 2]]));
    // The time to start differs from run to run.
    let summary = sandbox.ok("tools").stdout;
    let at = summary.find(" s  ").unwrap();
    insta::assert_snapshot!(
        format!("{}N.NN{}", &summary[..at - 4], &summary[at..]) + &sandbox.ok("tools a").stdout
    );
}

#[test]
fn a_pattern_is_enforced_by_the_launcher() {
    let sandbox = offering(&["codex", "claude"], usual_tools());
    sandbox.ok("disable a --tool read_*").lacks("warning");
    let listed = Client::of(&mut sandbox.entry("a", "")).ask("tools/list", Value::Null);
    assert_eq!(listed["result"]["tools"], json!([usual_tools()[2]]));
    sandbox.run("call a read_one").exits(1).says("`mcpsync enable a --tool read_one`");
    sandbox.run("enable a --tool read_one").exits(2).says("the pattern `read_*`");
    sandbox.ok("enable a --tool read_*");
    assert!(!sandbox.read("mcpsync.jsonc").contains("Tools"));
}

#[test]
fn a_call_takes_its_types_from_the_schema() {
    let sandbox = offering(&[], usual_tools());
    assert_eq!(
        sandbox.ok("call a read_all text=007 count=7 flags=true flags=false").json(),
        json!({ "text": "007", "count": 7, "flags": [true, false] })
    );
    assert_eq!(
        sandbox.feed(&["call", "a", "write", "--json-input", "-"], r#"{"x":1}"#).json(),
        json!({ "x": 1 })
    );
    for (line, says) in [
        ("read_al", "did you mean `read_all`?"),
        ("read_all cont=1", "did you mean `count`?"),
        ("read_all count=1.5", "integer or null"),
    ] {
        sandbox.run(&format!("call a {line}")).exits(2).says(says);
    }
    sandbox
        .run(r#"call a read_all reply={"isError":true,"content":[{"type":"text","text":"why"}]}"#)
        .exits(1)
        .says("why");
}

#[test]
fn binary_content_goes_only_to_a_file_that_is_named() {
    let sandbox = offering(&[], usual_tools());
    let line = r#"call a read_all reply={"content":[{"type":"image","mimeType":"image/png","data":"cGl4ZWxz"}]}"#;
    sandbox.ok(&format!("{line} --json")).says("--output").lacks("cGl4");
    sandbox.ok(&format!("{line} --output a.png"));
    assert_eq!(sandbox.read("a.png"), "pixels");
}

#[test]
fn check_warns_of_what_breaks_a_targeted_client_and_its_hint_mends_it() {
    let mut tools: Vec<_> = (0..130).map(|n| tool(&format!("t{n}"), json!({}))).collect();
    tools.extend([
        tool("t0", json!({})),
        tool(&"n".repeat(60), json!({})),
        tool("list", json!({ "x": { "type": "array" } })),
        tool("odd", json!({ "a b": {} })),
    ]);
    let sandbox = offering(&["vscode", "codex"], tools.into());
    sandbox.ok("sync");
    let check = sandbox.ok("check");
    check
        .says("of 134 tools, and the client takes 128")
        .says("`t0` has the same name")
        .says("characters with its prefix")
        .lacks("`odd`");
    check
        .says("in codex and vscode: the tool `list` has an `array` with no `items`")
        .says("`mcpsync disable a --tool list`");
    sandbox.ok("disable a --tool list");
    sandbox.ok("check").lacks("the tool `list`");
}
