//! Logins with issuers that have the habits of hosted services.

use std::sync::atomic::{AtomicUsize, Ordering};

use mcpsync_mock::{Issuer, SERVICES};
use serde_json::{Value, json};

use crate::running::bridge::assert_error;
use crate::running::login::{log_in, protected, stored_file};
use crate::support::sandbox::Sandbox;
use crate::support::servers::Client;

fn project(url: &str, oauth: Value) -> Sandbox {
    let mut sandbox = Sandbox::with(&["claude"], json!({ "a": { "url": url, "oauth": oauth } }));
    sandbox.set("SECRET", "hunter2-secret");
    sandbox
}

fn lines_of(oauth: &str) -> Value {
    serde_json::from_str(&format!("{{{oauth}}}")).unwrap()
}

#[test]
fn each_service_gives_a_login_that_is_renewed_twice() {
    for service in SERVICES {
        let (url, ledger) = service.start().unwrap();
        let mut oauth = lines_of(service.oauth);
        oauth["shared"] = true.into();
        let sandbox = project(&url, oauth);
        let run = log_in(&sandbox);
        assert_eq!(run.code, 0, "{}: {}", service.name, run.stderr);
        // The client's own entry must carry all that the manifest says.
        sandbox.ok("sync");
        let mut client = Client::of(&mut sandbox.entry("a", ""));
        client.initialize();
        for _ in 0..2 {
            ledger.lock().unwrap().access = None;
            let reply = client.ask("tools/call", json!({ "name": "read" }));
            assert!(reply["result"].is_object(), "{}: {reply}", service.name);
        }
        assert_eq!(client.ask("tools/list", json!({}))["result"]["tools"][0]["name"], "read");
        let ledger = ledger.lock().unwrap();
        assert_eq!((ledger.logins, ledger.renewals), (1, 2), "{}", service.name);
    }
}

#[test]
fn a_refusal_gives_the_line_that_cures_it() {
    for (name, key, line) in [
        ("Atlassian", "issuer", r#""issuer": "https://auth.example""#),
        ("Entra", "resource", r#""resource": false"#),
        ("GitHub", "tokenAuthMethod", r#""tokenAuthMethod": "client_secret_post""#),
    ] {
        let service = SERVICES.into_iter().find(|service| service.name == name).unwrap();
        let mut oauth = lines_of(service.oauth);
        oauth.as_object_mut().unwrap().remove(key);
        log_in(&project(&service.start().unwrap().0, oauth)).exits(1).says(line);
    }
}

#[test]
fn the_protocols_own_parameters_cannot_be_replaced() {
    let oauth = json!({ "authorizeParams": { "redirect_uri": "https://other.example" } });
    project("https://h.example/mcp", oauth).run("sync").exits(2).says("protocol's own");
}

#[test]
fn every_login_registers_afresh() {
    static REGISTRATIONS: AtomicUsize = AtomicUsize::new(0);
    let (_issuer, sandbox) = protected(|exchange| {
        REGISTRATIONS.fetch_add(usize::from(exchange.path == "/register"), Ordering::SeqCst);
        false
    });
    log_in(&sandbox).exits(0);
    log_in(&sandbox).exits(0);
    assert_eq!(REGISTRATIONS.load(Ordering::SeqCst), 2);
}

#[test]
fn a_refused_renewal_is_told_in_the_issuers_words_and_keeps_the_login() {
    let (issuer, sandbox) = protected(|exchange| {
        let words = format!("slow \u{1b}[2Jdown, {}", exchange.field("refresh_token"));
        let refusal = json!({ "error": "rate_limited", "error_description": words });
        let is_renewal = exchange.field("grant_type") == "refresh_token";
        is_renewal.then(|| exchange.json(200, &[], &refusal)).is_some()
    });
    log_in(&sandbox).exits(0);
    let stored = sandbox.read(&stored_file(&sandbox));
    issuer.ledger().access = None;
    assert_error(
        &Client::start(&sandbox, "run a").ask("initialize", json!({})),
        "rate_limited: slow [2Jdown",
    );
    assert_eq!(sandbox.read(&stored_file(&sandbox)), stored);
}

#[test]
fn client_credentials_need_no_authorization_endpoint() {
    let (issuer, _) = protected(|exchange| {
        let mut metadata = Issuer::metadata(exchange);
        metadata["authorization_endpoint"].take();
        let origin = &metadata["issuer"];
        match exchange.path.as_str() {
            "/.well-known/oauth-authorization-server" => exchange.json(200, &[], &metadata),
            "/.well-known/oauth-protected-resource/mcp" => exchange.json(
                200,
                &[],
                &json!({ "resource": origin, "authorization_servers": [origin] }),
            ),
            _ => return false,
        }
        true
    });
    let oauth =
        json!({ "grant": "client_credentials", "clientId": "ci", "clientSecret": "${SECRET}" });
    assert!(
        Client::start(&project(&issuer.url, oauth), "run a").initialize()["result"].is_object()
    );
}

#[test]
fn a_secret_that_the_issuer_repeats_is_hidden() {
    let (issuer, _) = protected(|exchange| {
        let refusal = json!({ "error": "invalid_client", "error_description": exchange.header("authorization") });
        (exchange.path == "/token").then(|| exchange.json(401, &[], &refusal)).is_some()
    });
    let oauth = json!({ "clientId": "app", "clientSecret": "${SECRET}", "tokenAuthMethod": "client_secret_basic" });
    log_in(&project(&issuer.url, oauth)).exits(1).says("Basic ***");
}
