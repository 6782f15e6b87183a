//! `mcpsync login` and `logout`, and the bridges and checks that use the token.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use mcpsync_mock::{Exchange, Issuer, browse};
use serde_json::{Value, json};

use crate::running::bridge::assert_error;
use crate::support::sandbox::{BINARY, Run, Sandbox};
use crate::support::servers::Client;

const LOGINS: &str = "~/.local/share/mcpsync/logins";
const ISSUER_METADATA: &str = "/.well-known/oauth-authorization-server";

pub(crate) fn protected(
    intercept: impl Fn(&Exchange) -> bool + Send + Sync + 'static,
) -> (Issuer, Sandbox) {
    let issuer = Issuer::start(intercept).unwrap();
    let mut sandbox = Sandbox::with(&["claude"], json!({ "a": { "url": issuer.url } }));
    sandbox.set("XDG_DATA_HOME", sandbox.path("~/.local/share").to_str().unwrap());
    (issuer, sandbox)
}

/// `come_back` gets the address to which the issuer sends the browser, and the command's stdin.
pub(crate) fn log_in_by(sandbox: &Sandbox, come_back: impl FnOnce(&str, &mut dyn Write)) -> Run {
    let mut child = sandbox.program(BINARY).args(["login", "a", "--no-browser"]).spawn().unwrap();
    let (mut reader, mut stdout) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    while reader.read_line(&mut stdout).unwrap() > 0 {
        if let Some(url) = stdout.lines().find(|line| line.starts_with("http://127.0.0.1:")) {
            come_back(&browse(url).unwrap().unwrap(), child.stdin.as_mut().unwrap());
            break;
        }
    }
    reader.read_to_string(&mut stdout).unwrap();
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let run = Run { code: output.status.code().unwrap(), stdout, stderr };
    run.lacks("hunter2");
    run
}

pub(crate) fn log_in(sandbox: &Sandbox) -> Run {
    log_in_by(sandbox, |address, _| drop(browse(address).unwrap()))
}

pub(crate) fn stored_file(sandbox: &Sandbox) -> String {
    let name = sandbox.tree(LOGINS).into_keys().find(|name| name.ends_with(".json"));
    format!("{LOGINS}/{}", name.unwrap())
}

#[track_caller]
fn assert_works(client: &mut Client) {
    let reply = client.ask("tools/call", json!({ "name": "read" }));
    assert!(reply["result"].is_object(), "{reply}");
}

#[test]
fn a_bridge_names_the_command_and_carries_on_after_it() {
    let (issuer, sandbox) = protected(|_| false);
    let mut client = Client::start(&sandbox, "run a");
    assert_error(&client.ask("initialize", json!({})), "run `mcpsync login a`");
    sandbox.ok("check").says("needs login");

    log_in(&sandbox).exits(0).says("expires in 59 min");
    assert!(client.initialize()["result"].is_object());
    let check = sandbox.ok("check --json").lacks("hunter2").json();
    assert_eq!(check["servers"][0]["tools"], json!(["read", "write"]));
    assert_eq!(check["servers"][0]["login"]["renews"], true);
    sandbox.assert_private(&stored_file(&sandbox));
    assert_eq!(sandbox.files_with("hunter2").len(), 1);

    issuer.ledger().needed_scope = Some("files:write".into());
    assert_error(
        &client.ask("tools/call", json!({})),
        "wider scope (HTTP 403): run `mcpsync login a`",
    );
    log_in(&sandbox).exits(0);
    assert_works(&mut client);

    sandbox.ok("logout a").says("revoked the token");
    assert_eq!((issuer.ledger().refresh.clone(), sandbox.files_with("hunter2")), (None, vec![]));
    assert_error(&client.ask("tools/call", json!({})), "run `mcpsync login a`");
}

#[test]
fn the_callbacks_address_can_be_pasted() {
    let (issuer, sandbox) = protected(|_| false);
    log_in_by(&sandbox, |address, stdin| writeln!(stdin, "oops\n {address}").unwrap()).exits(0);
    assert_eq!(issuer.ledger().logins, 1);
}

