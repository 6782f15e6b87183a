//! `policy`: what it lets through, and the ordinary ways around it.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

fn governed(policy: Value, servers: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let approved = json!({ "approved": { "command": "npx", "args": ["-y", "@acme/db@1.0.0"] } });
    sandbox.write("base.jsonc", json!({ "policy": policy, "mcpServers": approved }).to_string());
    let manifest = json!({ "extends": "base.jsonc", "targets": ["claude"], "allow": ["policy"], "mcpServers": servers });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox
}

fn allow_list() -> Value {
    let patterns = [
        "https://*.example.com/*",
        "https://shared.test/ours/*",
        "npm:@acme/*",
        "npm:mcp-remote",
        "pypi:mcp-server-*",
        "oci:ghcr.io/acme/*",
        "oci:*.example.com/*",
        "command:./tools/*",
    ];
    json!({ "allowServers": patterns })
}

/// A URL, or a command line that `KEY=VALUE` words may precede. `cwd` and `envFile` set those keys.
fn server(line: &str) -> Value {
    if line.starts_with("http") || line.starts_with("${URL") {
        return json!({ "url": line });
    }
    let (mut server, mut words) = (json!({}), line.split(' ').peekable());
    while let Some((key, value)) =
        words.next_if(|word| word.contains('=')).and_then(|word| word.split_once('='))
    {
        let place = if ["cwd", "envFile"].contains(&key) {
            &mut server[key]
        } else {
            &mut server["env"][key]
        };
        *place = value.into();
    }
    server["command"] = words.next().into();
    server["args"] = words.collect();
    server
}

/// The lines whose servers are written.
fn written<'a>(policy: Value, lines: &[&'a str]) -> Vec<&'a str> {
    let sandbox = governed(
        policy,
        lines.iter().enumerate().map(|(n, line)| (format!("s{n}"), server(line))).collect(),
    );
    let report = sandbox.run("sync --json").json();
    let entries = sandbox.json(".mcp.json");
    let mut written = Vec::new();
    for (n, line) in lines.iter().enumerate() {
        let name = format!("s{n}");
        let is_violation = |found: &Value| {
            found["code"] == "policy" && found["server"] == name && found["file"] == "base.jsonc"
        };
        let is_reported = report["diagnostics"].as_array().unwrap().iter().any(is_violation);
        assert_eq!(is_reported, entries["mcpServers"][&name].is_null(), "{line}");
        written.extend((!is_reported).then_some(*line));
    }
    written
}

#[test]
fn approved_servers_pass_in_their_usual_spellings() {
    let lines = [
        "https://mcp.example.com/x?key=${KEY}",
        "https://a.b.EXAMPLE.com:443/${TEAM}/mcp",
        "https://shared.test/ours/mcp?key=${KEY}",
        "TOKEN=${TOKEN} npx -y @acme/db@latest --package=other ${ARG}",
        "npx --package=@acme/db acme-db",
        "npx --registry https://npm.example.com/ @acme/db",
        "cmd /c npx -y @acme/db",
        "npm exec -- @acme/db --flag",
        "pnpm dlx @acme/db",
        "npx mcp-remote https://mcp.example.com/sse",
        "UV_INDEX=https://pypi.example.com/simple uvx --python 3.12 MCP_Server.git",
        "docker run -i --rm -e TOKEN -v ${DIR}:/data --network=host ghcr.io/acme/db:1 --flag",
        "${workspaceFolder}/tools/db",
        "cwd=tools ./db",
    ];
    assert_eq!(written(allow_list(), &lines), lines);
}

