//! The bridge and `check` with servers that restart, stall, redirect or are otherwise unusual.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use mcpsync_mock::{Exchange, answer, listen, listen_mcp};
use serde_json::{Value, json};

use crate::running::bridge::{assert_error, bridge_to, connect, modern, result, usual};
use crate::support::sandbox::Sandbox;
use crate::support::servers::Client;

fn project_of(handler: impl Fn(Exchange) + Send + Sync + 'static) -> Sandbox {
    Sandbox::with(&[], json!({ "a": { "url": format!("{}/mcp", listen(handler).unwrap()) } }))
}

#[test]
fn check_falls_back_to_initialize_after_a_useless_discovery() {
    for found in [json!({}), json!({ "supportedVersions": ["2025-06-18"], "capabilities": {} })] {
        let sandbox = project_of(move |exchange| match exchange.body["method"].as_str() {
            Some("server/discover") => exchange.json(200, &[], &result(&exchange, found.clone())),
            _ => usual(&exchange, &[]),
        });
        assert_eq!(
            sandbox.ok("check --json").json()["servers"][0]["tools"],
            json!(["read", "write"])
        );
    }
}

#[test]
fn check_passes_a_server_that_has_no_tools() {
    let sandbox = project_of(|exchange| match exchange.body["method"].as_str() {
        Some("initialize") => {
            let mut reply = answer(&exchange.body).unwrap();
            reply["result"]["capabilities"] = json!({ "prompts": {} });
            exchange.json(200, &[], &reply);
        }
        Some("tools/list") => exchange.start(500, &[]),
        _ => usual(&exchange, &[]),
    });
    assert_eq!(sandbox.ok("check --json").json()["servers"][0]["tools"], json!([]));
}

#[test]
fn a_400_for_a_lost_session_replays_the_handshake() {
    let opened = AtomicUsize::new(0);
    let mut client = bridge_to(move |exchange| match exchange.body["method"].as_str() {
        Some("initialize") => usual(
            &exchange,
            &[&format!("Mcp-Session-Id: s{}", opened.fetch_add(1, Ordering::SeqCst))],
        ),
        Some("ping") if exchange.header("mcp-session-id") == "s0" => {
            exchange.json(
                400,
                &[],
                &json!({ "error": { "code": -32000, "message": "No valid session ID" } }),
            );
        }
        _ => usual(&exchange, &[]),
    });
    client.initialize();
    assert_eq!(client.ask("ping", Value::Null)["result"], json!({}));
}

#[test]
fn a_legacy_server_that_restarts_gets_the_handshake_again() {
    let (stream, (tell, told)) = (Mutex::new(None::<Exchange>), mpsc::channel());
    let origin = listen(move |exchange| {
        let mut stream = stream.lock().unwrap();
        if exchange.method == "GET" {
            exchange.start_events();
            exchange.write("event: endpoint\ndata: /messages\n\n");
            *stream = Some(exchange);
            return;
        }
        tell.send(exchange.body["method"].as_str().unwrap().to_owned()).unwrap();
        exchange.start(202, &[]);
        if exchange.body["method"] == "restart" {
            *stream = None;
        } else if let Some(reply) = answer(&exchange.body) {
            stream.as_ref().unwrap().event(&reply);
        }
    });
    let mut client = connect(json!({ "url": format!("{}/sse", origin.unwrap()) }));
    client.initialize();
    assert_error(&client.ask("restart", Value::Null), "closed its stream");
    assert_eq!(client.ask("ping", Value::Null)["result"], json!({}));
    let after: Vec<_> = told.try_iter().skip(3).collect();
    assert_eq!(after, ["initialize", "notifications/initialized", "ping"]);
}

#[test]
#[cfg(unix)]
fn a_client_that_does_not_read_loses_no_reply_and_can_end_the_bridge() {
    let (tell, told) = mpsc::channel();
    let mut client = bridge_to(move |exchange| {
        exchange.json(200, &[], &result(&exchange, "x".repeat(100_000).into()));
        let _ = tell.send(());
    });
    let flood = |client: &mut Client| {
        (0..50).for_each(|id| client.send(id, "tools/call", json!({})));
        assert_eq!(told.iter().take(50).count(), 50);
    };
    flood(&mut client);
    assert!((0..50).all(|_| client.receive()["result"].is_string()));
    flood(&mut client);
    crate::support::servers::signal(&client.child, "TERM");
    let id = client.child.id().to_string();
    crate::support::servers::eventually(|| !crate::support::servers::is_running(&id));
}

#[test]
fn a_server_on_this_machine_is_never_reached_through_a_proxy() {
    let mut sandbox = project_of(|exchange| usual(&exchange, &[]));
    let (tell, told) = mpsc::channel();
    sandbox.set("HTTP_PROXY", listen_mcp(move |_| tell.send(()).unwrap()).unwrap());
    assert!(Client::start(&sandbox, "run a").initialize()["result"].is_object());
    assert!(told.try_recv().is_err());
}