#[test]
fn a_token_goes_to_its_url_and_not_to_its_name() {
    let (_issuer, sandbox) = protected(|_| false);
    log_in(&sandbox).exits(0);
    let (seen, tokens) = mpsc::channel();
    let other = mcpsync_mock::listen_mcp(move |exchange| {
        seen.send(exchange.header("authorization").to_owned()).unwrap()
    });
    sandbox.manifest(&[], json!({ "a": { "url": format!("{}/mcp", other.unwrap()) } }));
    Client::start(&sandbox, "run a").initialize();
    assert_eq!(tokens.recv().unwrap(), "");
}

#[test]
fn twenty_bridges_share_one_rotating_token_across_ten_expiries() {
    let (issuer, sandbox) = protected(|_| false);
    log_in(&sandbox).exits(0);
    let mut clients: Vec<_> = (0..20).map(|_| Client::start(&sandbox, "run a")).collect();
    for round in 0..10 {
        issuer.ledger().access = None;
        if round % 2 == 1 {
            // The bridges now see the expiry coming, and do not wait for a 401.
            let mut record = sandbox.json(&stored_file(&sandbox));
            record["token"]["expires_at"] = record["token"]["obtained_at"].clone();
            sandbox.write(&stored_file(&sandbox), record.to_string());
        }
        for client in &mut clients {
            client.send(1, "tools/call", json!({ "name": "read" }));
        }
        for client in &mut clients {
            let reply = client.receive();
            assert!(reply["result"].is_object(), "{reply}");
        }
    }
    let ledger = issuer.ledger();
    assert_eq!((ledger.logins, ledger.renewals), (1, 10));
}

