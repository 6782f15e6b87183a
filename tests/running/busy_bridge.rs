//! The bridge under load, behind a load balancer, and at its end.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, mpsc};

use mcpsync_mock::listen;
use serde_json::{Value, json};

use crate::running::bridge::{bridge_to, usual};
use crate::support::sandbox::{BINARY, Sandbox};
use crate::support::servers::{Client, signal};

/// How the common server libraries answer a session that they do not know.
const LOST: [(u16, &str); 7] = [
    (404, r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}"#),
    (
        400,
        r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}"#,
    ),
    (
        404,
        r#"{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Session not found"}}"#,
    ),
    (401, "Unauthorized: Session not found"),
    (400, "Invalid session ID"),
    (422, "Unexpected message, expect initialize request"),
    (404, ""),
];

#[derive(Default)]
struct Forgetful {
    opened: usize,
    is_ready: bool,
    losses: usize,
    calls: Vec<Value>,
}

#[test]
fn no_call_is_lost_or_run_twice_while_the_server_forgets_its_session() {
    let server = Arc::new(Mutex::new(Forgetful::default()));
    let shared = Arc::clone(&server);
    let mut client = bridge_to(move |exchange| {
        let mut server = shared.lock().unwrap();
        let is_known = exchange.header("mcp-session-id") == server.opened.to_string();
        match exchange.body["method"].as_str() {
            Some("initialize") => {
                server.opened += 1;
                return usual(&exchange, &[&format!("Mcp-Session-Id: {}", server.opened)]);
            }
            Some("notifications/initialized") => server.is_ready = true,
            Some(_) if !is_known || !server.is_ready => {
                let (status, body) = LOST[server.losses % LOST.len()];
                exchange.start(status, &[]);
                return exchange.write(body);
            }
            Some(_) => {
                server.calls.push(exchange.body["id"].clone());
                if server.calls.len() % 95 == 0 {
                    server.is_ready = false;
                    server.losses += 1;
                }
            }
            None => {}
        }
        usual(&exchange, &[]);
    });
    client.initialize();
    for id in 0..1020 {
        if id >= 20 {
            let reply = client.receive();
            assert!(reply["result"].is_object(), "{reply}");
        }
        if id < 1000 {
            client.send(id, "tools/call", json!({ "name": "read" }));
        }
    }
    let server = server.lock().unwrap();
    let distinct: HashSet<_> = server.calls.iter().collect();
    assert_eq!((server.calls.len(), distinct.len(), server.losses), (1000, 1000, 10));
}

#[test]
fn a_cookie_is_sent_back() {
    let mut client = bridge_to(|exchange| match exchange.body["method"].as_str() {
        Some("initialize") => usual(&exchange, &["Set-Cookie: node=7; Path=/; HttpOnly"]),
        _ if exchange.header("cookie") == "node=7" => usual(&exchange, &[]),
        _ => exchange.start(404, &[]),
    });
    client.initialize();
    assert_eq!(client.ask("ping", Value::Null)["result"], json!({}));
}

#[cfg(unix)]
#[test]
fn slow_calls_queue_within_the_limit_of_open_files_and_a_signal_ends_the_session() {
    let (ended, has_ended) = mpsc::channel();
    let origin = listen(move |exchange| {
        if exchange.method == "DELETE" {
            ended.send(exchange.header("mcp-session-id").to_owned()).unwrap();
        } else if exchange.body["method"] == "tools/call" {
            std::thread::sleep(std::time::Duration::from_millis(400));
        }
        usual(&exchange, &["Mcp-Session-Id: one"]);
    });
    let sandbox = Sandbox::with(&[], json!({ "a": { "url": format!("{}/mcp", origin.unwrap()) } }));
    let mut client =
        Client::of(sandbox.program("sh").args(["-c", r#"ulimit -n 256; exec "$0" run a"#, BINARY]));
    client.initialize();
    for id in 0..300 {
        client.send(id, "tools/call", json!({ "name": "read" }));
    }
    for _ in 0..300 {
        let reply = client.receive();
        assert!(reply["result"].is_object(), "{reply}");
    }
    signal(&client.child, "TERM");
    assert_eq!(has_ended.recv_timeout(std::time::Duration::from_secs(60)).unwrap(), "one");
}
