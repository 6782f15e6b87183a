//! Ways around a policy. The lines in `detours.jsonl` are model-labelled.

use mcp_model::Manifest;
use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

fn passes(policy: &Value, server: Value) -> bool {
    let text = json!({ "policy": policy, "mcpServers": { "a": server } }).to_string();
    let (manifest, _) = Manifest::parse("mcpsync.jsonc".into(), &text).unwrap();
    manifest.policies[0].judge(&manifest.servers[0], None, &|_| String::new()).is_ok()
}

#[test]
fn every_detour_is_stopped_and_every_harmless_line_passes() {
    let allowed = [
        "npm:demo",
        "pypi:demo",
        "oci:demo",
        "npm:supergateway",
        "npm:mcp-remote",
        "pypi:mcp-proxy",
        "https://ok.example/*",
    ];
    let policy = json!({ "requirePinned": true, "allowServers": allowed });
    for line in include_str!("detours.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let server =
            json!({ "command": case["command"], "args": case["args"], "env": case["env"] });
        assert_eq!(case["passes"], passes(&policy, server), "{line}");
    }
    let server = json!({ "url": "https://ok.example/mcp", "headers": { "A": "${only:opencode:{file:~/notes}}" } });
    assert!(!passes(&policy, server));
}

#[test]
fn a_version_floats_behind_any_runner() {
    for (line, is_pinned) in [
        ("sh -c 'npx -y demo'", false),
        ("env A=1 npx demo", false),
        ("npm --yes exec demo", false),
        ("pipx run demo", false),
        ("uv run --with demo demo", false),
        ("uv run --with demo==1.0 demo", true),
        ("dnx Demo", false),
        ("dnx Demo@1.2.3 --yes", true),
        ("go run example.com/demo@latest", false),
        ("deno run -A jsr:@demo/server", false),
        ("node -e 'anything'", false),
        ("docker --context x run demo", false),
        ("bunx --bun demo@1.0.0", true),
        ("uvx --no-cache demo==1.0", true),
        ("npx demo@v1.0.0", true),
        ("npx supergateway@1.0.0 --stdio 'npx other'", false),
        ("uvx mcp_proxy==1.0 --port 80 uvx other", false),
    ] {
        let server = json!({ "command": "sh", "args": ["-c", line] });
        assert_eq!(passes(&json!({ "requirePinned": true }), server), is_pinned, "{line}");
    }
}

#[test]
fn an_unmanaged_server_is_found_wherever_a_client_reads_it() {
    needs!("git");
    let servers = json!({ "x": { "command": "x" } });
    for (path, content) in [
        ("pkg/a/.mcp.json", json!({ "mcpServers": servers })),
        (
            ".devcontainer/devcontainer.json",
            json!({ "customizations": { "vscode": { "mcp": { "servers": servers } } } }),
        ),
        (".vscode/settings.json", json!({ "mcp": { "servers": servers } })),
        (".continue/mcpServers/x.json", json!({ "mcpServers": servers })),
    ] {
        let sandbox = Sandbox::new();
        sandbox.git("init -q");
        sandbox.write("mcpsync.jsonc", json!({ "targets": ["claude"], "policy": { "forbidUnmanaged": true }, "mcpServers": { "a": { "command": "a" } } }).to_string());
        for line in ["sync", "sync", "sync --check"] {
            sandbox.ok(line);
        }
        sandbox.write(path, content.to_string());
        sandbox.git("add -A");
        for line in ["sync --check", "sync"] {
            sandbox.run(line).exits(1).says("`x`").says(path);
        }
    }
}

#[test]
fn a_forbidden_server_is_refused_by_its_rule() {
    let sandbox = Sandbox::new();
    let manifest = json!({ "policy": { "requirePinned": true }, "mcpServers": { "a": { "command": "npx", "args": ["demo"] } } });
    sandbox.write(".mcp.json", manifest.to_string());
    sandbox.run("sync -t codex").exits(2).says("only a manifest can hold");
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox.write(".mcp.json", "{}");
    for line in ["run a", "list"] {
        sandbox.run(line).says("`requirePinned`").lacks("there is no server");
    }
}