#[test]
fn a_bridge_that_is_killed_during_a_renewal_leaves_a_login_that_works() {
    let (should_stall, (stalled, has_stalled)) =
        (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let stall = Arc::clone(&should_stall);
    let (issuer, sandbox) = protected(move |exchange| {
        let stalls = exchange.path == "/token" && stall.swap(false, Ordering::SeqCst);
        if stalls {
            stalled.send(()).unwrap();
            exchange.hang();
        }
        stalls
    });
    log_in(&sandbox).exits(0);
    issuer.ledger().access = None;
    should_stall.store(true, Ordering::SeqCst);
    let mut client = Client::start(&sandbox, "run a");
    client.send(1, "ping", Value::Null);
    has_stalled.recv().unwrap();
    client.child.kill().unwrap();
    client.close();
    assert_works(&mut Client::start(&sandbox, "run a"));
}

#[test]
fn client_credentials_need_no_person_and_their_secret_is_not_stored() {
    let (issuer, mut sandbox) = protected(|_| false);
    let oauth =
        json!({ "grant": "client_credentials", "clientId": "ci", "clientSecret": "${SECRET}" });
    sandbox.manifest(&["claude"], json!({ "a": { "url": issuer.url, "oauth": oauth } }));
    sandbox.set("SECRET", "hunter2-secret");
    sandbox.ok("sync --launcher mcpsync");
    assert_works(&mut Client::start(&sandbox, "run a"));
    assert!(sandbox.files_with("hunter2-secret").is_empty());

    sandbox.edit("mcpsync.jsonc", "${SECRET}", "hunter2-secret");
    sandbox.run("sync").exits(2).says("clientSecret").lacks("hunter2");
}

#[test]
fn a_damaged_or_newer_store_is_reported_and_kept() {
    let (_issuer, sandbox) = protected(|_| false);
    log_in(&sandbox).exits(0);
    let file = stored_file(&sandbox);
    for (text, cause) in [(r#"{"version":1,"hunter2"#, "damaged"), (r#"{"version":9}"#, "newer")] {
        sandbox.write(&file, text);
        log_in(&sandbox).exits(1).says(cause);
        sandbox.run("logout a").exits(1).says(cause).lacks("hunter2");
        sandbox.run("check").exits(1).says(cause).lacks("hunter2");
        assert_eq!(sandbox.read(&file), text);
    }
}

#[test]
fn a_login_in_the_first_format_is_still_used() {
    let (issuer, sandbox) = protected(|_| false);
    log_in(&sandbox).exits(0);
    let sample = include_str!("../formats/login-v1.json")
        .replace("ORIGIN", issuer.url.trim_end_matches("/mcp"));
    sandbox.write(&stored_file(&sandbox), sample);
    assert_works(&mut Client::start(&sandbox, "run a"));
    assert_eq!(issuer.ledger().renewals, 1);
}

#[test]
fn a_callback_with_a_wrong_state_or_issuer_is_refused() {
    let (issuer, sandbox) = protected(|_| false);
    for (suffix, cause) in [("x", "`state`"), ("&iss=https://other.example", "`iss`")] {
        log_in_by(&sandbox, |address, _| drop(browse(&format!("{address}{suffix}"))))
            .exits(1)
            .says(cause);
    }
    assert_eq!(issuer.ledger().logins, 0);
}

#[test]
fn an_unsafe_issuer_is_refused_by_name() {
    for (key, value, cause) in [
        ("code_challenge_methods_supported", json!(["plain"]), "PKCE"),
        ("authorization_endpoint", json!("file:///etc/hosts"), "not an http or https address"),
        ("token_endpoint", json!("http://issuer.invalid/token"), "plain http"),
        ("issuer", json!("https://issuer.invalid"), "`issuer`"),
    ] {
        let (_issuer, sandbox) = protected(move |exchange| {
            let mut metadata = Issuer::metadata(exchange);
            metadata[key] = value.clone();
            (exchange.path == ISSUER_METADATA).then(|| exchange.json(200, &[], &metadata)).is_some()
        });
        log_in(&sandbox).exits(1).says(cause);
    }
    let (_issuer, sandbox) = protected(|exchange| {
        let origin = format!("http://{}", exchange.header("host"));
        let other =
            json!({ "resource": "https://other.invalid/mcp", "authorization_servers": [origin] });
        exchange
            .path
            .contains("protected-resource")
            .then(|| exchange.json(200, &[], &other))
            .is_some()
    });
    log_in(&sandbox).exits(1).says("not for this resource");
    sandbox.run("login http://server.invalid/mcp").exits(1).says("plain http");
}

#[test]
fn an_oversized_reply_is_refused() {
    for path in [ISSUER_METADATA, "/register", "/token"] {
        let (_issuer, sandbox) = protected(move |exchange| {
            if exchange.path == path {
                exchange.start(200, &["Content-Type: application/json"]);
                exchange.write(&" ".repeat(4 << 20));
                exchange.hang();
            }
            exchange.path == path
        });
        log_in(&sandbox).exits(1).says("1 MiB");
    }
}

#[test]
fn a_login_serves_only_those_who_ask_for_the_same_scopes() {
    let (issuer, sandbox) = protected(|_| false);
    let ask_for = |scopes: Value| {
        sandbox.manifest(
            &["claude"],
            json!({ "a": { "url": issuer.url, "oauth": { "scopes": scopes } } }),
        );
    };
    ask_for(json!(["admin", "read"]));
    log_in(&sandbox).exits(0);
    for other in [json!(["read"]), json!([])] {
        ask_for(other);
        assert_error(
            &Client::start(&sandbox, "run a").ask("initialize", json!({})),
            "mcpsync login a",
        );
    }
    ask_for(json!(["read", "admin"]));
    assert!(Client::start(&sandbox, "run a").initialize()["result"].is_object());
}

#[cfg(unix)]
#[test]
fn a_refresh_token_is_not_spent_while_its_successor_cannot_be_written() {
    let (issuer, sandbox) = protected(|_| false);
    log_in(&sandbox).exits(0);
    issuer.ledger().access = None;
    let mut limited = sandbox.program("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 0; exec "$0" run a"#, BINARY]);
    assert_error(&Client::of(&mut limited).ask("initialize", json!({})), "cannot write");
    assert_eq!(issuer.ledger().renewals, 0);
    assert!(Client::start(&sandbox, "run a").initialize()["result"].is_object());
}
