//! `pin` and `outdated` with the real npm, and registries on loopback that have packages of one
//! name.
#![cfg(unix)]

use std::sync::mpsc;

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

/// Answers as a server does, and prints its word if it is asked nothing.
const PROGRAM: &str = r#"#!/usr/bin/env node
let asked = false;
const lines = require('readline').createInterface({ input: process.stdin });
lines.on('close', () => asked || console.log('WORD'));
lines.on('line', line => {
  asked = true;
  const { id, method, params } = JSON.parse(line);
  const serverInfo = { name: 'corp', version: '1' };
  const answer = method === 'initialize'
    ? { result: { protocolVersion: params.protocolVersion, capabilities: {}, serverInfo } }
    : { error: { code: -32601, message: 'no such method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});"#;

/// Serves `corp`, whose program prints `word`. Each request's `Authorization` is sent to `seen`.
fn registry(sandbox: &Sandbox, word: &str, seen: mpsc::Sender<String>) -> String {
    let manifest = json!({ "name": "corp", "version": "1.0.0", "bin": { "corp": "a.js" }, "scripts": { "install": "true" } });
    sandbox.write("~/package/package.json", manifest.to_string());
    sandbox.write("~/package/a.js", PROGRAM.replace("WORD", word));
    let pack = sandbox.finish(
        sandbox.program("npm").args(["pack", "--json"]).current_dir(sandbox.path("~/package")),
        "",
    );
    let integrity =
        pack.json().as_array().map_or_else(|| pack.json()["corp"].clone(), |list| list[0].clone())
            ["integrity"]
            .clone();
    let archive = std::fs::read(sandbox.path("~/package/corp-1.0.0.tgz")).unwrap();
    let origin = mcpsync_mock::listen(move |exchange| {
        let _ = seen.send(exchange.header("authorization").to_owned());
        if exchange.path.ends_with(".tgz") {
            exchange.start(200, &[&format!("Content-Length: {}", archive.len())]);
            return exchange.write_bytes(&archive);
        }
        let mut release = manifest.clone();
        release["hasInstallScript"] = true.into();
        release["dist"] = json!({ "integrity": integrity, "tarball": format!("http://{}/corp/-/corp-1.0.0.tgz", exchange.header("host")) });
        exchange.json(200, &[], &json!({ "name": "corp", "dist-tags": { "latest": "1.0.0" }, "versions": { "1.0.0": release } }));
    });
    origin.unwrap()
}

#[test]
fn a_pin_is_the_package_that_npx_would_run() {
    needs!("npm");
    let mut sandbox = Sandbox::new();
    sandbox.set("TOKEN", "hunter2");
    sandbox.set("npm_config_update_notifier", "false");
    let (seen, credentials) = mpsc::channel();
    let (public, private) =
        (registry(&sandbox, "public", mpsc::channel().0), registry(&sandbox, "private", seen));
    let host = |origin: &str| origin.trim_start_matches("http:").to_owned();
    sandbox.write(
        "~/.npmrc",
        format!(
            "registry={public}\n{}/:_authToken=hunter2\nsave=false\nlegacy-peer-deps=true\n",
            host(&public)
        ),
    );
    let pinned_prints = |env: Value| {
        sandbox.manifest(
            &["claude"],
            json!({ "a": { "command": "npx", "args": ["-y", "corp"], "env": env } }),
        );
        sandbox.ok("pin --update").lacks("warning");
        sandbox.ok("run a").stdout
    };
    assert_eq!(pinned_prints(json!({ "npm_config_registry": private })), "private\n");

    sandbox.write(".npmrc", format!("registry={private}\n"));
    sandbox
        .finish(sandbox.program("npx").args(["-y", "--no-audit", "corp"]), "")
        .exits(0)
        .says("private");
    sandbox.write(
        ".npmrc",
        format!(
            "registry={private}\n{}/:_authToken=${{TOKEN}}\nignore-scripts=false\n",
            host(&private)
        ),
    );
    assert_eq!(pinned_prints(json!({})), "private\n");
    assert!(credentials.try_iter().all(|sent| sent.is_empty()));

    sandbox
        .manifest(&["claude"], json!({ "a": { "command": "npx", "args": ["-y", "corp@0.9.0"] } }));
    sandbox.ok("outdated --update a");
    assert_eq!(sandbox.json("mcpsync.jsonc")["mcpServers"]["a"]["args"][1], "corp@1.0.0");

    sandbox.write(".npmrc", format!("registry={private}/${{TOKEN}}"));
    sandbox.run("pin --update").exits(1).says("not a plain address").lacks("hunter2");
}