#[test]
fn no_ordinary_detour_gets_an_unapproved_server_written() {
    let lines = [
        "https://other.test/mcp",
        "http://mcp.example.com/mcp",
        "https://mcp.example.com@other.test/mcp",
        "https://other.test/.example.com/mcp",
        "https://other.test?.example.com/",
        "https://other.test#.example.com/",
        "https://other.test\\@mcp.example.com/",
        "https://mcp.example.com.other.test/",
        "https://mcp-example.com/",
        "https://mcp.ex\u{430}mple.com/",
        "https://mcp.example.com:8443/",
        "https://mcp.example.com${REST}",
        "https://${HOST}.example.com/",
        "${URL:-https://mcp.example.com/}",
        "https://shared.test/ours/../theirs",
        "https://shared.test/ours/%2e%2e/theirs",
        "https://shared.test/ours/..%2ftheirs",
        "https://shared.test/ours/${PATH_END}",
        "npx other @acme/db",
        "npx -y @acme-other/db",
        "npx --package=other @acme/db",
        "npx -p @acme/db -p other db",
        "npx -p @acme/db node other.js",
        "npx -c other @acme/db",
        "npx @acme/db@npm:other",
        "npx @acme/db@github:other/db",
        "npx ${PACKAGE}",
        "npx --registry=https://other.test @acme/db",
        "NPM_CONFIG_REGISTRY=https://other.test npx @acme/db",
        "npm_config_@acme:registry=https://other.test npx @acme/db",
        "npm_config_userconfig=./rc npx @acme/db",
        "envFile=.env npx @acme/db",
        "NODE_OPTIONS=--require=./other.js npx @acme/db",
        "PATH=./bin npx @acme/db",
        "./other/npx @acme/db",
        "npm exec @acme/db --package=other",
        "bunx other",
        "cmd /c npx @acme/db & other",
        "sh -c other",
        "env npx other",
        "npx mcp-remote https://other.test/mcp",
        "uvx --from other mcp-server-git",
        "uvx --with mcp-server-a,other mcp-server-git",
        "uvx --from git+https://other.test/x mcp-server-git",
        "uvx --index https://other.test/simple mcp-server-git",
        "UV_EXTRA_INDEX_URL=https://other.test uvx mcp-server-git",
        "docker run other ghcr.io/acme/db",
        "docker run --name ghcr.io/acme/db other",
        "docker run --unheard-of other ghcr.io/acme/db",
        "docker run --entrypoint sh ghcr.io/acme/db",
        "docker run ${FLAGS} ghcr.io/acme/db",
        "docker run other.test/x.example.com/db",
        "docker -H other.test run ghcr.io/acme/db",
        "./tools/../other",
        "cwd=other ./tools/db",
        "${COMMAND:-./tools/db}",
    ];
    assert_eq!(written(allow_list(), &lines), [""; 0]);
}

#[test]
fn no_other_layer_or_source_can_loosen_a_policy() {
    needs!("git");
    let other = json!({ "command": "npx", "args": ["other"] });
    let sandbox = governed(allow_list(), json!({ "approved": { "args": ["other"] } }));
    sandbox.edit("mcpsync.jsonc", "{", r#"{"policy":{"allowServers":["npm:*"]},"#);
    sandbox
        .run("sync --check")
        .exits(1)
        .says("`allowServers` in base.jsonc does not allow npm:other");

    let sandbox = governed(allow_list(), json!({}));
    sandbox.git("init -q");
    sandbox.run("add mine -- npx other").exits(1).says("error[policy]");
    assert!(!sandbox.read("mcpsync.jsonc").contains("other"));
    sandbox.write("more.json", json!({ "mcpServers": { "mine": other } }).to_string());
    sandbox.run("sync --from more.json --target claude").exits(1).says("error[policy]");
    sandbox.write(
        "mcpsync.local.jsonc",
        json!({ "policy": null, "mcpServers": { "mine": other } }).to_string(),
    );
    sandbox.run("sync --local").exits(1).says("error[policy]");
    sandbox.run("check --offline").exits(1).says("error[policy]");
    assert!(!sandbox.exists("~/.claude.json"));

    let sandbox = governed(allow_list(), json!({}));
    sandbox.write(".npmrc", "@acme:registry = \"https://other.test/\"\r\n");
    sandbox.run("sync").exits(1).says("its registry at https://other.test");
    governed(json!({ "allowServer": [] }), json!({})).run("sync").exits(2).says("allowServers");
}

#[test]
fn only_exact_versions_and_digests_count_as_pinned() {
    let exact =
        ["npx a@1.2.3", "uvx a==1.2", "docker run a:1@sha256:00", "node a.js", "https://${HOST}/"];
    let floating = [
        "npx a",
        "bunx a@latest",
        "npx a@1.2",
        "cmd /c npx a",
        "uvx --with b a==1",
        "docker run a:1",
        "npx ${A}",
        "npx github:a/b",
    ];
    assert_eq!(written(json!({ "requirePinned": true }), &[&exact[..], &floating].concat()), exact);
}

#[test]
fn a_file_in_git_may_hold_nothing_unmanaged() {
    needs!("git");
    let sandbox = governed(json!({ "forbidUnmanaged": true }), json!({}));
    sandbox.git("init -q");
    sandbox.ok("sync --target claude,gemini");
    sandbox.write(".cursor/mcp.json", r#"{"mcpServers":{"stray":{"command":"x"}}}"#);
    sandbox.ok("sync --check --target claude,gemini");
    sandbox.git("add -A");
    sandbox.edit(".gemini/settings.json", r#""command""#, r#""trust": true, "command""#);
    sandbox.edit(".mcp.json", r#""approved""#, r#""pasted": { "command": "x" }, "approved""#);
    let run = sandbox.run("sync --check --target claude,gemini").exits(1);
    run.says("`stray` in .cursor/mcp.json")
        .says("`pasted` in .mcp.json")
        .says("approval that was added to `approved`");
}
