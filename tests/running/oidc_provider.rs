//! A login with `oidc-provider` from npm, an issuer that others wrote. `.ci/run` installs it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use mcpsync_mock::browse;
use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Sandbox};
use crate::support::servers::Client;

#[test]
fn a_certified_issuer_logs_in_renews_and_revokes() {
    let Some(modules) = std::env::var_os("MCPSYNC_TEST_NODE_MODULES") else {
        assert!(std::env::var_os("MCPSYNC_TEST_ALL").is_none(), "oidc-provider is missing");
        return;
    };
    let mut node = Command::new("node");
    node.args(["-e", include_str!("oidc-provider.cjs")]).env("NODE_PATH", modules);
    let mut issuer =
        node.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut said = BufReader::new(issuer.stdout.take().unwrap()).lines().map(Result::unwrap);
    let url = said.find_map(|line| Some(line.strip_prefix("url ")?.to_owned())).unwrap();
    let origin = url.trim_end_matches("/mcp");
    let sandbox = Sandbox::with(&["claude"], json!({ "a": { "url": url } }));

    let mut login = sandbox.program(BINARY).args(["login", "a", "--no-browser"]).spawn().unwrap();
    let mut lines = BufReader::new(login.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.find(|line| line.starts_with(origin)).unwrap();
    let callback =
        browse(&format!("{origin}/browser?{}", address.replace('%', "%25"))).unwrap().unwrap();
    browse(&callback).unwrap();
    let output = login.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut client = Client::start(&sandbox, "run a");
    for _ in 0..3 {
        assert_eq!(client.ask("ping", Value::Null)["result"], json!({}));
    }
    sandbox.ok("logout a").says("revoked the token");
    let counts = browse(&format!("{origin}/counts")).unwrap().unwrap();
    assert_eq!(counts, r#"{"authorization_code":1,"refresh_token":2,"revoked":1}"#);
    issuer.wait().unwrap();
}