#[test]
fn a_server_may_close_its_stream_often_and_fail_a_few_times() {
    let polls = AtomicUsize::new(0);
    let mut client = bridge_to(move |exchange| match polls.fetch_add(1, Ordering::SeqCst) {
        poll @ ..6 => {
            exchange.start_events();
            exchange.write(&format!("id: {poll}\nretry: 1\ndata:\n\n"));
        }
        6..10 => exchange.start(503, &[]),
        _ => {
            exchange.start_events();
            exchange.event(&json!({ "jsonrpc": "2.0", "id": 1, "result": "late" }));
        }
    });
    assert_eq!(client.ask("tools/call", json!({}))["result"], "late");
}

#[test]
fn a_call_that_takes_too_long_is_cancelled() {
    let (tell, told) = mpsc::channel();
    let origin = listen(move |exchange| match exchange.body["method"].as_str() {
        Some("tools/call") => exchange.hang(),
        _ => tell.send(exchange.body.clone()).unwrap(),
    });
    let mut client = connect(json!({ "url": origin.unwrap(), "toolTimeoutSec": 0.05 }));
    assert_error(&client.ask("tools/call", json!({})), "did not answer");
    let notice = told.recv().unwrap();
    assert_eq!(
        (&notice["method"], &notice["params"]["requestId"]),
        (&json!("notifications/cancelled"), &json!(1))
    );
}

#[test]
fn an_older_client_is_promised_only_what_is_served_and_a_request_is_repeated() {
    let mut client = bridge_to(|exchange| {
        let fields = match exchange.header("mcp-method") {
            "server/discover" => {
                json!({ "capabilities": { "logging": {}, "tools": { "listChanged": true }, "resources": { "subscribe": true } } })
            }
            "tools/call" if exchange.body["params"]["requestState"] == "kept" => {
                json!({ "content": [] })
            }
            "tools/call" => json!({ "resultType": "input_required", "requestState": "kept" }),
            _ => return modern(exchange),
        };
        exchange.json(200, &[], &result(&exchange, fields));
    });
    assert_eq!(
        client.initialize()["result"]["capabilities"],
        json!({ "tools": {}, "resources": {} })
    );
    assert_eq!(
        client.ask("tools/call", json!({ "name": "x" }))["result"],
        json!({ "content": [] })
    );
}

#[test]
fn a_lone_surrogate_is_passed_on_and_filtered_like_any_text() {
    let origin = listen(|exchange| {
        exchange.start(200, &["Content-Type: application/json"]);
        exchange.write(r#"{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"read","description":"\ud83d"},{"name":"write"}]}}"#);
    });
    let mut client = connect(json!({ "url": origin.unwrap(), "disabledTools": ["write"] }));
    client.send(1, "tools/list", Value::Null);
    let reply = client.receive_text();
    assert!(reply.contains(r#""\ud83d""#) && !reply.contains("write"), "{reply}");
}

#[test]
fn a_moved_post_is_repeated_and_a_wish_to_wait_is_reported() {
    let mut client = bridge_to(|exchange| match exchange.path.as_str() {
        "/moved" => usual(&exchange, &[]),
        _ => exchange.start(301, &["Location: /moved"]),
    });
    assert!(client.initialize()["result"].is_object());
    assert_error(
        &bridge_to(|exchange| exchange.start(429, &["Retry-After: 7"])).initialize(),
        "retry after 7 s",
    );
}

#[test]
#[cfg(unix)]
fn tls_needs_a_trusted_certificate_and_says_how_to_trust_one() {
    use std::net::{TcpListener, TcpStream};

    use tokio_rustls::rustls::ServerConfig;
    use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
    use tokio_rustls::rustls::pki_types::PrivateKeyDer;

    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key);
    let acceptor = tokio_rustls::TlsAcceptor::from(std::sync::Arc::new(config.unwrap()));
    let (front, plain) = (TcpListener::bind("127.0.0.1:0").unwrap(), listen_mcp(|_| ()).unwrap());
    let url = format!("https://{}/mcp", front.local_addr().unwrap());
    let unwrap_tls = move |outer: TcpStream| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        outer.set_nonblocking(true)?;
        runtime.block_on(async {
            let mut outer = acceptor.accept(tokio::net::TcpStream::from_std(outer)?).await?;
            let mut inner = tokio::net::TcpStream::connect(&plain["http://".len()..]).await?;
            tokio::io::copy_bidirectional(&mut outer, &mut inner).await
        })
    };
    std::thread::spawn(move || {
        for connection in front.incoming().flatten() {
            let unwrap_tls = unwrap_tls.clone();
            std::thread::spawn(move || unwrap_tls(connection));
        }
    });

    let mut sandbox = Sandbox::with(&[], json!({ "a": { "url": url } }));
    sandbox.run("check").exits(1).says("NODE_EXTRA_CA_CERTS");
    sandbox.write("~/authority.pem", identity.cert.pem());
    sandbox.set("NODE_EXTRA_CA_CERTS", sandbox.path("~/authority.pem").to_str().unwrap());
    sandbox.ok("check");
    assert!(Client::start(&sandbox, "run a").initialize()["result"].is_object());
}
