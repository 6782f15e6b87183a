//! `mcpsync run` for remote servers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex, mpsc};

use mcpsync_mock::{Exchange, answer, listen, listen_mcp};
use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;
use crate::support::servers::Client;

pub(crate) fn connect(server: Value) -> Client {
    let mut sandbox = Sandbox::with(&[], json!({ "a": server }));
    sandbox.set("TOKEN", "hunter2");
    let mut client = Client::start(&sandbox, "run a");
    // The sandbox goes with this function, so the manifest must have been read by then.
    client.send_text("junk");
    assert_eq!(client.receive()["error"]["code"], -32700);
    client
}

pub(crate) fn bridge_to(handler: impl Fn(Exchange) + Send + Sync + 'static) -> Client {
    connect(
        json!({ "url": format!("{}/mcp?key=${{TOKEN}}", listen(handler).unwrap()), "headers": { "X-Key": "${TOKEN}" } }),
    )
}

pub(crate) fn result(exchange: &Exchange, result: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": exchange.body["id"], "result": result })
}

pub(crate) fn usual(exchange: &Exchange, headers: &[&str]) {
    match answer(&exchange.body) {
        Some(reply) => exchange.json(200, headers, &reply),
        None => exchange.start(if exchange.method == "GET" { 405 } else { 202 }, &[]),
    }
}

#[track_caller]
pub(crate) fn assert_error(reply: &Value, text: &str) {
    assert!(
        reply["id"] == 1
            && reply["error"]["message"].as_str().unwrap_or_default().contains(text)
            && !reply.to_string().contains("hunter2"),
        "{reply}"
    );
}

#[test]
fn both_transports_carry_calls_with_their_headers() {
    for (kind, path) in [("http", "mcp"), ("sse", "sse"), ("http", "sse")] {
        let (seen, keys) = mpsc::channel();
        let origin =
            listen_mcp(move |exchange| seen.send(exchange.header("x-key").to_owned()).unwrap())
                .unwrap();
        let mut client = connect(
            json!({ "type": kind, "url": format!("{origin}/{path}"), "headers": { "X-Key": "a-${TOKEN}" }, "enabledTools": ["read"] }),
        );
        assert_eq!(client.initialize()["result"]["serverInfo"]["name"], "mock");
        assert_eq!(
            client.ask("tools/list", Value::Null)["result"]["tools"].as_array().unwrap().len(),
            1
        );
        assert_eq!((keys.recv().unwrap().as_str(), client.close()), ("a-hunter2", Some(0)));
    }
}

#[test]
fn messages_pass_as_they_are() {
    const REPLY: &str = r#"{"result" : {"n":1.10,"big":123456789012345678901234567890},"id":"é","jsonrpc":"2.0","more":"\u0041"}"#;
    let mut client = bridge_to(|exchange| {
        assert_eq!(
            exchange.body,
            json!({ "jsonrpc": "2.0", "id": "é", "method": "not/known", "more": 1 })
        );
        exchange.start_events();
        exchange.write(&format!(": comment\r\nid: 1\r\ndata:\r\n\r\ndata: {REPLY}\r\n\r\n"));
    });
    client.send_text(r#"{"jsonrpc":"2.0","id":"é","method":"not/known","more":1}"#);
    assert_eq!(client.receive_text(), REPLY);
}

#[test]
fn many_requests_are_in_flight_at_once() {
    let all_arrived = Barrier::new(20);
    let mut client = bridge_to(move |exchange| {
        all_arrived.wait();
        usual(&exchange, &[]);
    });
    (0..20).for_each(|id| client.send(id, "tools/call", json!({})));
    assert_eq!(
        (0..20).map(|_| 1 << client.receive()["id"].as_u64().unwrap()).sum::<u64>(),
        (1 << 20) - 1
    );
}

#[test]
fn the_server_can_ask_the_client_and_a_call_can_be_cancelled() {
    let (tell, told) = mpsc::channel();
    let mut client = bridge_to(move |exchange| {
        match (exchange.method.as_str(), exchange.body["method"].as_str()) {
            ("GET", _) => {
                exchange.start_events();
                exchange.event(&json!({ "jsonrpc": "2.0", "id": 1, "method": "roots/list" }));
                exchange.hang();
            }
            (_, Some("tools/call")) => {
                exchange.start_events();
                exchange.event(&json!({ "jsonrpc": "2.0", "method": "notifications/progress" }));
                exchange.hang();
                tell.send("closed".to_owned()).unwrap();
            }
            (_, None | Some("notifications/cancelled")) => {
                exchange.start(202, &[]);
                tell.send(exchange.body["result"].as_str().unwrap_or("cancelled").to_owned())
                    .unwrap();
            }
            _ => usual(&exchange, &[]),
        }
    });
    client.initialize();
    assert_eq!(client.receive()["method"], "roots/list");
    client.send_text(r#"{"jsonrpc":"2.0","id":1,"result":"roots"}"#);
    assert_eq!(told.recv().unwrap(), "roots");
    assert_eq!(client.ask("tools/call", json!({}))["method"], "notifications/progress");
    client.send((), "notifications/cancelled", json!({ "requestId": 1 }));
    let mut events = [told.recv().unwrap(), told.recv().unwrap()];
    events.sort();
    assert_eq!(events, ["cancelled", "closed"]);
    assert_eq!(client.ask("ping", Value::Null)["result"], json!({}));
}

#[test]
fn a_broken_stream_is_resumed() {
    let mut client = bridge_to(|exchange| {
        exchange.start_events();
        match exchange.header("last-event-id") {
            "" => exchange.write("id: first\nretry: 1\ndata:\n\n"),
            last => exchange.event(&json!({ "jsonrpc": "2.0", "id": 1, "result": last })),
        }
    });
    assert_eq!(client.ask("tools/call", json!({}))["result"], "first");
}

#[test]
fn a_session_is_kept_renewed_and_ended() {
    let (opened, log) = (AtomicUsize::new(0), Arc::new(Mutex::new(Vec::new())));
    let seen = Arc::clone(&log);
    let mut client = bridge_to(move |exchange| {
        let (what, session) = (
            exchange.body["method"].as_str().unwrap_or(&exchange.method),
            exchange.header("mcp-session-id"),
        );
        seen.lock().unwrap().extend((what != "GET").then(|| {
            format!("{what} {session} {}", exchange.header("mcp-protocol-version"))
                .trim()
                .to_owned()
        }));
        match what {
            "initialize" => usual(
                &exchange,
                &[&format!("Mcp-Session-Id: s{}", opened.fetch_add(1, Ordering::SeqCst))],
            ),
            "ping" if session == "s0" => exchange.start(404, &[]),
            _ => usual(&exchange, &[]),
        }
    });
    client.initialize();
    assert_eq!(client.ask("ping", Value::Null)["result"], json!({}));
    client.close();
    let steps = [
        "initialize",
        "notifications/initialized s0 V",
        "ping s0 V",
        "initialize",
        "notifications/initialized s1 V",
        "ping s1 V",
        "DELETE s1 V",
    ];
    assert_eq!(*log.lock().unwrap(), steps.map(|step| step.replace('V', "2025-11-25")));
}

/// A server of revision 2026-07-28 alone. A call's result is the headers that it came with.
pub(crate) fn modern(exchange: Exchange) {
    let complete = |mut fields: Value| {
        (fields["resultType"], fields["ttlMs"], fields["cacheScope"]) =
            ("complete".into(), 0.into(), "private".into());
        exchange.json(200, &[], &result(&exchange, fields));
    };
    let schema = json!({ "type": "object", "properties": { "region": { "type": "string", "x-mcp-header": "Region" } } });
    match exchange.header("mcp-method") {
        method
            if exchange.body["method"] != method
                || exchange.header("mcp-protocol-version") != "2026-07-28" =>
        {
            exchange.json(400, &[], &json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32022, "message": "unsupported", "data": { "supported": ["2026-07-28"] } } }));
        }
        "server/discover" => complete(
            json!({ "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} } }),
        ),
        "tools/list" => complete(json!({ "tools": [{ "name": "é", "inputSchema": schema }] })),
        _ => complete(
            json!({ "headers": [exchange.header("mcp-name"), exchange.header("mcp-param-region")] }),
        ),
    }
}

#[test]
fn a_server_with_no_initialize_serves_clients_of_both_eras() {
    for meta in [json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28" }), json!({})] {
        let mut client = bridge_to(modern);
        if meta == json!({}) {
            assert_eq!(client.initialize()["result"]["protocolVersion"], "2025-11-25");
            assert_eq!(client.ask("ping", Value::Null)["result"], json!({}));
        }
        client.ask("tools/list", json!({ "_meta": meta }));
        let reply = client.ask(
            "tools/call",
            json!({ "name": "é", "arguments": { "region": "eu" }, "_meta": meta }),
        );
        assert_eq!(reply["result"]["headers"], json!(["=?base64?w6k=?=", "eu"]));
    }
}

#[test]
fn every_failure_is_an_error_reply() {
    type Fault = fn(Exchange);
    let faults: [(Fault, &str); 6] = [
        (drop, "connection to the server failed"),
        (|exchange| exchange.start(401, &[]), "needs login"),
        (|exchange| exchange.start(503, &[]), "HTTP 503"),
        (|exchange| exchange.json(200, &[], &json!("a web page")), "not JSON-RPC"),
        (|exchange| exchange.start_events(), "closed the stream"),
        (
            |exchange| {
                exchange.json(
                    400,
                    &[],
                    &json!({ "error": { "code": -32000, "message": "its own words" } }),
                )
            },
            "its own words",
        ),
    ];
    for (fault, text) in faults {
        assert_error(&bridge_to(fault).ask("tools/call", json!({})), text);
    }
    let silent = listen(|exchange| exchange.hang()).unwrap();
    for path in ["mcp", "sse"] {
        assert_error(
            &connect(json!({ "url": format!("{silent}/{path}"), "startupTimeoutSec": 0.05 }))
                .initialize(),
            "did not answer within 0.05 s",
        );
    }
    let mut client = connect(json!({ "url": silent }));
    client.send(1, "initialize", json!({}));
    assert_eq!(client.close(), Some(0));
}

#[test]
fn headers_never_reach_another_origin() {
    let (tell, told) = mpsc::channel();
    let other = listen_mcp(move |_| tell.send(()).unwrap()).unwrap();
    let redirect = |to: String| {
        move |exchange: Exchange| {
            if exchange.path == "/moved" {
                usual(&exchange, &[])
            } else {
                exchange.start(307, &[&format!("Location: {to}/moved")])
            }
        }
    };
    assert!(bridge_to(redirect(String::new())).initialize()["result"].is_object());
    assert_error(&bridge_to(redirect(other.clone())).initialize(), "another origin");
    let origin = listen(move |exchange| {
        exchange.start_events();
        exchange.write(&format!("event: endpoint\ndata: {other}/mcp\n\n"));
    });
    assert_error(
        &connect(json!({ "url": format!("{}/sse", origin.unwrap()) })).initialize(),
        "another origin",
    );
    assert!(told.try_recv().is_err());
}

#[test]
fn a_line_break_in_a_header_is_refused_and_a_proxy_is_used() {
    let mut sandbox = Sandbox::with(
        &[],
        json!({ "a": { "url": "http://server.invalid/mcp", "headers": { "K": "${V:-}" } } }),
    );
    sandbox.set("HTTP_PROXY", listen_mcp(|_| ()).unwrap());
    assert!(Client::start(&sandbox, "run a").initialize()["result"].is_object());
    sandbox.set("V", "hunter2\r\nEvil: 1");
    sandbox.run("run a").exits(1).says("line break").lacks("hunter2");
}

#[test]
fn a_50_mb_result_passes_and_one_past_the_limit_is_refused() {
    for (kind, before, after) in
        [("application/json", "", ""), ("text/event-stream", "data: ", "\n\n")]
    {
        let mut client = bridge_to(move |exchange| {
            exchange.start(200, &[&format!("Content-Type: {kind}")]);
            let text = "x".repeat(exchange.body["params"]["size"].as_u64().unwrap() as usize);
            exchange
                .write(&format!(r#"{before}{{"jsonrpc":"2.0","id":1,"result":"{text}"}}{after}"#));
        });
        client.send(1, "x", json!({ "size": 50_000_000 }));
        assert_eq!(
            client.receive_text().len(),
            50_000_000 + r#"{"jsonrpc":"2.0","id":1,"result":""}"#.len()
        );
        assert_error(&client.ask("x", json!({ "size": 68_000_000 })), "limit of 64 MiB");
    }
}
